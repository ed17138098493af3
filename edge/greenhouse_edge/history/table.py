"""A run of samples on the 5-minute grid, held compactly."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.variables import STEP_SECONDS, VARIABLES, Values

COARSEST_STEP_SECONDS = 2 * STEP_SECONDS


def nearest_rows(times: Array) -> tuple[Array, Array]:
    """The marks that have a row within 2½ minutes, rising, and the nearest row of each. No row is invented."""
    marks = np.floor(times / STEP_SECONDS + 0.5).astype(np.int64) * STEP_SECONDS
    order = np.lexsort((times, np.abs(times - marks), marks))
    rows = order[np.diff(marks[order], prepend=-1) != 0]
    return marks[rows], rows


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

    def __getitem__(self, rows: slice | Array) -> History:
        return History(self.times[rows], self.values[rows], self.utc_offsets[rows])

    def column(self, name: str) -> Array:
        return self.values[:, VARIABLES.index(name)]

    def has(self, name: str) -> bool:
        return bool(np.isfinite(self.column(name)).any())

    @property
    def step(self) -> int:
        """The usual number of seconds between rows with an inside temperature, or between rows if none has one."""
        inside = self.times[np.isfinite(self.column("t_in"))]
        times = inside if len(inside) > 1 else self.times
        return int(np.quantile(np.diff(times), 0.5, method="lower")) if len(times) > 1 else STEP_SECONDS

    def grid(self, start: int, steps: int) -> Array:
        """[step, VARIABLES] for every mark from `start`, with NaN for gaps."""
        part = self[(self.times >= start) & (self.times < start + steps * STEP_SECONDS)]
        grid = np.full((steps, len(VARIABLES)), np.nan)
        grid[(part.times - start) // STEP_SECONDS] = part.values
        return grid

    def samples(self) -> Iterator[tuple[int, Values]]:
        for time, row in zip(map(int, self.times), self.values, strict=True):
            yield time, {name: value for name, value in zip(VARIABLES, row.tolist(), strict=True) if value == value}
