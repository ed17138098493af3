"""Made-up weather, minute by minute, for many places at once."""

import numpy as np

from greenhouse_edge.forecast.arrays import Array
from greenhouse_edge.forecast.sun import sun_height
from greenhouse_edge.psychrometrics import Number, saturation_kpa
from greenhouse_training.physics.balance import Drive

MINUTE = 60


class Wander:
    """Random values of unit variance that forget themselves over a number of minutes."""

    def __init__(self, rng: np.random.Generator, minutes: Number, count: int) -> None:
        self._rng, self._keep = rng, np.exp(-1 / minutes)
        self._kick = np.sqrt(1 - self._keep**2)
        self._value: Array = rng.standard_normal(count)

    def __call__(self) -> Array:
        value: Array = self._keep * self._value + self._kick * self._rng.standard_normal(self._value.shape)
        self._value = value
        return value


class Weather:
    """Each place has its own latitude, season, cloudiness, dryness and wind."""

    def __init__(self, rng: np.random.Generator, count: int) -> None:
        def between(low: float, high: float) -> Array:
            return rng.uniform(low, high, count)

        self.latitude, self.longitude = between(5, 58), between(-180, 180)
        self.season = rng.integers(365, size=count) * 86400.0
        """Added to the time, so that places side by side live on different dates."""
        noon_height = sun_height(self.season + 43200, self.latitude, 0.0)
        self.mean_temperature = -5 + 27 * noon_height + between(-6, 5)
        self.cloudiness, self.dryness = between(-2.5, 1.5), between(0, 1) ** 2 * 18
        self.day_warming, self.windiness = between(8, 16) + 0.5 * self.dryness, between(0.7, 5)
        self._broken, self._lag = between(0.3, 2.0), between(60, 200)
        self._gusts = between(0.03, 0.25)
        memories = (2000, 180, between(4, 25), 3000, 120, between(4, 20), 2000, 100, 600, 15)
        self._wanders = [Wander(rng, minutes, count) for minutes in memories]
        self._warmth = np.zeros(count)
        self.sun = np.zeros(count)

    def at(self, time: float) -> Drive:
        """The weather of the next minute."""
        front, bank, cloud, spell, drift, eddy, air_mass, damp, breeze, gust = (wander() for wander in self._wanders)
        self.sun = sun_height(time + self.season, self.latitude, self.longitude)
        cover = 1 / (1 + np.exp(-2 * (self.cloudiness + 1.3 * front + 0.7 * bank + self._broken * 0.6 * cloud)))
        radiation = 1080 * self.sun.clip(0) ** 1.2 * (1 - 0.8 * cover)
        self._warmth += (radiation / 1000 - self._warmth) / self._lag
        base = self.mean_temperature + 3 * spell
        t_out = (
            base + self.day_warming * (self._warmth - 0.2) + 0.5 * drift + self._gusts * eddy * (1 + radiation / 300)
        )
        dew_point = base - 3 - self.dryness + 2 * air_mass + 0.6 * damp
        h_out = (100 * saturation_kpa(dew_point) / saturation_kpa(t_out)).clip(3, 100)
        wind = self.windiness * np.exp(0.5 * breeze + 0.2 * gust) * (0.7 + self._warmth)
        return Drive(t_out, h_out, wind.clip(0, 30), radiation)
