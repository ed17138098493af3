"""Memory, start-up, idle CPU and disk writes: python -m tests.benchmarks.footprint HISTORY.csv"""

import itertools
import math
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import ExitStack, closing
from pathlib import Path

from greenhouse_bridge.emulator import Emulator
from greenhouse_edge.climate.variables import VARIABLES
from greenhouse_edge.config import load_config
from greenhouse_edge.forecast.installed import Installed
from greenhouse_edge.forecast.model import Model
from greenhouse_edge.history.store import Store
from greenhouse_edge.importing.reader import read_history
from greenhouse_edge.services.control import control_service
from greenhouse_edge.services.run import forecast_service
from greenhouse_edge.system.clock import SteppedClock
from tests.parts import GREENHOUSE, NOON, Mosquitto, Subscriber, eventually, write_config
from tests.scenarios.story import FANS, HEATERS

AIR = {"outside_temperature": 25, "outside_humidity": 60}
UNITS = Path(__file__).parents[2] / "deploy/systemd"
IDLE_SECONDS = 60
QUIET_SECONDS = 5  # longer than a poll, during which relearning pauses
NOTICED_WITHIN_SECONDS = 15  # a new model; with a shorter wait, its relearning would count as idle time


def fill(folder, history, days):
    """The history over and over, up to now."""
    now = int(time.time()) // 300 * 300
    folder.mkdir()
    with closing(Store(folder)) as store:
        store.add(now, {})
    rows = itertools.cycle([[*map(values.get, VARIABLES)] for _, values in history.samples()])
    marks = range(now - days * 86400, now, 300)
    with closing(sqlite3.connect(store.path)) as database, database:
        insert = f"INSERT INTO samples VALUES (?{', ?' * len(VARIABLES)})"
        database.executemany(insert, ([mark, *row] for mark, row in zip(marks, rows, strict=False)))
        database.execute("INSERT INTO commands SELECT time, 'feedback', 0.5, 0, 1, 25, 85 FROM samples")


def figure(pid, file, name):
    return int(next(line for line in Path(f"/proc/{pid}/{file}").read_text().splitlines() if name in line).split()[1])


def cpu_seconds(process):
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{process.pid}/task").glob("*/schedstat")) / 1e9


def until_quiet(process):
    before = -1
    while (now := cpu_seconds(process)) - before > 0.05:
        before = now
        time.sleep(QUIET_SECONDS)


def started(role, config, stack):
    """The service, with the environment that its unit gives it."""
    unit = (UNITS / f"greenhouse-{role}@.service").read_text()
    environment = os.environ | dict(re.findall(r"^Environment=(\w+)=(.*)", unit, re.MULTILINE))
    command = [GREENHOUSE, role, "--config", config]
    service = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL, env=environment))
    stack.callback(service.terminate)
    return service


def services(folder, broker, history, days, stack):
    fill(folder / "state", history, days)
    config = write_config(folder, broker.port, FANS, HEATERS)  # with equipment, the planner studies the history too
    stack.enter_context(Emulator(folder / "inside", AIR)).packet_seconds = 2.5
    subscriber, start = stack.enter_context(Subscriber(broker.port)), time.monotonic()
    running = {role: started(role, config, stack) for role in ("run", "control")}
    eventually(lambda: subscriber.json("reading"))
    print(f"{days} days stored: first reading after {time.monotonic() - start:.1f} s")
    until_quiet(running["run"])
    print(f"  {cpu_seconds(running['run']):.1f} s of CPU until it had relearned")
    Installed(folder / "state").install(Model())  # which makes it relearn again
    time.sleep(NOTICED_WITHIN_SECONDS)
    until_quiet(running["run"])
    peaks = [f"{role} {figure(p.pid, 'status', 'VmHWM') * 1024 / 1e6:.1f} MB" for role, p in running.items()]
    print(f"  peak: {', '.join(peaks)}")
    if days > 7:
        before = {role: cpu_seconds(process) for role, process in running.items()}
        time.sleep(IDLE_SECONDS)
        print(
            "  idle:",
            *(f"{r} {(cpu_seconds(p) - before[r]) / IDLE_SECONDS:.3%}" for r, p in running.items()),
            "of a core",
        )


def a_days_writes(folder, broker, stack):
    """On the fourth day, when the controller's memory is full, in a house whose fans or heaters cycle day and night."""
    config, clock = load_config(write_config(folder, broker.port, FANS, HEATERS)), SteppedClock(NOON)
    console = stack.enter_context(Emulator(folder / "inside"))
    run, control = (stack.enter_context(service(config, clock)) for service in (forecast_service, control_service))
    assert run.connection.subscribed.wait(20) and control.connection.subscribed.wait(20)
    for _ in range(4):
        before = figure("self", "io", "write_bytes")
        for minute in range(1440):
            celsius = (26 if minute < 720 else 15.5) + 1.5 * math.sin(minute / 3)
            console.fields = AIR | {"outside_temperature": celsius, "outside_humidity": 60 + minute % 3}
            run.poll()
            control.step(control.connection.receive(1))
            run.listen(0.002)
            for name, device in control.core.drives.states(clock.monotonic()).items():
                control.connection.send(f"{name}/is", str(device.commanded))
            clock.advance(60)
    return figure("self", "io", "write_bytes") - before


def main(path):
    history = read_history(Path(path))
    helping = min(timeit.repeat(lambda: subprocess.run([GREENHOUSE, "--help"], capture_output=True), number=1))
    print(f"--help: {helping:.2f} s")
    for days in (7, 3650, None):
        with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
            (broker := Mosquitto(Path(name))).start("allow_anonymous true", "set_tcp_nodelay true")
            stack.callback(broker.kill)
            if days:
                services(Path(name), broker, history, days, stack)
            else:
                print(f"a day's writes, both services: {a_days_writes(Path(name), broker, stack) / 1e6:.1f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
