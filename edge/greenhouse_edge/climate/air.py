"""Moist air, by the Magnus formula over water.

Only arithmetic is used, so each function takes floats and arrays alike, and `control` needs no numpy.
"""

import math
from typing import Any

type Number = Any
"""A float, or an array of them."""

# Alduchov and Eskridge's coefficients.
MAGNUS_KPA = 0.61094
MAGNUS_SLOPE = 17.625
MAGNUS_CELSIUS = 243.04

VAPOUR_GAS_CONSTANT = 461.5  # J/(kg K)
KELVIN_AT_ZERO_CELSIUS = 273.15
PASCALS_PER_KPA = GRAMS_PER_KG = 1000
DRIEST_PERCENT = 0.1  # air with no water at all has no dew point


def saturation_kpa(celsius: Number) -> Number:
    return MAGNUS_KPA * math.e ** (MAGNUS_SLOPE * celsius / (celsius + MAGNUS_CELSIUS))


def saturation_g_m3(celsius: Number) -> Number:
    """The most water that air can hold, by the ideal gas law."""
    kelvin = celsius + KELVIN_AT_ZERO_CELSIUS
    return PASCALS_PER_KPA * GRAMS_PER_KG / VAPOUR_GAS_CONSTANT * saturation_kpa(celsius) / kelvin


def water_g_m3(celsius: Number, humidity: Number) -> Number:
    """Absolute humidity, from relative humidity in %."""
    return saturation_g_m3(celsius) * humidity / 100


def vpd_kpa(celsius: Number, humidity: Number) -> Number:
    """The air's vapour pressure deficit."""
    return saturation_kpa(celsius) * (1 - humidity / 100)


def dew_point(celsius: float, humidity: float) -> float:
    """The Magnus formula solved for the temperature, in °C."""
    vapour_kpa = saturation_kpa(celsius) * max(humidity, DRIEST_PERCENT) / 100
    exponent = math.log(vapour_kpa / MAGNUS_KPA)
    return MAGNUS_CELSIUS * exponent / (MAGNUS_SLOPE - exponent)
