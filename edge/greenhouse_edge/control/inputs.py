"""The controller's view of the readings and forecasts, and how old they are.

A message's age on arrival comes from its stamp; from then on it ages by the monotonic clock.
"""

import math
from typing import NamedTuple

from greenhouse_edge.climate.kinds import KINDS, Levels
from greenhouse_edge.climate.numbers import HOUR, MINUTE
from greenhouse_edge.climate.variables import possible
from greenhouse_edge.config import Config
from greenhouse_edge.control.sensor_watch import SensorWatch
from greenhouse_edge.messages import Forecast, InputState, Plan, Reading, StationState
from greenhouse_edge.system.clock import Clock
from greenhouse_edge.system.errors import FaultLog

CLOCK_SKEW_SECONDS = 90
FORECAST_SECONDS = 360  # the next one is due after 300
PLAN_SECONDS = 420  # at most, whatever it says itself
NEXT_PLAN_SECONDS = 30  # a step runs on so much longer, since the plan that replaces it is on its way
CONFIRMING_CELSIUS = 5.0


class _Measured(NamedTuple):
    value: float
    at: float
    """Monotonic."""


class Planned(NamedTuple):
    """What the plan has for the present moment."""

    working: Levels
    """How far from rest each output is to be."""
    t_in: float
    """What it takes the latest reading to be."""
    coming_hour: Levels
    """The mean of each output, from rest."""
    blind: bool
    reason: str


class Inputs:
    def __init__(self, config: Config, clock: Clock) -> None:
        self._clock = clock
        self._stale_seconds = config.stale_seconds
        self.sensors = SensorWatch(config, clock.monotonic())
        self.from_second_sensor: list[str] = []
        self.thermometer = "t_in"
        """The sensor that gave the last inside temperature."""
        self.t_in_is_confirmed = False
        """The last inside temperature was near the one before it, or was the first."""
        self._skew = FaultLog("clocks")
        self._values: dict[str, _Measured] = {}
        self.stations: dict[str, StationState] = {}
        self.topics: dict[str, InputState] = {}
        """What is wrong with the variables that come over MQTT."""
        self._stamps: dict[str, float] = {}
        self._forecast: tuple[Forecast, float, float | None] | None = None
        self._plan: tuple[Plan, float] | None = None

    def add_reading(self, reading: Reading) -> bool:
        """False if it is old, repeated, out of order or from the future."""
        born = self._birth(reading.topic, reading.time.timestamp())
        if born is None:
            return False
        self.stations = {role: StationState() for role in self.stations} | reading.stations
        self.topics = reading.inputs
        self.from_second_sensor = reading.from_second_sensor
        self.sensors.take(reading, born)
        if reading.t_in is not None:
            self.thermometer = "t_in_2" if "t_in" in reading.from_second_sensor else "t_in"
            before = self._values.get("t_in")
            self.t_in_is_confirmed = before is None or abs(reading.t_in - before.value) <= CONFIRMING_CELSIUS
        for name, fault in reading.faults.items():
            if fault.looks_back and name in self._values:  # the value that we hold is as wrong as this one
                self._values[name] = _Measured(math.nan, -math.inf)
        for name, value in possible(reading.live_values).items():
            self._values[name] = _Measured(value, born)
        return True

    def add_forecast(self, forecast: Forecast) -> bool:
        if not forecast.horizons:  # a second try at the same mark may follow
            self._forecast = None
            return True
        born = self._birth(forecast.topic, forecast.issued_at.timestamp())
        if born is not None:
            self._forecast = (forecast, born, self.value("t_in"))
        return born is not None

    def add_plan(self, plan: Plan) -> bool:
        born = self._birth(plan.topic, plan.issued_at.timestamp())
        if born is not None:
            self._plan = plan, born
        return born is not None

    @property
    def latest_plan(self) -> Plan | None:
        """However old it is."""
        return self._plan[0] if self._plan else None

    def has_had(self, name: str) -> bool:
        return name in self._values

    def age(self, name: str) -> float:
        return self._clock.monotonic() - self._values[name].at if name in self._values else math.inf

    def value(self, name: str) -> float | None:
        """None when it is stale."""
        return self._values[name].value if self.age(name) <= self._stale_seconds else None

    def forecast(self) -> dict[int, float] | None:
        """The temperature by minutes ahead, while it is valid, comes from a full window and has some skill."""
        if self._forecast is None:
            return None
        forecast, born, then = self._forecast
        life = min((forecast.valid_until - forecast.issued_at).total_seconds(), FORECAST_SECONDS)
        has_skill = forecast.trust.get("t_in", 0) > 0 and forecast.quality not in ("filling", "no_data")
        if then is None or not has_skill or self._clock.monotonic() >= born + life:
            return None
        ahead = {h.minutes: h.t_in for h in forecast.horizons if possible({"t_in": h.t_in})}
        return ahead | {0: then} if ahead else None

    def plan(self) -> Planned | None:
        """While it is valid, and has authority."""
        if self._plan is None:
            return None
        plan, born = self._plan
        age = self._clock.monotonic() - born
        life = min((plan.valid_until - plan.issued_at).total_seconds(), PLAN_SECONDS)
        present = next((step for step in plan.steps if age < step.minutes * MINUTE + NEXT_PLAN_SECONDS), None)
        if age > life or present is None or plan.t_in is None or not present.levels.keys() <= KINDS.keys():
            return None
        expected, reading_age = plan.t_in, age - self.age("t_in")
        for step in plan.steps:
            if step.minutes * MINUTE > reading_age + NEXT_PLAN_SECONDS:
                break
            expected = step.t_in
        coming_hour = _coming_hour(plan, present.levels) if plan.blind else {}
        working = {output: KINDS[output].working(level) for output, level in present.levels.items()}
        return Planned(working, expected, coming_hour, plan.blind, plan.reason)

    def _birth(self, topic: str, stamp: float) -> float | None:
        now = self._clock.now()
        newest = self._stamps.get(topic, -math.inf)
        clock_went_back = newest > now + CLOCK_SKEW_SECONDS
        timely = -CLOCK_SKEW_SECONDS <= now - stamp <= self._stale_seconds
        if topic == Reading.topic:
            wrong = (
                f"ignoring readings stamped in the {'past' if stamp < now else 'future'}; check both computers' clocks"
            )
            self._skew.report(None if timely else wrong)
        if not (timely and (stamp > newest or clock_went_back)):
            return None
        self._stamps[topic] = stamp
        return self._clock.monotonic() - max(now - stamp, 0)


def _coming_hour(plan: Plan, outputs: Levels) -> Levels:
    means, begins = dict.fromkeys(outputs, 0.0), 0.0
    for step in plan.steps:
        ends = min(step.minutes * MINUTE / HOUR, 1)
        for output in means.keys() & step.levels.keys():
            means[output] += KINDS[output].working(step.levels[output]) * (ends - begins)
        begins = ends
    return means
