"""Made-up weather, minute by minute, for many places at once.

The numbers here are no measurements. They span the climates that have greenhouses, so that a network meets them all.
"""

import numpy as np

from greenhouse_edge.climate.air import saturation_kpa
from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import DAY
from greenhouse_edge.climate.sun import sun_height
from greenhouse_edge.house.envelope import HouseInputs
from greenhouse_training.physics.draws import Draws, Wander

CLEAR_SKY_W_M2 = 1080  # with the sun overhead
OVERCAST_SHADE = 0.8
MINUTES_BETWEEN_SHOWERS = 2000  # under a closed sky
SHOWER_CHILL_CELSIUS, SHOWER_CHILL_MINUTES = 2.5, 150


class RandomWeather:
    """Each place has its own latitude, season, cloudiness, dryness and wind."""

    def __init__(self, rng: np.random.Generator, count: int) -> None:
        self._draws = draws = Draws(rng, count)
        self.latitude = draws.uniform(5, 58)
        self.longitude = draws.uniform(-180, 180)
        self.season = rng.integers(365, size=count) * float(DAY)
        """Added to the time, so that places side by side live on different dates."""
        noon_height = sun_height(self.season + DAY / 2, self.latitude, 0.0, np)
        self.mean_temperature = -5 + 27 * noon_height + draws.uniform(-6, 5)
        self.cloudiness = draws.uniform(-4, 1.5)
        """At 0, the sky is half covered."""
        self.dryness = draws.uniform(0, 1) ** 2 * 18
        """How many °C it takes off the dew point."""
        self.day_warming = draws.uniform(8, 16) + 0.5 * self.dryness
        self._windiness = draws.uniform(0.7, 5)
        self._broken_cloud = draws.uniform(0.3, 2.0)
        self._warming_minutes = draws.uniform(60, 200)
        self._turbulence = draws.uniform(0.02, 0.25)
        self._restlessness = draws.uniform(0.2, 1.0)

        memory_minutes = {
            "front": 2000,
            "cloud bank": 180,
            "cloud": draws.uniform(4, 25),
            "warm spell": 3000,
            "warm drift": 120,
            "warm eddy": draws.uniform(4, 20),
            "damp spell": 2000,
            "damp drift": 100,
            "breeze": 600,
            "gust": 15,
            "damp eddy": draws.uniform(3, 20),
        }
        self._wanders = {name: Wander(draws, minutes) for name, minutes in memory_minutes.items()}
        self._night_stir = draws.uniform(0.05, 0.8)
        self._inertia_minutes = draws.uniform(5, 60)

        self._ground_warmth = draws.zeros()  # in kW/m² of recent sunshine
        self._chill = draws.zeros()
        self._warmer = draws.zeros()
        self._damper = draws.zeros()
        self.sun = draws.zeros()

    def at(self, time: float) -> HouseInputs:
        """The weather of the next minute."""
        noise = {name: wander() for name, wander in self._wanders.items()}
        self.sun = sun_height(time + self.season, self.latitude, self.longitude, np)
        cover = self._cloud_cover(noise)
        radiation = CLEAR_SKY_W_M2 * self.sun.clip(0) ** 1.2 * (1 - OVERCAST_SHADE * cover)
        self._ground_warmth += (radiation / 1000 - self._ground_warmth) / self._warming_minutes
        self._move_air_mass(noise, cover)

        stir = self._turbulence * (self._night_stir + 3 * self._ground_warmth + radiation / 500)  # calmer at night
        by_the_sun = self.day_warming * (self._ground_warmth - 0.2)
        t_out = self.mean_temperature + self._warmer + by_the_sun + stir * noise["warm eddy"]
        usual_dew_point = self.mean_temperature + 0.7 * self._warmer - 3 - self.dryness
        dew_point = usual_dew_point + self._damper + stir * noise["damp eddy"]
        h_out = 100 * saturation_kpa(dew_point) / saturation_kpa(t_out)
        wind = self._windiness * np.exp(0.5 * noise["breeze"] + 0.2 * noise["gust"]) * (0.7 + self._ground_warmth)
        return HouseInputs(t_out=t_out, h_out=h_out.clip(3, 100), wind=wind.clip(0, 30), radiation=radiation)

    def _cloud_cover(self, noise: dict[str, Array]) -> Array:
        """0 to 1."""
        over_hours = self.cloudiness + 1.3 * noise["front"] + 0.7 * noise["cloud bank"]
        cloudiness = over_hours + self._broken_cloud * 0.6 * noise["cloud"]
        cover: Array = 1 / (1 + np.exp(-2 * cloudiness))
        return cover

    def _move_air_mass(self, noise: dict[str, Array], cover: Array) -> None:
        draws = self._draws
        shower_starts = draws.some(cover**2 / MINUTES_BETWEEN_SHOWERS)
        showers = shower_starts * draws.rng.exponential(SHOWER_CHILL_CELSIUS, draws.count)
        self._chill += showers - self._chill / SHOWER_CHILL_MINUTES
        warmer = 3 * noise["warm spell"] + self._restlessness * noise["warm drift"] - self._chill
        damper = 2 * noise["damp spell"] + self._restlessness * noise["damp drift"]
        self._warmer += (warmer - self._warmer) / self._inertia_minutes
        self._damper += (damper - self._damper) / self._inertia_minutes
