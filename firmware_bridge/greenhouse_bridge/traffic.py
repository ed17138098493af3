"""Records what passes over a link, and plays it back."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from greenhouse_bridge.link import Link, LinkError

EventKind = Literal["write", "read", "timeout", "error"]


class Event(NamedTuple):
    """One thing that happened on a link."""

    seconds: float
    """Since the poll began."""
    kind: EventKind
    data: str
    """The bytes in hexadecimal (for a time-out, those that did arrive), or the error's message."""


class RecordingLink:
    """Passes everything on to a link, and notes it."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._start = time.monotonic()
        self.events: list[Event] = []

    def write(self, data: bytes) -> None:
        self._noting_errors(lambda: self._link.write(data))
        self._note("write", data.hex())

    def read(self, size: int, seconds: float) -> bytes:
        data = self._noting_errors(lambda: self._link.read(size, seconds))
        if data or seconds:  # a glance that found nothing is no event
            self._note("read" if len(data) == size else "timeout", data.hex())
        return data

    def _noting_errors[Result](self, action: Callable[[], Result]) -> Result:
        try:
            return action()
        except LinkError as error:
            self._note("error", str(error))
            raise

    def _note(self, kind: EventKind, data: str) -> None:
        self.events.append(Event(round(time.monotonic() - self._start, 3), kind, data))


class ReplayLink:
    """Answers each write with what followed the same write in the recording.

    It does not insist on the recorded order or sizes of reads, so that logs outlive changes to the reader.
    """

    def __init__(self, events: Iterable[Event]) -> None:
        self._events = deque(events)

    def write(self, data: bytes) -> None:
        for position, event in enumerate(self._events):
            if event.kind == "error":
                raise LinkError(event.data)
            if event.kind == "write" and bytes.fromhex(event.data) == data:
                self._events = deque(list(self._events)[position + 1 :])
                return

    def read(self, size: int, seconds: float) -> bytes:
        data = b""
        while len(data) < size and self._events and self._events[0].kind != "write":
            event = self._events.popleft()
            if event.kind == "error":
                raise LinkError(event.data)
            data += bytes.fromhex(event.data)
            if len(data) > size:
                self._events.appendleft(event._replace(data=data[size:].hex()))
            elif event.kind == "timeout":
                break
        return data[:size]
