"""Windows and the changes that followed them, from measured and simulated histories."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.sun import Position
from greenhouse_edge.climate.variables import HORIZON_STEPS, STEP_SECONDS, TARGETS, WINDOW_STEPS
from greenhouse_edge.forecast.features.definitions import FEATURES, feature_columns, feature_row
from greenhouse_edge.forecast.features.tracker import HouseTracker
from greenhouse_edge.forecast.window import Window
from greenhouse_edge.history.table import History
from greenhouse_training.physics.synthetic import SimulatedHistories

# Steps from a window's newest: to each horizon, and to each of its own rows.
AHEAD = np.arange(1, HORIZON_STEPS + 1)
BACK = np.arange(1 - WINDOW_STEPS, 1)
SMALLEST_ERROR = np.array([0.02, 0.1])  # °C and %: below the sensors' rounding


@dataclass(frozen=True)
class Samples:
    """Examples to train on. Overlapping windows share their rows."""

    rows: Array
    """[row, FEATURES]"""
    ends: Array
    """The row of each sample's newest step."""
    times: Array
    changes: Array
    """[sample, horizon, target], NaN where it was not measured."""
    weights: Array
    """One over the error of persistence in the sample's house, so that the loss is error relative to persistence."""

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, chosen: slice | Array) -> Samples:
        return Samples(self.rows, self.ends[chosen], self.times[chosen], self.changes[chosen], self.weights[chosen])

    def windows(self) -> Array:
        windows: Array = self.rows[self.ends[:, None] + BACK]
        return windows

    def levels(self, inputs: tuple[str, ...]) -> Array:
        """[sample, input], at each sample's newest step."""
        levels: Array = self.rows[self.ends[:, None], feature_columns("level", inputs)]
        return levels

    def reweighted(self) -> Samples:
        """With weights from these samples alone, taken as one house."""
        return replace(self, weights=np.broadcast_to(_weights(self.changes), self.changes.shape))


def _weights(changes: Array) -> Array:
    known = np.isfinite(changes)
    persistence_error = np.where(known, np.abs(changes), 0).sum(axis=0) / known.sum(axis=0).clip(1)
    weights: Array = (1 / np.maximum(persistence_error, SMALLEST_ERROR)).astype(np.float32)
    return weights


def _changes_after(marks: Array, targets: Array) -> Array:
    """[mark, horizon, target], NaN where there is no such mark."""
    wanted = marks[:, None] + AHEAD
    later = np.searchsorted(marks, wanted).clip(max=len(marks) - 1)
    is_found = marks[later] == wanted
    return np.where(is_found[:, :, None], targets[later] - targets[:, None], np.nan).astype(np.float32)


def measured_samples(history: History, position: Position | None = None) -> Samples:
    """Through the service's own window. Bridged steps can be inputs, but are never the truth."""
    window = Window(position)
    rows: list[Array] = []
    marks, targets, ends, is_ready = [], [], [], []
    for time, values in history.samples():
        mark_before = window.mark
        if not window.add(time, values):
            continue
        new_rows = min(window.mark - mark_before, window.steps)
        rows.extend(window.rows[-new_rows:].copy())
        marks.append(window.mark)
        targets.append(window.targets)
        ends.append(len(rows) - 1)
        is_ready.append(window.ready)

    changes = _changes_after(np.array(marks, np.int64), np.reshape(targets, (-1, len(TARGETS))))
    samples = Samples(
        rows=np.array(rows, np.float32).reshape(-1, len(FEATURES)),
        ends=np.array(ends, np.int64),
        times=np.array(marks, np.int64) * STEP_SECONDS,
        changes=changes,
        weights=np.ones_like(changes),
    )
    has_truth = np.isfinite(changes).any(axis=(1, 2))
    return samples[np.array(is_ready, bool) & has_truth].reweighted()


def simulated_samples(simulated: SimulatedHistories) -> Samples:
    steps, _, houses = simulated.values.shape
    tracker = HouseTracker(houses)
    rows = np.empty((houses, steps, len(FEATURES)), np.float32)
    for step in range(steps):
        rows[:, step] = feature_row(tracker.add(step, simulated.values[step], simulated.sun[step])).T

    ends = np.arange(WINDOW_STEPS - 1, steps - HORIZON_STEPS)
    targets = rows.take(feature_columns("level", TARGETS), axis=2)  # [house, step, target]
    changes = targets[:, ends[:, None] + AHEAD] - targets[:, ends, None]
    first_rows = steps * np.arange(houses)
    samples = Samples(
        rows=rows.reshape(-1, len(FEATURES)),
        ends=(first_rows[:, None] + ends).ravel(),
        times=np.tile(ends * STEP_SECONDS, houses),
        changes=changes.reshape(-1, HORIZON_STEPS, len(TARGETS)),
        weights=np.repeat([_weights(of_house) for of_house in changes], len(ends), axis=0),
    )
    is_unbroken = np.isfinite(targets[:, ends[:, None] + BACK]).all(axis=(2, 3))
    return samples[is_unbroken.ravel()]


def join(parts: Sequence[Samples]) -> Samples:
    first_rows = np.cumsum([0, *(len(part.rows) for part in parts[:-1])])
    return Samples(
        rows=np.concatenate([part.rows for part in parts]),
        ends=np.concatenate([part.ends + first for part, first in zip(parts, first_rows, strict=True)]),
        times=np.concatenate([part.times for part in parts]),
        changes=np.concatenate([part.changes for part in parts]),
        weights=np.concatenate([part.weights for part in parts]),
    )
