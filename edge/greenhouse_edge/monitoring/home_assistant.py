"""Home Assistant's device-based MQTT discovery."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from greenhouse_edge.broker.connection import STATUS_TOPICS, Connection, Received, prefix
from greenhouse_edge.climate.kinds import ALWAYS_DECIDED, KINDS
from greenhouse_edge.climate.units import HUMIDITY, TEMPERATURE, Quantity
from greenhouse_edge.climate.variables import HORIZON_MINUTES, SHOWN, TABLE
from greenhouse_edge.config import Config
from greenhouse_edge.config.control import LIMIT_MARGIN_CELSIUS
from greenhouse_edge.config.equipment import Running
from greenhouse_edge.config.stations import with_companions

PERCENT: dict[str, Any] = {"unit_of_measurement": "%"}
KILOWATTS: dict[str, Any] = {"device_class": "power", "unit_of_measurement": "kW"}
FORECAST_MINUTES = {"t_in": (15, 30, 60), "h_in": (15, 30, 60), "vpd": (30,), "dew_point": (30,)}
LOWEST_HUMIDITY_CEILING = 30
ALARMS = (
    *("heat", "frost", "heat_forecast", "frost_forecast", "humidity"),
    *("stale_sensor", "swapped_sensors", "sensors_disagree", "doubtful_sensor", "low_battery"),
    *("not_following", "no_effect", "not_delivering"),
)
EXPIRY_SECONDS = 720  # two marks, and time to spare
Component = tuple[str, dict[str, Any]]


def _identifier(name: str) -> str:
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


def _number(name: str, value: str, topic: str, request: str, low: float, high: float, **more: Any) -> dict[str, Any]:
    command = {"command_topic": topic, "command_template": "{ " + request + " }"}
    return _entity("number", name, "control", value, **command, min=low, max=high, **more)


def _of_run(config: Config) -> Iterator[Component]:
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


def _of_devices(config: Config) -> Iterator[Component]:
    for device in config.devices:
        reported = f"value_json.devices.get({json.dumps(device.name, ensure_ascii=False)}, {{}} ).get('reported')"
        value = f"None if {reported} is none else (100 * {reported}) | round"
        yield f"device_{_identifier(device.name)}", _entity("sensor", device.name, "actuators", value, **PERCENT)
    if config.heaters:
        yield "heat_kw", _measurement("Heat", "actuators", "value_json.get('heat_kw')", **KILOWATTS)
    if any(isinstance(device, Running) and device not in config.heaters for device in config.devices):
        yield "power_kw", _measurement("Power", "actuators", "value_json.get('power_kw')", **KILOWATTS)
    if config.devices and config.prices.model_fields_set:
        yield "cost_per_hour", _measurement("Cost per hour", "actuators", "value_json.get('cost_per_hour')")


def _of_targets(config: Config) -> Iterator[Component]:
    def target(name: str, field: str, key: str, low: float, high: float, **more: Any) -> Component:
        request = f'"{key}": {{{{ value }}}}'
        return field, _number(name, f"value_json.get('{field}')", "control/set", request, low, high, **more)

    coldest = config.control.frost_limit + LIMIT_MARGIN_CELSIUS
    warmest = config.control.heat_limit - LIMIT_MARGIN_CELSIUS
    celsius = {"step": 0.5, **_units(TEMPERATURE)}
    yield target("Target", "target_t_in", "temperature", coldest, warmest, **celsius)
    yield target("Heat below", "target_heat_below", "heat_below", coldest, warmest, **celsius)
    yield target("Humidity ceiling", "target_h_in", "humidity", LOWEST_HUMIDITY_CEILING, 100, **_units(HUMIDITY))


def _of_outputs(config: Config) -> Iterator[Component]:
    for output in dict.fromkeys((*ALWAYS_DECIDED, *config.fitted)):
        kind = KINDS[output]
        holder = "value_json" if output in ALWAYS_DECIDED else "value_json.get('levels', {} )"
        level = f"{holder}.get('{output}')"
        value = f"None if {level} is none else (100 * {level}) | round"
        # This is not part of the name, because Home Assistant makes the entity's id from that.
        meaning = {"json_attributes_topic": "control", "json_attributes_template": json.dumps({"100 % is": kind.full})}
        yield output, _measurement(f"{kind.label} demand", "control", value, **PERCENT, **meaning)
        name = f"{kind.label} for an hour"
        request = f'"{output}": {{{{ value / 100 }}}}'
        yield f"override_{output}", _number(name, value, "control/override", request, 0, 100, **PERCENT, **meaning)


def _of_control(config: Config) -> Iterator[Component]:
    yield "mode", _entity("sensor", "Control rule", "control", "value_json.mode")
    for alarm in ALARMS:
        # An alarm's name is its kind, alone or before a colon.
        state = f"'ON' if '|{alarm}:' in '|' ~ (value_json.alarms | join(':|')) ~ ':' else 'OFF'"
        name = f"Alarm: {alarm.replace('_', ' ')}"
        yield f"alarm_{alarm}", _entity("binary_sensor", name, "heartbeat", state, device_class="problem")
    yield from _of_devices(config)
    yield from _of_targets(config)
    yield from _of_outputs(config)
    for key, name, topic in (
        ("end_override", "End the override", "control/override"),
        ("reset_targets", "Back to the scheduled targets", "control/set"),
        ("acknowledge", "Acknowledge alarms", "alarm/acknowledge"),
    ):
        yield key, _entity("button", name, command_topic=topic, payload_press="{}")


def _description(config: Config) -> dict[str, Any]:
    site = config.site.name
    identity = f"greenhouse_{_identifier(site)}"
    ours = prefix(site)
    components = {}
    for role, entities in (("run", _of_run(config)), ("control", _of_control(config))):
        for key, entity in entities:
            entity["availability_topic"] = STATUS_TOPICS[role]
            topics = {name: ours + topic for name, topic in entity.items() if name.endswith("_topic")}
            components[key] = entity | topics | {"unique_id": f"{identity}_{key}"}
    return {
        "device": {"identifiers": [identity], "name": f"Greenhouse {site}"},
        "origin": {"name": "greenhouse-edge", "sw_version": version("greenhouse-edge")},
        "components": components,
    }


def birth_topics(config: Config) -> list[str]:
    return [f"{config.home_assistant.prefix}/status"] if config.home_assistant.enabled else []


class Discovery:
    """The retained message that describes the site to Home Assistant."""

    def __init__(self, config: Config) -> None:
        self.topic = f"{config.home_assistant.prefix}/device/greenhouse_{_identifier(config.site.name)}/config"
        self._payload = json.dumps(_description(config), separators=(",", ":")) if config.home_assistant.enabled else ""
        self.retained = {self.topic: self._payload}  # an empty one removes the device

    def hear(self, message: Received, connection: Connection) -> None:
        """The broker's copy of our last discovery shows which entities the config has lost since."""
        if message.topic == self.topic and message.retained and self._payload:
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                ours = json.loads(self._payload)
                before = json.loads(message.payload)["components"]
                # An entity is removed by sending it once more, with nothing but its platform.
                gone = {key: {"platform": before[key]["platform"]} for key in before if key not in ours["components"]}
                if gone:
                    connection.send(self.topic, json.dumps(ours | {"components": ours["components"] | gone}))
                    connection.resend()
