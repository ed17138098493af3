"""All that the house model has to find out: how doubtful each thing is at first, and how fast it may change.

The filter holds a parameter as its logarithm, and a share as the logarithm of its odds. So each effect keeps its sign,
whatever the readings suggest: in a controlled house, fans run when it is hot, and yet they do not heat it.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.kinds import Output
from greenhouse_edge.climate.numbers import DAY, HOUR, MINUTE
from greenhouse_edge.house.parameters import HouseParameters


class Unknown(NamedTuple):
    doubt: float
    """One standard deviation, before anything has been measured."""
    memory_seconds: float = math.inf
    """Over this time, what was learned about it fades back to the first guess."""


BUILDING = 120 * DAY
CROP = 20 * DAY  # it grows, and is cut
DAILY_WAVES = ("sine", "cosine", "second sine", "second cosine")


def _within(factor: float, memory_seconds: float = BUILDING) -> Unknown:
    return Unknown(math.log(factor), memory_seconds)


# How things stand at present.
STATES = {
    "t_in": Unknown(1),
    "water": Unknown(1),
    "t_crop": Unknown(1),
    "t_surfaces": Unknown(2),
    "t_floor": Unknown(3),
    "heating": Unknown(0.1),
    "pad": Unknown(0.01),
    "sensed_t_in": Unknown(1),
    "sensed_h_in": Unknown(3),
    # What the balances miss for a while, in W/m² and g/(m² s).
    "passing_heat": Unknown(6, HOUR),
    "passing_water": Unknown(1.6e-3, HOUR),
    # These count only while their weather is not measured: °C, and logarithms of a factor and of odds.
    "outside_warmer": Unknown(8, 10 * DAY),
    "outside_damper": Unknown(0.5, 5 * DAY),
    "cloud": Unknown(0.8, 40 * MINUTE),
    "overcast": Unknown(0.6, DAY),
}
# What they miss all the time, or at the same time each day: lamps, a shadow, a thermostat of its own.
HABITS = {
    "ground_celsius": Unknown(5, BUILDING),
    "steady_heat": Unknown(8, 5 * DAY),
    "steady_water": Unknown(3e-3, 5 * DAY),
    **{f"heat {wave}": Unknown(5, 10 * DAY) for wave in DAILY_WAVES},
    **{f"water {wave}": Unknown(8e-4, 10 * DAY) for wave in DAILY_WAVES},
}
POSITIVES = {
    "air_j_m2_k": _within(1.3),
    "height_m": _within(1.2),
    "crop_j_m2_k": _within(2, CROP),
    "crop_w_m2_k": _within(2, CROP),
    "surfaces_j_m2_k": _within(2),
    "surfaces_w_m2_k": _within(2),
    "floor_j_m2_k": _within(2),
    "floor_w_m2_k": _within(2),
    "ground_w_m2_k": _within(2),
    "sun_to_air": _within(2, CROP),
    "sun_to_crop": _within(1.5, CROP),
    "sun_to_floor": _within(2),
    "convection_w_m2_k": _within(1.5),
    "radiation_w_m2_k": _within(1.5),
    "sky_w_m2_k": _within(2.5),
    "cover_ratio": _within(1.5),
    "leak_m_s": _within(2.5),
    "leak_for_wind": _within(2.5),
    "condensation_m_s": _within(2),
    "dark_crop_m_s": _within(2.5, CROP),
    "lit_crop_m_s": _within(2.5, CROP),
    "stomata_w_m2": _within(2),
    "stomata_g_m3": _within(2.5),
    "extractors_m_s": _within(1.8),
    "roof_m_s": _within(2),
    "roof_for_wind": _within(2),
    "wall_m_s": _within(2),
    "wall_for_wind": _within(2),
    "opening_curve": _within(1.2),
    "screen_w_m2_k": _within(1.7),
    "screen_weave_m_s": _within(2.5),
    "screen_gap_m_s": _within(2),
    "heating_w_m2": _within(1.4),
    "heating_minutes": _within(2),
    "pad_wetting_minutes": _within(1.7),
    "pad_drying_minutes": _within(1.7),
    "fog_g_m2_s": _within(2.5),
    "thermometer_minutes": _within(2),
    "hygrometer_minutes": _within(2),
    "sensor_k_for_w_m2": _within(3),
}
SHARES = {
    "shade_blocks": _within(1.7),
    "shade_insulates": _within(2),
    "screen_blocks": _within(1.7),
    "screen_insulates": _within(2),
    "heating_radiates": _within(2.5),
    "pad_efficiency": _within(1.8),
}
UNKNOWNS = STATES | HABITS | POSITIVES | SHARES

# A Davis sensor in its shield, which the sun warms a little.
USUAL_SENSOR = {"thermometer_minutes": 3.0, "hygrometer_minutes": 3.0, "sensor_k_for_w_m2": 1e-4}
STRENGTHS: Mapping[Output, tuple[str, ...]] = {
    "extractors": ("extractors_m_s",),
    "curtain": ("shade_blocks", "shade_insulates"),
    "side_curtain": ("wall_m_s", "wall_for_wind"),
    "roof": ("roof_m_s", "roof_for_wind"),
    "heating": ("heating_w_m2",),
    "pad": ("pad_efficiency",),
    "fog": ("fog_g_m2_s",),
}
"""The parameters without which an output would do nothing."""
TRAITS: Mapping[Output, tuple[str, ...]] = {
    "heating": ("heating_minutes", "heating_radiates"),
    "screen": ("screen_blocks", "screen_insulates", "screen_w_m2_k", "screen_weave_m_s", "screen_gap_m_s"),
    "pad": ("pad_wetting_minutes", "pad_drying_minutes"),
}
"""The others that belong to an output."""

ROW = {name: row for row, name in enumerate(UNKNOWNS)}
LEARNED = slice(len(STATES), None)
MASSES = [ROW["t_surfaces"], ROW["t_floor"]]
LOGARITHMS = slice(len(STATES | HABITS), None)
ODDS = slice(len(UNKNOWNS) - len(SHARES), None)
DOUBT = np.array([unknown.doubt for unknown in UNKNOWNS.values()], float)
MEMORY_SECONDS = np.array([unknown.memory_seconds for unknown in UNKNOWNS.values()])


def as_held(house: HouseParameters) -> Array:
    """Each unknown as the filter would hold it for this house. The states are zero."""
    given = house._asdict() | USUAL_SENSOR
    held = np.array([given.get(name, 0.0) for name in UNKNOWNS])
    held[ODDS] /= 1 - held[ODDS]
    held[LOGARITHMS] = np.log(held[LOGARITHMS])
    return held


def in_own_units(held: Array) -> Array:
    values = held.copy()
    values[LOGARITHMS] = np.exp(held[LOGARITHMS])
    values[ODDS] /= 1 + values[ODDS]
    return values
