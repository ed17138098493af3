"""The controller's decisions, without a broker."""

import math
from datetime import datetime
from itertools import pairwise

import pytest

from greenhouse_edge.actuators.motors import Motors
from greenhouse_edge.alarms.conditions import conditions
from greenhouse_edge.alarms.standing import Alarms
from greenhouse_edge.config import Config
from greenhouse_edge.control.controller import Controller
from greenhouse_edge.control.feedback.pid import Pid
from greenhouse_edge.forecast.prediction import Prediction
from greenhouse_edge.messages import Reading, StationState
from greenhouse_edge.requests import Override
from greenhouse_edge.system.clock import SteppedClock, utc
from tests.parts import NOON

SITE = {"name": "house1", "timezone": "Europe/London", "latitude": 51.5, "longitude": 0, "state_dir": "."}


def device(name, **more):
    return {"name": name, "dialect": "plain", "topic": name, **more}


FANS = [device("a"), device("b"), device("c", min_on_seconds=400), device("v", kind="variable")]
CURTAINS = [device("shade", kind="shade"), device("wall", kind="side", rest_seconds=120)]


class House:
    def __init__(self, fans=(), curtains=(), site=SITE, **control):
        self.config = Config.model_validate({"site": site, "control": control, "fans": fans, "curtains": curtains})
        self.clock = SteppedClock(NOON)
        self.controller, self.motors = Controller(self.config, self.clock), Motors(self.config, 0)
        self.alarms, self.told = Alarms(self.config, self.clock), []

    def read(self, **values):
        return self.controller.take(Reading(time=utc(self.clock.now()), **values))

    def foresee(self, t_in, trust=1):
        outlook = Prediction(self.clock.now(), "ok", 10, 0, [[t_in, t_in, t_in, 60, 60, 60]] * 12, (trust, trust))
        self.controller.inputs.add_forecast(outlook.message("m"))

    def minutes(self, count=1, **values):
        for _ in range(count):
            self.clock.advance(60)
            self.read(**values)
            orders = self.motors.orders(self.clock.monotonic())
            decision = self.controller.decide(orders)
            self.levels = self.motors.update(self.controller.demands(orders), self.clock.monotonic())
            self.told += self.alarms.update(
                conditions(self.config, self.controller.inputs, {}, self.clock.monotonic(), False)
            )
        return decision

    def target_at(self, time):
        self.clock.time = datetime.fromisoformat(time).timestamp()
        self.read(t_in=20)
        return self.controller.decide({}).target_t_in


def test_hours_of_saturation_do_not_wind_up():
    pid = Pid(8, 15, 0)
    assert {pid.update(40, 25, 60) for _ in range(600)} == {1}
    assert pid.update(24, 25, 60) == 0


def test_a_gap_counts_as_one_step_and_nan_is_refused():
    pid = Pid(8, 15, 0)
    assert pid.update(26, 25, 86400) < 0.2
    with pytest.raises(ValueError, match="finite"):
        pid.update(math.nan, 25, 60)


def test_sudden_sun_acts_before_the_temperature_does():
    house = House()
    before = house.minutes(30, t_in=25, radiation=200).extractors
    assert house.minutes(t_in=25, radiation=800).extractors > before + 0.1


@pytest.mark.parametrize(
    ("t_in", "t_out", "h_out", "dries"),
    [(22, 15, 60, True), (22, 28, 90, False), (14, 5, 50, False), (22, None, None, False), (18, -10, 80, False)],
)
def test_drying_needs_drier_air_and_heat_to_spare(t_in, t_out, h_out, dries):
    decision = House().minutes(t_in=t_in, h_in=95, t_out=t_out, h_out=h_out)
    assert (decision.extractors > 0, decision.side_curtain < 1) == (dries, dries)


def test_a_vpd_floor_is_a_humidity_ceiling():
    assert House(vpd=0.5).minutes(t_in=20, h_in=60).target_h_in == pytest.approx(78.6, abs=0.1)


def test_periods_ramp_and_follow_the_sun_and_the_clock_change():
    house = House(periods=[{"start": "sunrise+1:00", "temperature": 26}, {"start": "20:00", "temperature": 20}])
    assert house.target_at("2026-06-01T04:40+00:00") == 20  # the sun rises at 03:49 UTC
    assert house.target_at("2026-06-01T05:19+00:00") == pytest.approx(23, abs=0.2)
    assert house.target_at("2026-06-01T19:30+00:00") == 23
    assert house.target_at("2026-10-25T19:30+00:00") == 26
    assert house.target_at("2026-10-25T20:30+00:00") == 23


def test_periods_go_on_under_the_midnight_sun():
    periods = [{"start": "sunrise", "temperature": 26}, {"start": "sunset", "temperature": 20}]
    house = House(site=SITE | {"latitude": 78}, periods=periods)
    assert [house.target_at(f"2026-06-21T{hour}:00+00:00") for hour in ("02", "12")] == [20, 26]


def test_the_order_of_precedence():
    house = House()
    house.controller.overrule(Override(extractors=0.5, side_curtain=0.5, minutes=30))
    assert house.minutes().rules == {"extractors": "override", "curtain": "fallback", "side_curtain": "override"}
    hot = house.minutes(t_in=36, wind=20)
    assert (hot.mode, hot.extractors, hot.curtain, hot.side_curtain) == ("storm", 1, 0, 1)
    assert house.minutes(16, t_in=33.5, wind=3).mode == "heat"
    assert house.minutes(t_in=32, wind=3).extractors == 0.5
    assert house.minutes(t_in=8).extractors == 0
    assert house.minutes(11, t_in=20).mode == "feedback"


def test_an_override_can_be_extended_and_ended():
    house = House()
    for request in (Override(extractors=1, minutes=5), Override(minutes=120)):
        house.controller.overrule(request)
    assert house.minutes(100, t_in=20).extractors == 1
    house.controller.overrule(Override())
    assert house.minutes(t_in=20).mode == "feedback"


def test_the_end_of_an_override_is_bumpless_and_the_integral_waited():
    house = House()
    integral = house.minutes(10, t_in=25.5).terms["cooling"].i
    house.controller.overrule(Override(extractors=1, minutes=60))
    assert house.minutes(59, t_in=25.5).terms["cooling"].i == integral
    path = [house.minutes(t_in=25.5).extractors for _ in range(8)]
    assert path[0] == 1
    assert path[-1] < 0.3
    assert max(abs(a - b) for a, b in pairwise(path)) < 0.21


@pytest.mark.parametrize(("t_out", "low", "high"), [(-10, 0, 0), (30, 0.9, 1)])
def test_stale_data_fall_back_on_the_weather(t_out, low, high):
    house = House()
    house.minutes(t_in=26, t_out=t_out)
    decision = house.minutes(70, t_out=t_out)
    assert decision.mode == "fallback"
    assert low <= decision.extractors <= high


@pytest.mark.parametrize(("t_in", "mode", "level"), [(5, "frost", 0), (39, "heat", 1)])
def test_a_sensor_lost_at_a_limit_keeps_its_answer(t_in, mode, level):
    house = House()
    house.minutes(3, t_in=t_in)
    decision = house.minutes(20)
    assert (decision.mode, decision.extractors, decision.side_curtain) == (mode, level, 1 - level)


@pytest.mark.parametrize(("noon", "low", "high"), [(31, 0.9, 1), (16, 0, 0)])
def test_with_no_readings_at_all_it_does_as_it_did_yesterday(noon, low, high):
    house = House()
    house.minutes(120, t_in=noon)
    house.minutes(13 * 60, t_in=12)
    assert house.minutes(30).extractors == 0
    assert low <= house.minutes(9 * 60 + 40).extractors <= high


@pytest.mark.parametrize("offset", [-3600, -30, 0, 3600])
def test_old_repeated_and_future_readings_are_ignored(offset):
    house = House()
    house.minutes(t_in=20)
    assert not house.controller.inputs.add_reading(Reading(time=utc(house.clock.now() + offset), t_in=30))
    assert house.controller.inputs.value("t_in") == 20


def test_fans_take_turns():
    house, used = House(FANS[:2]), []
    for level in (0.5, 0, 0.5, 0, 0.5):
        house.controller.overrule(Override(extractors=level))
        house.minutes(10, t_in=20)
        used += [name for name, on in house.levels.items() if on]
    assert used == ["a", "b", "a"]


def test_forecast_frost_a_low_battery_and_a_stale_sensor_raise_alarms():
    house = House()
    for _ in range(62):
        house.minutes(t_in=12, h_in=60, stations={"inside": StationState(transmitter_battery_low=True)})
        house.foresee(6)
    assert house.alarms.active == ["low_battery:inside sensor suite", "frost_forecast"]
    house.minutes(12)
    assert house.alarms.active == ["low_battery:inside sensor suite", "stale_sensor:t_in", "stale_sensor:h_in"]


def test_a_curtain_rests_ignores_small_changes_and_obeys_a_storm():
    house, moves = House(curtains=CURTAINS[:1], shade_offset=0), []
    for minute in range(40):
        before = house.minutes(t_in=25 + minute / 10) and house.levels["shade"]
        moves.append(before)
    changes = [(i, b - a) for i, (a, b) in enumerate(pairwise(moves)) if a != b]
    assert len(changes) >= 2
    assert all(step >= 0.15 or moves[i + 1] == 1 for i, step in changes)
    assert all(b[0] - a[0] >= 10 for a, b in pairwise(changes))
    house.minutes(3, t_in=29, wind=20)
    assert house.levels["shade"] == 0
