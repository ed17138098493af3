"""`export` and `backup` against pandas and SQLite alone: python -m tests.benchmarks.export_speed HISTORY.csv"""

import sys
import tempfile
from pathlib import Path

from greenhouse_edge.importing.reader import read_history
from tests.benchmarks.footprint import fill
from tests.benchmarks.import_speed import measure_once
from tests.parts import GREENHOUSE, write_config

# Each takes the database, and a path to write to.
RIVALS = {
    "export": """
import sqlite3, sys, pandas
for table in ("samples", "commands"):
    rows = pandas.read_sql(f"SELECT * FROM {table}", sqlite3.connect(sys.argv[1]))
    rows["time"] = pandas.to_datetime(rows["time"], unit="s", utc=True)
    rows.to_csv(f"{sys.argv[2]}-{table}.csv", index=False)
""",
    "backup": "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('VACUUM INTO ?', sys.argv[2:])",
}


def main(path):
    history = read_history(Path(path))
    for years in (1, 10):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            fill(folder / "state", history, 365 * years)
            config, database = write_config(folder, port=1), folder / "state/history.sqlite"
            for command, rival in RIVALS.items():
                ours, _ = measure_once(GREENHOUSE, command, "--config", config, "--out", folder / command)
                theirs, _ = measure_once(sys.executable, "-c", rival, database, folder / f"rival-{command}")
                print(f"{command} of {years} years: {ours:.1f} s, {ours / theirs:.2f} times the rival's {theirs:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
