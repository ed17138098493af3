"""The Davis consoles of `[stations]`: their present values at each poll, and their loggers' records in between."""

from greenhouse_edge.broker.connection import Received
from greenhouse_edge.config import Config
from greenhouse_edge.history.store import Store
from greenhouse_edge.sources.catch_up import CatchUp, Cursors
from greenhouse_edge.sources.poller import Poller
from greenhouse_edge.sources.source import Poll
from greenhouse_edge.system.clock import Clock
from greenhouse_edge.system.errors import log

DOWNLOAD_MARGIN_SECONDS = 4  # a download ends this long before the next poll, since one page can take 3 s


class Consoles:
    """The source of all that the consoles measure."""

    def __init__(self, config: Config, clock: Clock, store: Store) -> None:
        self.topics: set[str] = set()
        self._poll_seconds = config.site.poll_seconds
        self._clock = clock
        self._store = store
        self._catch_ups = {}
        for role in config.stations.consoles:
            fields = config.fields[role]
            cursors = Cursors(store.cursor(role), store.cursor(role, clock_is_trusted=False))
            self._catch_ups[role] = CatchUp(role, fields, config.offsets, config.site.timezone, clock, cursors)
        chores = {role: catch_up.work for role, catch_up in self._catch_ups.items()}
        self._poller = Poller(config.stations.consoles, chores)

    def hear(self, message: Received) -> None:
        """Consoles have no topics."""

    def add_to(self, poll: Poll) -> None:
        spare_seconds = self._clock.seconds_to_next(self._poll_seconds) - DOWNLOAD_MARGIN_SECONDS
        self._poller.ask_all(poll, spare_seconds)

    def note_mark(self, poll: Poll, missed_a_mark: bool) -> None:
        """A hole in the history calls for a download."""
        for role, catch_up in self._catch_ups.items():
            if missed_a_mark or isinstance(poll.outcomes[role], str):
                catch_up.after_outage()

    def reread_loggers(self, needs_agreement: bool = False) -> None:
        for catch_up in self._catch_ups.values():
            catch_up.start_over(needs_agreement)

    def store_downloads(self) -> bool:
        """True if the history has changed."""
        changed = False
        for role, catch_up in self._catch_ups.items():
            for caught in catch_up.finished():
                if rows := self._store.fill(role, caught.cursor, caught.samples, caught.clock_is_trusted):
                    log.info("took %d samples from the %s console's logger", rows, role)
                    changed = True
        return changed

    def close(self) -> None:
        self._poller.close()
