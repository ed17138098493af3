"""Histories of simulated greenhouses, as their sensors would have logged them."""

from dataclasses import dataclass

import numpy as np

from greenhouse_edge.forecast.arrays import Array
from greenhouse_edge.forecast.sun import NOW_AND_IN_AN_HOUR, sun_height
from greenhouse_edge.variables import RANGES, STEP_SECONDS, STEPS_PER_DAY, VARIABLES
from greenhouse_training.physics import balance
from greenhouse_training.physics.growers import Growers
from greenhouse_training.physics.house import House
from greenhouse_training.physics.weather import MINUTE, Wander, Weather

SETTLING_STEPS = STEPS_PER_DAY
DAVIS_CELSIUS = 0.1 / 1.8
DAVIS_M_S = 0.44704


@dataclass(frozen=True)
class Simulated:
    values: Array
    """[step, VARIABLES, house]"""
    sun: Array
    """[step, now and in an hour, house]"""


def random_houses(rng: np.random.Generator, count: int) -> House:
    def between(low: float, high: float) -> Array:
        return np.exp(rng.uniform(np.log(low), np.log(high), count))

    floor, height = between(80, 20000), between(2.8, 7)
    return House(
        extended=True,
        floor_m2=floor,
        volume_m3=floor * height,
        cover_m2=1.1 * floor + 3 * height * np.sqrt(floor),
        length_m=1.4 * np.sqrt(floor),
        cover_thickness_m=between(0.0002, 0.03),
        cover_conductivity_w_m_k=0.33,
        transmittance=between(0.55, 0.9),
        absorptance=between(0.3, 0.7),
        air_changes_per_hour=between(0.2, 3),
        leakage=between(3e-5, 6e-4),
        mass_j_m2_k=between(2e4, 3e5),
        mass_coupling_w_m2_k=between(5, 40),
        mass_absorptance=between(0.1, 0.35),
        crop_conductance_m_s=between(1e-4, 4e-3),
        crop_light_conductance_m_s=between(1e-4, 2e-3),
        condensation_m_s=between(5e-4, 4e-3),
        extractor_changes_per_hour=between(10, 70),
        pad_efficiency=(rng.random(count) < 0.25) * between(0.4, 0.85),
        curtain_shade=between(0.2, 0.7),
        curtain_insulation=between(0.1, 0.55),
        heating_w_m2=between(70, 300),
        fog_g_m2_s=between(0.05, 0.5),
    )


class _Sensors:
    """Lag, sun on the shield, pockets of air, averaging and rounding."""

    def __init__(self, rng: np.random.Generator, count: int) -> None:
        def between(low: float, high: float) -> Array:
            return np.exp(rng.uniform(np.log(low), np.log(high), count))

        slow = rng.random(count) < 0.25
        self._minutes = np.where(slow, between(6, 40), between(1, 6)) * np.array([np.ones(count), between(1, 1.6)])
        self._sun_error = np.where(slow, between(0.001, 0.02), between(1e-4, 0.003))
        self._pockets = [Wander(rng, between(1.5, 20), count) for _ in range(2)]
        self._pocket_size = between(0.03, 0.35), between(0.004, 0.04)
        self._averaging = rng.random(count) < 0.4
        davis, whole = rng.random(count) < 0.4, rng.random(count) < 0.4
        degree = np.where(davis & (rng.random(count) < 0.6), DAVIS_CELSIUS, 0.1)
        percent = np.where(davis | whole, 1, 0.1)
        others = np.ones((4, count)) * [[1], [0.001], [0.001], [0.01]]
        self._resolution = np.array([degree, percent, degree, percent, np.where(davis, DAVIS_M_S, 0.1), *others])
        self._light_share = np.where(rng.random(count) < 0.3, between(0.3, 0.9), 1)
        self._heating_as_switch = rng.random(count) < 0.6
        self._minutes_seen: list[Array] = []
        self.inside = np.array([np.full(count, 18.0), np.full(count, 70.0)])

    def feel(self, house: House, state: balance.State, drive: balance.Drive, burner: Array) -> None:
        stir = 0.4 + drive.vent + drive.radiation / 500 + 0.5 * drive.heating
        warm, damp = (size * stir * pocket() for size, pocket in zip(self._pocket_size, self._pockets, strict=True))
        t_felt = state.t_in + warm + self._sun_error * drive.radiation
        h_felt = balance.humidity(house, state._replace(t_in=t_felt, moisture=state.moisture * (1 + damp)))
        self.inside = self.inside + (np.array([t_felt, h_felt]) - self.inside) / self._minutes
        heating = np.where(self._heating_as_switch, burner > 0.3, burner)
        light = drive.radiation * self._light_share
        self._minutes_seen.append(np.array([*self.inside, *drive[:3], light, drive.vent, drive.curtain, heating]))

    def log(self) -> Array:
        values = np.where(self._averaging, np.mean(self._minutes_seen, axis=0), self._minutes_seen[-1])
        self._minutes_seen.clear()
        low, high = np.array(list(RANGES.values())).T[:, :, None]
        logged: Array = ((values / self._resolution).round() * self._resolution).clip(low, high)
        return logged


def simulate(house: House, count: int, days: int, rng: np.random.Generator) -> Simulated:
    """Run `count` houses, each under its own weather, grower and sensors."""
    weather = Weather(rng, count)
    growers, sensors = Growers(rng, weather), _Sensors(rng, count)
    state = balance.start(house, sensors.inside[0], sensors.inside[1], weather.mean_temperature + 5)
    steps = SETTLING_STEPS + days * STEPS_PER_DAY
    values = np.empty((steps, len(VARIABLES), count))
    for step in range(steps):
        for time in range((step - 1) * STEP_SECONDS + MINUTE, step * STEP_SECONDS + 1, MINUTE):
            drive = growers.act(time, sensors.inside[0], sensors.inside[1], weather.at(time))
            state = balance.step(house, state, drive, MINUTE)
            sensors.feel(house, state, drive, growers.burner)
        values[step] = sensors.log()
    times = np.arange(SETTLING_STEPS, steps)[:, None, None] * STEP_SECONDS + NOW_AND_IN_AN_HOUR[:, None]
    return Simulated(values[SETTLING_STEPS:], sun_height(times + weather.season, weather.latitude, weather.longitude))
