"""The entities that Home Assistant gets. Their topics are under the site's."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from greenhouse_edge.climate.kinds import ALWAYS_DECIDED, KINDS
from greenhouse_edge.climate.units import TEMPERATURE, Quantity
from greenhouse_edge.climate.variables import HORIZON_MINUTES, SHOWN, TABLE
from greenhouse_edge.config import Config
from greenhouse_edge.config.control import LIMIT_MARGIN_CELSIUS
from greenhouse_edge.config.equipment import Running
from greenhouse_edge.config.places import TARGET_KEYS, places_of
from greenhouse_edge.config.stations import with_companions
from greenhouse_edge.control.schedule import Schedule
from greenhouse_edge.control.target_changes import IN_FORCE
from greenhouse_edge.messages import JUDGED_MINUTES
from greenhouse_edge.monitoring.alarm_kinds import ALARM_TITLES

PERCENT: dict[str, Any] = {"unit_of_measurement": "%"}
KILOWATTS: dict[str, Any] = {"device_class": "power", "unit_of_measurement": "kW"}
FORECAST_MINUTES = {"t_in": (15, 30, 60), "h_in": (15, 30, 60), "vpd": (30,), "dew_point": (30,)}
LOWEST_HUMIDITY_CEILING = 30
SELF_EXPLAINING = ("curtain",)  # 100 % of shade is all of it
VPD_RANGE = {"min": 0.05, "max": 2.5, "step": 0.05}
MOST_PLACES = 16  # with more, the description could outgrow the largest message that we read back
LONGEST_STATE = 255  # Home Assistant refuses more
BY = '"by": "Home Assistant"'
EXPIRY_SECONDS = 720  # two marks, and time to spare
type Component = tuple[str, dict[str, Any]]


def identifier(name: str) -> str:
    plain = re.sub(r"[^a-zA-Z0-9_-]", "_", name)
    return plain if plain == name else f"{plain}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def _entity(platform: str, name: str, topic: str | None = None, expression: str = "", **more: Any) -> dict[str, Any]:
    """Home Assistant takes a template that gives None as unknown."""
    state = {"state_topic": topic, "value_template": "{{ " + expression + " }}"} if topic else {}
    expiry = {"expire_after": EXPIRY_SECONDS} if platform.endswith("sensor") else {}
    return {"platform": platform, "name": name, **state, **expiry, **more}


def _units(quantity: Quantity) -> dict[str, Any]:
    given = {"device_class": quantity.device_class, "unit_of_measurement": quantity.symbol}
    return {key: value for key, value in given.items() if value}


def _measurement(name: str, topic: str, expression: str, **more: Any) -> dict[str, Any]:
    return _entity("sensor", name, topic, expression, state_class="measurement", **more)


def _text(name: str, topic: str, expression: str, **more: Any) -> dict[str, Any]:
    return _entity("sensor", name, topic, f"({expression})[:{LONGEST_STATE}]", **more)


def _flag(name: str, topic: str, condition: str, **more: Any) -> dict[str, Any]:
    return _entity("binary_sensor", name, topic, f"'ON' if {condition} else 'OFF'", **more)


def _asking(topic: str, request: str) -> dict[str, str]:
    return {"command_topic": topic, "command_template": f"{{ {request}, {BY} }}"}


def entities_of_run(config: Config) -> Iterator[Component]:
    with_a_source = set(config.inputs).union(*map(with_companions, config.fields.values()))
    for key, variable in SHOWN.items():
        if key in with_a_source or variable.role == "derived":
            yield key, _measurement(variable.label, "reading", f"value_json.{key}", **_units(variable.quantity))
    for key, horizons in FORECAST_MINUTES.items():
        for minutes in horizons:
            name = f"{TABLE[key].label} in {minutes} minutes"
            value = f"value_json.horizons[{HORIZON_MINUTES.index(minutes)}].{key} if value_json.horizons else None"
            # No state_class, which keeps forecasts out of the statistics.
            yield f"{key}_{minutes}", _entity("sensor", name, "forecast", value, **_units(TABLE[key].quantity))
    yield from _of_forecast_quality()


def _of_forecast_quality() -> Iterator[Component]:
    yield "forecast_quality", _entity("sensor", "Forecast quality", "forecast", "value_json.quality")
    scored = f"(value_json.horizons | selectattr('minutes', 'eq', {JUDGED_MINUTES}) | list)"
    error = f"{scored}[0].t_in_error if {scored} else None"
    difference = {"device_class": "temperature_delta", "unit_of_measurement": TEMPERATURE.symbol}
    yield "forecast_error", _measurement(f"Forecast error at {JUDGED_MINUTES} minutes", "score", error, **difference)


def _of_devices(config: Config) -> Iterator[Component]:
    for device in config.devices:
        reported = f"value_json.devices.get({json.dumps(device.name, ensure_ascii=False)}, {{}} ).get('reported')"
        value = f"None if {reported} is none else (100 * {reported}) | round"
        yield f"device_{identifier(device.name)}", _entity("sensor", device.name, "actuators", value, **PERCENT)
    if config.heaters:
        yield "heat_kw", _measurement("Heat", "actuators", "value_json.get('heat_kw')", **KILOWATTS)
    if any(isinstance(device, Running) and device not in config.heaters for device in config.devices):
        yield "power_kw", _measurement("Power", "actuators", "value_json.get('power_kw')", **KILOWATTS)
    if config.devices and config.prices.model_fields_set:
        per_hour = {"unit_of_measurement": f"{config.prices.currency}/h"} if config.prices.currency else {}
        yield "cost_per_hour", _measurement("Cost per hour", "actuators", "value_json.get('cost_per_hour')", **per_hour)


def _of_targets(config: Config) -> Iterator[Component]:
    """Three that follow the period in force, and then those of each season and period."""
    coldest = config.control.frost_limit + LIMIT_MARGIN_CELSIUS
    celsius = {"min": coldest, "max": config.control.heat_limit - LIMIT_MARGIN_CELSIUS, "step": 0.5}
    ranges: dict[str, dict[str, float]] = {"humidity": {"min": LOWEST_HUMIDITY_CEILING, "max": 100}, "vpd": VPD_RANGE}

    def number(name: str, topic: str, value: str, place: str, key: str) -> dict[str, Any]:
        asking = _asking("control/set", f'"place": "{place}", "{key}": {{{{ value }}}}')
        return _entity(
            "number", name, topic, value, **asking, **ranges.get(key, celsius), **_units(TARGET_KEYS[key].quantity)
        )

    for name, field, key in (
        ("Target", "target_t_in", "temperature"),
        ("Heat below", "target_heat_below", "heat_below"),
        ("Humidity ceiling", "target_h_in", "humidity"),
    ):
        yield field, number(name, "control", f"value_json.get('{field}')", IN_FORCE, key)

    schedule = Schedule(config.site, config.control)
    places = places_of(config.control)
    for id_, place in list(places.items())[:MOST_PLACES]:
        for key in schedule.targets_of(place, season=None):
            if len(places) > 1 or key in ("average", "vpd"):
                value = f"value_json.places.get('{id_}', {{}} ).get('targets', {{}} ).get('{key}')"
                entity = number(f"{place.name}: {TARGET_KEYS[key].label}", "targets", value, id_, key)
                yield identifier(f"{key} {id_}"), entity | {"entity_category": "config"}
    yield "targets_changed", _flag("Targets differ from the config file", "targets", "value_json.changes")


def _of_outputs(config: Config) -> Iterator[Component]:
    for output in dict.fromkeys((*ALWAYS_DECIDED, *config.fitted)):
        kind = KINDS[output]
        holder = "value_json" if output in ALWAYS_DECIDED else "value_json.get('levels', {} )"
        level = f"{holder}.get('{output}')"
        value = f"None if {level} is none else (100 * {level}) | round"
        meaning = {"json_attributes_topic": "control", "json_attributes_template": json.dumps({"100 % is": kind.full})}
        label = kind.label if output in SELF_EXPLAINING or kind.full == "on" else f"{kind.label} {kind.full}"
        yield output, _measurement(f"{label} demand", "control", value, **PERCENT, **meaning)
        asking = _asking("control/override", f'"{output}": {{{{ value / 100 }}}}')
        entity = _entity("number", f"{label} for an hour", "control", value, **asking, min=0, max=100)
        yield f"override_{output}", entity | PERCENT | meaning


def _of_state() -> Iterator[Component]:
    yield "mode", _entity("sensor", "Control rule", "control", "value_json.mode")
    yield "reason", _text("Reason", "control", "value_json.reason")
    yield "shadow", _flag("Shadow mode", "control", "value_json.shadow")
    overrides = "value_json.get('overrides')"
    yield "overridden", _flag("Set by hand", "control", overrides)
    last_end = f"{overrides}.values() | map(attribute='until') | max if {overrides} else None"
    yield "override_ends", _entity("sensor", "Override ends", "control", last_end, device_class="timestamp")
    outcome = "('Done: ' if value_json.accepted else 'Refused: ') ~ value_json.text"
    yield "reply", _text("Last request", "control/reply", outcome, expire_after=0)


def entities_of_control(config: Config) -> Iterator[Component]:
    yield from _of_state()
    for alarm in ALARM_TITLES:
        # An alarm's name is its kind, alone or before a colon.
        is_active = f"'|{alarm}:' in '|' ~ (value_json.alarms | join(':|')) ~ ':'"
        yield (
            f"alarm_{alarm}",
            _flag(f"Alarm: {alarm.replace('_', ' ')}", "heartbeat", is_active, device_class="problem"),
        )
    yield from _of_devices(config)
    yield from _of_targets(config)
    yield from _of_outputs(config)
    for key, name, topic in (
        ("end_override", "End the override", "control/override"),
        ("reset_targets", "Back to the scheduled targets", "control/set"),
        ("acknowledge", "Acknowledge alarms", "alarm/acknowledge"),
    ):
        yield key, _entity("button", name, command_topic=topic, payload_press="{}")
    undo = f'{{ "undo": true, {BY} }}'
    yield (
        "undo_targets",
        _entity("button", "Undo the last change of targets", command_topic="control/set", payload_press=undo),
    )
