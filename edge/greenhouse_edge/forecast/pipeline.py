"""One poll's way from a reading to a forecast, without any I/O of its own.

What was learned is not stored: history is. After a restart or a change of model, a forecaster that has seen the last
few hours serves at once, while another goes through the last four weeks a little at a time and then takes over.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import Final

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.sun import Position
from greenhouse_edge.climate.variables import STEP_SECONDS, STEPS_PER_DAY, Values
from greenhouse_edge.forecast.forecaster import Forecaster
from greenhouse_edge.forecast.model import Model
from greenhouse_edge.forecast.prediction import VALID_SECONDS, Prediction, uninformed
from greenhouse_edge.messages import Forecast, Reading, Score

RECENT_SAMPLES = 36  # three hours: they fill the window and the two-hour features, and take a moment
RELEARNED_SAMPLES = 28 * STEPS_PER_DAY  # twice what the learners remember
ON_THE_MARK_SECONDS = 30  # a reading this late is still the sample of its mark
EARLY_SECONDS = 1  # and so is one from a timer that fired a moment early
LARGEST_SURPRISE_CELSIUS = 3.0  # a restored forecast that is further from the first reading is not announced

type Sample = tuple[int, Values]
type Samples = Iterable[Sample]
INTERRUPTION: Final = None
"""Stands in a run of samples where one does not follow on from the last."""


class Pipeline:
    """Decides which readings are samples, forecasts from them, and relearns the past in between."""

    def __init__(self, model: Model, position: Position | None, recent: Samples = (), past: Samples = ()) -> None:
        """`past` ends with `recent`, and is only read as `relearn` needs it."""
        self.model = model
        self.forecaster = Forecaster(model, position)
        self.last_mark = 0
        self.announced = False
        self._prediction: Prediction | None = None
        for mark, values in recent:
            self.forecaster.learner.forget_waiting()  # learning is left to the successor
            self.last_mark = mark
            self._prediction = self.forecaster.observe(mark, values)
        self._successor = Forecaster(model, position) if self._prediction else None
        self._since_start: list[Sample | None] = []
        self._backlog: Iterator[Sample | None] = iter(())
        if self._successor:
            self._backlog = itertools.chain(past, self._since_start)

    def relearn(self, samples: int) -> bool:
        """Go through so many more of the past samples. False once there is nothing left to do."""
        successor = self._successor
        if successor is None:
            return False
        batch = list(itertools.islice(self._backlog, samples))
        for sample in batch:
            if sample is INTERRUPTION:
                successor.window.interrupt()
            else:
                successor.observe(*sample)
        if len(batch) == samples:
            return True
        has_caught_up = successor.window.mark == self.forecaster.window.mark  # not if the history could not be read
        if has_caught_up:
            self.forecaster = successor
        self._successor, self._backlog = None, iter(())
        return False

    def interrupt(self) -> None:
        """Declare that the next reading may not follow on from the restored ones."""
        self.forecaster.window.interrupt()
        self._prediction = None
        self._since_start.append(INTERRUPTION)

    def has_passed(self, time: float) -> bool:
        """True when the clock has been set back behind the newest sample."""
        return time < self.last_mark - ON_THE_MARK_SECONDS

    def mark_of(self, reading: Reading) -> int | None:
        """The 5-minute mark that this reading would be the sample of. A mark stays open until it has a good one."""
        time = reading.time.timestamp()
        mark = round(time / STEP_SECONDS) * STEP_SECONDS
        if not -EARLY_SECONDS <= time - mark <= ON_THE_MARK_SECONDS:
            return None
        if mark > self.last_mark:
            return mark
        is_open = mark == self.last_mark and mark > self.forecaster.window.mark * STEP_SECONDS
        is_good = reading.t_in is not None and reading.h_in is not None
        return mark if is_open and is_good else None

    def forecast(self, reading: Reading, planned: Array | None = None) -> Forecast | None:
        """One for the first reading, and one on each mark."""
        if mark := self.mark_of(reading):
            self.last_mark = mark
            self._prediction = self.forecaster.observe(mark, reading.values, planned)
            if self._successor:
                self._since_start.append((mark, reading.values))
        elif self.announced:
            return None
        elif self._prediction is None or not _still_holds(self._prediction, reading):
            self._prediction = uninformed(reading.time.timestamp(), reading.values)
        self.announced = True
        return self._prediction.message(self.model.name)

    def learn(self) -> Score | None:
        """For after the forecast is out. There is no score while the past is being relearned."""
        learner = self.forecaster.learner
        learner.learn()
        return None if self._successor else learner.score.message(self.last_mark)


def _still_holds(prediction: Prediction, reading: Reading) -> bool:
    has_expired = reading.time.timestamp() >= prediction.issued_at + VALID_SECONDS
    if has_expired or not prediction.rows or reading.t_in is None:
        return False
    soonest = prediction.horizons()[0]
    return abs(soonest["t_in"] - reading.t_in) < LARGEST_SURPRISE_CELSIUS
