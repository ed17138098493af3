"""Turns the controller's messages into the events of the log."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from greenhouse_edge.climate.kinds import KINDS
from greenhouse_edge.control.explanation import PROTECTIONS, RULE_NAMES
from greenhouse_edge.history.events import Event, EventKind
from greenhouse_edge.messages import Alarm, Decision, Heartbeat, Message, Reply
from greenhouse_edge.monitoring.alarm_kinds import title_of
from greenhouse_edge.monitoring.latest import MOST_ALARMS
from greenhouse_edge.requests import Acknowledge, Override, SetPoints

KIND_OF_REQUEST: dict[str, EventKind] = {
    SetPoints.topic: "targets",
    Override.topic: "by_hand",
    Acknowledge.topic: "acknowledged",
}
ALARM, RULE, SILENCE = "alarm:", "rule:", "silence"


def _stamp(time: datetime) -> int:
    return int(time.timestamp())


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


class Journal:
    """Remembers what has begun and not ended, so that each is logged once, also over a restart."""

    def __init__(self, logged: Iterable[Event]) -> None:
        last_words = {event.subject: event.kind for event in logged if event.subject}
        self._standing = {subject for subject, kind in last_words.items() if kind == "began"}
        self._decision: Decision | None = None

    def events_of(self, message: Message) -> Iterator[Event]:
        match message:
            case Alarm() if not message.active:
                yield from self._alarm_ends(message.name, message.time, f": {message.text}")
            case Heartbeat():
                yield from self._of_alarms(message)
            case Decision():
                yield from self._of_rules(message)
                yield from self._of_overrides(message)
            case Reply():
                kind = KIND_OF_REQUEST.get(message.of, "targets") if message.accepted else "refused"
                yield Event(_stamp(message.time), kind, sentence(message.text), asker=message.by)

    def of_controller(self, time: float, is_up: bool) -> Iterator[Event]:
        if is_up:
            return self._end(int(time), SILENCE, "The controller is back")
        return self._begin(int(time), SILENCE, "The controller has gone silent")

    def _of_alarms(self, heartbeat: Heartbeat) -> Iterator[Event]:
        for alarm in heartbeat.standing[:MOST_ALARMS]:
            text = f"{title_of(alarm.name)}: {alarm.text}"
            yield from self._begin(_stamp(alarm.time), ALARM + alarm.name, text)
        logged = {subject.removeprefix(ALARM) for subject in self._standing if subject.startswith(ALARM)}
        for name in sorted(logged - set(heartbeat.alarms)):
            yield from self._alarm_ends(name, heartbeat.time, "")

    def _alarm_ends(self, name: str, time: datetime, detail: str) -> Iterator[Event]:
        return self._end(_stamp(time), ALARM + name, f"“{title_of(name)}” is over{detail}")

    def _of_rules(self, decision: Decision) -> Iterator[Event]:
        time = _stamp(decision.time)
        for rule in PROTECTIONS:
            name = sentence(RULE_NAMES[rule])
            if decision.mode == rule:
                yield from self._begin(time, RULE + rule, f"{name} has taken over: {decision.reason}")
            elif rule not in decision.rules.values():
                yield from self._end(time, RULE + rule, f"{name} no longer applies")

    def _of_overrides(self, decision: Decision) -> Iterator[Event]:
        """One that is ended early is logged by its reply."""
        before, self._decision = self._decision, decision
        for output, by_hand in before.overrides.items() if before else ():
            if (
                output in KINDS
                and output not in decision.overrides
                and _stamp(by_hand.until) <= _stamp(decision.time) + 1
            ):
                yield Event(
                    _stamp(by_hand.until), "by_hand", f"{KINDS[output].label} back to automatic, as time ran out"
                )

    def _begin(self, time: int, subject: str, text: str) -> Iterator[Event]:
        if subject not in self._standing:
            self._standing.add(subject)
            yield Event(time, "began", text, subject)

    def _end(self, time: int, subject: str, text: str) -> Iterator[Event]:
        if subject in self._standing:
            self._standing.remove(subject)
            yield Event(time, "ended", text, subject)
