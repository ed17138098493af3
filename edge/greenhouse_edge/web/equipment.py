"""What each kind of equipment is really doing, and why."""

from typing import NamedTuple

from greenhouse_edge.actuators.device import TOLERANCE
from greenhouse_edge.actuators.work import mean_level
from greenhouse_edge.climate.kinds import KINDS, Kind, Output
from greenhouse_edge.config.equipment import Device
from greenhouse_edge.control.explanation import PROTECTIONS, RULE_NAMES
from greenhouse_edge.messages import Actuators, ByHand, Decision, DeviceState, Plan, levels_of
from greenhouse_edge.web.visit import Visit


class DeviceRow(NamedTuple):
    name: str
    state: str
    is_wrong: bool


class OutputRow(NamedTuple):
    """One kind of equipment. Its state goes by the devices' own reports, and never by what they were told."""

    output: Output
    kind: Kind
    state: str
    working: float | None
    why: str
    devices: list[DeviceRow]
    by_hand: ByHand | None


def output_rows(visit: Visit) -> list[OutputRow]:
    latest, rows = visit.site.latest, []
    decision, actuators = latest.from_controller(Decision, visit.now), latest.from_controller(Actuators, visit.now)
    states = actuators.devices if actuators else {}
    reported = {name: state.reported for name, state in states.items()}
    for output, devices in visit.config.fitted.items():
        kind = KINDS[output]
        level = mean_level(devices, {device.name: reported.get(device.name) for device in devices})
        rows.append(
            OutputRow(
                output,
                kind,
                state="not known" if level is None else kind.state(level),
                working=None if level is None else kind.working(level),
                why=_why(decision, output) if decision else "",
                devices=[_device_row(device, states.get(device.name), decision) for device in devices],
                by_hand=decision.overrides.get(output) if decision else None,
            )
        )
    return rows


def followed_plan(visit: Visit) -> Plan | None:
    """None unless the equipment is really being moved by it."""
    plan, decision = visit.site.latest.valid(Plan, visit.now), visit.site.latest.from_controller(Decision, visit.now)
    is_followed = decision is not None and not decision.shadow and "plan" in decision.rules.values()
    return plan if plan and plan.steps and is_followed else None


def _why(decision: Decision, output: Output) -> str:
    level = levels_of(decision).get(output)
    if level is None or output not in decision.rules:
        return ""
    if decision.shadow:
        return f"Would be {KINDS[output].state(level)}"
    if output in decision.interlocks:
        return f"Set so, because {decision.interlocks[output]}"
    rule = decision.rules[output]
    goes_without_saying = rule == "override" or (rule == decision.mode and rule not in PROTECTIONS)
    return "" if goes_without_saying else f"Decided by {RULE_NAMES[rule]}"


def _device_row(device: Device, state: DeviceState | None, decision: Decision | None) -> DeviceRow:
    if state is None:
        return DeviceRow(device.name, "no word", is_wrong=False)
    words_for = KINDS[device.output].state
    is_ordered = decision is not None and not decision.shadow
    told = f", but should be {words_for(state.commanded)}" if is_ordered else ""
    if state.reported is None:
        text = f"does not report{told}"
    else:
        text = words_for(state.reported) + (told if abs(state.reported - state.commanded) > TOLERANCE else "")
    return DeviceRow(device.name, text, is_wrong=state.following is False)
