"""What all dialects share.

A level runs from 0 to 1: off to on, standstill to full speed, or open to closed. Times are monotonic seconds.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

Drive = Literal["switch", "variable", "position"]
Publication = tuple[str, str]
"""A topic and its payload."""

# Both are built into the set-up of devices in the field, and so cannot change.
LEASE_SECONDS = 300
COUNTDOWN_SECONDS = 900  # a device counts time in these steps, and writes each step to its flash memory

SILENCE_SECONDS = 60  # a firmware that leaves three leases in a row unanswered is gone
SWITCH_LEVELS = {"ON": 1.0, "OFF": 0.0}


class SafeState(NamedTuple):
    """What a device is to do by itself once its lease has run out."""

    level: float
    seconds: float
    """How long `level` stays right, counted from this lease."""
    afterwards: float
    """The level from then on."""


class Lease(NamedTuple):
    """A safe state in the form in which one device keeps it."""

    level: float
    steps: int
    """How long `level` lasts once the lease has run out, in steps of COUNTDOWN_SECONDS."""
    afterwards: float
    start_delay: int
    """The seconds that it waits for other devices to start."""


class Port(ABC):
    """The conversation with one device: what to send to it, and what its answers mean."""

    command_is_lease = False
    knows_open_from_closed = False
    """Its firmware has words for them, and a level of 1 means closed. Otherwise a level is only a number."""

    def __init__(self, drive: Drive, board: str, command_topic: str) -> None:
        self.drive = drive
        self.board = board
        """The same for all the devices of a dialect that share a microcontroller."""
        self.command_topic = command_topic
        self.identity = command_topic
        """No two devices may have the same."""
        self.keeps_safe_state = False
        """Whether its set-up is known to obey the safe state in a lease."""
        self.connections = 0
        """How often it has announced that it has just connected."""
        self._present: bool | None = None
        self._silence_seconds: float | None = None  # None until it is known to answer again and again
        self._unanswered_since: float | None = None

    @property
    def is_timed_motor(self) -> bool:
        """It is a motor that its board positions by time. To reach an end stop, it pretends to be at the other."""
        return self.drive == "position" and not self.command_is_lease

    @abstractmethod
    def topics(self) -> list[str]:
        """Those on which it answers."""

    @abstractmethod
    def command(self, level: float) -> list[Publication]: ...

    def run_to_end_stop(self, level: float) -> list[Publication]:
        """Drive a motor to 0 or 1 for its whole travel time, wherever it believes that it is."""
        return self.command(level)

    @classmethod
    @abstractmethod
    def renew(cls, leases: Mapping[Self, Lease]) -> list[Publication]:
        """The messages that renew the leases of the devices on one board."""

    @property
    @abstractmethod
    def level(self) -> float | None:
        """As last reported. It may be a retained state, and so counts only while the device is present."""

    @abstractmethod
    def _read(self, topic: str, text: str, retained: bool) -> None: ...

    def hear(self, topic: str, text: str, retained: bool) -> None:
        """The broker replays retained messages long after a device has died, so only the others show it alive."""
        if not retained:
            self._present = True
            self._unanswered_since = None
        self._read(topic, text, retained)

    def expect_answer(self, now: float) -> None:
        if self._unanswered_since is None:
            self._unanswered_since = now

    def lose_touch(self) -> None:
        """We have lost the broker, and may miss the device's last will."""
        self._present = None
        self._unanswered_since = None

    def is_present(self, now: float) -> bool | None:
        """None until it has been heard, or is known to be gone."""
        if self._silence_seconds is None or self._unanswered_since is None:
            return self._present
        return False if now - self._unanswered_since > self._silence_seconds else self._present

    def _read_status(self, online: bool, retained: bool) -> None:
        """Take in a birth message or a last will."""
        if not online:
            self._present = False
        elif not retained:
            self.connections += 1
            self.keeps_safe_state = False  # it may have restarted with another set-up


@dataclass(frozen=True)
class Address(ABC):
    """Where a device is. A subclass raises ValueError for keys that make no sense."""

    topic: str

    @abstractmethod
    def port(self, drive: Drive) -> Port:
        """A new one each time."""


def level_of(value: Any, full: float) -> float | None:
    """None for anything but a number from 0 to `full`."""
    try:
        level = float(value) / full
    except TypeError, ValueError, OverflowError:
        return None
    return level if 0 <= level <= 1 else None


def json_object(text: str) -> dict[str, Any]:
    """Empty for anything else."""
    try:
        said = json.loads(text)
    except ValueError, RecursionError:
        return {}
    return said if isinstance(said, dict) else {}


def on_or_off(level: float) -> str:
    return "ON" if level else "OFF"


def percent(drive: Drive, level: float) -> int:
    """Firmwares call a closed motor position 0. Only this function and `level_of_percent` invert that."""
    return round(100 * (1 - level if drive == "position" else level))


def level_of_percent(drive: Drive, value: Any) -> float | None:
    level = level_of(value, 100)
    return round(1 - level, 4) if drive == "position" and level is not None else level
