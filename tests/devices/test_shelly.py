"""What is particular to a Shelly. The tests of the safe state and of faults run on it too."""

import pytest

from greenhouse_bridge.actuators import SafeState
from greenhouse_edge.messages import Alarm
from tests.devices.house import device, fans, table, wall, wall_of

MINUTE, HOUR = 60, 3600


def test_a_heater_stops_by_itself_even_without_the_script_and_never_starts_by_itself(house):
    house.configure(table("heaters", **device("shelly", "burner")), table("heaters", **device("shelly", "spare", 2)))
    shelly = house.install("shelly", has_script=False)
    house.start()
    house.override(heating=0.5)
    house.run(15 * MINUTE)
    assert (len(shelly.running), len(shelly.starts)) == (1, 1)
    assert [(state.following, state.safe) for state in house.devices.values()] == [(True, None)] * 2
    house.service.connection.send = lambda *_: None  # it dies without a parting word
    house.stop()
    house.run(6 * MINUTE)
    assert shelly.running == []
    house.run(HOUR)
    assert len(shelly.starts) == 1


def test_a_script_that_stops_is_noticed(house):
    house.configure(fans("shelly", 1))
    shelly = house.install("shelly")
    house.start()
    house.run(2 * MINUTE)
    assert house.devices["board1"].safe is not None
    shelly.engine = None
    house.run(2 * MINUTE)
    assert (house.devices["board1"].safe, house.devices["board1"].following) == (None, True)
    house.run(10 * MINUTE)
    alarms = [message for message in house.published.values() if isinstance(message, Alarm) and message.active]
    assert any("script" in alarm.text for alarm in alarms)


@pytest.mark.parametrize("plain_on_ends_the_timer", [True, False])
def test_fans_run_on_in_the_heat_whatever_the_firmware_does_with_its_timer(house, plain_on_ends_the_timer):
    house.configure(fans("shelly", 4))
    shelly = house.install("shelly", plain_on_ends_the_timer=plain_on_ends_the_timer)
    house.safe = {"extractors": SafeState(1, 2 * HOUR, 0)}
    house.start()
    house.override(extractors=1)
    house.run(4 * MINUTE)
    house.stop()
    house.run(20 * MINUTE)
    assert len(shelly.running) == 4
    assert len(set(shelly.starts)) == len(shelly.starts) == (4 if plain_on_ends_the_timer else 8)
    shelly.outputs[0] = False  # by its button
    house.run(5 * MINUTE)
    assert len(shelly.running) == 3


@pytest.mark.parametrize("travel_seconds", [40, 420])
def test_a_motor_is_positioned_without_calibration_however_long_it_runs(house, travel_seconds):
    house.configure(wall("shelly", travel_seconds=travel_seconds))
    shelly = house.install("shelly")
    wall_of(shelly).travel_seconds = travel_seconds
    house.start()
    for level in (1, 0.3, 0.7):
        house.override(side_curtain=level)
        house.run(10 * MINUTE)
        assert wall_of(shelly).open == pytest.approx(1 - level, abs=0.03)
        assert house.devices["wall"].following
        shelly.power_off()
        shelly.power_on()


def test_a_motor_that_someone_stops_is_left_alone_for_minutes(house):
    house.configure(wall("shelly"))
    shelly = house.install("shelly")
    house.start()
    house.override(side_curtain=1)
    house.run(30)
    assert shelly.motor == "closing"
    shelly.motor = "stopped"
    stopped_at = wall_of(shelly).open
    house.run(4 * MINUTE)
    assert wall_of(shelly).open == stopped_at
    house.run(6 * MINUTE)
    assert wall_of(shelly).open == pytest.approx(0)


def test_a_safe_state_is_reached_after_the_motor_has_refused_for_a_while(house, monkeypatch):
    house.configure(wall("shelly"))
    shelly = house.install("shelly")
    house.safe = {"side_curtain": SafeState(1, 2 * HOUR, 1)}
    house.start()
    house.override(side_curtain=0)
    house.run(5 * MINUTE)
    house.stop()
    with monkeypatch.context() as fault:
        fault.setattr(shelly, "_call", lambda *_, **__: {"result": None})
        house.run(12 * MINUTE)
    assert wall_of(shelly).open == 1
    house.run(10 * MINUTE)
    assert wall_of(shelly).open == pytest.approx(0)
