"""Made-up sensors and loggers, from an aspirated box to a closed one in the sun."""

import numpy as np

from greenhouse_bridge.davis.fields import M_S_PER_MPH
from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.climate.variables import RANGES
from greenhouse_edge.forecast.inputs import INPUTS
from greenhouse_edge.house import balance
from greenhouse_edge.house.envelope import HouseInputs
from greenhouse_edge.house.simulation import DAVIS_CELSIUS, HouseSimulation, Lag
from greenhouse_training.physics.draws import Draws, Wander

MINUTES_PER_DAY = 1440
SHADOW_EDGE_MINUTES = 30
DEEPEST_SHADOW = 0.15  # of the light gets through
FIRST_CELSIUS, FIRST_PERCENT = 18.0, 70.0
# How much each cause can stir the air around a sensor, at most.
STIRRING = {"always": 0.5, "vent": 1.5, "sun": 2, "heating": 1, "fog": 2}


def _daily_shadows(draws: Draws, share: float) -> Array:
    """[minute of the day, house]: the sunlight that gets past trusses, walls and trees, which is the same every day."""
    wander = Wander(draws, draws.log_uniform(60, 600))
    sums = np.cumsum([wander() for _ in range(MINUTES_PER_DAY + SHADOW_EDGE_MINUTES)], axis=0)
    over_an_edge = sums[SHADOW_EDGE_MINUTES:] - sums[:-SHADOW_EDGE_MINUTES]
    passed = DEEPEST_SHADOW + (1 - DEEPEST_SHADOW) / (1 + np.exp(-2.5 * over_an_edge / SHADOW_EDGE_MINUTES))
    shares: Array = np.where(draws.some(share), passed, 1)
    return shares


def _resolutions(draws: Draws) -> dict[str, Array | float]:
    is_davis = draws.some(0.4)
    whole_percent = draws.some(0.4)
    degree = np.where(is_davis & draws.some(0.6), DAVIS_CELSIUS, 0.1)
    percent = np.where(is_davis | whole_percent, 1, 0.1)
    return {
        "t_in": degree,
        "h_in": percent,
        "t_out": degree,
        "h_out": percent,
        "wind": np.where(is_davis, M_S_PER_MPH, 0.1),
        "radiation": 1,
        "vent": 0.001,
        "curtain": 0.001,
        "heating": 0.01,
    }


class RandomSensors:
    """Lag, sun on the shield, pockets of air, averaging and rounding."""

    def __init__(self, rng: np.random.Generator, count: int) -> None:
        self._draws = draws = Draws(rng, count)
        is_boxed = draws.some(0.25)
        lag_minutes = np.where(is_boxed, draws.log_uniform(6, 40), draws.log_uniform(1, 6))
        self._temperature = Lag(lag_minutes)
        self._humidity = Lag(lag_minutes * draws.log_uniform(1, 1.6))
        self._celsius_per_w_m2 = np.where(is_boxed, draws.log_uniform(0.002, 0.04), draws.log_uniform(1e-4, 0.003))
        self._sun_on_shield = _daily_shadows(draws, share=0.5)
        self._sun_on_pyranometer = _daily_shadows(draws, share=0.25)
        self._noise = {"t_in": draws.log_uniform(0.005, 0.15) * ~is_boxed, "h_in": draws.log_uniform(0.03, 0.8)}

        # Pockets of warmer or damper air drift past.
        self._warm_pocket = Wander(draws, draws.log_uniform(1.5, 20))
        self._damp_pocket = Wander(draws, draws.log_uniform(1.5, 20))
        self._pocket_celsius = draws.log_uniform(0.03, 0.45)
        self._pocket_share_of_water = draws.log_uniform(0.004, 0.05)
        self._stirred_by = {cause: draws.uniform(0, most) for cause, most in STIRRING.items()}
        self._unsteadiness = Wander(draws, 120)

        # What the logger makes of it.
        self._vent_curve = draws.log_uniform(0.4, 1.6)
        self._curtain_scale = np.where(draws.some(0.4), draws.log_uniform(0.6, 1), 1)
        self._averages = draws.some(0.4)
        self._resolutions = _resolutions(draws)
        self._light_share = np.where(draws.some(0.3), draws.log_uniform(0.3, 0.9), 1)
        self._logs_heating_as_switch = draws.some(0.6)

        self._minutes_felt: list[dict[str, Array]] = []
        self.t_in = self._temperature.follow(np.full(count, FIRST_CELSIUS))
        self.h_in = self._humidity.follow(np.full(count, FIRST_PERCENT))

    def feel(self, time: int, houses: HouseSimulation, inputs: HouseInputs, vent: Array) -> None:
        """Take in one minute."""
        minute = time // MINUTE % MINUTES_PER_DAY
        stir = self._stir(inputs, vent, houses.state.heating)
        warmer = self._pocket_celsius * stir * self._warm_pocket()
        damper = self._pocket_share_of_water * stir * self._damp_pocket()
        from_sun = self._celsius_per_w_m2 * inputs.radiation * self._sun_on_shield[minute]
        air = houses.state._replace(t_in=houses.t_in + warmer + from_sun, water=houses.state.water * (1 + damper))
        self.t_in = self._temperature.follow(air.t_in)
        self.h_in = self._humidity.follow(balance.humidity(air))
        self._minutes_felt.append(
            {
                "t_in": self.t_in,
                "h_in": self.h_in,
                "t_out": inputs.t_out,
                "h_out": inputs.h_out,
                "wind": inputs.wind,
                "radiation": inputs.radiation * self._light_share * self._sun_on_pyranometer[minute],
                "vent": vent**self._vent_curve,
                "curtain": np.maximum(inputs.curtain, inputs.screen) * self._curtain_scale,
                "heating": np.where(self._logs_heating_as_switch, inputs.heating > 0.3, inputs.heating),
            }
        )

    def log(self) -> Array:
        """[INPUTS, house], for the minutes since the last call."""
        logged = np.array([self._logged(name) for name in INPUTS])
        self._minutes_felt.clear()
        return logged

    def _stir(self, inputs: HouseInputs, vent: Array, heating: Array) -> Array:
        causes = {
            "always": 1,
            "vent": vent,
            "sun": inputs.radiation / 400,
            "heating": heating,
            "fog": inputs.fog,
        }
        steady = sum(self._stirred_by[cause] * strength for cause, strength in causes.items())
        stir: Array = steady * np.exp(0.4 * self._unsteadiness())
        return stir

    def _logged(self, name: str) -> Array:
        minutes = [felt[name] for felt in self._minutes_felt]
        value = np.where(self._averages, np.mean(minutes, axis=0), minutes[-1])
        if name in self._noise:
            value += self._draws.rng.normal(0, self._noise[name])
        resolution = self._resolutions[name]
        logged: Array = ((value / resolution).round() * resolution).clip(*RANGES[name])
        return logged
