"""How long feedback keeps the house, once a plan has got it into trouble."""

import math

from greenhouse_edge.climate.numbers import DAY, HOUR, MINUTE

FIRST_SECONDS = 20 * MINUTE
LONGEST_SECONDS = 6 * HOUR


class Hold:
    """It lasts twice as long each time that the trouble comes back within a day."""

    def __init__(self) -> None:
        self._seconds = FIRST_SECONDS
        self._since_trouble = math.inf

    @property
    def is_on(self) -> bool:
        return self._since_trouble < self._seconds

    def update(self, seconds: float, is_in_trouble: bool) -> None:
        if is_in_trouble and not self.is_on:
            self._seconds = FIRST_SECONDS if self._since_trouble > DAY else min(2 * self._seconds, LONGEST_SECONDS)
        self._since_trouble = 0.0 if is_in_trouble else self._since_trouble + seconds
