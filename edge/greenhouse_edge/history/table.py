"""A run of samples on the 5-minute grid, held compactly."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from greenhouse_edge.forecast.arrays import Array
from greenhouse_edge.variables import STEP_SECONDS, VARIABLES, SensorCheck, Values


@dataclass(frozen=True)
class History:
    times: Array
    """Unix seconds, on 5-minute marks, rising. Marks may be missing."""
    values: Array
    """[row, VARIABLES], NaN where missing."""
    utc_offsets: Array
    """Seconds, to write times back as the user wrote them."""

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | Array) -> "History":
        return History(self.times[rows], self.values[rows], self.utc_offsets[rows])

    def grid(self, start: int, steps: int) -> Array:
        """[step, VARIABLES] for every mark from `start`, with NaN for gaps and for what the sensor check drops."""
        grid = np.full((steps, len(VARIABLES)), np.nan)
        for time, values in self[(self.times >= start) & (self.times < start + steps * STEP_SECONDS)].samples():
            grid[(time - start) // STEP_SECONDS] = [values.get(name, math.nan) for name in VARIABLES]
        return grid

    def samples(self) -> Iterator[tuple[int, Values]]:
        """Each row's time, and the values that pass the sensor check."""
        check = SensorCheck()
        for time, row in zip(map(int, self.times), self.values, strict=True):
            yield time, check.believable(time, dict(zip(VARIABLES, row.tolist(), strict=True)))
