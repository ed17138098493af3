"""What counts as an alarm. Each sensor and each device has its own, so that one cannot hide another."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from greenhouse_edge.climate.kinds import KINDS
from greenhouse_edge.climate.variables import SECOND_SENSORS, TABLE
from greenhouse_edge.config import Config
from greenhouse_edge.config.equipment import Device
from greenhouse_edge.control.inputs import Inputs
from greenhouse_edge.messages import FAULT_TEXTS, DeviceState

HYSTERESIS_CELSIUS = 1.0
HYSTERESIS_PERCENT = 3.0
HUMID_DELAY_SECONDS = 7200  # leaves must stay wet for hours before grey mould takes hold
LOW_CONSOLE_VOLTS = 0.7  # working consoles report anything from 0.8 to 4.8 V
DEVICE_RECOVERY_SECONDS = 120
BATTERY_DELAY_SECONDS = 3600
# Two sound sensors in one house differ by less than this, except for a while after the sun or a fan reaches one.
DISAGREEMENT = {"t_in": 5.0, "h_in": 25.0}
DISAGREEMENT_DELAY_SECONDS = 1800
AGREEMENT_SHARE = 0.6

SENSOR_NAMES = {name: variable.label.lower() for name, variable in TABLE.items()} | {
    "wind": "wind speed",
    "radiation": "solar radiation",
}


class Condition(NamedTuple):
    name: str
    raised: bool | None
    """None leaves it as it is: within the hysteresis, or not known."""
    text: str
    delay_seconds: float | None = None
    """How long it must last, if that is not `alarms.delay_minutes`."""
    can_wait: bool = False
    """It leaves days, and should wake nobody every hour."""
    clears_after_seconds: float = 0.0
    """It must stay away for so long, or a fault that comes and goes would never outlast its delay."""
    celsius_beyond: float | None = None
    """How far a temperature is past its limit."""


def conditions(
    config: Config, inputs: Inputs, devices: Mapping[str, DeviceState], now: float, is_starting: bool
) -> Iterator[Condition]:
    if inputs.has_had("t_in") or not is_starting:  # until then, a restored alarm keeps its last words
        yield from _temperatures(config, inputs, now)
        yield _humidity(config, inputs)
    yield from (_sensor(config, inputs, name, now) for name in inputs.sensors.expected)
    yield from _swapped(inputs)
    yield from _disagreement(inputs, now)
    yield from _batteries(inputs)
    yield from _findings(config, inputs)
    yield from (_device(device, devices.get(device.name), config.control.shadow) for device in config.devices)


def _device(device: Device, state: DeviceState | None, is_shadow: bool) -> Condition:
    name, words_for = device.name, KINDS[device.output].state
    if state is None:
        return Condition(f"not_following:{name}", None, f"{name} is waiting for its order")
    reported = "nothing" if state.reported is None else words_for(state.reported)
    raised = None if state.following is None else not state.following
    text = f"{name} should be {words_for(state.commanded)}, and reports {reported}"
    if device.dialect == "shelly" and state.following and state.safe is None and not is_shadow:
        raised, text = True, f"the script on the Shelly of {name} is not running, so it would stop if the Pi died"
    return Condition(f"not_following:{name}", raised, text, clears_after_seconds=DEVICE_RECOVERY_SECONDS)


def _findings(config: Config, inputs: Inputs) -> Iterator[Condition]:
    """The house model has already taken an hour over each."""
    all_clear = {
        f"no_effect:{output}": f"{KINDS[output].label}: the house model sees no fault any more"
        for output in config.fitted
    }
    all_clear["doubtful_sensor:t_in"] = "the inside temperature agrees with the house model again"
    if plan := inputs.latest_plan:
        for name, text in all_clear.items():
            yield Condition(name, name in plan.findings, plan.findings.get(name, text), 0)


def _raised(excess: float, hysteresis: float) -> bool | None:
    if excess >= 0:
        return True
    return False if excess < -hysteresis else None


def _temperatures(config: Config, inputs: Inputs, now: float) -> Iterator[Condition]:
    both_sensors = (inputs.value("t_in"), inputs.sensors.value("t_in_2", now))
    measured = [value for value in both_sensors if value is not None]
    outlook = inputs.forecast()
    for name, limit, worst, sign in (("heat", config.heat_alarm, max, 1), ("frost", config.frost_alarm, min, -1)):
        if not measured:
            yield Condition(name, None, "the inside temperature is no longer known")
            yield Condition(f"{name}_forecast", False, "no forecast")
            continue
        t_in = worst(measured)
        excess = sign * (t_in - limit)
        text = f"{t_in:.1f} °C inside; the limit is {limit:g} °C"
        yield Condition(name, _raised(excess, HYSTERESIS_CELSIUS), text, celsius_beyond=excess)
        if excess >= 0:  # it holds for as long as the real alarm does
            yield Condition(f"{name}_forecast", None, "it has come true")
        elif outlook:
            minutes = worst(outlook, key=outlook.__getitem__)
            expected = outlook[minutes]
            text = f"{expected:.1f} °C expected in {minutes} minutes; the limit is {limit:g} °C"
            yield Condition(f"{name}_forecast", _raised(sign * (expected - limit), HYSTERESIS_CELSIUS), text)
        else:
            yield Condition(f"{name}_forecast", False, "no forecast")


def _humidity(config: Config, inputs: Inputs) -> Condition:
    h_in, limit = inputs.value("h_in"), config.alarms.humidity
    if h_in is None:
        raised, text = None, "the inside humidity is no longer known"
    else:
        raised = _raised(h_in - limit, HYSTERESIS_PERCENT) if limit < 100 else False
        text = f"{h_in:.0f} % inside; the limit is {limit:g} %"
    return Condition("humidity", raised, text, HUMID_DELAY_SECONDS, can_wait=True)


def _sensor(config: Config, inputs: Inputs, name: str, now: float) -> Condition:
    alarm, what, sensors = f"stale_sensor:{name}", SENSOR_NAMES[name], inputs.sensors
    fault, silent = sensors.fault(name), sensors.silent_seconds(name, now)
    stand_in = "; the second sensor is used instead" if name in inputs.from_second_sensor else ""
    if fault and fault.kind == "swapped":  # that has one alarm for all of them
        return Condition(alarm, None, FAULT_TEXTS["swapped"])
    if fault and fault.looks_back:  # it has already lasted longer than any delay
        return Condition(alarm, True, f"the {what} is not believed: {FAULT_TEXTS[fault.kind]}{stand_in}", 0)
    if topic := inputs.topics.get(name):
        is_lost = silent > config.stale_seconds
        if is_lost or topic.reports_too_seldom:  # its alarm stands through the short spells in which it has a value
            return Condition(alarm, is_lost or None, f"the {what} is missing: {topic.problem}{stand_in}")
    if sensors.is_unreliable(name, now):
        text = f"the {what} keeps being lost for over {config.stale_seconds / 60:g} minutes; check the sensor's"
        return Condition(alarm, True, f"{text} battery and reception{stand_in}", 0)
    if silent > config.stale_seconds:
        causes = [FAULT_TEXTS[fault.kind]] if fault else []
        for role, state in inputs.stations.items():
            if state.problem and not fault and name in config.fields.get(role, [name]):
                causes.append(f"{role} station: {state.problem}")
        return Condition(alarm, True, "; ".join([f"no {what} for {silent / 60:.0f} minutes", *causes]) + stand_in)
    has_a_value = sensors.value(name, now) is not None  # after a restart, it has yet to prove itself
    return Condition(alarm, False if has_a_value else None, f"the {what} is {'back' if has_a_value else 'awaited'}")


def _swapped(inputs: Inputs) -> Iterator[Condition]:
    fault = inputs.sensors.fault("t_out") if "t_out" in inputs.sensors.expected else None
    if fault and fault.kind == "swapped":
        yield Condition("swapped_sensors", True, FAULT_TEXTS["swapped"], 0)
    else:
        can_tell = fault is not None or inputs.value("t_out") is not None
        yield Condition("swapped_sensors", False if can_tell else None, "the sensors no longer look swapped")


def _disagreement(inputs: Inputs, now: float) -> Iterator[Condition]:
    for name, second_name in SECOND_SENSORS.items():
        unit = TABLE[name].quantity.symbol
        if second_name not in inputs.sensors.expected:
            continue
        first, second = inputs.sensors.value(name, now), inputs.sensors.value(second_name, now)
        if first is None or second is None:
            raised, text = None, "one of the two sensors is lost"
        else:
            raised = _raised(abs(first - second) - DISAGREEMENT[name], (1 - AGREEMENT_SHARE) * DISAGREEMENT[name])
            text = f"the first sensor says {first:.1f} {unit}, and the second {second:.1f} {unit}; the first is used"
        yield Condition(f"sensors_disagree:{name}", raised, text, DISAGREEMENT_DELAY_SECONDS)


def _batteries(inputs: Inputs) -> Iterator[Condition]:
    for role, state in inputs.stations.items():
        volts = state.console_battery_v
        console_is_low = None if volts is None else volts < LOW_CONSOLE_VOLTS
        for part, is_low in (("sensor suite", state.transmitter_battery_low), ("console", console_is_low)):
            text = f"the battery of the {role} {part} is {'good' if is_low is False else 'low'}"
            yield Condition(f"low_battery:{role} {part}", is_low, text, BATTERY_DELAY_SECONDS, can_wait=True)
