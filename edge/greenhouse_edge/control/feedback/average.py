"""The mean temperature of the last 72 hours, and how warm the house must be kept to hold it at `average`.

A crop develops by its mean temperature, so a sunny day earns a cooler night, and a dull one is made up for.
"""

from statistics import fmean

from greenhouse_edge.climate.numbers import HOUR, clamp

WINDOW_HOURS = 72
# A tenth of a degree off the mean moves the set point by 1.2 °C, which works it off in about six hours.
GAIN = 12.0
MARGIN_CELSIUS = 0.1
LARGEST_LIFT_CELSIUS = 4.0  # over the average; a hotter night would stretch the crop


class Average:
    """Hours are counted from 1970."""

    def __init__(self, hours: dict[int, float] | None = None) -> None:
        self.hours = dict(hours or {})
        """The mean of each."""
        self._readings_this_hour = 0

    def note(self, time: float, t_in: float) -> None:
        hour = int(time // HOUR)
        if hour not in self.hours:
            self.hours = {past: mean for past, mean in self.hours.items() if 0 < hour - past <= WINDOW_HOURS}
            self._readings_this_hour = 0
        self._readings_this_hour += 1
        so_far = self.hours.get(hour, t_in)
        self.hours[hour] = round(so_far + (t_in - so_far) / self._readings_this_hour, 3)

    def means(self, time: float, average: float) -> list[float]:
        """Of the last 72 whole hours, and then of this one. An hour without readings counts as on target."""
        return [self.hours.get(int(time // HOUR) - back, average) for back in range(WINDOW_HOURS, -1, -1)]

    def shortfall(self, time: float, average: float) -> float:
        oldest, *whole, newest = self.means(time, average)
        share_gone = time / HOUR % 1
        return average - fmean([share_gone * newest + (1 - share_gone) * oldest, *whole])

    def set_point(self, time: float, average: float) -> float:
        lift = GAIN * (self.shortfall(time, average) + MARGIN_CELSIUS)
        return average + clamp(lift, -average, LARGEST_LIFT_CELSIUS)
