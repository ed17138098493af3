"""From what the consoles said to one checked reading."""

from collections.abc import Mapping

from greenhouse_edge.climate.air import dew_point, vpd_kpa
from greenhouse_edge.climate.variables import SECOND_SENSORS, TABLE, Values
from greenhouse_edge.config.stations import with_companions
from greenhouse_edge.house.frozen import Standstill
from greenhouse_edge.messages import FAULT_TEXTS, Reading, SensorFault, StationState
from greenhouse_edge.sensors.health import Checked, SavedHealth, SensorHealth
from greenhouse_edge.sources.source import Outcome
from greenhouse_edge.system.clock import utc
from greenhouse_edge.system.errors import FaultLog

OFTEN_ABSENT = {"wind", "radiation"}


class Readings:
    """Joins the consoles' fields and the other inputs, corrects them, and leaves out what cannot be believed."""

    def __init__(
        self, fields: Mapping[str, Mapping[str, str]], offsets: Values, saved: SavedHealth | None = None
    ) -> None:
        self._fields = fields
        self._offsets = offsets
        self._fault_logs = {role: FaultLog(f"{role} station") for role in fields}
        self.health = SensorHealth(saved)

    def combine(
        self, time: float, outcomes: Mapping[str, Outcome], inputs: Values, frozen: Mapping[str, Standstill] = {}
    ) -> Reading:
        """`frozen` are the values that the house model has exposed."""
        outcomes = {role: outcomes.get(role, "not polled") for role in self._fields}
        given = self._from_consoles(outcomes) | dict(inputs)
        corrected = {name: round(value + self._offsets.get(name, 0), 2) for name, value in given.items()}
        checked = self.health.check(time, corrected)
        for name, standstill in frozen.items():
            if checked.values.get(name) == standstill.value:
                del checked.values[name]
                checked.faults[name] = SensorFault(kind="frozen", since=utc(standstill.since))

        values = checked.values
        stand_ins = {name: values[second] for name, second in SECOND_SENSORS.items() if second in values}
        in_use = stand_ins | values
        if "t_in" in in_use and "h_in" in in_use:
            air = in_use["t_in"], in_use["h_in"]
            in_use |= {"vpd": round(vpd_kpa(*air), 3), "dew_point": round(dew_point(*air), 2)}
        return Reading.model_validate(
            {
                "time": utc(time),
                "stations": {role: self._state(role, outcome, checked) for role, outcome in outcomes.items()},
                "faults": checked.faults,
                "from_second_sensor": [name for name in stand_ins if name not in values],
                **in_use,
            }
        )

    def _from_consoles(self, outcomes: Mapping[str, Outcome]) -> dict[str, float]:
        values: dict[str, float] = {}
        for role, outcome in outcomes.items():
            if not isinstance(outcome, str):
                mapping = with_companions(self._fields[role])
                values |= {name: outcome.fields[field] for name, field in mapping.items() if field in outcome.fields}
        return values

    def _state(self, role: str, outcome: Outcome, checked: Checked) -> StationState:
        if isinstance(outcome, str):
            state = StationState(problem=outcome)
        else:
            lacking = [name for name in self._fields[role] if name not in checked.values and name not in OFTEN_ABSENT]
            state = StationState(
                problem=_problem(lacking, checked.faults) if lacking else None,
                console_battery_v=outcome.console_battery_v,
                transmitter_battery_low=outcome.transmitter_battery_low,
            )
        self._fault_logs[role].report(state.problem)
        return state


def _problem(lacking: list[str], faults: Mapping[str, SensorFault]) -> str:
    kinds = [faults[name].kind for name in lacking if name in faults]
    cause = FAULT_TEXTS[kinds[0]] if kinds else "check the sensor's battery and reception"
    return f"no believable {', '.join(TABLE[name].label.lower() for name in lacking)}; {cause}"
