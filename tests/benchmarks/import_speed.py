"""`greenhouse import` against pandas alone, as whole processes: python -m tests.benchmarks.import_speed HISTORY.csv"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from tests.parts import GREENHOUSE

RIVAL = "import sys, pandas; pandas.to_datetime(pandas.read_csv(sys.argv[1])['time'], format='ISO8601', utc=True)"


def measure_once(*command):
    """Seconds and MB."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def measure(*command):
    """The best of three."""
    return min(measure_once(*command) for _ in range(3))


def main(history):
    header, *rows = Path(history).read_text().splitlines()
    for years in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            source, zone = Path(folder, "in.csv"), ZoneInfo("Europe/Amsterdam")
            with source.open("w") as file:
                print(header, file=file)
                for step, row in zip(range(years * 365 * 288), itertools.cycle(rows)):
                    print(
                        datetime.fromtimestamp(1.5e9 + 300 * step, zone).isoformat(),
                        row.partition(",")[2],
                        sep=",",
                        file=file,
                    )
            (ours, memory), (theirs, _) = (
                measure(GREENHOUSE, "import", source, "--out", Path(folder, "out.csv")),
                measure(sys.executable, "-c", RIVAL, source),
            )
        print(f"{years} years: {ours:.2f} s and {memory:.0f} MB, {ours / theirs:.1f} times pandas' {theirs:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
