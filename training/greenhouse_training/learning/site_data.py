"""One house's history, split in time order, and the physics that is calibrated to its training part."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from greenhouse_edge import config
from greenhouse_edge.climate.sun import Position
from greenhouse_edge.climate.variables import HORIZON_STEPS, STEP_SECONDS, STEPS_PER_DAY, TARGETS
from greenhouse_edge.forecast.inputs import INPUTS, WEATHER, input_grid
from greenhouse_edge.history.table import History
from greenhouse_edge.house.nameplates import building
from greenhouse_edge.house.parameters import HouseParameters
from greenhouse_edge.system.errors import UserError, log
from greenhouse_training.learning.samples import Samples, measured_samples, simulated_samples
from greenhouse_training.physics.calibration import calibrate, pieces
from greenhouse_training.physics.columns import PAPER_INPUTS
from greenhouse_training.physics.hybrid import other_weathers, uncovered
from greenhouse_training.physics.open_loop import bridged
from greenhouse_training.physics.synthetic import SimulatedHistories, sun_inputs

FEWEST_WINDOWS = 250  # a day, less the windows that its start and a short gap cost
TRAINING_END, VALIDATION_END = 0.70, 0.85  # the paper's split
PHYSICS_DAYS = 14  # the newest; a crop changes a house over longer times
WEATHERS = 24


@dataclass(frozen=True)
class Split:
    """70/15/15. No part's future reaches into the next part."""

    training: Samples
    validation: Samples
    test: Samples


class SitePhysics(NamedTuple):
    """The calibrated house, and its samples where the measurements have none."""

    house: HouseParameters
    uncovered: Samples


def split(history: History, position: Position | None) -> Split:
    samples = measured_samples(history, position)
    if len(samples) < FEWEST_WINDOWS * STEP_SECONDS / history.step:
        raise UserError(
            f"only {len(samples)} of the {len(history)} rows end a full window; "
            "training needs at least a day of t_in and h_in, 5 or 10 minutes apart"
        )
    validation_start = int(TRAINING_END * len(samples))
    test_start = int(VALIDATION_END * len(samples))
    data = Split(
        training=samples[: validation_start - HORIZON_STEPS].reweighted(),
        validation=samples[validation_start : test_start - HORIZON_STEPS].reweighted(),
        test=samples[test_start:].reweighted(),
    )
    _check_inputs(data.training)
    if longest_hours := int(np.diff(samples.times).max() // 3600):
        log.info("the longest gap is about %d h; no window reaches across a long gap", longest_hours)
    return data


def _check_inputs(training: Samples) -> None:
    for name, series in zip(INPUTS, training.levels(INPUTS).T, strict=True):
        known = series[np.isfinite(series)]
        if not known.size:
            if name in WEATHER:  # most sites do not log their equipment, which is no news
                log.info("%s is empty in the training days; training without it", name)
        elif np.ptp(known) == 0:
            if name in TARGETS:
                raise UserError(f"{name} is always {known[0]:g}, so there is nothing to learn; check the sensor")
            log.warning("%s is always %g in the training days, so nothing is learned about it", name, known[0])


def physics_for(
    history: History, training: Samples, site: config.House, position: Position | None, rng: np.random.Generator
) -> SitePhysics | None:
    """None without outside temperature."""
    end = int(training.times[-1])
    start = max(int(training.times[0]), end - PHYSICS_DAYS * STEPS_PER_DAY * STEP_SECONDS)
    grid = input_grid(history, start, (end - start) // STEP_SECONDS + 1)
    measured = pieces(grid)
    if measured is None:
        return None
    house = calibrate(building(site), measured)
    log.info("calibrated physics: off by %.1f °C and %.1f %% (RMSE) over six-hour runs", *measured.rmse(house))

    times = start + STEP_SECONDS * np.arange(len(grid))
    latitude, longitude = position or (np.nan, np.nan)
    histories = SimulatedHistories(
        values=other_weathers(house, bridged(grid), WEATHERS, rng, anchored=True),
        sun=sun_inputs(times[:, None], latitude, longitude).repeat(WEATHERS, axis=2),
    )
    made_up = simulated_samples(histories)
    return SitePhysics(house, made_up[uncovered(made_up.levels(PAPER_INPUTS), training.levels(PAPER_INPUTS))])
