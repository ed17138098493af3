"""All that a grower should know about the house at present, and the one line that sums it up."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple, get_args

from greenhouse_edge.climate.kinds import KINDS
from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.config import Config
from greenhouse_edge.control.explanation import PROTECTIONS, RULE_NAMES, held_back
from greenhouse_edge.messages import Actuators, Alarm, Decision, Level, Reading, Reply
from greenhouse_edge.monitoring.alarm_kinds import title_of
from greenhouse_edge.monitoring.journal import sentence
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


class Verdict(NamedTuple):
    level: Level
    headline: str


def notices_of(config: Config, latest: LatestMessages, now: float, problems: Sequence[str]) -> list[Notice]:
    """The most pressing first. `problems` are those of `run` itself."""
    reading, decision = latest.fresh_reading(now), latest.from_controller(Decision, now)
    is_unwatched = not (reading and reading.t_in is not None) or bool(
        latest.controller_problems(now) and not latest.controller_is_up(now)
    )
    found = [
        Notice("alarm", title_of(alarm.name), sentence(alarm.text), alarm=alarm) for alarm in latest.alarms.values()
    ]
    found += [
        Notice("alarm" if is_unwatched else "warning", sentence(text)) for text in (*problems, *latest.problems(now))
    ]
    found += _of_devices(latest, now)
    found += _of_control(config, decision) if decision else ()
    found += _of_climate(reading, decision) if reading and decision and not decision.shadow else ()
    reply = latest.get(Reply)
    if reply and not reply.accepted and abs(now - reply.time.timestamp()) < REFUSAL_SHOWN_SECONDS:
        found.append(Notice("note", "The last request was refused", sentence(reply.text), view="log"))
    return sorted(found, key=lambda notice: LEVELS.index(notice.level))


def verdict_on(notices: Sequence[Notice]) -> Verdict:
    pressing = [notice for notice in notices if notice.level != "note"]
    if not pressing:
        return Verdict("well", "All is well")
    first, *others = pressing
    return Verdict(first.level, f"{first.title} (and {len(others)} more)" if others else first.title)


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


def _of_climate(reading: Reading, decision: Decision) -> Iterator[Notice]:
    t_in, h_in = reading.t_in, reading.h_in
    floor, ceiling, most_humid = decision.target_heat_below, decision.target_t_in, decision.target_h_in
    if t_in is not None and t_in > ceiling + STRAYS_CELSIUS and decision.mode != "heat":
        yield Notice("warning", "Warmer than your target", f"It is {t_in:.1f} °C, and the target is {ceiling:.1f} °C")
    if t_in is not None and floor is not None and t_in < floor - STRAYS_CELSIUS and decision.mode != "frost":
        yield Notice("warning", "Colder than your target", f"It is {t_in:.1f} °C, and the target is {floor:.1f} °C")
    if h_in is not None and most_humid is not None and h_in > most_humid + STRAYS_PERCENT:
        yield Notice(
            "warning", "More humid than your target", f"It is {h_in:.0f} %, and the target is {most_humid:.0f} %"
        )
