"""One controller in one house for eleven days, a minute at a time."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from greenhouse_edge.house.simulation import DavisSensor
from tests.benchmarks.control.cases import Case
from tests.benchmarks.control.cost import Trace
from tests.benchmarks.control.equipment import Acting, Equipment
from tests.benchmarks.control.plant import Plant, air
from tests.benchmarks.control.weather import Weather, as_felt, as_measured

SENSOR_LAG_MINUTES = 3

Controller = Callable[[int, dict[str, float]], Sequence[float]]
"""Given the minute and a reading, it gives an order for each of the case's devices."""


class Trial:
    def __init__(self, case: Case, weather: Sequence[Weather]) -> None:
        self.case = case
        self._weather = [(as_measured(now, case), as_felt(now)) for now in weather]
        self._radiation = np.array([now.radiation for now in weather])

    def run(self, controller: Controller) -> Trace:
        plant, equipment, sensor = Plant(self.case), Equipment(self.case.devices), DavisSensor(SENSOR_LAG_MINUTES)
        t_in, h_in = air(plant.states)
        rows = []
        for minute, (measured, surroundings) in enumerate(self._weather):
            wear = equipment.minute(controller(minute, measured | sensor.read(t_in, h_in)))
            plant.minute(equipment.felt, surroundings)
            t_in, h_in = air(plant.states)
            rows.append((t_in, h_in, wear, *equipment.running))
        t_ins, h_ins, wears, *running = np.fromiter(chain.from_iterable(rows), float).reshape(len(rows), -1).T
        return Trace(t_ins, h_ins, self._radiation, wears, Acting(*running))
