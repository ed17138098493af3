"""The plant's fixed step against SciPy's LSODA, which is given GreenLight's equations without any smoothing."""

from typing import NamedTuple, Self

import numpy as np
from scipy.integrate import solve_ivp

from greenhouse_edge.climate.numbers import MINUTE
from tests.benchmarks.control.cases import Case
from tests.benchmarks.control.equations import Equations
from tests.benchmarks.control.equipment import Equipment
from tests.benchmarks.control.plant import Plant, air
from tests.benchmarks.control.weather import as_felt, made_up

CHECKED_MINUTES = slice(5 * 60, 11 * 60)  # of the first day: night, dawn and sun
MINUTES_BETWEEN_ORDERS = 15
TOLERANCE = 1e-6


class Gap(NamedTuple):
    celsius: float
    percent: float

    def is_within(self, limit: Self) -> bool:
        return self.celsius <= limit.celsius and self.percent <= limit.percent


LARGEST_MEAN_GAP = Gap(celsius=0.05, percent=0.5)  # under what a Davis can resolve


def gaps(case: Case) -> tuple[Gap, Gap]:
    """The mean and the worst gap in the air, under random orders. The two solutions are never brought together."""
    rng = np.random.default_rng(case.climate.seed)
    house, plant, equipment = Equations(case.building), Plant(case), Equipment(case.devices)
    exact = plant.states.copy()
    orders = np.zeros(len(case.devices))
    differences = []

    def rates(_: float, states: np.ndarray, inputs: np.ndarray) -> list[float]:
        with np.errstate(over="ignore"):  # in sigmoids, where it is harmless
            return house.rates(states, inputs, np)

    for weather in made_up(case)[CHECKED_MINUTES]:
        drawn = rng.uniform(-0.5, 1.5, len(orders)).clip(0, 1)  # half of them at an end
        orders = np.where(rng.random(len(orders)) < 1 / MINUTES_BETWEEN_ORDERS, drawn, orders)
        equipment.minute(orders.tolist())
        surroundings = as_felt(weather)
        plant.minute(equipment.felt, surroundings)
        inputs = np.array([*equipment.felt, *surroundings, case.soil_celsius])
        solved = solve_ivp(rates, (0, MINUTE), exact, "LSODA", args=(inputs,), rtol=TOLERANCE, atol=TOLERANCE)
        if not solved.success:
            raise ArithmeticError(solved.message)
        exact = solved.y[:, -1]
        differences.append(np.abs(np.subtract(air(plant.states), air(exact))))
    return Gap(*np.mean(differences, axis=0)), Gap(*np.max(differences, axis=0))
