"""From what the consoles said to one checked reading."""

from collections.abc import Mapping

from greenhouse_edge.clock import utc
from greenhouse_edge.errors import Trouble
from greenhouse_edge.history.checks import SensorCheck
from greenhouse_edge.messages import Reading, StationState
from greenhouse_edge.psychrometrics import dew_point, vpd_kpa
from greenhouse_edge.stations.poller import Outcome
from greenhouse_edge.variables import Values

OFTEN_ABSENT = {"wind", "radiation"}


class Readings:
    def __init__(self, fields: Mapping[str, Mapping[str, str]], offsets: Values) -> None:
        self._fields, self._offsets = fields, offsets
        self._check = SensorCheck()
        self._troubles = {role: Trouble(f"{role} station") for role in fields}

    def combine(self, time: float, outcomes: Mapping[str, Outcome], inputs: Values) -> Reading:
        values = self._checked(time, inputs)
        states = {}
        for role, mapping in self._fields.items():
            outcome = outcomes.get(role, "not polled")
            if isinstance(outcome, str):
                states[role] = StationState(problem=outcome)
            else:
                given = {name: outcome.fields[f] for name, f in mapping.items() if f in outcome.fields}
                values |= self._checked(time, given)
                lacking = ", ".join(name for name in mapping if name not in values and name not in OFTEN_ABSENT)
                states[role] = StationState(
                    problem=f"no believable {lacking}; check the sensor's battery and reception" if lacking else None,
                    console_battery_v=outcome.console_battery_v,
                    transmitter_battery_low=outcome.transmitter_battery_low,
                )
            self._troubles[role].report(states[role].problem)
        if "t_in" in values and "h_in" in values:
            air = values["t_in"], values["h_in"]
            values |= {"vpd": round(vpd_kpa(*air), 3), "dew_point": round(dew_point(*air), 2)}
        return Reading.model_validate({"time": utc(time), "stations": states, **values})

    def _checked(self, time: float, values: Values) -> dict[str, float]:
        return self._check.believable(time, {n: round(x + self._offsets.get(n, 0), 2) for n, x in values.items()})
