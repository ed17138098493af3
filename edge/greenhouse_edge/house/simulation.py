"""A simulated house, and the sensor that a controller would see it through."""

import math

import numpy as np

from greenhouse_edge.climate.air import Number
from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.house import balance
from greenhouse_edge.house.envelope import HouseInputs
from greenhouse_edge.house.parameters import HouseParameters

DAVIS_CELSIUS = 0.1 / 1.8  # a console counts tenths of °F, and whole % of humidity
DAVIS_LAG_MINUTES = 3.0  # a fair guess for a radiation shield in slowly moving air


class HouseSimulation:
    """The true air in a house, a minute at a time. Given arrays, it is many houses side by side."""

    def __init__(self, house: HouseParameters, t_in: Number, h_in: Number, t_floor: Number | None = None) -> None:
        """The floor starts as warm as the air, unless `t_floor` is given."""
        self.house = house
        t_floor = t_in if t_floor is None else t_floor
        # The balances use `clip`, which numpy's numbers have and plain floats lack.
        self.state = balance.start(np.float64(t_in), np.float64(h_in), np.float64(t_floor))

    @property
    def t_in(self) -> Number:
        return self.state.t_in

    @property
    def h_in(self) -> Number:
        return balance.humidity(self.state)

    def minute(self, inputs: HouseInputs) -> None:
        """Let a minute pass under this weather, with the equipment at these levels."""
        self.state = balance.step(self.house, self.state, inputs, MINUTE)


class Lag:
    """A value that closes 1 / `slowness` of the gap to its input each minute. It starts at its first input."""

    def __init__(self, slowness: Number) -> None:
        self._slowness = slowness
        self._value: Number | None = None

    def follow(self, value: Number) -> Number:
        before = value if self._value is None else self._value
        self._value = before + (value - before) / self._slowness
        return self._value


class DavisSensor:
    """Temperature and humidity as a console reports them: late, and rounded."""

    def __init__(self, lag_minutes: float = DAVIS_LAG_MINUTES) -> None:
        slowness = 1 / (1 - math.exp(-1 / lag_minutes))
        self._temperature = Lag(slowness)
        self._humidity = Lag(slowness)

    def read(self, t_in: float, h_in: float) -> dict[str, float]:
        """The reported `t_in` and `h_in`, given the true ones. Call it once a minute."""
        counts = round(self._temperature.follow(t_in) / DAVIS_CELSIUS)
        percent = round(self._humidity.follow(h_in))
        return {"t_in": round(counts * DAVIS_CELSIUS, 2), "h_in": float(percent)}
