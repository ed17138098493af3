import math

import pytest

from greenhouse_edge.clock import SteppedClock, utc
from greenhouse_edge.config import load_config
from greenhouse_edge.control.controller import Controller
from greenhouse_edge.control.pid import Pid
from greenhouse_edge.forecast.outlook import Outlook
from greenhouse_edge.messages import Reading
from tests.parts import NOON, write_config


@pytest.fixture
def clock():
    return SteppedClock(NOON)


@pytest.fixture
def controller(tmp_path, clock):
    return Controller(load_config(write_config(tmp_path, 1883)), clock)


def decide(controller, clock, **values):
    clock.advance(60)
    controller.inputs.add_reading(Reading(time=utc(clock.now()), **values))
    return controller.decide()


def test_hours_of_saturation_do_not_wind_up():
    pid = Pid(8, 15, 0)
    assert {pid.update(40, 25, 60)[0] for _ in range(600)} == {1}
    assert pid.update(24, 25, 60)[0] == 0


def test_a_gap_counts_as_one_step_and_nan_is_refused():
    pid = Pid(8, 15, 0)
    assert pid.update(26, 25, 86400)[0] < 0.2
    with pytest.raises(ValueError, match="finite"):
        pid.update(math.nan, 25, 60)


def test_a_forecast_rise_adds_a_bounded_demand_until_it_expires(controller, clock):
    plain = decide(controller, clock, t_in=26, h_in=60)
    controller.inputs.add_forecast(Outlook(clock.now(), "ok", 10, 0, [[70, 69, 71, 60, 59, 61]] * 12).message("m"))
    helped = controller.decide()
    assert (plain.mode, helped.mode) == ("feedback", "forecast")
    assert 0 < helped.extractors - plain.extractors < 0.2
    clock.advance(600)
    assert decide(controller, clock, t_in=26, h_in=60).mode == "feedback"


@pytest.mark.parametrize(("t_out", "h_out", "dries"), [(15, 60, True), (28, 90, False)])
def test_humidity_is_vented_only_into_drier_air(controller, clock, t_out, h_out, dries):
    assert (decide(controller, clock, t_in=22, h_in=95, t_out=t_out, h_out=h_out).extractors > 0) == dries


@pytest.mark.parametrize(("t_out", "low", "high"), [(-10, 0, 0), (30, 0.9, 1)])
def test_stale_data_fall_back_on_the_weather(controller, clock, t_out, low, high):
    decide(controller, clock, t_in=26, h_in=60, t_out=t_out)
    for _ in range(12):
        decision = decide(controller, clock)
    assert decision.mode == "fallback"
    assert low <= decision.extractors <= high


@pytest.mark.parametrize("offset", [-3600, -30, 0, 3600])
def test_old_repeated_and_future_readings_are_ignored(controller, clock, offset):
    decide(controller, clock, t_in=20)
    assert not controller.inputs.add_reading(Reading(time=utc(clock.now() + offset), t_in=30))
    assert controller.inputs.value("t_in") == 20
