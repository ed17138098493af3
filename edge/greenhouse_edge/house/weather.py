"""The weather of the coming hours, from the site's own readings. The same guesses stand in for a missing sensor."""

import math
from datetime import datetime
from typing import NamedTuple

import numpy as np
from pydantic import Field

from greenhouse_edge.climate.air import Number, saturation_g_m3, water_g_m3
from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import DAY, HOUR, MINUTE, smoothed
from greenhouse_edge.climate.variables import Values
from greenhouse_edge.config import Site
from greenhouse_edge.messages import FrozenModel

OVERHEAD_SUN_W_M2 = 1080
LOW_SUN_POWER = 1.2  # a low sun shines through more air
HOURS = np.arange(24)

# For a site that has never measured them.
USUAL_CELSIUS, USUAL_SWING_CELSIUS, WARMEST_HOUR = 13.0, 4.0, 15
USUAL_WATER_G_M3 = 7.5
USUAL_WIND_M_S = 2.5
USUAL_CLEARNESS = 0.65

PROFILE_MEMORY_SECONDS = 3 * HOUR  # of each hour of the day, and so three days
WIND_MEMORY_SECONDS = 15 * MINUTE
BREEZE_LASTS_SECONDS = 6 * HOUR
SKY_MEMORY_SECONDS = 25 * MINUTE
SKY_LASTS_SECONDS = 3 * HOUR
CLOUD_LASTS_SECONDS = 8 * MINUTE
TWILIGHT_W_M2 = 30  # so little sun says nothing about the sky
LONGEST_STEP_SECONDS = 10 * MINUTE  # one reading after a gap does not speak for all of it


class Surroundings(NamedTuple):
    """At one time, or at an array of them."""

    time: Number
    t_out: Number
    water_out: Number
    wind: Number
    radiation: Number
    clear_sky: Number
    guessed: frozenset[str]
    """The variables that are not being measured."""


class SavedWeather(FrozenModel):
    usual_by_hour: list[float] = Field(min_length=len(HOURS), max_length=len(HOURS))
    means: dict[str, float]


class WeatherOutlook:
    """The outside air follows its usual day from where it is now. Wind and sky drift back to their recent means."""

    def __init__(self, site: Site) -> None:
        self._site = site
        offset = datetime(2000, 1, 1, tzinfo=site.timezone).utcoffset()
        local_hours = HOURS + (offset.total_seconds() / HOUR if offset else 0)
        self._usual_by_hour = USUAL_SWING_CELSIUS * np.cos(2 * np.pi * (local_hours - WARMEST_HOUR) / 24)
        self._means = {
            "above_usual": USUAL_CELSIUS,
            "day_celsius": math.nan,
            "water": USUAL_WATER_G_M3,
            "wind": USUAL_WIND_M_S,
            "day_wind": USUAL_WIND_M_S,
            "sun": 0.0,
            "clear_sky": 0.0,
            "day_sun": 0.0,
            "day_clear_sky": 0.0,
        }
        self._time = 0.0
        self._radiation: float | None = None
        self._guessed: frozenset[str] = frozenset()

    def saved(self) -> SavedWeather:
        means = {name: mean for name, mean in self._means.items() if math.isfinite(mean)}
        return SavedWeather(usual_by_hour=self._usual_by_hour.round(2).tolist(), means=means)

    def restore(self, saved: SavedWeather) -> None:
        self._usual_by_hour = np.array(saved.usual_by_hour)
        self._means |= saved.means

    def note(self, time: float, values: Values) -> Surroundings:
        """The weather now: as measured, or else as guessed."""
        seconds = min(max(time - self._time, 0), LONGEST_STEP_SECONDS)
        self._time = time
        self._guessed = frozenset(name for name in ("t_out", "h_out", "wind", "radiation") if name not in values)
        self._radiation = values.get("radiation")
        means, clear_sky = self._means, self._clear_sky(time)
        if self._radiation and self._site.position and not clear_sky:
            self._radiation = 0.0  # the sun has set, whatever a stuck sensor says

        def follow(name: str, value: float, memory_seconds: float) -> None:
            means[name] = smoothed(means[name], value, seconds, memory_seconds)

        if "t_out" in values:
            self._note_temperature(time, values["t_out"], seconds)
        t_out = float(self._usual(time)) + means["above_usual"]
        if "h_out" in values:
            means["water"] = water_g_m3(t_out, values["h_out"])
        if "wind" in values:
            follow("wind", values["wind"], WIND_MEMORY_SECONDS)
            follow("day_wind", values["wind"], DAY)
        if self._radiation is not None:
            follow("sun", self._radiation, SKY_MEMORY_SECONDS)
            follow("clear_sky", clear_sky, SKY_MEMORY_SECONDS)
            follow("day_sun", self._radiation, DAY)
            follow("day_clear_sky", clear_sky, DAY)
        wind = values.get("wind", means["day_wind"])
        radiation = self._day_clearness() * clear_sky if self._radiation is None else self._radiation
        return Surroundings(time, t_out, means["water"], wind, radiation, clear_sky, self._guessed)

    def ahead(self, seconds: Array) -> Surroundings:
        """At so many seconds after the last reading."""
        means, times = self._means, self._time + seconds
        t_out = self._usual(times) + means["above_usual"]
        breeze = 0 if "wind" in self._guessed else means["wind"] - means["day_wind"]
        wind = means["day_wind"] + breeze * np.exp(-seconds / BREEZE_LASTS_SECONDS)
        clear_sky = np.array([self._clear_sky(time) for time in times.tolist()])
        usual = self._day_clearness()
        radiation = usual * clear_sky
        if self._radiation is not None:
            recent = (means["sun"] + usual * TWILIGHT_W_M2) / (means["clear_sky"] + TWILIGHT_W_M2)
            radiation += (recent - usual) * clear_sky * np.exp(-seconds / SKY_LASTS_SECONDS)
            cloud = self._radiation - recent * self._clear_sky(self._time)
            radiation += cloud * np.exp(-seconds / CLOUD_LASTS_SECONDS)
        water = np.minimum(means["water"], saturation_g_m3(t_out))
        return Surroundings(times, t_out, water, wind, radiation.clip(0), clear_sky, self._guessed)

    def _note_temperature(self, time: float, t_out: float, seconds: float) -> None:
        means = self._means
        level = t_out - float(self._usual(time))
        before = level if math.isnan(means["day_celsius"]) else means["day_celsius"]
        means["day_celsius"] = smoothed(before, level, seconds, DAY / 2)
        hour = round(time / HOUR) % 24
        departure = t_out - means["day_celsius"]
        self._usual_by_hour[hour] = smoothed(self._usual_by_hour[hour], departure, seconds, PROFILE_MEMORY_SECONDS)
        means["above_usual"] = t_out - float(self._usual(time))

    def _usual(self, time: Number) -> Number:
        """How far the outside air is from its daily mean, at this time of day."""
        around_the_clock = np.append(self._usual_by_hour, self._usual_by_hour[0])
        return np.interp(time / HOUR % 24, np.arange(25), around_the_clock)

    def _clear_sky(self, time: float) -> float:
        return float(OVERHEAD_SUN_W_M2 * self._site.daylight(time) ** LOW_SUN_POWER)

    def _day_clearness(self) -> float:
        means = self._means
        return (means["day_sun"] + USUAL_CLEARNESS * TWILIGHT_W_M2) / (means["day_clear_sky"] + TWILIGHT_W_M2)


def half_way(before: Surroundings, after: Surroundings) -> Surroundings:
    """A sensor that has just been lost or found spoils the comparison, so then it is the later weather."""
    if before.guessed != after.guessed:
        return after
    values = {
        name: (getattr(before, name) + getattr(after, name)) / 2 for name in Surroundings._fields if name != "guessed"
    }
    return after._replace(**values)
