"""Gathers what happens between two marks, and stores it with the mark's sample.

That makes one transaction in five minutes, which spares the Pi's card.
"""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from greenhouse_edge.climate.variables import Values
from greenhouse_edge.history.clock_watch import ClockChange, ClockWatch
from greenhouse_edge.history.events import LogEntry
from greenhouse_edge.history.store import ControlRecord, DeviceChange, Store
from greenhouse_edge.messages import Actuators, Decision, Forecast, Message
from greenhouse_edge.system.clock import Clock

# Far more than five minutes bring. They bound the memory and the disk's wear in a flood of messages.
MOST_DECISIONS = 64
MOST_CHANGES = 1000
MOST_EVENTS = 64
RESTATE_SECONDS = 3600  # so that any stretch of the history soon says where an idle device stood


class Sample(NamedTuple):
    """What a 5-minute mark adds to the history."""

    mark: int
    values: Values
    forecast: Forecast | None


def _percent(level: float | None) -> int | None:
    return None if level is None else round(100 * level)


class HistoryRecorder:
    """Writes the history of a running service, and keeps its times right when the clock is set."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        self._clock_watch = ClockWatch(clock, store)
        self._decisions: deque[Decision] = deque(maxlen=MOST_DECISIONS)
        self._changes: deque[DeviceChange] = deque(maxlen=MOST_CHANGES)
        self._actuators: Actuators | None = None
        self._newest_changes: dict[str, DeviceChange] = {}
        self.unstored_events: tuple[LogEntry, ...] = ()
        """Other threads may read it."""
        self.is_failing = False
        """Whether the last sample could not be stored."""

    @property
    def clock_is_trusted(self) -> bool:
        return self._clock_watch.is_trusted

    @property
    def problem(self) -> str | None:
        return self._store.fault_log.problem

    def hear(self, message: Message) -> None:
        if isinstance(message, Decision):
            self._note_decision(message)
        elif isinstance(message, Actuators) and message.holds_at(self._clock.now()):
            self._note_silence()
            self._note_devices(message)

    def log(self, events: Iterable[LogEntry]) -> None:
        self.unstored_events = (*self.unstored_events, *events)[-MOST_EVENTS:]

    def add(self, sample: Sample) -> None:
        self._note_silence()
        trusted = self.clock_is_trusted
        self._store.add(sample.mark, sample.values, trusted, sample.forecast, self._control_record())
        self._decisions.clear()
        self._changes.clear()
        self.is_failing = self.problem is not None
        if self.is_failing:
            self._newest_changes = {}
        else:
            self.unstored_events = ()

    def follow_the_clock(self) -> ClockChange | None:
        change = self._clock_watch.look()
        if change and change.is_a_step:  # what is waiting may have been stamped on either side of it
            self._decisions.clear()
            self._changes.clear()
            self._actuators = None
            self._newest_changes = {}
        return change

    def close(self) -> None:
        if any(record := self._control_record()):
            self._store.add_control(record)

    def _control_record(self) -> ControlRecord:
        return ControlRecord(self._decisions, self._changes, self.unstored_events)

    def _note_decision(self, decision: Decision) -> None:
        """Of a run of decisions under one rule, only the last before each mark is stored."""
        if self._decisions and self._decisions[-1].mode == decision.mode:
            self._decisions.pop()
        self._decisions.append(decision)

    def _note_devices(self, actuators: Actuators) -> None:
        self._actuators = actuators
        time = int(actuators.time.timestamp())
        newest = {}
        for name, state in actuators.devices.items():
            change = DeviceChange(time, name, _percent(state.commanded), _percent(state.reported))
            before = self._newest_changes.get(name)
            if before and before._replace(time=time) == change and time - before.time < RESTATE_SECONDS:
                newest[name] = before
            else:
                newest[name] = change
                self._changes.append(change)
        self._newest_changes = newest

    def _note_silence(self) -> None:
        """Once the controller's last word has run out, nobody knows what the devices do."""
        if self._actuators and self._clock.now() > self._actuators.valid_until.timestamp():
            time = int(self._actuators.valid_until.timestamp())
            self._changes.extend(DeviceChange(time, name, None, None) for name in self._actuators.devices)
            self._actuators = None
            self._newest_changes = {}
