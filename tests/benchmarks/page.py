"""The page's time and memory, and what its clients cost a poll: python -m tests.benchmarks.page HISTORY.csv"""

import sqlite3
import statistics
import sys
import tempfile
import threading
import time
import timeit
from contextlib import ExitStack, closing
from pathlib import Path

import requests

from greenhouse_bridge.emulator import Emulator
from greenhouse_edge.importing.reader import read_history
from greenhouse_edge.web.login.password import set_password
from greenhouse_training.demo.broker import LOOPBACK, free_port
from tests.benchmarks.footprint import AIR, figure, fill, started, until_quiet
from tests.parts import Mosquitto, Subscriber, eventually, write_config
from tests.running_site import PASSWORD
from tests.scenarios.story import FANS, HEATERS

SPANS = [f"history?span={span}" for span in ("day", "week", "month", "year")]
VIEWS = ("", "targets", "log", *SPANS, "days.csv?span=year", "readings.csv?span=year")
DEVICES = ("fan0", "fan1", "fan2", "fan3", "heater0", "heater1")
POLL_SECONDS, POLLS_TIMED, BUSY_CLIENTS = 10, 5, 6


def add_a_busy_controller(folder):
    """Every device changes every 25 minutes, and something is logged every hour."""
    with closing(sqlite3.connect(folder / "history.sqlite")) as database, database:
        for name in DEVICES:
            changes = (
                "SELECT time + 7, ?, time / 1500 % 2 * 100, time / 1500 % 2 * 100 FROM samples WHERE time % 1500 = 0"
            )
            database.execute(f"INSERT INTO devices {changes}", (name,))
        database.execute(
            "INSERT INTO events SELECT time, 'by_hand', 'Set', NULL, NULL FROM samples WHERE time % 3600 = 0"
        )


def logged_in(address):
    browser = requests.Session()
    browser.trust_env = False
    browser.post(address + "login", {"password": PASSWORD}).raise_for_status()
    return browser


def poll_seconds(subscriber):
    """From when each poll is due until its reading arrives."""
    delays = []
    subscriber.client.message_callback_add(
        "greenhouse/house1/reading", lambda *_: delays.append(time.time() % POLL_SECONDS)
    )
    eventually(lambda: len(delays) >= POLLS_TIMED, 2 * POLLS_TIMED * POLL_SECONDS)
    return statistics.median(delays)


def polls_under_load(subscriber, address):
    quiet, done = poll_seconds(subscriber), threading.Event()

    def browse(browser):
        while not done.is_set():
            for view in VIEWS:
                browser.get(address + view)

    clients = [threading.Thread(target=browse, args=(logged_in(address),)) for _ in range(BUSY_CLIENTS)]
    for client in clients:
        client.start()
    busy = poll_seconds(subscriber)
    done.set()
    for client in clients:
        client.join()
    print(
        f"a poll takes {1000 * quiet:.0f} ms, and {1000 * busy:.0f} ms while {BUSY_CLIENTS} clients ask without a pause"
    )


def timed_views(folder, history, years, stack):
    (broker := Mosquitto(folder)).start("allow_anonymous true", "set_tcp_nodelay true")
    stack.callback(broker.kill)
    fill(folder / "state", history, 366 * years)
    add_a_busy_controller(folder / "state")
    set_password(folder / "state", PASSWORD)
    config, port = write_config(folder, broker.port, FANS, HEATERS), free_port()
    config.write_text(
        config.read_text().replace("[web]\nport = 0", f"poll_seconds = {POLL_SECONDS}\n[web]\nport = {port}")
    )
    stack.enter_context(Emulator(folder / "inside", AIR))
    subscriber = stack.enter_context(Subscriber(broker.port))
    started("control", config, stack)
    service = started("run", config, stack)
    eventually(lambda: subscriber.json("control"))
    until_quiet(service)
    address = f"http://{LOOPBACK}:{port}/"
    browser = logged_in(address)

    def seconds(view):
        return min(timeit.repeat(lambda: browser.get(address + view).raise_for_status(), number=1, repeat=9))

    timed = {view: seconds(view) for view in VIEWS}
    if years > 1:
        polls_under_load(subscriber, address)
    print(f"{years} years stored: run has peaked at {figure(service.pid, 'status', 'VmHWM') * 1024 / 1e6:.1f} MB")
    return timed


def main(path):
    history, timed = read_history(Path(path)), {}
    for years in (1, 10):
        with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
            timed[years] = timed_views(Path(name), history, years, stack)
    for view, seconds in timed[1].items():
        print(f"/{view:24} {1000 * seconds:5.0f} ms, and {timed[10][view] / seconds:.2f} times that with ten years")


if __name__ == "__main__":
    main(*sys.argv[1:])
