"""All that a grower should know about the house at present, and the one line that sums it up."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple, get_args

from greenhouse_edge.climate.kinds import KINDS
from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.climate.wording import sentence
from greenhouse_edge.config import Config
from greenhouse_edge.control.explanation import PROTECTIONS, RULE_NAMES, held_back
from greenhouse_edge.messages import Actuators, Alarm, Decision, Level, Reading, Reply, TargetsInUse
from greenhouse_edge.monitoring.alarm_kinds import title_of
from greenhouse_edge.monitoring.latest import LatestMessages

LEVELS: tuple[Level, ...] = get_args(Level)
# A sound controller strays this far from its targets, and the plan does so on purpose when it pays.
STRAYS_CELSIUS, STRAYS_PERCENT = 2.5, 10.0
REFUSAL_SHOWN_SECONDS = 15 * MINUTE


class Notice(NamedTuple):
    """One thing to know."""

    level: Level
    title: str
    text: str = ""
    until: datetime | None = None
    alarm: Alarm | None = None
    view: str | None = None
    """The view of the page that deals with it."""


class Overall(NamedTuple):
    level: Level
    headline: str


def notices_of(config: Config, latest: LatestMessages, now: float, problems: Sequence[str]) -> list[Notice]:
    """The most pressing first. `problems` are those of `run` itself."""
    reading, decision = latest.fresh_reading(now), latest.from_controller(Decision, now)
    found = [
        Notice("alarm", title_of(alarm.name), sentence(alarm.text), alarm=alarm) for alarm in latest.alarms.values()
    ]
    found += _of_problems(config, latest, now, problems)
    found += _of_devices(latest, now)
    found += _of_control(config, decision) if decision else ()
    found += _of_climate(config, reading, decision, latest) if reading else ()
    if (targets := latest.get(TargetsInUse)) and targets.dropped:
        found.append(Notice("warning", "A change to the targets no longer fits the config file", view="targets"))
    reply = latest.get(Reply)
    if reply and not reply.accepted and abs(now - reply.time.timestamp()) < REFUSAL_SHOWN_SECONDS:
        found.append(Notice("note", "The last request was refused", sentence(reply.text), view="log"))
    return sorted(found, key=lambda notice: LEVELS.index(notice.level))


def verdict_on(notices: Sequence[Notice]) -> Overall:
    pressing = [notice for notice in notices if notice.level != "note"]
    if not pressing:
        return Overall("well", "All is well")
    first, *others = pressing
    return Overall(first.level, f"{first.title} (and {len(others)} more)" if others else first.title)


def _of_problems(config: Config, latest: LatestMessages, now: float, of_run: Sequence[str]) -> Iterator[Notice]:
    reading = latest.fresh_reading(now)
    is_blind = reading is None or reading.t_in is None
    is_unwatched = bool(latest.controller_problems(now)) and not latest.controller_is_up(now)
    has_sensor_alarm = any(name.startswith("stale_sensor") for name in latest.alarms)
    for text in of_run:
        is_cut_off = "broker" in text and bool(config.devices)
        meaning = "Nothing can be controlled without it, so each device goes to its safe state" if is_cut_off else ""
        yield Notice("alarm" if is_cut_off or is_unwatched else "warning", sentence(text), meaning)
    for text in latest.controller_problems(now):
        yield Notice("alarm" if is_unwatched else "warning", sentence(text))
    for text in [] if has_sensor_alarm and reading else latest.forecast_problems(now):  # the alarm says the same
        yield Notice("alarm" if is_blind else "warning", sentence(text))


def _of_devices(latest: LatestMessages, now: float) -> Iterator[Notice]:
    """An alarm has its delay. The page need not wait for that."""
    actuators = latest.from_controller(Actuators, now)
    for name, device in actuators.devices.items() if actuators else ():
        if device.following is False and f"not_following:{name}" not in latest.alarms:
            yield Notice("warning", f"{name} does not follow its order", "Check its power and its network")


def _of_control(config: Config, decision: Decision) -> Iterator[Notice]:
    if decision.shadow and config.devices:
        text = "The controller only shows what it would do. Set shadow = false in the config file to let it act"
        yield Notice("manual", "Shadow mode: nothing is switched", text)
    for rule in PROTECTIONS if config.devices else ():
        if rule in decision.rules.values():
            text = sentence(decision.reason) if rule == decision.mode else ""
            yield Notice("warning", f"{sentence(RULE_NAMES[rule])} is in force", text)
    for output, by_hand in decision.overrides.items():
        if kind := KINDS.get(output):
            why = held_back(decision, output)
            text = f"It has to wait, because {why}. It will act as soon as it may" if why else ""
            title = f"Set by hand: {kind.label.lower()} {kind.state(by_hand.level)}"
            yield Notice("manual", title, text, until=by_hand.until, view="manual")
    if decision.changes:
        yield Notice("note", "Some targets differ from the config file", view="targets")


def _of_climate(
    config: Config, reading: Reading, decision: Decision | None, latest: LatestMessages
) -> Iterator[Notice]:
    """The limits hold without a controller too, and before its alarm's delay is over."""
    t_in, h_in = reading.t_in, reading.h_in
    if t_in is not None and not config.frost_alarm < t_in < config.heat_alarm:
        kind, limit = ("heat", config.heat_alarm) if t_in >= config.heat_alarm else ("frost", config.frost_alarm)
        if kind not in latest.alarms:
            yield Notice("alarm", title_of(kind), f"It is {t_in:.1f} °C, and the limit is {limit:g} °C")
    elif t_in is not None and decision:
        floor, ceiling = decision.target_heat_below, decision.target_t_in
        if t_in > ceiling + STRAYS_CELSIUS:
            yield Notice("warning", "Warmer than your target", f"It is {t_in:.1f} °C, and the target is {ceiling:g} °C")
        if floor is not None and t_in < floor - STRAYS_CELSIUS:
            yield Notice("warning", "Colder than your target", f"It is {t_in:.1f} °C, and the target is {floor:g} °C")
    most_humid = decision.target_h_in if decision else None
    if h_in is not None and most_humid is not None and h_in > most_humid + STRAYS_PERCENT:
        yield Notice(
            "warning", "More humid than your target", f"It is {h_in:.0f} %, and the target is {most_humid:.0f} %"
        )
