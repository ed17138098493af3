"""What is measured, on what time grid, and which values can be believed.

`TABLE` drives the messages, inputs and offsets, storage, import, export and every display. Its names are also fields
in messages and columns in files, so one that has been released never changes.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from greenhouse_edge.climate.units import HUMIDITY, IRRADIANCE, LEVEL, PRESSURE, RAIN_RATE, SPEED, TEMPERATURE, Quantity

STEP_SECONDS = 300
WINDOW_STEPS = 10
HORIZON_STEPS = 12
STEPS_PER_DAY = 86400 // STEP_SECONDS
TAIL = 0.05  # of outcomes lie beyond each end of the 90 % interval
HORIZON_MINUTES = tuple(5 * step for step in range(1, HORIZON_STEPS + 1))

Role = Literal["inside", "weather", "actuator", "derived"]
"""A derived variable is worked out from others, so nothing can be its source."""
Values = Mapping[str, float]
"""Measurements by variable name. A missing one is absent."""


@dataclass(frozen=True)
class Variable:
    """One row of the table."""

    label: str
    quantity: Quantity
    role: Role
    low: float
    high: float
    overshoot: float = 0.0
    """Healthy sensors go beyond the ends of the range by up to this much."""
    largest_jump: float | None = None
    """Half as large again as any 5-minute change in the measured greenhouses that we have seen."""
    history: Literal["always", "optional", "never"] = "optional"
    """An optional column is stored like any other, but a history CSV has it only when it is in use."""
    shown: bool = True
    """Whether it is among the present values on the page, in `status` and in Home Assistant."""
    like: str | None = None
    """The variable whose sensor checks it shares."""


# The stored variables are in the order of the history's columns, so a new one goes at the end.
TABLE: Mapping[str, Variable] = {
    # A sensor in the sun of a closed house really reaches 71 °C.
    "t_in": Variable("Inside temperature", TEMPERATURE, "inside", -40, 80, largest_jump=15, history="always"),
    "h_in": Variable("Inside humidity", HUMIDITY, "inside", 0, 100, overshoot=5, largest_jump=60, history="always"),
    "vpd": Variable("VPD", PRESSURE, "derived", 0, 50, history="never"),
    "dew_point": Variable("Dew point", TEMPERATURE, "derived", -100, 80, history="never"),
    "t_out": Variable("Outside temperature", TEMPERATURE, "weather", -60, 65, largest_jump=15, history="always"),
    "h_out": Variable("Outside humidity", HUMIDITY, "weather", 0, 100, overshoot=5, history="always"),
    # A squall can add 25 m/s within a poll, and must act at once.
    "wind": Variable("Wind", SPEED, "weather", 0, 80, largest_jump=30, history="always"),
    "radiation": Variable("Radiation", IRRADIANCE, "weather", 0, 1800, overshoot=20, history="always"),
    "vent": Variable("Ventilation", LEVEL, "actuator", 0, 1, shown=False),
    "curtain": Variable("Curtain", LEVEL, "actuator", 0, 1, shown=False),
    "heating": Variable("Heating", LEVEL, "actuator", 0, 1, shown=False),
    "t_in_2": Variable(
        "Second inside temperature", TEMPERATURE, "inside", -40, 80, history="never", shown=False, like="t_in"
    ),
    "h_in_2": Variable(
        "Second inside humidity", HUMIDITY, "inside", 0, 100, overshoot=5, history="never", shown=False, like="h_in"
    ),
    "gust": Variable("Gust", SPEED, "weather", 0, 80, history="never", shown=False, like="wind"),
    # A tipping bucket works the rate out from two tips, so a cloudburst reads far above any hour's total.
    "rain": Variable("Rain", RAIN_RATE, "weather", 0, 2500, history="never"),
}
FULL_WORDS = {
    "vent": (("open", "on"), ("closed", "off")),
    "curtain": (("drawn", "closed"), ("open", "retracted")),
    "heating": (("on",), ("off",)),
}
"""For each actuator: the words for what our 1 means, and those for the opposite."""
# A console calls its sensor suite "outside" even when that hangs in the crop.
DEFAULT_FIELDS = {
    "inside": {"t_in": "outside_temperature", "h_in": "outside_humidity"},
    "outside": {"t_out": "outside_temperature", "h_out": "outside_humidity", "wind": "wind", "radiation": "radiation"},
}
"""By a station's role: the field of a console that gives each variable."""
TARGETS = ("t_in", "h_in")
"""What is forecast."""
SECOND_SENSORS = {"t_in": "t_in_2", "h_in": "h_in_2"}
FORECAST_COLUMNS = tuple(name + end for name in TARGETS for end in ("", "_low", "_high"))


def with_role(*roles: Role) -> tuple[str, ...]:
    return tuple(name for name, variable in TABLE.items() if variable.role in roles)


SENSORS = with_role("inside", "weather")
ACTUATORS = with_role("actuator")
LIVE_VALUES = with_role("inside", "weather", "actuator")
"""All that can have a source."""
VARIABLES = tuple(name for name, variable in TABLE.items() if variable.history != "never")
"""All that the history keeps."""
SHOWN = {name: variable for name, variable in TABLE.items() if variable.shown}
RANGES = {name: (float(TABLE[name].low), float(TABLE[name].high)) for name in VARIABLES}
LARGEST_JUMP = {name: variable.largest_jump for name, variable in TABLE.items() if variable.largest_jump}


def measures(name: str) -> str:
    """The variable whose checks apply to a sensor."""
    return TABLE[name].like or name


def in_range(name: str, value: Any) -> Any:
    """Whether a sound sensor can give this value, or each of these values."""
    variable = TABLE[name]
    return (value >= variable.low - variable.overshoot) & (value <= variable.high + variable.overshoot)


def possible(values: Values) -> dict[str, float]:
    """Without what is out of range, or NaN. An overshoot is cut back."""
    kept = {}
    for name, value in values.items():
        if in_range(name, value):
            variable = TABLE[name]
            kept[name] = float(min(max(value, variable.low), variable.high))
    return kept
