import itertools
import os
import pty
import signal
import subprocess
from contextlib import ExitStack, suppress

import pytest

from greenhouse_edge.importing.reader import read_history
from greenhouse_training.demo.rig import Rig
from greenhouse_training.demo.worlds import RecordedHouse, SimulatedHouse
from tests.parts import GREENHOUSE, eventually


def minutes(world, count):
    with ExitStack() as stack:
        return list(itertools.islice(Rig(world, stack).minutes(), count))


def test_the_commands_warm_and_then_cool_the_simulated_house():
    morning = minutes(SimulatedHouse(), 360)
    controlled = morning[-1]
    assert any(minute.actuators.devices["heater"].reported for minute in morning[:30])
    assert {minute.decision.mode for minute in morning[15:]} == {"plan"}  # it has learned from the imported past
    assert all(device.following for device in controlled.actuators.devices.values())
    house = SimulatedHouse()
    shut = [house.minute(house.start + 60 * minute, {}) for minute in range(360)][-1]
    assert controlled.forecast.quality == "ok"
    assert controlled.reading.t_in < shut["t_in"] - 5


@pytest.mark.parametrize("case", ["zacatecas-autumn-2020", "ohio-summer-2024"])
def test_measured_data_go_through_port_model_and_broker_to_commands(data, case):
    history = read_history(data / "benchmark" / f"{case}.csv")[160:180]
    marks = minutes(RecordedHouse(history), 100)[::5]
    for minute, (_, values) in zip(marks, history.samples(), strict=True):
        assert minute.reading.t_in == pytest.approx(values["t_in"], abs=0.04)
        assert minute.reading.wind is None
    assert marks[-1].forecast.quality == "ok"
    assert marks[-1].decision.extractors > 0


def test_piped_it_prints_lines_and_ctrl_c_leaves_nothing(tmp_path, start):
    (tmp_path / "tmp").mkdir()
    demo = start("demo", env=os.environ | {"TMPDIR": str(tmp_path / "tmp")})
    eventually(lambda: "(ok)" in demo.log.read_text())
    assert list((tmp_path / "tmp").glob("greenhouse*"))
    demo.send_signal(signal.SIGINT)
    assert demo.wait(20) == 0
    assert not list((tmp_path / "tmp").glob("greenhouse*"))
    assert "\x1b" not in demo.log.read_text()
    assert "Traceback" not in demo.log.read_text()


def test_on_a_terminal_it_draws_a_live_view():
    ours, theirs = pty.openpty()
    demo = subprocess.Popen([GREENHOUSE, "demo", "--seconds", "1"], stdout=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    screen = b""
    with suppress(OSError):
        while more := os.read(ours, 65536):
            screen += more
    os.close(ours)
    assert demo.wait() == 0
    assert all(word in screen for word in (b"\x1b[", b"Readings", b"Forecast", b"Heater"))
