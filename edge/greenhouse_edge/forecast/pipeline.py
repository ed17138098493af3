"""One poll's way from the consoles' answers to messages, without any I/O of its own."""

from collections.abc import Iterable

from greenhouse_edge.forecast.forecaster import VALID_SECONDS, Forecaster, Outlook, uninformed
from greenhouse_edge.forecast.model import Model
from greenhouse_edge.forecast.window import Position
from greenhouse_edge.messages import Forecast, Reading
from greenhouse_edge.variables import STEP_SECONDS, Values

ON_THE_MARK_SECONDS = 30
LARGEST_SURPRISE_CELSIUS = 3.0


def _is_whole(reading: Reading) -> bool:
    return reading.t_in is not None and reading.h_in is not None


class Pipeline:
    def __init__(self, model: Model, position: Position | None) -> None:
        self._model, self._position = model, position
        self.restore([])

    def restore(self, samples: Iterable[tuple[int, Values]]) -> None:
        """Start again from stored samples."""
        self.forecaster = Forecaster(self._model, self._position)
        self.last_mark = 0
        self._outlook: Outlook | None = None
        self.announced = False
        for self.last_mark, values in samples:
            self._outlook = self.forecaster.observe(self.last_mark, values)

    def interrupt(self) -> None:
        """Declare that the next reading may not follow on from the restored ones."""
        self.forecaster.window.interrupt()
        self._outlook = None

    def has_passed(self, time: float) -> bool:
        """True when the clock has been set back behind the newest sample."""
        return time < self.last_mark - ON_THE_MARK_SECONDS

    def mark_of(self, reading: Reading) -> int | None:
        """The 5-minute mark that this reading would be the sample of. A mark stays open until it has a good one."""
        time = reading.time.timestamp()
        mark = round(time / STEP_SECONDS) * STEP_SECONDS
        second_chance = mark == self.last_mark > self.forecaster.window.mark * STEP_SECONDS and _is_whole(reading)
        return mark if -1 <= time - mark <= ON_THE_MARK_SECONDS and (mark > self.last_mark or second_chance) else None

    def forecast(self, reading: Reading) -> Forecast | None:
        """One for the first reading, and one on each mark."""
        if mark := self.mark_of(reading):
            self.last_mark, self._outlook = mark, self.forecaster.observe(mark, reading.values)
        elif self.announced:
            return None
        elif not (self._outlook and self._still_holds(self._outlook, reading)):
            self._outlook = uninformed(reading.time.timestamp(), reading.values)
        self.announced = True
        return self._outlook.message(self._model.name)

    @staticmethod
    def _still_holds(outlook: Outlook, reading: Reading) -> bool:
        fresh = reading.time.timestamp() < outlook.issued_at + VALID_SECONDS
        if not (fresh and outlook.rows and reading.t_in is not None):
            return False
        return abs(outlook.rows[0][0] - reading.t_in) < LARGEST_SURPRISE_CELSIUS
