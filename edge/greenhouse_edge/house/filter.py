"""An extended Kalman filter over all the unknowns: the state of the house and its parameters are learned together."""

import math
from collections.abc import Collection

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import MINUTE, clamp
from greenhouse_edge.climate.variables import TARGETS
from greenhouse_edge.house import balance
from greenhouse_edge.house.belief import SENSED_ROWS, STATE_ROWS, Interval, after
from greenhouse_edge.house.unknowns import DOUBT, LEARNED, LOGARITHMS, MASSES, MEMORY_SECONDS, ROW

NUDGE = 1e-4  # of an unknown's doubt, for finite differences
FARTHEST_DOUBTS = 5  # from the first guess; beyond that, a parameter is making up for something else
NEGLIGIBLE = 1e-30  # numbers that fade further become subnormal, and arithmetic on those is many times slower

# How far each store strays from the balances in a minute, in a house of liveliness 1 at night.
AIR_STRAYS_CELSIUS = 0.1
WATER_STRAYS_G_M3 = 0.03
CROP_STRAYS_CELSIUS = 0.05
SURFACES_STRAY_CELSIUS = 0.02
FLOOR_STRAYS_CELSIUS = 0.01
HEATING_STRAYS = 0.003
STIRRING_SUN_W_M2 = 300  # this much sun doubles them
SENSOR_NOISE = {"t_in": 0.05, "h_in": 0.5}
QUIETEST_SENSOR = 0.35  # of those variances: even in still air, a sensor counts in steps

# Liveliness scales those variances until the surprises are as large as the filter expects. It starts high, so that
# the first hours, when everything is wrong at once, teach nothing that would have to be unlearned.
FIRST_LIVELINESS, LEAST_LIVELINESS, MOST_LIVELINESS = 10.0, 0.1, 1000.0
LIVELINESS_STEPS = 300
LARGEST_COUNTED_DEVIATIONS = 3.0
SURPRISE_DEVIATIONS = 4.0  # a door was opened, or the like: the excess moves the air, and teaches nothing
SATURATED_PERCENT = 99  # a hygrometer shows no more, however wet it is

# What is still in doubt about the outside air, just after its sensor has been lost.
JUST_LOST = {"t_out": ("outside_warmer", 0.5), "h_out": ("outside_damper", 0.05)}
_AIR_OF = {"t_in": ("sensed_t_in", "t_in", "t_crop"), "h_in": ("sensed_h_in", "water")}
_SLOW = [*MASSES, *range(len(DOUBT))[LEARNED]]
_NUDGES = np.diag(NUDGE * DOUBT)


class Filter:
    """Call `predict` for the time between two readings, and then `correct` for each value of the later one."""

    def __init__(self, first_guess: Array) -> None:
        self.first_guess = first_guess
        self.mean = first_guess.copy()
        self.covariance = np.diag(DOUBT**2)
        self.liveliness = dict.fromkeys(TARGETS, FIRST_LIVELINESS)
        self._minutes = 1.0

    def doubt(self, name: str) -> float:
        return math.sqrt(max(self.covariance[ROW[name], ROW[name]], 0))

    def start(self, t_in: float, h_in: float, keeps_masses: bool) -> None:
        """Take up the house from a reading that does not follow on from the last."""
        rows = [*STATE_ROWS, *SENSED_ROWS]
        stored = self.mean[MASSES]
        self.forget(rows)
        self.mean[rows] = [*balance.start(t_in, h_in, t_floor=t_in), t_in, h_in]
        if keeps_masses:
            self.mean[MASSES] = stored

    def forget(self, rows: list[int]) -> None:
        """Back to the first guess."""
        self.mean[rows] = self.first_guess[rows]
        self.covariance[rows, :] = self.covariance[:, rows] = 0
        self.covariance[rows, rows] = DOUBT[rows] ** 2

    def loosen(self, share: float) -> None:
        """Bring back this share of the first doubt about all that was learned."""
        self.covariance[LEARNED, LEARNED] += np.diag((share * DOUBT[LEARNED]) ** 2)

    def predict(self, interval: Interval, riders: Array) -> Array:
        """`riders` are further columns of unknowns. They are taken through the interval too, at no further cost."""
        mean, count = self.mean[:, None], len(self.mean)
        columns = after(np.hstack([mean, mean + _NUDGES, riders]), self.first_guess, interval)
        columns[abs(columns) < NEGLIGIBLE] = 0
        moved, nudged, riders = np.split(columns, [1, 1 + count], axis=1)
        slopes = (nudged - moved) / (NUDGE * DOUBT)
        covariance = slopes @ self.covariance @ slopes.T
        covariance[abs(covariance) < NEGLIGIBLE] = 0
        self.mean = moved.ravel().copy()
        self.covariance = (covariance + covariance.T) / 2 + np.diag(self._straying(interval))
        self._minutes = interval.seconds / MINUTE
        self._hold_measured_weather(interval.weather.guessed)
        return riders

    def correct(self, name: str, value: float, learns: bool) -> None:
        """Unless it `learns`, only what changes quickly is corrected."""
        row = ROW[f"sensed_{name}"]
        miss = value - self.mean[row]
        if name == "h_in" and value >= SATURATED_PERCENT and miss < 0:
            return
        noise = SENSOR_NOISE[name] ** 2 * max(self.liveliness[name], QUIETEST_SENSOR)
        deviations = abs(miss) / math.sqrt(self.covariance[row, row] + noise)
        excess = min(deviations, LARGEST_COUNTED_DEVIATIONS) ** 2 - 1
        growth = excess * math.sqrt(self._minutes) / LIVELINESS_STEPS
        self.liveliness[name] = clamp(self.liveliness[name] * math.exp(growth), LEAST_LIVELINESS, MOST_LIVELINESS)
        if deviations > SURPRISE_DEVIATIONS:
            self._allow_for_a_jolt(name, miss * (1 - SURPRISE_DEVIATIONS / deviations))

        variance = self.covariance[row, row] + noise
        gain = self.covariance[:, row] / variance
        explained = np.outer(gain, gain) * variance
        if not learns:
            gain[_SLOW] = explained[np.ix_(_SLOW, _SLOW)] = 0
        self.mean += gain * miss
        self.covariance -= explained
        self._keep_possible()

    def _allow_for_a_jolt(self, name: str, size: float) -> None:
        jolt = np.zeros(len(self.mean))
        jolt[[ROW[store] for store in _AIR_OF[name]]] = size
        jolt[ROW["water"]] *= self.mean[ROW["water"]] / max(self.mean[ROW["sensed_h_in"]], 1)  # g/m³ for each %
        self.covariance += np.outer(jolt, jolt)

    def _straying(self, interval: Interval) -> Array:
        """The variance that each unknown gains in the interval."""
        weather, minutes = interval.weather, interval.seconds / MINUTE
        sun = weather.clear_sky if "radiation" in weather.guessed else weather.radiation
        stirring = (1 + sun / STIRRING_SUN_W_M2) ** 2
        heat, water = (self.liveliness[name] for name in TARGETS)
        gained: Array = DOUBT**2 * -np.expm1(-2 * interval.seconds / MEMORY_SECONDS)
        gained[ROW["passing_heat"]] *= stirring * math.sqrt(heat)
        gained[ROW["passing_water"]] *= stirring * math.sqrt(water)
        for_each_minute = {
            "t_in": AIR_STRAYS_CELSIUS**2 * heat * stirring,
            "water": WATER_STRAYS_G_M3**2 * water * stirring,
            "t_crop": CROP_STRAYS_CELSIUS**2 * heat * stirring,
            "t_surfaces": SURFACES_STRAY_CELSIUS**2 * heat,
            "t_floor": FLOOR_STRAYS_CELSIUS**2,
            "heating": HEATING_STRAYS**2 * interval.levels.get("heating", 0),
        }
        for name, variance in for_each_minute.items():
            gained[ROW[name]] = variance * minutes
        return gained

    def _hold_measured_weather(self, guessed: Collection[str]) -> None:
        for variable, (name, doubt) in JUST_LOST.items():
            if variable not in guessed:
                self.forget([ROW[name]])
                self.covariance[ROW[name], ROW[name]] = doubt**2

    def _keep_possible(self) -> None:
        guess, reach = self.first_guess[LOGARITHMS], FARTHEST_DOUBTS * DOUBT[LOGARITHMS]
        self.mean[LOGARITHMS] = self.mean[LOGARITHMS].clip(guess - reach, guess + reach)
        for name in ("water", "heating", "pad"):
            self.mean[ROW[name]] = max(self.mean[ROW[name]], 0)
