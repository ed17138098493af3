"""Each case's made-up weather, and what follows from it for the house and for its weather station."""

from typing import NamedTuple

import numpy as np
import psychrolib

from greenhouse_edge.climate.air import KELVIN_AT_ZERO_CELSIUS, PASCALS_PER_KPA, saturation_kpa
from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_training.physics.weather import RandomWeather
from tests.benchmarks.control.cases import MINUTES, Case

SEA_LEVEL_PASCALS = 101_325
CLEAR_SKY_EMISSIVITY, CLEAR_SKY_POWER = 1.24, 1 / 7  # Brutsaert's formula, for a vapour pressure in hPa
PASCALS_PER_HPA = 100


class Weather(NamedTuple):
    """Of one minute."""

    t_out: float
    h_out: float
    wind: float
    radiation: float


class Surroundings(NamedTuple):
    """The weather of one minute, as the house feels it."""

    t_out: float
    vapour_pascals: float
    wind: float
    radiation: float
    t_sky: float
    wet_bulb_depression: float


def made_up(case: Case) -> list[Weather]:
    climate = case.climate
    source = RandomWeather(np.random.default_rng(climate.seed), 1)
    source.latitude[:], source.longitude[:], source.season[:] = case.place.latitude, case.place.longitude, 0
    source.mean_temperature[:], source.day_warming[:] = climate.mean_temperature, climate.day_warming
    source.dryness[:], source.cloudiness[:] = climate.dryness, climate.cloudiness
    start = case.start
    drawn = [source.at(start + MINUTE * minute) for minute in range(MINUTES)]
    wind_scale = climate.mean_wind / float(np.mean([now.wind for now in drawn]))
    return [
        Weather(now.t_out.item(), now.h_out.item(), now.wind.item() * wind_scale, now.radiation.item()) for now in drawn
    ]


def as_felt(weather: Weather) -> Surroundings:
    psychrolib.SetUnitSystem(psychrolib.SI)
    t_out, moist_share = weather.t_out, weather.h_out / 100
    vapour_pascals = PASCALS_PER_KPA * saturation_kpa(t_out) * moist_share
    kelvin = t_out + KELVIN_AT_ZERO_CELSIUS
    sky_emissivity = CLEAR_SKY_EMISSIVITY * (vapour_pascals / PASCALS_PER_HPA / kelvin) ** CLEAR_SKY_POWER
    t_sky = kelvin * sky_emissivity**0.25 - KELVIN_AT_ZERO_CELSIUS
    wet_bulb = psychrolib.GetTWetBulbFromRelHum(t_out, moist_share, SEA_LEVEL_PASCALS)
    return Surroundings(t_out, vapour_pascals, weather.wind, weather.radiation, t_sky, t_out - wet_bulb)


def as_measured(weather: Weather, case: Case) -> dict[str, float]:
    reading = {"t_out": round(weather.t_out, 1), "h_out": round(weather.h_out), "wind": round(weather.wind, 1)}
    return reading | {"radiation": round(weather.radiation)} if case.has_solar_sensor else reading
