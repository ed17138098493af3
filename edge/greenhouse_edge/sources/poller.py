"""Polls the consoles side by side, so that one cannot hold up or break the other."""

import threading
import time
from collections.abc import Callable, Mapping

from greenhouse_bridge.davis import console
from greenhouse_bridge.link import Link, LinkError, SerialLink
from greenhouse_bridge.traffic import RecordingLink
from greenhouse_edge.config.stations import SerialPort
from greenhouse_edge.sources.source import Outcome, Poll

DEADLINE_SECONDS = 12.0  # a WeatherLinkIP logger takes up to 6 s when all is well
HAND_BACK_SECONDS = 2.0
TOO_SLOW = "the console is too slow or sends no good data; check its cable, and hold DONE if it is in setup"

type Chore = Callable[[Link, float, Callable[[], bool]], None]
"""Work for the time between polls. It gets the link, the seconds that it may take, and a test for being wanted back."""


def ask(link: Link, hurry: bool = False) -> Outcome:
    try:
        return console.poll(link, hurry)
    except LinkError as error:
        return str(error)


class _Attempt(threading.Thread):
    def __init__(self, link: SerialLink, chore: Chore | None, until: float, hurry: bool) -> None:
        super().__init__(name=f"poll {link.port}", daemon=True)
        self._link = link
        self._chore = chore
        self._until = until
        self._hurry = hurry
        self.wanted_back = threading.Event()
        self.recorder = RecordingLink(link)
        self.outcome: Outcome | None = None
        self.answered = threading.Event()
        self.start()

    def run(self) -> None:
        self.outcome = ask(self.recorder, self._hurry)
        self.answered.set()
        if self._chore and not isinstance(self.outcome, str):
            self._chore(self._link, self._until - time.monotonic(), self.wanted_back.is_set)
        # An IP logger serves one client at a time, and must be free for its own uploads.
        if isinstance(self.outcome, str) or "://" in self._link.port:
            self._link.close()


class Poller:
    """Gives each console a thread for each poll, which then goes on with the console's chore."""

    def __init__(self, ports: Mapping[str, SerialPort], chores: Mapping[str, Chore]) -> None:
        self._chores = chores
        self._links = {role: SerialLink(port.path, port.baud) for role, port in ports.items()}
        self._attempts: dict[str, _Attempt] = {}

    def ask_all(self, poll: Poll, spare_seconds: float) -> None:
        """Chores may go on for `spare_seconds` from now."""
        self._interrupt_chores()
        start = time.monotonic()
        fresh = {
            role: _Attempt(link, self._chores.get(role), start + spare_seconds, hurry=role not in self._attempts)
            for role, link in self._links.items()
            if not self._is_busy(role)
        }
        self._attempts |= fresh
        for attempt in fresh.values():
            attempt.answered.wait(max(start + DEADLINE_SECONDS - time.monotonic(), 0))
        for role in self._links:
            outcome = fresh[role].outcome if role in fresh else None
            if outcome is None:
                poll.late.append(role)
            poll.outcomes[role] = TOO_SLOW if outcome is None else outcome
        poll.traffic |= {role: list(attempt.recorder.events) for role, attempt in fresh.items()}

    def close(self) -> None:
        self._interrupt_chores()
        for role, link in self._links.items():
            if not self._is_busy(role):
                link.close()

    def _is_busy(self, role: str) -> bool:
        return role in self._attempts and self._attempts[role].is_alive()

    def _interrupt_chores(self) -> None:
        """A thread that hangs is left behind."""
        for attempt in self._attempts.values():
            attempt.wanted_back.set()
            attempt.join(HAND_BACK_SECONDS)
