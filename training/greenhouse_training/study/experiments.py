"""The study's data sets. In each, calibration, scaling and coverage see its training rows and nothing else."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from greenhouse_edge import config
from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.variables import STEP_SECONDS, STEPS_PER_DAY, TARGETS, WINDOW_STEPS
from greenhouse_edge.forecast.inputs import column
from greenhouse_edge.house.nameplates import building
from greenhouse_edge.system.errors import UserError
from greenhouse_training.learning.samples import BACK
from greenhouse_training.learning.site_data import TRAINING_END, VALIDATION_END
from greenhouse_training.physics.calibration import calibrate, pieces
from greenhouse_training.physics.columns import (
    PAPER_COLUMNS,
    PAPER_INPUTS,
    T_IN,
    T_OUT,
    TARGET_COLUMNS,
    has_all,
    has_essentials,
)
from greenhouse_training.physics.hybrid import other_weathers, uncovered
from greenhouse_training.physics.open_loop import AnyHouse
from greenhouse_training.physics.paper_equations import paper_form

# What a network is trained on.
PURE = "pure"
HYBRID = "hybrid"
EXTENDED = "hybrid, extended physics"
REPEATED = "pure, repeated"
"""The control: a hybrid epoch has more updates than a pure one, so this pads the pure set to the same size."""

# How the days are split.
MAIN = "all days"
WARM = "warmer than in training"
FEWER_DAYS = {"1 day": 1, "3 days": 3}
WARM_QUANTILE = 0.8

FEWEST_WINDOWS = 20  # in each stage
WEATHERS = 16
HELD_INPUTS = ("h_out", "wind", "radiation")  # their last value holds through a gap
TARGETS_IN_WINDOW = [PAPER_INPUTS.index(name) for name in TARGETS]
NO_ROW = -1


@dataclass(frozen=True)
class StudyOptions:
    """The command's options."""

    days: int = 10
    minutes: int = 5
    seeds: int = 3
    epochs: int = 1000


class StageRows(NamedTuple):
    """Which rows of the grid belong to each stage."""

    training: Array
    validation: Array
    test: Array


@dataclass(frozen=True)
class Examples:
    """Windows, each with the temperature and humidity that followed it."""

    rows: Array
    """Where in the grid each target is; NO_ROW for a made-up one."""
    windows: Array
    """[sample, step, PAPER_INPUTS]"""
    targets: Array

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Array) -> Examples:
        return Examples(self.rows[chosen], self.windows[chosen], self.targets[chosen])


class Scaling(NamedTuple):
    """To [0, 1] over the measured training data. What is absent or constant there has an infinite span, and is 0."""

    low: Array
    span: Array

    def apply(self, values: Array) -> Array:
        return np.asarray(np.nan_to_num((values - self.low) / self.span), np.float32)

    def undo(self, scaled: Array) -> Array:
        values: Array = scaled * self.span + self.low
        return values


@dataclass(frozen=True)
class Experiment:
    """One split of the days, with everything that is derived from its training rows."""

    name: str
    stages: dict[str, Examples]
    """Measured: training, validation and test."""
    synthetic: dict[str, Examples]
    """By the name of the data set that they make."""
    houses: dict[str, AnyHouse]
    training_rows: Array
    input_scaling: Scaling

    @property
    def target_scaling(self) -> Scaling:
        low, span = self.input_scaling
        return Scaling(low[TARGETS_IN_WINDOW], span[TARGETS_IN_WINDOW])

    def scaled(self, *parts: Examples) -> tuple[Array, Array]:
        """Their windows, and their targets."""
        windows = np.vstack([part.windows for part in parts])
        targets = np.vstack([part.targets for part in parts])
        return self.input_scaling.apply(windows), self.target_scaling.apply(targets)

    def training_set(self, data: str) -> tuple[Array, Array]:
        measured = self.stages["training"]
        return self.scaled(measured) if data == PURE else self.scaled(measured, self.synthetic[data])


def only(grid: Array, rows: Array) -> Array:
    return np.where(rows[:, None], grid, np.nan)


def _present_inputs(grid: Array) -> list[str]:
    """Those that at least half of the rows with t_in have."""
    known = np.isfinite(grid[np.isfinite(grid[:, T_IN])])
    return [name for name in PAPER_INPUTS if known[:, column(name)].sum() >= len(known) / 2]


def _held(grid: Array, present: list[str]) -> Array:
    """With the gaps in HELD_INPUTS filled. One that is not present is emptied."""
    held = grid.copy()
    for name in HELD_INPUTS:
        series = grid[:, column(name)]
        last_known = np.maximum.accumulate(np.arange(len(grid)) * np.isfinite(series))
        held[:, column(name)] = series[last_known] if name in present else np.nan
    return held


def _examples(grid: Array, present: list[str], ahead: int, chosen: Array | None = None) -> Examples:
    """Every unbroken window with a known target; with `chosen`, those whose last step and target are chosen rows."""
    ends = np.arange(WINDOW_STEPS - 1, len(grid) - ahead)
    known = has_all(grid, present)
    good = known[ends[:, None] + BACK].all(axis=1) & known[ends + ahead]
    if chosen is not None:
        good &= chosen[ends] & chosen[ends + ahead]
    ends = ends[good]
    return Examples(
        rows=ends + ahead,
        windows=grid[:, PAPER_COLUMNS][ends[:, None] + BACK],
        targets=grid[:, TARGET_COLUMNS][ends + ahead],
    )


def _scaling(name: str, points: Array) -> Scaling:
    span = np.ptp(points, axis=0)
    for target, place in zip(TARGETS, TARGETS_IN_WINDOW, strict=True):
        if span[place] == 0 and name == MAIN:
            raise UserError(f"{target} never changes in the training days, so there is nothing to learn")
        if not span[place] > 0:
            span[place] = 1  # a target's scaling must be one that can be undone
    return Scaling(low=points.min(axis=0), span=np.where(span > 0, span, np.inf))


def _made_up(house: AnyHouse, days: Array, training: Examples, present: list[str], ahead: int) -> Examples:
    """Where nothing was measured. At most as many as were, so that neither kind drowns the other."""
    rng = np.random.default_rng(0)
    weathers = other_weathers(house, days, WEATHERS, rng)
    parts = [_examples(weathers[:, :, weather], present, ahead) for weather in range(WEATHERS)]
    windows = np.vstack([part.windows for part in parts])
    targets = np.vstack([part.targets for part in parts])
    is_new = uncovered(windows[:, -1], training.windows.reshape(-1, len(PAPER_INPUTS)))
    kept = rng.permutation(np.flatnonzero(is_new))[: len(training)]
    return Examples(np.full(len(kept), NO_ROW), windows[kept], targets[kept])


def _experiment(name: str, grid: Array, rows: StageRows, site: config.House, ahead: int) -> Experiment | None:
    """None if a stage has too few windows."""
    present = _present_inputs(only(grid, rows.training))
    grid = _held(grid, present)
    seen = only(grid, rows.training)
    training = _examples(seen, present, ahead)
    stages = {
        "training": training,
        "validation": _examples(only(grid, ~rows.test), present, ahead, rows.validation),
        "test": _examples(grid, present, ahead, rows.test),
    }
    measured = pieces(seen)
    if measured is None or min(map(len, stages.values())) < FEWEST_WINDOWS:
        return None
    scaling = _scaling(name, training.windows.reshape(-1, len(PAPER_INPUTS)))

    houses: dict[str, AnyHouse] = {
        HYBRID: calibrate(paper_form(site), measured),
        EXTENDED: calibrate(building(site), measured),
    }
    numbers = np.flatnonzero(rows.training)
    days = seen[numbers.min() : numbers.max() + 1]
    synthetic = {data: _made_up(house, days, training, present, ahead) for data, house in houses.items()}
    again = np.random.default_rng(0).permutation(len(training))[: len(synthetic[HYBRID])]
    synthetic[REPEATED] = training[again]
    return Experiment(name, stages, synthetic, houses, rows.training, scaling)


def _in_time_order(rows: Array, *cuts: float) -> list[Array]:
    """The rows, cut at these shares of their number."""
    share_passed = (np.cumsum(rows) - 0.5) / max(rows.sum(), 1)
    parts = np.digitize(share_passed, cuts)
    return [rows & (parts == part) for part in range(len(cuts) + 1)]


def _with_test(learning: Array, test: Array) -> StageRows:
    training, validation = _in_time_order(learning, TRAINING_END / VALIDATION_END)
    return StageRows(training, validation, test)


def _splits(grid: Array) -> dict[str, StageRows]:
    """The paper's 70/15/15; fewer days before the same test days; and the warmest fifth of the weather held out."""
    usable = has_essentials(grid)
    main = StageRows(*_in_time_order(usable, TRAINING_END, VALIDATION_END))
    splits = {MAIN: main}

    before_test = usable & ~main.test
    rows_until_test = np.cumsum(before_test[::-1])[::-1]
    for name, days in FEWER_DAYS.items():
        if days * STEPS_PER_DAY < usable.sum():
            recent = before_test & (rows_until_test <= days * STEPS_PER_DAY * VALIDATION_END)
            splits[name] = _with_test(recent, main.test)

    warm = usable & (grid[:, T_OUT] > np.quantile(grid[usable, T_OUT], WARM_QUANTILE))
    splits[WARM] = _with_test(usable & ~warm, warm)
    return splits


def experiments(grid: Array, site: config.House, options: StudyOptions) -> dict[str, Experiment | None]:
    """By name; None for one that has too few windows."""
    if "t_out" not in _present_inputs(grid):
        raise UserError("t_out is missing from most rows; the study's physics model cannot run without it")
    ahead = options.minutes * 60 // STEP_SECONDS
    made = {name: _experiment(name, grid, rows, site, ahead) for name, rows in _splits(grid).items()}
    if made[MAIN] is None:
        raise UserError(
            f"too few unbroken stretches in {has_essentials(grid).sum()} rows with t_in, h_in and t_out; "
            "the study needs at least a day of rows, 5 minutes apart"
        )
    return made
