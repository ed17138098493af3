"""Equations 2 to 11 of the paper, one function each. Heat flows are in W, conductances in W/K, air flows in m³/s.

Equations 3, 7 and 8 are each a conductance times a temperature difference; they return the conductance, which is what
an exponential step needs. Equation 1, their sum, and equation 10 are in `paper_balance`. Equation 5 is the house
model's own `outer_convection`. The plain numbers in the formulas are the paper's own.
"""

from typing import NamedTuple

from greenhouse_edge import config
from greenhouse_edge.climate.air import Number
from greenhouse_edge.house.envelope import AIR_J_M3_K


class PaperHouse(NamedTuple):
    """The paper's parameters, with its symbols. Each may be an array, with an entry for each of many houses."""

    floor_m2: Number  # A
    volume_m3: Number  # V
    cover_m2: Number  # Ac
    length_m: Number  # L
    cover_thickness_m: Number  # Gc
    cover_conductivity_w_m_k: Number  # kc
    transmittance: Number  # tau_c
    radiation_inside: bool = False  # a sensor under the cover has already seen its transmittance
    absorptance: Number = 0.45  # alpha_c
    air_changes_per_hour: Number = 2.0  # Ch_W
    leakage: Number = 0.0005  # share of the cover that the wind blows through; 1 is equation 11 as printed


def paper_form(site: config.House) -> PaperHouse:
    return PaperHouse(**site.model_dump(include=set(PaperHouse._fields)))


def light_under_cover(house: PaperHouse, radiation: Number) -> Number:
    """In W/m²."""
    return radiation if house.radiation_inside else house.transmittance * radiation


def solar_gain(house: PaperHouse, radiation: Number) -> Number:
    """Equation 2."""
    return house.absorptance * house.floor_m2 * light_under_cover(house, radiation)


def cover_conductance(house: PaperHouse, u_value: Number) -> Number:
    """Equation 3. The heat leaves through the cover, so its area is the one that counts."""
    return u_value * house.cover_m2


def cover_u_value(house: PaperHouse, outer: Number, inner: Number) -> Number:
    """Equation 4, in W/(m² K)."""
    return 1 / (1 / outer + house.cover_thickness_m / house.cover_conductivity_w_m_k + 1 / inner)


def inner_convection(house: PaperHouse, t_in: Number, t_out: Number, flow: Number) -> Number:
    """Equation 6, in W/(m² K)."""
    return 1.52 * abs(t_in - t_out) ** (1 / 3) + 5.2 * (flow / (house.cover_m2 * house.length_m)) ** 0.5


def air_flow(house: PaperHouse, changes_per_hour: Number) -> Number:
    """Ch_W as a flow. The printed equation 7 lacks the volume."""
    return changes_per_hour * house.volume_m3 / 3600


def infiltration_conductance(flow: Number) -> Number:
    """Equation 7."""
    return AIR_J_M3_K * flow


def long_wave_conductance(house: PaperHouse, outer: Number) -> Number:
    """Equation 8, towards the sky."""
    return outer * house.floor_m2 * (1 - house.transmittance)


def sky_temperature(t_out: Number) -> Number:
    """Equation 9, in °C."""
    return 0.0552 * (t_out + 273) ** 1.5 - 273


def wind_flow(house: PaperHouse, wind: Number) -> Number:
    """Equation 11, times the share of the cover that leaks."""
    return house.leakage * wind * house.cover_m2
