"""What passes between the house and the weather: through its cover, its openings and its curtains."""

from typing import NamedTuple

from greenhouse_edge.climate.air import KELVIN_AT_ZERO_CELSIUS, Number, saturation_kpa
from greenhouse_edge.house.parameters import HouseParameters

AIR_J_M3_K = 1.2 * 1005.0  # density times specific heat
COVER_TO_SKY_W_M2_K = 3.5  # of a cover that is nearly black to heat radiation
SUN_ON_COVER = 0.06  # the share that film or glass and its bars absorb
BUOYANCY_CELSIUS = 10  # the difference for which `roof_m_s` and `wall_m_s` are given
INLET_SHARE_OF_WALL = 0.3  # what inlets pass while no fan draws on them
GAP_POWER = 1.5  # a wider gap has both more area and a faster flow
SHUT = 1e-6  # keeps a power of a level from having an infinite slope at zero


class HouseInputs(NamedTuple):
    """The weather, and how far each output is from rest."""

    t_out: Number
    h_out: Number
    wind: Number
    radiation: Number
    extractors: Number = 0.0
    curtain: Number = 0.0
    side_curtain: Number = 0.0
    roof: Number = 0.0
    inlet: Number = 0.0
    heating: Number = 0.0
    screen: Number = 0.0
    pad: Number = 0.0
    fog: Number = 0.0


class Envelope(NamedTuple):
    """For one m² of floor. The air and the crop each gain their `heat`, less `conductance` times their temperature."""

    sun: Number
    """What the curtains let past."""
    air_heat: Number
    air_conductance: Number
    crop_heat: Number
    crop_conductance: Number
    water_flow: Number
    dew_flow: Number
    """The air that is changed for outside air, and the air that reaches the cover."""
    t_cover: Number
    cover_share: Number
    """How much of a change inside the cover takes on."""


def envelope(house: HouseParameters, inputs: HouseInputs, t_in: Number) -> Envelope:
    # Fans, walls and leaks reach the crop directly. The roof and the cover lie behind the screen.
    buoyancy = abs(t_in - inputs.t_out) / BUOYANCY_CELSIUS
    wall_level = inputs.side_curtain + INLET_SHARE_OF_WALL * inputs.inlet * (1 - inputs.extractors)
    wall = _natural_flow(house, wall_level, house.wall_m_s, house.wall_for_wind * inputs.wind, buoyancy)
    roof = _natural_flow(house, inputs.roof, house.roof_m_s, house.roof_for_wind * inputs.wind, buoyancy)
    direct = house.leak_m_s + house.leak_for_wind * inputs.wind + wall + house.extractors_m_s * inputs.extractors

    through_screen = house.screen_weave_m_s + house.screen_gap_m_s * (1 - inputs.screen + SHUT) ** GAP_POWER
    water_exposure = through_screen / (through_screen + roof + house.condensation_m_s)
    past_screen = house.screen_w_m2_k + AIR_J_M3_K * through_screen
    heat_exposure = past_screen / (past_screen + AIR_J_M3_K * roof + house.convection_w_m2_k)
    radiant_exposure = (1 - house.screen_insulates * inputs.screen) * (1 - house.shade_insulates * inputs.curtain)

    # The cover stores no heat, so it lies between the air and what the weather alone would make it.
    t_sky = _sky_celsius(inputs)
    by_wind = outer_convection(inputs.wind)
    outer = by_wind + COVER_TO_SKY_W_M2_K
    t_weathered = (by_wind * inputs.t_out + COVER_TO_SKY_W_M2_K * t_sky + SUN_ON_COVER * inputs.radiation) / outer
    convection = house.convection_w_m2_k * heat_exposure
    radiation = house.radiation_w_m2_k * radiant_exposure
    cover_share = (convection + radiation) / (convection + radiation + house.cover_ratio * outer)

    air_to_cover = convection * (1 - cover_share)
    air_to_outside = AIR_J_M3_K * (direct + roof * heat_exposure)
    crop_to_cover = radiation * (1 - cover_share)
    crop_to_sky = house.sky_w_m2_k * radiant_exposure
    return Envelope(
        sun=inputs.radiation * (1 - house.shade_blocks * inputs.curtain) * (1 - house.screen_blocks * inputs.screen),
        air_heat=air_to_cover * t_weathered + air_to_outside * inputs.t_out,
        air_conductance=air_to_cover + air_to_outside,
        crop_heat=crop_to_cover * t_weathered + crop_to_sky * t_sky,
        crop_conductance=crop_to_cover + crop_to_sky,
        water_flow=direct + roof * water_exposure,
        dew_flow=house.condensation_m_s * water_exposure,
        t_cover=t_weathered + cover_share * (t_in - t_weathered),
        cover_share=cover_share,
    )


def outer_convection(wind: Number) -> Number:
    """The paper's equation 5, in W/K for each m² of cover."""
    return 2.8 + 1.2 * wind


def _sky_celsius(inputs: HouseInputs) -> Number:
    """Of a clear sky, by Brutsaert's formula and with his numbers: water vapour is what radiates back."""
    kelvin = inputs.t_out + KELVIN_AT_ZERO_CELSIUS
    vapour_hpa = saturation_kpa(inputs.t_out) * inputs.h_out / 10
    emissivity = 1.24 * (vapour_hpa / kelvin) ** (1 / 7)
    return kelvin * emissivity**0.25 - KELVIN_AT_ZERO_CELSIUS


def _natural_flow(house: HouseParameters, level: Number, calm: Number, by_wind: Number, buoyancy: Number) -> Number:
    """The pressures of buoyancy and of wind add up, and the flow follows their root."""
    return (level + SHUT) ** house.opening_curve * (calm * calm * buoyancy + by_wind * by_wind) ** 0.5
