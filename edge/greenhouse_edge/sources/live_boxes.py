"""The stations that are read through a WeatherLink Live. One request to each box serves all of its stations."""

import threading
import time
from collections.abc import Mapping
from typing import NamedTuple

from greenhouse_bridge.davis import live
from greenhouse_bridge.link import LinkError
from greenhouse_edge.broker.connection import Received
from greenhouse_edge.config.stations import Transmitter
from greenhouse_edge.sources.source import BoxReply, Outcome, Poll

RETRY_AFTER_SECONDS = 1.0
DEADLINE_SECONDS = 9.0  # looking a name up has no time-out of its own
CLOCKS_AGREE_SECONDS = 600  # a hung box repeats a reply that was at most this old when we first believed it
TICK_SECONDS = 3.0  # a suite sends at least this often
STANDS_STILL = "the WeatherLink Live repeats an old reply; unplug it and take out a battery"


def ask_box(host: str) -> BoxReply:
    """Two houses on one box ask it at the same moment, so a busy box is asked once more."""
    try:
        try:
            return BoxReply(body=live.fetch(host))
        except live.BusyError:
            time.sleep(RETRY_AFTER_SECONDS)
            return BoxReply(body=live.fetch(host))
    except LinkError as error:
        return BoxReply(problem=str(error))


class ReplyReader:
    """Turns replies into outcomes, live and in a replay. A reply counts only if the box's clock has moved."""

    def __init__(self, transmitters: Mapping[str, Transmitter]) -> None:
        self._transmitters = transmitters
        self._last_stamps: dict[str, int] = {}

    def outcomes(self, replies: Mapping[str, BoxReply], now: float) -> dict[str, Outcome]:
        """By role."""
        by_host = {host: self._conditions(host, reply, now) for host, reply in replies.items()}
        return {
            role: outcome_of(by_host[host], number)
            for role, (host, number) in self._transmitters.items()
            if host in by_host
        }

    def _conditions(self, host: str, reply: BoxReply, now: float) -> live.Conditions | str:
        found = conditions_in(reply)
        if isinstance(found, str):
            return found
        before, self._last_stamps[host] = self._last_stamps.get(host), found.ts
        if before is None and abs(found.ts - now) > CLOCKS_AGREE_SECONDS:
            return "the WeatherLink Live's clock differs from ours, so its next reply has to show that it is running"
        return STANDS_STILL if found.ts == before else found


def conditions_in(reply: BoxReply) -> live.Conditions | str:
    try:
        return reply.problem or live.parse(reply.body)
    except LinkError as error:
        return str(error)


def conditions_of_running_box(host: str, now: float) -> live.Conditions | str:
    """For a single check. A box whose clock is not ours is asked again, to see that it has not hung."""
    first = conditions_in(ask_box(host))
    if isinstance(first, str) or abs(first.ts - now) <= CLOCKS_AGREE_SECONDS:
        return first
    time.sleep(TICK_SECONDS)
    second = conditions_in(ask_box(host))
    return STANDS_STILL if not isinstance(second, str) and second.ts == first.ts else second


def outcome_of(conditions: live.Conditions | str, transmitter: int) -> Outcome:
    try:
        return conditions if isinstance(conditions, str) else conditions.observation(transmitter)
    except LinkError as error:
        return str(error)


class _Request(NamedTuple):
    thread: threading.Thread
    replies: list[BoxReply]


class LiveBoxes:
    """The source. Each box gets a thread, so that one that hangs holds up nothing else."""

    def __init__(self, transmitters: Mapping[str, Transmitter]) -> None:
        self.topics: set[str] = set()
        self._hosts = {transmitter.host for transmitter in transmitters.values()}
        self._reader = ReplyReader(transmitters)
        self._requests: dict[str, _Request] = {}

    def hear(self, message: Received) -> None:
        """Boxes have no topics."""

    def add_to(self, poll: Poll) -> None:
        deadline = time.monotonic() + DEADLINE_SECONDS
        still_busy = {host for host, request in self._requests.items() if request.thread.is_alive()}
        self._requests |= {host: _start(host) for host in self._hosts - still_busy}
        for host, (thread, replies) in self._requests.items():
            if host not in still_busy:
                thread.join(max(deadline - time.monotonic(), 0))
            is_in_time = bool(replies) and host not in still_busy
            too_slow = BoxReply(problem=f"the WeatherLink Live at {host} is too slow; give its address in numbers")
            poll.replies[host] = replies[0] if is_in_time else too_slow
        poll.outcomes |= self._reader.outcomes(poll.replies, poll.time)


def _start(host: str) -> _Request:
    replies: list[BoxReply] = []
    thread = threading.Thread(target=lambda: replies.append(ask_box(host)), name=f"poll {host}", daemon=True)
    thread.start()
    return _Request(thread, replies)
