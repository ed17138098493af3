"""A value for each unknown, read as a house, its present state and its sensor."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.air import Number, saturation_g_m3
from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.kinds import Output
from greenhouse_edge.climate.numbers import DAY, MINUTE
from greenhouse_edge.climate.variables import TARGETS
from greenhouse_edge.house import balance
from greenhouse_edge.house.balance import HouseState
from greenhouse_edge.house.envelope import HouseInputs
from greenhouse_edge.house.parameters import HouseParameters
from greenhouse_edge.house.unknowns import DAILY_WAVES, MEMORY_SECONDS, ROW, UNKNOWNS, in_own_units
from greenhouse_edge.house.weather import USUAL_CLEARNESS, Surroundings

BRIGHTEST_SKY = 1.15  # of a clear one: the edge of a cloud adds light
STATE_ROWS = [ROW[name] for name in HouseState._fields]
SENSED_ROWS = [ROW[f"sensed_{name}"] for name in TARGETS]
_PARAMETERS = [name for name in HouseParameters._fields if name in UNKNOWNS]


class Interval(NamedTuple):
    """The time between two readings."""

    seconds: float
    weather: Surroundings
    """Half-way through."""
    levels: Mapping[Output, float]
    """How far each output was from rest, on average."""


class Belief:
    """Given the unknowns as a vector, its values are floats. Given a matrix, it is a belief for each column."""

    def __init__(self, held: Array) -> None:
        values = in_own_units(held)
        self._values: dict[str, Number] = dict(zip(UNKNOWNS, values if held.ndim > 1 else values.tolist(), strict=True))
        self.state = HouseState(*(self._values[name] for name in HouseState._fields))
        self.sensed = [self._values[f"sensed_{name}"] for name in TARGETS]
        """What the sensor should show for each target."""

    def house(self, time: Number, seconds_ahead: Number = 0.0) -> HouseParameters:
        angle = 2 * np.pi * time / DAY
        waves = dict(
            zip(DAILY_WAVES, (np.sin(angle), np.cos(angle), np.sin(2 * angle), np.cos(2 * angle)), strict=True)
        )

        def missed(store: str) -> Number:
            daily = sum(self._values[f"{store} {name}"] * wave for name, wave in waves.items())
            return self._faded(f"passing_{store}", seconds_ahead) + self._values[f"steady_{store}"] + daily

        parameters = {name: self._values[name] for name in _PARAMETERS}
        return HouseParameters(**parameters, other_heat_w_m2=missed("heat"), other_water_g_m2_s=missed("water"))

    def inputs(self, weather: Surroundings, seconds_ahead: Number = 0.0) -> HouseInputs:
        """Weather that is not measured is corrected by what the house has shown of it. The equipment is at rest."""
        t_out, water_out, radiation = weather.t_out, weather.water_out, weather.radiation
        if "t_out" in weather.guessed:
            t_out = t_out + self._values["outside_warmer"]
        if "h_out" in weather.guessed:
            water_out = water_out * np.exp(self._values["outside_damper"])
        if "radiation" in weather.guessed:
            cloudier = self._faded("cloud", seconds_ahead) + self._faded("overcast", seconds_ahead)
            odds_of_cloud = (BRIGHTEST_SKY / USUAL_CLEARNESS - 1) * np.exp(cloudier)
            radiation = weather.clear_sky * BRIGHTEST_SKY / (1 + odds_of_cloud)
        h_out = np.clip(100 * water_out / saturation_g_m3(t_out), 1, 100)
        return HouseInputs(t_out, h_out, weather.wind, radiation)

    def felt(self, t_in: Number, water: Number, radiation: Number) -> list[Number]:
        """What a sensor without lag would show for each target."""
        in_the_shield = t_in + self._values["sensor_k_for_w_m2"] * radiation
        return [in_the_shield, 100 * water / saturation_g_m3(in_the_shield)]

    def follow(self, sensed: list[Number], before: list[Number], after: list[Number], seconds: float) -> list[Number]:
        """What the sensor shows, once what it feels has gone steadily from `before` to `after`."""
        lags = self._values["thermometer_minutes"], self._values["hygrometer_minutes"]
        shown = []
        for shows, start, end, minutes in zip(sensed, before, after, lags, strict=True):
            time_constants = seconds / (MINUTE * minutes)
            kept = np.exp(-time_constants)
            behind_the_change = (end - start) * (1 - kept) / time_constants
            shown.append(end - behind_the_change + (shows - start) * kept)
        return shown

    def _faded(self, name: str, seconds: Number) -> Number:
        return self._values[name] * np.exp(-seconds / UNKNOWNS[name].memory_seconds)


def after(held: Array, first_guess: Array, interval: Interval) -> Array:
    """[unknown, column]: what each column becomes in the interval."""
    belief, weather = Belief(held), interval.weather
    inputs = belief.inputs(weather)._replace(**interval.levels)
    before = belief.state
    state = balance.step(belief.house(weather.time), before, inputs, interval.seconds)
    felt_before = belief.felt(before.t_in, before.water, inputs.radiation)
    felt_after = belief.felt(state.t_in, state.water, inputs.radiation)

    kept = np.exp(-interval.seconds / MEMORY_SECONDS)
    moved: Array = held * kept[:, None] + (first_guess * (1 - kept))[:, None]
    moved[STATE_ROWS] = state
    moved[SENSED_ROWS] = belief.follow(belief.sensed, felt_before, felt_after, interval.seconds)
    return moved
