"""Exposes an inside sensor that stands still while the house cannot have.

Once a reading has stood still for a while, the model stops listening to it and runs on alone. So a frozen sensor
teaches it nothing. If the model then moves much further than it has ever been wrong by, the sensor is frozen. To settle
it sooner, the planner is asked to move the temperature a little.
"""

from collections.abc import Mapping

from greenhouse_edge.climate.numbers import MINUTE, clamp
from greenhouse_edge.climate.variables import TARGETS, Values
from greenhouse_edge.house.filter import SATURATED_PERCENT
from greenhouse_edge.house.record import Record
from greenhouse_edge.messages import FrozenModel

BOTH_STILL_SECONDS = 8 * MINUTE  # for so long, a wrong reading does the model little harm
TEMPERATURE_STILL_SECONDS = 20 * MINUTE  # a humidity that moves shows that the sensor is at least alive
SHORTEST_FREEZE_SECONDS = 30 * MINUTE
ERROR_AFTER_MINUTES = 60
USUAL_ERRORS = 6  # the model must have moved by so many times that mean error, which it all but never does by mistake
SENSOR_STEPS = 3  # and by so many of the sensor's own steps more
LEAST_MOVE = {"t_in": 0.5, "h_in": 3.0}  # however good its record
COARSEST_STEP = {"t_in": 1.0, "h_in": 2.0}  # until the sensor has shown a finer one
PROBED_UP_TO_STEP_CELSIUS = 0.3  # a coarser sensor stands still all the time
LARGEST_PROBE_CELSIUS = 2.0  # no crop minds this much
PROBE_SURPLUS = 1.3  # a plan stops a little short of a bound


class Standstill(FrozenModel):
    """A value that a sensor keeps repeating."""

    value: float
    since: float


class FrozenWatch:
    """Knows for how long each inside value has stood still."""

    def __init__(self) -> None:
        self.frozen: dict[str, Standstill] = {}
        """By variable. Each lasts until that sensor gives another value."""
        self._last: dict[str, Standstill] = {}
        self._finest_step = dict(COARSEST_STEP)

    def moving(self, time: float, values: Values, stand_ins: list[str]) -> dict[str, float]:
        """Those of the inside values that are worth listening to. `stand_ins` come from the second sensor."""
        given = {name: values[name] for name in TARGETS if name in values}
        for name, value in given.items():
            last = self._last.get(name)
            if last is None or value != last.value:
                self._last[name] = Standstill(value=value, since=time)
            if last and value != last.value:
                self._finest_step[name] = clamp(abs(value - last.value), 0, self._finest_step[name])
            if name not in stand_ins:
                self.frozen.pop(name, None)
        still = {name: time - self._last[name].since for name in given}
        if "t_in" in still and min(still.values()) >= BOTH_STILL_SECONDS:
            return {}
        if still.get("t_in", 0) >= TEMPERATURE_STILL_SECONDS:
            del given["t_in"]
        return given

    def judge(self, time: float, unheard: Values, expected: Mapping[str, float], record: Record) -> None:
        """`unheard` are the values that were given, but not listened to."""
        standstills = {name: self._last[name] for name in unheard}
        long_still = {name: last for name, last in standstills.items() if time - last.since >= SHORTEST_FREEZE_SECONDS}
        if "t_in" not in long_still:
            return
        for name, last in long_still.items():
            is_saturated = name == "h_in" and last.value >= SATURATED_PERCENT
            if not is_saturated and abs(expected[name] - last.value) >= self._telling_move(name, record):
                self.frozen = long_still

    def probe(self, time: float, t_in: float | None, record: Record) -> float | None:
        """How many °C the house should be moved from this reading, if it has stood still for suspiciously long."""
        last = self._last.get("t_in")
        if last is None or t_in != last.value or self._finest_step["t_in"] > PROBED_UP_TO_STEP_CELSIUS:
            return None
        if time - last.since < SHORTEST_FREEZE_SECONDS:
            return None
        return min(PROBE_SURPLUS * self._telling_move("t_in", record), LARGEST_PROBE_CELSIUS)

    def _telling_move(self, name: str, record: Record) -> float:
        by_the_record = max(USUAL_ERRORS * record.error(name, ERROR_AFTER_MINUTES), LEAST_MOVE[name])
        return by_the_record + SENSOR_STEPS * self._finest_step[name]
