"""What the running service gives to the page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from greenhouse_edge.config import Config
from greenhouse_edge.history.events import LogEntry
from greenhouse_edge.messages import LONGEST_HEADLINE, Reading, Summary
from greenhouse_edge.monitoring.houses import OtherHouses
from greenhouse_edge.monitoring.latest import LatestMessages
from greenhouse_edge.monitoring.notices import Notice, notices_of, verdict_on
from greenhouse_edge.system.clock import Clock, utc
from greenhouse_edge.web.asking import Asking


@dataclass(frozen=True)
class LiveSite:
    """Any thread may read all of it."""

    config: Config
    clock: Clock
    latest: LatestMessages
    houses: OtherHouses
    asking: Asking
    own_problems: Callable[[], list[str]]
    unstored_events: Callable[[], Sequence[LogEntry]]

    def problems(self) -> list[str]:
        return self.latest.problems(self.clock.now()) + self.own_problems()

    def notices(self) -> list[Notice]:
        return notices_of(self.config, self.latest, self.clock.now(), self.own_problems())

    def summary(self, page: str | None) -> Summary:
        now = self.clock.now()
        level, headline = verdict_on(self.notices())
        reading = self.latest.fresh_reading(now) or Reading(time=utc(now))
        return Summary(
            time=utc(now),
            valid_until=utc(now + self.config.stale_seconds),
            level=level,
            headline=headline[:LONGEST_HEADLINE],
            t_in=reading.t_in,
            h_in=reading.h_in,
            page=page,
        )
