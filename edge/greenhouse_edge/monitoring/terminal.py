"""`greenhouse status`."""

import logging
from collections.abc import Collection, Iterator

from greenhouse_edge.broker.connection import STATUS_TOPICS, Connection
from greenhouse_edge.climate.kinds import ALWAYS_DECIDED, KINDS
from greenhouse_edge.climate.variables import SHOWN, TABLE, WINDOW_STEPS, Role, Values
from greenhouse_edge.config import Config
from greenhouse_edge.messages import Actuators, Alarm, Decision, Forecast, Plan, Reading, Score, levels_of
from greenhouse_edge.monitoring import listening
from greenhouse_edge.monitoring.listening import Heard
from greenhouse_edge.system.clock import Clock
from greenhouse_edge.system.errors import UserError, log

SHOWN_MINUTES = (5, 15, 30, 60)
SELF_EXPLAINING = ("t_in", "h_in", "t_out", "h_out", "wind", "radiation")  # by their units, so they need no label
type Line = tuple[str, str]
"""A heading and its text."""


def spell(values: Values, *names: str) -> str:
    texts = []
    for name in names:
        if name in values:
            text = TABLE[name].quantity.shown(values[name])
            texts.append(text if name in SELF_EXPLAINING else f"{TABLE[name].label} {text}")
    return ", ".join(texts) or "nothing"


def _present(reading: Reading, *roles: Role) -> str:
    values = {name: value for name in SHOWN if (value := getattr(reading, name)) is not None}
    return spell(values, *(name for name in SHOWN if TABLE[name].role in roles))


def _forecast_lines(forecast: Forecast, score: Score | None) -> Iterator[Line]:
    yield "Forecast", f"{forecast.quality}, from {forecast.window_steps} of {WINDOW_STEPS} steps"
    scores = {scored.minutes: scored for scored in score.horizons} if score else {}
    for ahead in forecast.horizons:
        if ahead.minutes in SHOWN_MINUTES:
            text = f"{ahead.t_in:.1f} °C ({ahead.t_in_low:.1f} to {ahead.t_in_high:.1f}), "
            text += f"{ahead.h_in:.0f} % ({ahead.h_in_low:.0f} to {ahead.h_in_high:.0f})"
            if scored := scores.get(ahead.minutes):
                text += f"; lately off by {scored.t_in_error:.2f} °C"
                text += f", against {scored.t_in_persistence:.2f} for no change"
            yield f"  {ahead.minutes} min", text


def _decision_lines(decision: Decision, fitted: Collection[str]) -> Iterator[Line]:
    if decision.shadow:
        yield "Control", "in shadow mode, so nothing is being switched"
    yield "Control", f"{decision.mode}: {decision.reason}"
    target = f"cool above {decision.target_t_in:.1f} °C"
    if decision.target_heat_below is not None:
        target = f"heat below {decision.target_heat_below:.1f} °C, {target}"
    yield "Target", target
    for output, level in levels_of(decision).items():
        if fitted and output in ALWAYS_DECIDED and output not in fitted:
            continue
        kind = KINDS.get(output)  # a newer controller may know more kinds
        text = f"{kind.label} {level:.0%} {kind.full}" if kind else f"{output} {level:.0%}"
        why = decision.interlocks.get(output) or decision.rules.get(output)
        yield "Demand", f"{text} ({why})" if why else text


def _listed(figures: dict[str, float | None]) -> str:
    """Each that is known, in its form of words."""
    return ", ".join(form.format(value) for form, value in figures.items() if value is not None)


def _plan_lines(plan: Plan) -> Iterator[Line]:
    if plan.steps:
        yield "Plan", plan.reason
        uses = {"{:.0f} kWh of heat": plan.heat_kwh, "{:.1f} kWh of power": plan.power_kwh, "costing {:.2f}": plan.cost}
        if known := _listed(uses):
            yield "Plan", f"for the next {plan.steps[-1].minutes / 60:.1f} hours: {known}"
    else:
        yield "Plan", f"none: {plan.reason}"
    for error in plan.record:
        text = f"off by {error.t_in_error:.2f} °C after {error.minutes} minutes without the sensor"
        yield "Model", f"{text}, against {error.t_in_persistence:.2f} for no change"


def _device_lines(actuators: Actuators, is_shadow: bool) -> Iterator[Line]:
    told = "would be told" if is_shadow else "told"
    for name, device in actuators.devices.items():
        reported = "nothing" if device.reported is None else f"{device.reported:.0%}"
        yield "Device", f"{name}: {told} {device.commanded:.0%}, reports {reported}"
    uses = {
        "{:.1f} kW of heat": actuators.heat_kw,
        "{:.1f} kW of power": actuators.power_kw,
        "costing {:.2f} an hour": actuators.cost_per_hour,
    }
    if known := _listed(uses):
        yield "Energy", known


def _alarm_line(alarm: Alarm, now: float) -> Line:
    minutes = (now - (alarm.since or alarm.time).timestamp()) / 60
    age = f"{minutes:.0f} min" if minutes < 120 else f"{minutes / 60:.0f} hours"
    acknowledged = "; acknowledged" if alarm.acknowledged else ""
    return "ALARM", f"{alarm.name}: {alarm.text} (for {age}{acknowledged})"


def _lines(config: Config, heard: Heard, now: float) -> Iterator[Line]:
    latest = heard.latest
    states = [f"{role} is {'online' if role in heard.online else 'OFFLINE'}" for role in STATUS_TOPICS]
    yield "Services", ", ".join(states)
    if reading := latest.fresh_reading(now):
        yield "Inside", f"{_present(reading, 'inside', 'derived')} ({now - reading.time.timestamp():.0f} s ago)"
        yield "Outside", _present(reading, "weather")
    if forecast := latest.valid(Forecast, now):
        yield from _forecast_lines(forecast, latest.fresh_score(now))
    if plan := latest.valid(Plan, now):
        yield from _plan_lines(plan)
    if decision := latest.valid(Decision, now):
        yield from _decision_lines(decision, config.fitted)
    if actuators := latest.valid(Actuators, now):
        yield from _device_lines(actuators, is_shadow=bool(decision and decision.shadow))
    for alarm in latest.alarms.values():
        yield _alarm_line(alarm, now)
    for problem in latest.problems(now):
        yield "PROBLEM", problem


def _printable(line: str) -> str:
    """No escape codes from MQTT reach the terminal."""
    return "".join(character if character.isprintable() else "?" for character in line)


def status(config: Config) -> tuple[str, bool]:
    """The text, and whether all is well."""
    log.setLevel(logging.ERROR)
    clock = Clock()
    with Connection(config.mqtt, config.site.name, "status", clock, listening.topics(config)) as connection:
        if problem := listening.reach(connection):
            raise UserError(problem)
        heard = listening.listen(config, connection)
    text = "\n".join(_printable(f"{heading:9} {line}") for heading, line in _lines(config, heard, clock.now()))
    return text, not (heard.latest.alarms or heard.latest.problems(clock.now()))
