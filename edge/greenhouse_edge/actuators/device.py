"""One device: its order, and whether it follows. Times are monotonic seconds."""

import math

from greenhouse_bridge.actuators import LEASE_SECONDS, Lease, Port, Publication

ANSWER_SECONDS = 30
TOLERANCE = 0.1
NOTICED_WITHIN_SECONDS = 90  # a device has been gone for up to this long by the time we know it


class WatchedDevice:
    """Compares what a device has been told with what it reports."""

    def __init__(self, port: Port, travel_seconds: float, full_is_open: bool) -> None:
        self.port = port
        self._is_reversed = full_is_open and port.knows_open_from_closed
        self.topics = set(port.topics())
        self.order: float | None = None
        self.is_due = False
        """Its order is waiting to be sent."""
        self.sent_at = -math.inf
        self.following: bool | None = None
        """None when it cannot be told: the device has no way to answer, or may be on its way."""
        self._allowed_seconds = ANSWER_SECONDS + travel_seconds
        self._to_end_stop = False
        self._end_stop_due = -math.inf
        self._sent_level: float | None = None
        self._answer_due = math.inf
        self._failing_since: float | None = None
        self._failed_level: float | None = None
        self._was_gone = False
        self._present_at = math.inf
        self._connections = port.connections

    def tell(self, level: float, to_end_stop: bool) -> None:
        if level == self.order and not to_end_stop:
            return
        # A speed may change at every decision, and must not put off the verdict on a fan that never answers.
        only_the_speed_changes = self.port.drive == "variable" and level and self.order
        if self.following or not only_the_speed_changes:
            self._answer_due = math.inf
        self.order = level
        self._to_end_stop = to_end_stop
        self.is_due = True

    def forget(self) -> None:
        """Its lease has run out."""
        self.order = None
        self.is_due = False
        self._sent_level = None

    def lose_touch(self) -> None:
        """While the broker is gone, an order may be lost, and the device may restart without our hearing of it."""
        self.port.lose_touch()
        if self.order is not None:
            self._was_gone = True
            self._answer_due = math.inf
            self.is_due = True
        if self.following:
            self.following = None

    def send(self, now: float) -> list[Publication]:
        if self.order is None:
            return []
        level = self._translated(self.order)
        messages = self.port.run_to_end_stop(level) if self._to_end_stop else self.port.command(level)
        if self._to_end_stop:
            self._end_stop_due = now + self._allowed_seconds
        self.is_due = False
        self._to_end_stop = False
        self._sent_level = self.order
        self.sent_at = now
        self._answer_due = min(self._answer_due, now + self._allowed_seconds)
        return messages

    def reported(self, now: float) -> float | None:
        level = self.port.level
        return self._translated(level) if level is not None and self.port.is_present(now) else None

    def in_its_words(self, lease: Lease) -> Lease:
        return lease._replace(level=self._translated(lease.level), afterwards=self._translated(lease.afterwards))

    def _translated(self, level: float) -> float:
        """Between our level and the port's, either way. A vent at 1 is open, where a curtain at 1 is closed."""
        return round(1 - level, 4) if self._is_reversed else level

    def measured(self, now: float) -> float | None:
        """As reported, but not on the way to an end stop, when it counts from a position that we made up."""
        is_on_its_way = now < self._end_stop_due and not self.following
        return None if is_on_its_way else self.reported(now)

    def would_start(self, now: float) -> bool:
        """Whether sending its order may start a motor that stands still."""
        if self.port.drive == "position" or not self.order:
            return False
        if not self._sent_level:
            return True
        return bool(self.topics) and not self.reported(now)

    def is_back_from_its_safe_state(self, now: float) -> bool:
        """True once, for a motor that has been away for so long that its lease may have run out."""
        if not self.port.is_present(now):
            return False
        away_seconds, self._present_at = now - self._present_at, now
        return self.port.is_timed_motor and away_seconds > LEASE_SECONDS - NOTICED_WITHIN_SECONDS

    def has_come_back(self, now: float) -> bool:
        """True once each time, after which it has its full time to answer again."""
        present = self.port.is_present(now)
        if not present:
            self._was_gone |= present is False
            return False
        came_back = self._was_gone or self.port.connections != self._connections
        self._was_gone = False
        self._connections = self.port.connections
        if came_back:
            self._sent_level = None  # what it reported before may no longer be true
            self._answer_due = math.inf
        return came_back

    def judge(self, now: float) -> None:
        self.following = self._follows(now)
        if self.following is not False:
            self._failing_since = None
        elif self._failing_since is None:
            self._failing_since = now

    def _follows(self, now: float) -> bool | None:
        if self.order is None or not self.topics:
            return None
        reported = self.reported(now)
        if reported is not None and abs(reported - self.order) <= TOLERANCE:
            # A dead fan obeys every order to stop. It has to do what it failed at.
            if self._failed_level is not None and bool(self._failed_level) != bool(self.order):
                return False
            self._failed_level = None
            return True
        if now <= self._answer_due:
            return False if self.following is False else None
        if reported is not None and self.port.drive != "position":
            self._failed_level = self.order
        return False

    def is_dead(self, now: float) -> bool:
        """It has been silent, or has failed to run, for longer than a hiccup. A relay that is stuck on is not dead."""
        if self._failing_since is None or now - self._failing_since < ANSWER_SECONDS:
            return False
        return not self.reported(now)
