"""Turns the controller's messages into the entries of the log. They are stamped by our own clock."""

from collections.abc import Iterable, Iterator

from greenhouse_edge.climate.kinds import KINDS
from greenhouse_edge.climate.numbers import DAY, clamp
from greenhouse_edge.climate.wording import sentence
from greenhouse_edge.control.explanation import PROTECTIONS, RULE_NAMES
from greenhouse_edge.history.events import EntryKind, LogEntry
from greenhouse_edge.messages import Alarm, Decision, Heartbeat, Message, Reply, TargetsInUse
from greenhouse_edge.monitoring.alarm_kinds import title_of
from greenhouse_edge.monitoring.latest import MOST_ALARMS
from greenhouse_edge.requests import Acknowledge, Override, SetPoints

KIND_OF_REQUEST: dict[str, EntryKind] = {
    SetPoints.topic: "targets",
    Override.topic: "by_hand",
    Acknowledge.topic: "acknowledged",
}
ALARM, RULE = "alarm:", "rule:"
ROUNDING_SECONDS = 1  # of an override's end
LONGEST_TEXT = 1000


class Journal:
    """Remembers what has begun and not ended, so that each is logged once, also over a restart."""

    def __init__(self, logged: Iterable[LogEntry]) -> None:
        last_words = {entry.subject: entry.kind for entry in logged if entry.subject}
        self._standing = {subject for subject, kind in last_words.items() if kind == "began"}
        self._decision: Decision | None = None

    def entries_of(self, message: Message, now: float) -> Iterator[LogEntry]:
        match message:
            case Alarm() if not message.active:
                yield from self._alarm_ends(message.name, now)
            case Heartbeat():
                yield from self._of_alarms(message, now)
            case Decision():
                yield from self._of_rules(message, now)
                yield from self._of_overrides(message, now)
            case TargetsInUse():
                yield from self._while(now, "dropped", bool(message.dropped), ". ".join(message.dropped), None)
            case Reply():
                kind = KIND_OF_REQUEST.get(message.of, "targets") if message.accepted else "refused"
                yield LogEntry(int(now), kind, sentence(message.text)[:LONGEST_TEXT], asker=message.by)

    def of_connections(self, now: float, has_broker: bool, has_controller: bool) -> Iterator[LogEntry]:
        yield from self._while(now, "broker", not has_broker, "The broker cannot be reached", "The broker is back")
        if has_broker:
            silent, back = "The controller has gone silent", "The controller is back"
            yield from self._while(now, "silence", not has_controller, silent, back)

    def _of_alarms(self, heartbeat: Heartbeat, now: float) -> Iterator[LogEntry]:
        for alarm in heartbeat.standing[:MOST_ALARMS]:
            began = clamp((alarm.since or alarm.time).timestamp(), now - DAY, now)
            yield from self._while(began, ALARM + alarm.name, True, f"{title_of(alarm.name)}: {alarm.text}", None)
        logged = {subject.removeprefix(ALARM) for subject in self._standing if subject.startswith(ALARM)}
        for name in sorted(logged - set(heartbeat.alarms)):
            yield from self._alarm_ends(name, now)

    def _alarm_ends(self, name: str, now: float) -> Iterator[LogEntry]:
        return self._while(now, ALARM + name, False, "", f"The alarm “{title_of(name)}” is over")

    def _of_rules(self, decision: Decision, now: float) -> Iterator[LogEntry]:
        for rule in PROTECTIONS:
            name, is_first = sentence(RULE_NAMES[rule]), decision.mode == rule
            if is_first or rule not in decision.rules.values():  # only the first rule's reason is known
                began, ended = f"{name} has taken over: {decision.reason}", f"{name} no longer applies"
                yield from self._while(now, RULE + rule, is_first, began, ended)

    def _of_overrides(self, decision: Decision, now: float) -> Iterator[LogEntry]:
        """One that is ended early is logged by its reply."""
        before, self._decision = self._decision, decision
        for output, by_hand in before.overrides.items() if before else ():
            has_run_out = by_hand.until.timestamp() <= decision.time.timestamp() + ROUNDING_SECONDS
            if output in KINDS and output not in decision.overrides and has_run_out:
                yield LogEntry(int(now), "by_hand", f"{KINDS[output].label} back to automatic, as time ran out")

    def _while(self, time: float, subject: str, holds: bool, began: str, ended: str | None) -> Iterator[LogEntry]:
        """An entry when something starts to hold, and one when it stops."""
        if holds and subject not in self._standing:
            self._standing.add(subject)
            yield LogEntry(int(time), "began", began[:LONGEST_TEXT], subject)
        elif not holds and subject in self._standing:
            self._standing.remove(subject)
            yield from [LogEntry(int(time), "ended", ended, subject)] if ended else []
