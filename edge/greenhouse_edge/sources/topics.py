"""Variables from MQTT topics, each for as long as it is fresh. Times are monotonic seconds."""

import math
from collections.abc import Mapping

from greenhouse_edge.broker.connection import Received
from greenhouse_edge.climate.numbers import DAY, MINUTE
from greenhouse_edge.climate.variables import TABLE
from greenhouse_edge.climate.wording import in_hours_and_minutes
from greenhouse_edge.config.inputs import Input
from greenhouse_edge.messages import InputState
from greenhouse_edge.sources.payloads import AbsentField, Measurement, NotFresh, read_payload
from greenhouse_edge.sources.source import Poll
from greenhouse_edge.system.clock import Clock
from greenhouse_edge.system.errors import FaultLog

CLOCK_SKEW_SECONDS = 5 * MINUTE
LONGEST_POWER_CUT_SECONDS = 30 * DAY  # until a time server has set it, a Pi's clock is behind by its last power cut


class _Watched:
    """One input."""

    def __init__(self, name: str, source: Input, clock: Clock) -> None:
        self._variable = TABLE[name]
        self._source = source
        self._clock = clock
        self._fault_log = FaultLog(f"input {name}")
        self._value = math.nan
        self._measured_at = -math.inf
        self._last_stamp: float | None = None
        self._started_at = clock.monotonic()
        self._trouble: str | None = None
        """With the last message, if it could not be used."""
        self._long_gap: float | None = None
        """The last that was longer than a value holds, until values have come in time for as long again."""
        self._in_time_since = 0.0

    def hear(self, message: Received) -> None:
        try:
            said = read_payload(message.payload, self._source, self._variable)
            age = self._age_of(said, message.retained)
        except AbsentField as fields:  # weewx sends some fields in one packet and some in the next
            self._trouble = self._trouble or f"has no field {self._source.field!r}, but it has {fields}"
        except NotFresh as error:
            self._value, self._trouble = math.nan, str(error)
        except ValueError as error:
            self._trouble = str(error)
        else:
            self._take(said.value, self._clock.monotonic() - age)

    def _age_of(self, said: Measurement, is_retained: bool) -> float:
        """Raises ValueError unless it is fresh."""
        if said.stamp is None:
            if is_retained:
                raise ValueError("was kept by the broker and has no time of its own, so it may be old")
            return 0.0
        if is_retained and not self._clock.is_trusted():  # after a power cut, our clock goes on from where it stopped
            raise ValueError("was kept by the broker, and its age cannot be told until this machine's clock is set")
        has_moved_on = self._last_stamp is not None and said.stamp > self._last_stamp and not is_retained
        self._last_stamp, age = said.stamp, self._clock.now() - said.stamp
        we_may_be_behind = has_moved_on and not self._clock.is_trusted()
        if -age > (LONGEST_POWER_CUT_SECONDS if we_may_be_behind else CLOCK_SKEW_SECONDS):
            raise NotFresh("has a time in the future; check the sender's clock")
        if age > self._source.max_age_seconds:
            raise NotFresh("has an old time; check the sensor's battery and reception, and the sender's clock")
        return max(age, 0)

    def _take(self, value: float, measured_at: float) -> None:
        gap, holds = measured_at - self._measured_at, self._source.max_age_seconds
        if gap < 0:
            return
        if holds < gap < math.inf:
            self._long_gap, self._in_time_since = gap, measured_at
        elif measured_at - self._in_time_since > holds:
            self._long_gap = None
        self._value, self._measured_at, self._trouble = value, measured_at, None

    def add_to(self, poll: Poll, name: str) -> None:
        now, holds = self._clock.monotonic(), self._source.max_age_seconds
        is_fresh = now - self._measured_at <= holds and math.isfinite(self._value)
        if is_fresh:
            poll.inputs[name] = self._value
        problem = self._problem(is_fresh)
        if problem:
            poll.input_states[name] = InputState(problem=problem, reports_too_seldom=self._long_gap is not None)
        if self._trouble or now - self._started_at > holds:  # the first message is worth waiting for
            self._fault_log.report(problem)

    def _problem(self, is_fresh: bool) -> str | None:
        topic = self._source.topic
        if self._trouble and not is_fresh:
            return f"the last message on {topic} {self._trouble}"
        if self._long_gap:
            gap, holds = map(in_hours_and_minutes, (self._long_gap, self._source.max_age_seconds))
            return (
                f"its messages on {topic} came {gap} apart, but each counts for only {holds}; "
                "make it report more often, or raise max_age_seconds"
            )
        return None if is_fresh else f"no new value has come on {topic}; check its sender, and how often it reports"


class TopicInputs:
    """The source of the variables in `[inputs]`."""

    def __init__(self, inputs: Mapping[str, Input], clock: Clock) -> None:
        self._inputs = inputs
        self._watched = {name: _Watched(name, source, clock) for name, source in inputs.items()}
        self.topics = {source.topic for source in inputs.values()}

    def hear(self, message: Received) -> None:
        for name, source in self._inputs.items():
            if source.topic == message.topic:
                self._watched[name].hear(message)

    def add_to(self, poll: Poll) -> None:
        for name, watched in self._watched.items():
            watched.add_to(poll, name)
