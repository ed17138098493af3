"""From rows at their own times to one row every five minutes."""

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.history.table import History, nearest_rows

USUAL_SHARE_KEPT = 0.9  # if fewer rows are kept, the file has a finer step, and the summary says so
SAME_MOMENT_SECONDS = 1  # a recorder stamps a change a few milliseconds late


def on_the_grid(rows: History, notes: list[str]) -> History:
    marks, kept = nearest_rows(rows.times)
    if len(kept) < USUAL_SHARE_KEPT * len(rows.times):
        notes.append("of the rows near each 5-minute mark, the nearest is kept")
    return History(marks, rows.values[kept], rows.utc_offsets[kept])


def held_states(states: list[History], readings: list[History]) -> History:
    """Actuators of which only the changes were recorded, whenever the same file has a reading.

    Of several for one variable, the one that is furthest from rest counts.
    """
    models = readings or [on_the_grid(rows, notes=[]) for rows in states]
    marks, firsts = np.unique(np.concatenate([model.times for model in models]), return_index=True)
    offsets = np.concatenate([model.utc_offsets for model in models])[firsts]
    return History(marks, np.fmax.reduce([_held(rows, marks) for rows in states]), offsets)


def _held(rows: History, marks: Array) -> Array:
    latest = np.searchsorted(rows.times, marks + SAME_MOMENT_SECONDS) - 1
    return np.where(latest[:, None] >= 0, rows.values[latest], np.nan)
