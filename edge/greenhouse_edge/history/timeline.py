"""A stretch of the stored history as columns, with one value for each five minutes. NaN is unknown."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.variables import FORECAST_COLUMNS, HORIZON_MINUTES, STEP_SECONDS, VARIABLES
from greenhouse_edge.history import schema
from greenhouse_edge.history.database import Database
from greenhouse_edge.history.recorder import RESTATE_SECONDS
from greenhouse_edge.messages import JUDGED_MINUTES, RULES

TARGET_COLUMNS = ("target_heat_below", "target_t_in", "target_h_in")
AHEAD_SECONDS = 60 * JUDGED_MINUTES
# A device's level is stored again every hour. If it has not been, the service had stopped.
LEVEL_HOLDS_SECONDS = RESTATE_SECONDS + STEP_SECONDS
FORECAST_LAYOUT = np.dtype([(name, "<i2") for name in FORECAST_COLUMNS])

type Column = tuple[str, Array]


class Timeline(NamedTuple):
    """Its columns are the variables, the targets, `rule:NAME`, `device:NAME`, `expected:t_in` and `expected:h_in`.

    Those and `planned_t_in` and `planned_h_in` are what was foreseen for the step, JUDGED_MINUTES before it.
    A rule is 1 where it steered at all. A device has the mean of what it reported.
    """

    edges: Array
    """The start of each step, and then the end of the last."""
    columns: dict[str, Array]


def read_timeline(folder: Path, start: int, end: int, with_forecasts: bool = False) -> Timeline:
    """Both times are on marks. Raises UserError if a file cannot be read."""
    steps = _Steps(start, end)
    with (
        closing(Database(folder / schema.IMPORTED_NAME, "read")) as imported,
        closing(Database(folder / schema.LIVE_NAME, "read")) as live,
    ):
        columns = steps.filled(VARIABLES, [(imported, "samples"), (live, "samples")])
        columns |= steps.filled(TARGET_COLUMNS, [(live, "commands"), (live, "decisions")])
        columns |= _Steps(start - AHEAD_SECONDS, end - AHEAD_SECONDS).filled(
            schema.PLANNED_COLUMNS, [(live, "decisions")]
        )
        columns.update(_rules(live, steps))
        columns.update(_devices(live, steps))
        columns.update(_expected(live, steps) if with_forecasts else ())
    return Timeline(steps.edges, columns)


class _Steps:
    def __init__(self, start: int, end: int) -> None:
        self.start, self.end = start, end
        self.edges = np.arange(start, end + 1, STEP_SECONDS)

    def blank(self) -> Array:
        return np.full(len(self.edges) - 1, np.nan)

    def index(self, times: Array | int) -> Array:
        return np.asarray((times - self.start) // STEP_SECONDS, int)

    def filled(self, names: Sequence[str], tables: Sequence[tuple[Database, str]]) -> dict[str, Array]:
        """Where two tables have a value, the later table counts."""
        columns = {name: self.blank() for name in names}
        for database, table in tables:
            stored = [name for name in database.columns_of(table) if name in names]
            rows = database.span(table, schema.column_list(stored), self.start, self.end) if stored else []
            times, *found = np.array(rows, float).reshape(-1, 1 + len(stored)).T
            for name, values in zip(stored, found, strict=True):
                known = ~np.isnan(values)
                columns[name][self.index(times[known])] = values[known]
        return columns


def _rules(live: Database, steps: _Steps) -> Iterator[Column]:
    rows = [row for table in ("commands", "decisions") for row in live.span(table, "mode", steps.start, steps.end)]
    indices = steps.index(np.array([time for time, _ in rows]))
    modes = np.array([mode for _, mode in rows], object)
    for rule in RULES:
        steered = steps.blank()
        steered[indices] = 0
        steered[indices[modes == rule]] = 1
        yield f"rule:{rule}", steered


def _devices(live: Database, steps: _Steps) -> Iterator[Column]:
    changes: dict[str, list[tuple[int, int | None]]] = {}
    rows = live.span("devices", "device, reported", steps.start - LEVEL_HOLDS_SECONDS, steps.end + LEVEL_HOLDS_SECONDS)
    for time, device, percent in rows:
        changes.setdefault(device, []).append((time, percent))
    newest = live.fetch("SELECT max(time) AS time FROM samples") if rows else []
    for device, its_changes in changes.items():
        times, percents = np.array(its_changes, float).T
        yield f"device:{device}", _mean_levels(times, percents / 100, steps.edges, newest[0]["time"] or 0)


def _mean_levels(times: Array, levels: Array, edges: Array, stored_until: float) -> Array:
    """Each level holds until the next. Time in which it is unknown counts as rest, unless it fills the step."""
    ends = np.minimum(np.append(times[1:], max(stored_until, times[-1])), times + LEVEL_HOLDS_SECONDS)
    corners = np.column_stack([times, ends]).ravel()

    def in_each_step(rates: Array) -> Array:
        added = np.column_stack([np.zeros(len(times)), rates * (ends - times)]).ravel()
        return np.asarray(np.diff(np.interp(edges, corners, added.cumsum())))

    is_known = in_each_step(~np.isnan(levels)) > 0
    return np.where(is_known, (in_each_step(np.nan_to_num(levels)) / STEP_SECONDS).round(4), np.nan)


def _expected(live: Database, steps: _Steps) -> Iterator[Column]:
    """What had been forecast for each step, JUDGED_MINUTES before it."""
    horizon = HORIZON_MINUTES.index(JUDGED_MINUTES)
    columns = {"t_in": steps.blank(), "h_in": steps.blank()}
    for time, hundredths in live.span(
        "forecasts", "hundredths", steps.start - AHEAD_SECONDS, steps.end - AHEAD_SECONDS
    ):
        for name, column in columns.items():
            column[steps.index(time + AHEAD_SECONDS)] = np.frombuffer(hundredths, FORECAST_LAYOUT)[horizon][name] / 100
    return ((f"expected:{name}", column) for name, column in columns.items())
