"""The paper's hybrid data (its section 2.2): the calibrated house in weather that was not measured."""

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_training.physics import open_loop
from greenhouse_training.physics.columns import H_IN, H_OUT, RADIATION, T_IN, T_OUT, TARGET_COLUMNS, WIND
from greenhouse_training.physics.open_loop import AnyHouse

CELLS_PER_INPUT = 5
TOP_MARGIN = 1e-6  # so that the highest measurement lies in the last cell, and not on its far edge
MISSING_CELL = 0.5  # no whole number, so a missing input is a cell of its own


def other_weathers(house: AnyHouse, grid: Array, count: int, rng: np.random.Generator, anchored: bool = False) -> Array:
    """[step, INPUTS, count]: the grid's days made warmer, colder, drier, windier or duller.

    What the grid lacks stays missing. `anchored` adds the model's error on the real days to every made-up one, so that
    they keep the texture of the real sensors and only their response to the weather comes from the model.
    """
    real = open_loop.filled(grid)[:, :, None]
    made_up = np.repeat(real, count, axis=2)
    warmer = rng.uniform(-8, 8, count)
    made_up[:, T_IN] += warmer
    made_up[:, T_OUT] += warmer
    made_up[:, H_OUT] = (made_up[:, H_OUT] + rng.uniform(-20, 20, count)).clip(5, 100)
    made_up[:, WIND] *= np.exp(rng.uniform(-0.8, 0.8, count))
    made_up[:, RADIATION] = (made_up[:, RADIATION] * rng.uniform(0.4, 1.5, count)).clip(0, 1300)

    both = np.concatenate([real, made_up], axis=2)  # one run costs no more for one more weather
    modelled_real, modelled = np.split(open_loop.run(house, both, t_floor=both[0, T_IN]), [1], axis=2)
    made_up[:, TARGET_COLUMNS] = modelled
    if anchored:
        made_up[:, TARGET_COLUMNS] += real[:, TARGET_COLUMNS] - modelled_real
        made_up[:, H_IN] = made_up[:, H_IN].clip(1, 100)
    return np.where(np.isfinite(grid)[:, :, None], made_up, np.nan)


def uncovered(points: Array, measured: Array) -> Array:
    """Which points [n, input] lie in a cell of input space that holds no measurement.

    Each input's measured range is cut in five, and the cells go on beyond it.
    """
    known = np.isfinite(measured)
    low = measured.min(axis=0, where=known, initial=np.inf)
    high = measured.max(axis=0, where=known, initial=-np.inf)
    cell_size = np.where(high > low, (high - low) * (1 + TOP_MARGIN) / CELLS_PER_INPUT, np.inf)
    with np.errstate(invalid="ignore"):
        cells = np.floor((np.vstack([measured, points]) - low) / cell_size)
    cells = np.nan_to_num(cells + 0.0, nan=MISSING_CELL)  # adding 0.0 turns -0.0 into 0.0
    _, cell_numbers = np.unique(cells, axis=0, return_inverse=True)
    of_measured, of_points = np.split(cell_numbers.ravel(), [len(measured)])
    return ~np.isin(of_points, of_measured)
