"""Peak memory of both services on a long history: python -m tests.benchmarks.footprint HISTORY.csv [YEARS]"""

import itertools
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from greenhouse_bridge.emulator import Emulator
from greenhouse_edge.history.store import Store
from greenhouse_edge.importing.reader import read_history
from greenhouse_edge.variables import VARIABLES
from greenhouse_training.demo.broker import embedded_broker
from tests.parts import GREENHOUSE, Subscriber, eventually, write_config


def fill(folder, history, years):
    """The history over and over, up to now."""
    now = int(time.time()) // 300 * 300
    with closing(Store(folder)) as store:
        store.add(now, {})
    rows = itertools.cycle([[*map(values.get, VARIABLES)] for _, values in history.samples()])
    marks = range(now - int(years * 365) * 86400, now, 300)
    with closing(sqlite3.connect(store.path)) as database, database:
        insert = f"INSERT INTO samples VALUES (?{', ?' * len(VARIABLES)})"
        database.executemany(insert, ([mark, *row] for mark, row in zip(marks, rows, strict=False)))


def cpu_ticks(process):
    return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]))


def main(history, years=10):
    with tempfile.TemporaryDirectory() as name, embedded_broker() as port, Subscriber(port) as subscriber:
        folder = Path(name)
        (folder / "state").mkdir()
        fill(folder / "state", read_history(Path(history)), float(years))
        config = write_config(folder, port)
        with Emulator(folder / "inside", {"outside_temperature": 25, "outside_humidity": 60}):
            start = time.monotonic()
            services = {role: subprocess.Popen([GREENHOUSE, role, "--config", config]) for role in ("run", "control")}
            try:
                eventually(lambda: subscriber.json("forecast"))
                print(f"first forecast after {time.monotonic() - start:.1f} s")
                ticks = -1
                while ticks != (ticks := cpu_ticks(services["run"])):
                    time.sleep(1)
                print(f"{ticks / 100:.1f} s of CPU until it had relearned")
                for role, process in services.items():
                    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
                    print(f"{role}: {int(peak) * 1024 / 1e6:.1f} MB")
            finally:
                for process in services.values():
                    process.terminate()
                    process.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
