"""A run of samples on the 5-minute grid, held compactly."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from greenhouse_edge.forecast.arrays import Array
from greenhouse_edge.variables import VARIABLES, Values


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

    def samples(self) -> Iterator[tuple[int, Values]]:
        for time, row in zip(self.times, self.values, strict=True):
            yield int(time), {name: x for name, x in zip(VARIABLES, row.tolist(), strict=True) if not math.isnan(x)}
