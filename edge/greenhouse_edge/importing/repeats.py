"""Rows, parts and files that give the same time twice."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.variables import TABLE, VARIABLES
from greenhouse_edge.history.table import History
from greenhouse_edge.system.clock import utc
from greenhouse_edge.system.errors import UserError

ROUNDING_ERRORS = np.array([TABLE[name].quantity.rounding_error for name in VARIABLES])
# A logger stumbles now and then. With more clashes than this, the rows are those of two sensors.
FEW_CLASHES, SHARE_OF_A_SHORT_FILE, SHARE_OF_A_LONG_FILE = 10, 1 / 3, 1 / 20


def one_row_for_each_time(times: Array, values: Array, lines: Array, notes: list[str]) -> tuple[Array, Array]:
    """`times` are sorted. Returns the first row of each, and its values. A value on which rows disagree is missing."""
    firsts = np.flatnonzero(np.diff(times, prepend=-np.inf))
    if len(firsts) == len(times):
        return firsts, values
    clashes = np.fmax.reduceat(values, firsts) - np.fmin.reduceat(values, firsts) > ROUNDING_ERRORS
    clashing = firsts[clashes.any(axis=1)]
    if len(clashing):
        example = f"lines {lines[clashing[0]]} and {lines[clashing[0] + 1]}"
        tolerated = max(min(FEW_CLASHES, SHARE_OF_A_SHORT_FILE * len(firsts)), SHARE_OF_A_LONG_FILE * len(firsts))
        if len(clashing) > tolerated:
            raise ValueError(
                f"{example} have the same time but different values, and {len(clashing)} of the {len(firsts)} times "
                "are like that; keep the rows of one sensor"
            )
        notes.append(f"{len(clashing)} times have rows that disagree, as on {example}; those values are left out")
    return firsts, np.where(clashes, np.nan, pd.DataFrame(values).groupby(times).first().to_numpy(float))


def joined(parts: Sequence[tuple[str, History]]) -> History:
    """Each comes with its name. Where they agree but for rounding, the first counts."""
    times = np.unique(np.concatenate([part.times for _, part in parts]))
    values, offsets = np.full((len(times), len(VARIABLES)), np.nan), np.zeros(len(times), np.int32)
    for name, part in reversed(parts):
        rows = np.searchsorted(times, part.times)
        if len(clashes := np.argwhere(np.abs(values[rows] - part.values) > ROUNDING_ERRORS)):
            row, column = clashes[0]
            raise UserError(
                f"{name} and a later one give different {VARIABLES[column]} for {utc(part.times[row]):%Y-%m-%d %H:%M} "
                "UTC; import one house at a time, and give --station once for each file"
            )
        values[rows] = np.where(np.isnan(part.values), values[rows], part.values)
        offsets[rows] = part.utc_offsets
    return History(times, values, offsets)
