"""Time, passed in so that the demo and the tests can set it."""

import time
from datetime import UTC, datetime
from pathlib import Path

TIMESYNC = Path("/run/systemd/timesync")


class Clock:
    def now(self) -> float:
        """Unix seconds, for stamps. It can jump either way."""
        return time.time()

    def monotonic(self) -> float:
        """For durations."""
        return time.monotonic()

    def is_trusted(self) -> bool:
        """A Pi boots with the time at which it lost power, until systemd-timesyncd has reached a server."""
        return not TIMESYNC.exists() or (TIMESYNC / "synchronized").exists()


class SteppedClock(Clock):
    """Stands still until it is moved."""

    def __init__(self, start: float) -> None:
        self.time = start
        self.elapsed = 0.0
        self.trusted = True

    def advance(self, seconds: float) -> None:
        self.time += seconds
        self.elapsed += seconds

    def now(self) -> float:
        return self.time

    def monotonic(self) -> float:
        return self.elapsed

    def is_trusted(self) -> bool:
        return self.trusted


def utc(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
