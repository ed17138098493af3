import logging
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

# Before numpy, as in the services: it keeps BLAS to one thread. On a busy machine, more spend their time waiting.
import greenhouse_edge  # noqa: F401

# isort: split
import numpy as np
import pytest
from hypothesis import settings

from greenhouse_bridge.davis import console
from greenhouse_bridge.emulator import Emulator
from greenhouse_edge.climate.variables import VARIABLES
from greenhouse_edge.forecast.model import Model
from greenhouse_edge.system.clock import utc
from greenhouse_edge.system.errors import log
from greenhouse_training.demo.broker import embedded_broker
from greenhouse_training.demo.worlds import SimulatedHouse
from tests.parts import GREENHOUSE, Mosquitto
from tests.running_site import FAN, RunningSite

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"a skip fails in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def usual_logging():
    """Some commands silence the log, and some tests run them in this process."""
    log.setLevel(logging.INFO)


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("GREENHOUSE_DATA", "")
    if not (folder and Path(folder).is_dir()):
        pytest.skip("GREENHOUSE_DATA does not name the folder of measured data (see docs/development.md)")
    return Path(folder)


@pytest.fixture(scope="session")
def model():
    return Model()


@pytest.fixture(scope="session")
def history_csv(tmp_path_factory):
    """Three days of the simulated house under a plain thermostat."""
    house, lines, vent = SimulatedHouse(seed=1), [",".join(("time", *VARIABLES[:6]))], 0
    for time in range(house.start, house.start + 3 * 86400, 60):
        values = house.minute(time, {"vent": vent})
        vent = np.clip((values["t_in"] - 24) / 8, 0, 1)
        if time % 300 == 0:
            lines.append(",".join((utc(time).isoformat(), *(f"{values[name]:.1f}" for name in VARIABLES[:6]))))
    path = tmp_path_factory.mktemp("history") / "history.csv"
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture
def impatient(monkeypatch):
    """Shortens the waits for a console that will not answer."""
    for name, seconds in (("ANSWER_SECONDS", 0.3), ("PACKET_SECONDS", 0.3), ("QUIET_SECONDS", 0.05)):
        monkeypatch.setattr(console, name, seconds)


@pytest.fixture
def inside(tmp_path):
    fields = {"outside_temperature": 30.0, "outside_humidity": 70, "inside_temperature": 20.0, "inside_humidity": 40}
    with Emulator(tmp_path / "inside", fields) as emulator:
        yield emulator


@pytest.fixture
def mosquitto(tmp_path):
    broker = Mosquitto(tmp_path)
    yield broker
    broker.kill()


@pytest.fixture(params=["embedded", "mosquitto"])
def broker_port(request):
    if request.param == "embedded":
        with embedded_broker() as port:
            yield port
    else:
        broker = request.getfixturevalue("mosquitto")
        broker.start()
        yield broker.port


@pytest.fixture
def site_with(tmp_path, inside, mosquitto):
    mosquitto.start("allow_anonymous true", "set_tcp_nodelay true")
    with ExitStack() as stack:
        yield lambda equipment: RunningSite(tmp_path, mosquitto.port, inside, stack, equipment)


@pytest.fixture
def site(site_with):
    return site_with(FAN)


@pytest.fixture
def start(tmp_path):
    """Starts `greenhouse ...` as a process. Its `log` is a file of what it printed."""
    processes = []

    def start(*arguments, **options):
        log = tmp_path / f"process{len(processes)}.log"
        with log.open("w") as file:
            process = subprocess.Popen([GREENHOUSE, *map(str, arguments)], stdout=file, stderr=file, **options)
        process.log = log
        processes.append(process)
        return process

    yield start
    for process in processes:
        process.kill()
        process.wait()
