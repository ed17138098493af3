"""From what the consoles said to one checked reading."""

from collections.abc import Mapping
from typing import Any

from greenhouse_edge.clock import utc
from greenhouse_edge.errors import Trouble
from greenhouse_edge.messages import Reading, StationState
from greenhouse_edge.stations.poller import Outcome
from greenhouse_edge.variables import SensorCheck

OFTEN_ABSENT = {"wind", "radiation"}


class Readings:
    def __init__(self, fields: Mapping[str, Mapping[str, str]]) -> None:
        self._fields = fields
        self._check = SensorCheck()
        self._troubles = {role: Trouble(f"{role} station") for role in fields}

    def combine(self, time: float, outcomes: Mapping[str, Outcome], positions: Mapping[Any, float]) -> Reading:
        values: dict[str, float] = dict(positions)
        states = {}
        for role, mapping in self._fields.items():
            outcome = outcomes.get(role, "not polled")
            if isinstance(outcome, str):
                states[role] = StationState(problem=outcome)
            else:
                given = {name: round(outcome.fields[f], 2) for name, f in mapping.items() if f in outcome.fields}
                values |= self._check.believable(time, given)
                lacking = ", ".join(name for name in mapping if name not in values and name not in OFTEN_ABSENT)
                states[role] = StationState(
                    problem=f"no believable {lacking}; check the sensor's battery and reception" if lacking else None,
                    console_battery_v=outcome.console_battery_v,
                    transmitter_battery_low=outcome.transmitter_battery_low,
                )
            self._troubles[role].report(states[role].problem)
        return Reading.model_validate({"time": utc(time), "stations": states, **values})
