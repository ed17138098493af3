"""All that `run` does for the grower to look at: the page, the log, and the summary for other houses' pages."""

import math
from contextlib import suppress

from greenhouse_edge.broker.connection import Connection, Received
from greenhouse_edge.config import Config
from greenhouse_edge.history.events import LogEntry, latest_events
from greenhouse_edge.history.recorder import HistoryRecorder
from greenhouse_edge.messages import Heartbeat, Message, Reading, Reply, Summary
from greenhouse_edge.monitoring.houses import OtherHouses
from greenhouse_edge.monitoring.journal import Journal
from greenhouse_edge.monitoring.latest import LatestMessages
from greenhouse_edge.system.clock import Clock
from greenhouse_edge.system.errors import UserError
from greenhouse_edge.web.asking import Asking
from greenhouse_edge.web.serving.server import WebServer
from greenhouse_edge.web.site import LiveSite

EVENTS_RECALLED = 1000  # at a start, to know which alarms are in the log already


class Display:
    """It is used on the service's thread."""

    def __init__(
        self, config: Config, clock: Clock, latest: LatestMessages, connection: Connection, history: HistoryRecorder
    ) -> None:
        self._connection = connection
        self._history = history
        self._site = LiveSite(
            config,
            clock,
            latest,
            houses=OtherHouses(config.site.name),
            asking=Asking(connection, latest, clock),
            own_problems=self._problems,
            unstored_events=lambda: history.unstored_events,
        )
        logged: list[LogEntry] = []
        with suppress(UserError):  # the history reports its own faults
            logged = latest_events(config.site.state_dir, math.inf, EVENTS_RECALLED)
        self._journal = Journal(logged)
        self._summary: Summary | None = None
        self.web = WebServer(self._site)
        self.web.start()

    def hear(self, from_control: Message) -> None:
        self._history.log(self._journal.entries_of(from_control, self._site.clock.now()))
        if isinstance(from_control, Reply):
            self._site.asking.hear(from_control)

    def hear_of_others(self, message: Received) -> None:
        if self._site.houses.hear(message, self._site.clock.now()):
            self._summary = None

    def after_poll(self) -> None:
        self.web.start()
        self._summary = None
        self.keep_up()

    def keep_up(self) -> None:
        """Call it every few seconds, since silence is news too."""
        latest, now = self._site.latest, self._site.clock.now()
        if latest.get(Heartbeat):
            has_broker = self._connection.connected.is_set()
            self._history.log(self._journal.of_connections(now, has_broker, latest.controller_is_up(now)))
        summary = self._site.summary(self.web.address)
        if latest.get(Reading) and (self._summary is None or self._summary.headline != summary.headline):
            self._summary = summary
            self._connection.publish(summary, self._site.config.stale_seconds)

    def close(self) -> None:
        self.web.close()

    def _problems(self) -> list[str]:
        """In few words, since `/health` needs no login."""
        problems = []
        if not self._connection.connected.is_set():
            problems.append("the broker cannot be reached")
        if self._history.problem:
            problems.append("the history cannot be stored")
        return problems
