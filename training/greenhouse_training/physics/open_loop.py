"""The physics model under the weather and actuator positions of a grid."""

from collections.abc import Iterator, Mapping

import numpy as np

from greenhouse_edge.climate.air import Number
from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.variables import STEP_SECONDS
from greenhouse_edge.forecast.inputs import INPUTS, WEATHER, column
from greenhouse_edge.house import balance
from greenhouse_edge.house.envelope import HouseInputs
from greenhouse_edge.house.parameters import HouseParameters
from greenhouse_training.physics import paper_balance
from greenhouse_training.physics.columns import H_IN, T_IN
from greenhouse_training.physics.paper_equations import PaperHouse

type AnyHouse = HouseParameters | PaperHouse

PARTS = 2  # of a 5-minute step, which keeps the error of integration under 0.5 °C
FLOOR_MEMORY_STEPS = 72
# What stands in for an input that a site does not have.
USUAL = {"t_out": 15.0, "h_out": 70.0, "wind": 2.0, "radiation": 0.0, "vent": 0.0, "curtain": 0.0, "heating": 0.0}


def filled(grid: Array) -> Array:
    """Gaps bridged by straight lines, and USUAL in empty columns."""
    steps = np.arange(len(grid))
    whole = grid.copy()
    for series, name in zip(whole.T, INPUTS, strict=True):
        known = np.isfinite(series)
        series[:] = np.interp(steps, steps[known], series[known]) if known.any() else USUAL[name]
    return whole


def bridged(grid: Array) -> Array:
    """Only single missing steps filled, as in data that were logged every 10 minutes."""
    between_neighbours = np.full_like(grid, np.nan)
    between_neighbours[1:-1] = (grid[:-2] + grid[2:]) / 2
    return np.where(np.isnan(grid), between_neighbours, grid)


def floor_temperature(t_in: Array) -> Array:
    """Nobody measures the floor; take the air's mean over the last six hours."""
    padded = np.concatenate([np.full(FLOOR_MEMORY_STEPS - 1, t_in[0]), t_in])
    return np.convolve(padded, np.full(FLOOR_MEMORY_STEPS, 1 / FLOOR_MEMORY_STEPS), "valid")


def house_inputs(levels: Mapping[str, Number]) -> HouseInputs:
    """From a history's columns. It does not say what kind of ventilation `vent` is, so that counts as extractors."""
    weather = {name: levels[name] for name in WEATHER}
    return HouseInputs(**weather, extractors=levels["vent"], curtain=levels["curtain"], heating=levels["heating"])


def run(house: AnyHouse, values: Array, t_floor: Array) -> Array:
    """Inside temperature and humidity [step, target, ...], running free from the first of `values` [step, INPUTS, ...].

    The trailing axes (days, weathers) broadcast against the house's parameters.
    """
    first = values[0]
    midway = (values[:-1] + values[1:]) / 2
    steps = [house_inputs(dict(zip(INPUTS, row, strict=True))) for row in midway]
    later = _paper_path(house, first, steps) if isinstance(house, PaperHouse) else _path(house, first, steps, t_floor)
    path = [(first[T_IN], first[H_IN]), *later]
    shape = np.broadcast_shapes(*(np.shape(target) for target in path[-1]))
    return np.array([[np.broadcast_to(target, shape) for target in point] for point in path])


def _path(
    house: HouseParameters, first: Array, steps: list[HouseInputs], t_floor: Array
) -> Iterator[tuple[Number, Number]]:
    state = balance.start(first[T_IN], first[H_IN], t_floor)._replace(heating=first[column("heating")])
    for inputs in steps:
        for _ in range(PARTS):
            state = balance.step(house, state, inputs, STEP_SECONDS / PARTS)
        yield state.t_in, balance.humidity(state)


def _paper_path(house: PaperHouse, first: Array, steps: list[HouseInputs]) -> Iterator[tuple[Number, Number]]:
    state = paper_balance.PaperState(first[T_IN], first[H_IN])
    for inputs in steps:
        for _ in range(PARTS):
            state = paper_balance.step(house, state, inputs, STEP_SECONDS / PARTS)
        yield state.t_in, paper_balance.humidity(state)
