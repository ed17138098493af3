"""Gives a running service its planner: from the saved state or the stored history, and saved again now and then."""

from greenhouse_edge.climate.numbers import HOUR
from greenhouse_edge.climate.variables import STEPS_PER_DAY
from greenhouse_edge.config import Config
from greenhouse_edge.history.store import Store
from greenhouse_edge.planning.past import Apprentice
from greenhouse_edge.planning.planner import Planner, SavedPlanner
from greenhouse_edge.system.clock import Clock
from greenhouse_edge.system.errors import log
from greenhouse_edge.system.state_file import StateFile

SAVE_SECONDS = 3 * HOUR  # and at a stop. The file has 30 kB, and a power cut costs only these hours' learning
STUDIED_SAMPLES = 14 * STEPS_PER_DAY  # the crop was another before that
STUDIED_AT_A_TIME = 8  # a few milliseconds' work, so that no poll waits for it


class SitePlanner:
    """Holds the planner of a running service."""

    def __init__(self, config: Config, store: Store, clock: Clock) -> None:
        self._config = config
        self._store = store
        self._clock = clock
        self._file = StateFile(config.site.state_dir / "house.json", SavedPlanner)
        self._save_due = clock.monotonic() + SAVE_SECONDS
        self.planner = Planner(config, self._file.read())
        self._saved_faults = self._faults()
        self._studied_import: int | None = None
        self._apprentice: Apprentice | None = None

    def do_chores(self) -> bool:
        """A little at a time. False when there is no more to do."""
        if self._clock.monotonic() >= self._save_due or self._faults() != self._saved_faults:
            self.save()
        if not self.planner.model.knows_the_house and self._studied_import != self._store.import_stamp():
            self._studied_import = self._store.import_stamp()
            self._apprentice = Apprentice(self._config, self._store.newest(STUDIED_SAMPLES, self._clock.now()))
        try:
            if self._apprentice and not self._apprentice.study(STUDIED_AT_A_TIME):
                self._graduate(self._apprentice)
                self._apprentice = None
        except Exception as error:  # the same history would stop the service at each start
            log.warning("the house model cannot learn from the stored history: %r", error)
            self._apprentice = None
        return self._apprentice is not None

    def save(self) -> None:
        self._save_due = self._clock.monotonic() + SAVE_SECONDS
        self._saved_faults = self._faults()
        if self.planner.model.learned_seconds:
            self._file.write(self.planner.saved())

    def _faults(self) -> list[str]:
        """What the model has exposed. A power cut must not end those alarms."""
        model = self.planner.model
        return [*model.trials.findings, *model.frozen_watch.frozen]

    def _graduate(self, apprentice: Apprentice) -> None:
        seconds = apprentice.model.learned_seconds
        if seconds > self.planner.model.learned_seconds + HOUR:
            self.planner.take_over(apprentice.model, apprentice.warmth)
            log.info("the house model has learned from %.0f hours of the stored history", seconds / HOUR)
