"""What one MQTT message says about one variable: its value, and its own time and unit if it gives them."""

import json
import math
from datetime import datetime
from typing import Any, NamedTuple

from greenhouse_edge.climate.units import SWITCH_WORDS, WEEWX_UNITS
from greenhouse_edge.climate.variables import TABLE, Variable
from greenhouse_edge.config.inputs import Input

STAMP_KEYS = ("last_seen", "dateTime")  # Zigbee2MQTT's and weewx's
# Under these, a number may as well count from a boot, and a time may be local. So only one with an offset is taken.
VAGUE_STAMP_KEYS = ("time", "timestamp")
UNIT_KEYS = ("unit", "unit_of_measurement")
SURELY_MILLISECONDS = 1e11  # as seconds, this would be after the year 5000
LONGEST_LIST, LONGEST_UNIT = 200, 30  # characters


class Measurement(NamedTuple):
    value: float
    """In our unit. It is NaN if the sender says that it has none."""
    stamp: float | None = None


class AbsentField(Exception):
    """Its argument lists the fields that the message does have."""


class NotFresh(ValueError):
    """The message's own time shows that its sender has no present value."""


def read_payload(payload: bytes, source: Input, variable: Variable) -> Measurement:
    """Raises AbsentField, or ValueError with the end of a sentence about the message."""
    try:
        text = payload.decode()
        if source.field is None:
            return Measurement(_number(text.strip().strip('"'), variable, source.unit))
        whole = json.loads(text)
        holder, key = _holder_of(whole, source.field)
        raw = holder[key]
    except ValueError, TypeError, RecursionError:
        raise ValueError("is not JSON" if source.field else "is not a number; for JSON, give `field`") from None
    unit = _stated_unit(whole, holder, key, variable) or source.unit
    try:
        value = _number(raw, variable, unit)
    except ValueError, OverflowError:
        raise ValueError(f"has no number in its field {source.field!r}") from None
    return Measurement(value, _stamp(whole))


def _holder_of(whole: Any, field: str) -> tuple[dict[str, Any], str]:
    """The object that has the field, and its key there."""
    if not isinstance(whole, dict):
        raise TypeError
    *path, key = [field] if field in whole else field.split(".")
    holder = whole
    for step in path:
        if not isinstance(holder.get(step), dict):
            raise AbsentField(", ".join(holder)[:LONGEST_LIST])
        holder = holder[step]
    if key not in holder:
        raise AbsentField(", ".join(holder)[:LONGEST_LIST])
    return holder, key


def _number(raw: Any, variable: Variable, unit: str | None) -> float:
    text = str(raw).lower()
    if text in ("none", "null"):
        return math.nan
    if variable.role == "actuator" and text in SWITCH_WORDS:
        return SWITCH_WORDS[text]
    return float(variable.quantity.converted(float(text), unit))


def _stated_unit(whole: dict[str, Any], holder: dict[str, Any], key: str, variable: Variable) -> str | None:
    quantity = variable.quantity
    has_its_unit_in_its_name = "_" in key  # as in weewx's outTemp_F, which stays in °F whatever usUnits says
    if "usUnits" in whole and not has_its_unit_in_its_name:
        systems = {
            spelling: units for number, units in WEEWX_UNITS.items() for spelling in (f"{number}", f"{number}.0")
        }
        if str(whole["usUnits"]) not in systems:
            raise ValueError("has a usUnits that is none of weewx's")
        return systems[str(whole["usUnits"])].get(quantity.symbol)
    stated = [*(holder.get(name) for name in UNIT_KEYS), whole.get("TempUnit")]  # the last is Tasmota's
    for text in (text[:LONGEST_UNIT] for text in stated if isinstance(text, str) and text):
        if unit := quantity.unit_written_as(text):
            return unit
        is_of_another_field = any(other.quantity.unit_written_as(text) for other in TABLE.values())
        if not is_of_another_field:
            raise ValueError(f"is in {text!r}, which is none of {', '.join(quantity.units)}")
    return None


def _stamp(whole: dict[str, Any]) -> float | None:
    for key in STAMP_KEYS:
        if whole.get(key) is not None:
            if (stamp := _unix_time(whole[key]) or _iso_time(whole[key])) is None:
                raise NotFresh(f"has no real time in its {key}")
            return stamp
    return next((stamp for key in VAGUE_STAMP_KEYS if (stamp := _iso_time(whole.get(key))) is not None), None)


def _unix_time(given: Any) -> float | None:
    try:
        number = float(given)
    except ValueError, TypeError, OverflowError:
        return None
    return (number if number < SURELY_MILLISECONDS else number / 1000) if math.isfinite(number) else None


def _iso_time(given: Any) -> float | None:
    try:
        time = datetime.fromisoformat(given)
    except ValueError, TypeError:
        return None
    return time.timestamp() if time.tzinfo else None
