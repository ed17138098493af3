"""The heat and water balances of a greenhouse, for one m² of floor.

There are two stages. `exchanges` works out all that follows from the weather and the equipment, for any number of
moments at once. `advance` then takes the stores through one of them. It solves for the end of the step, so it cannot
overshoot, however long the step is.

Only arithmetic and `clip` are used: the same lines run on arrays of many houses or many plans, and are traced into
ONNX for the serial hybrid. Heat is in W, conductances in W/K, water in g/s and air flows in m³/s, each for one m².
"""

from typing import NamedTuple

from greenhouse_edge.climate.air import Number, saturation_g_m3, water_g_m3
from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.house.envelope import AIR_J_M3_K, HouseInputs, envelope
from greenhouse_edge.house.parameters import HouseParameters

LATENT_J_G = 2450.0  # to evaporate water at about 20 °C
SATURATION_GROWTH_PER_K = 0.06  # air holds about 6 % more water for each kelvin
WET_BULB_M3_G = SATURATION_GROWTH_PER_K * LATENT_J_G / AIR_J_M3_K  # evaporation cools air, which then holds less
DEW_ONSET_M3_G = 10  # condensation sets in over the first 0.1 g/m³ beyond saturation, so that it has no jump


class HouseState(NamedTuple):
    """What the house remembers."""

    t_in: Number
    water: Number
    """In the air, in g/m³."""
    t_crop: Number
    t_surfaces: Number
    t_floor: Number
    heating: Number = 0.0
    """What the heaters give off, as a level. Pipes take long to follow their valve."""
    pad: Number = 0.0
    """How wet it is."""


class Exchanges(NamedTuple):
    """All that acts on the stores during one step.

    A store gains its `heat`, less its `conductance` times its temperature. Its `resistance` is the surplus that would
    leave it one kelvin warmer. A `share` is how much of its distance from what it follows is made up in the step.
    """

    air_heat: Number
    air_conductance: Number
    air_resistance: Number
    crop_heat: Number
    crop_conductance: Number
    crop_resistance: Number
    surfaces_conductance: Number
    surfaces_share: Number
    floor_conductance: Number
    floor_share: Number
    floor_kept: Number
    floor_rise: Number
    """Without the air, the floor would end at `floor_kept` times its temperature, plus this."""

    water_inertia: Number
    water_resistance: Number
    water_supply: Number
    wet_flow: Number
    dew_flow: Number
    cover_g_m3: Number
    cover_g_m3_k: Number
    """Air at the cover holds `cover_g_m3`, plus this for each °C inside."""

    heating: Number
    heating_share: Number
    pad: Number
    pad_share: Number
    wet_pad_g_s: Number


def start(t_in: Number, h_in: Number, t_floor: Number) -> HouseState:
    return HouseState(t_in, water_g_m3(t_in, h_in), t_crop=t_in, t_surfaces=t_in, t_floor=t_floor)


def humidity(state: HouseState) -> Number:
    """In %."""
    return (100 * state.water / saturation_g_m3(state.t_in)).clip(0, 100)


def step(house: HouseParameters, state: HouseState, inputs: HouseInputs, seconds: float) -> HouseState:
    """The state after `seconds` of steady inputs."""
    return advance(house, state, exchanges(house, inputs, state.t_in, seconds))


def exchanges(house: HouseParameters, inputs: HouseInputs, t_in: Number, seconds: Number) -> Exchanges:
    """`t_in` need only be right to a few degrees."""
    outside = envelope(house, inputs, t_in)
    sun = outside.sun

    # Over a step, a mass acts on the air like its coupling and its own inertia in series.
    surfaces_inertia = house.surfaces_j_m2_k / seconds
    surfaces_share = house.surfaces_w_m2_k / (house.surfaces_w_m2_k + surfaces_inertia)
    surfaces_conductance = surfaces_inertia * surfaces_share
    floor_inertia = house.floor_j_m2_k / seconds
    floor_resistance = floor_inertia + house.ground_w_m2_k
    floor_share = house.floor_w_m2_k / (house.floor_w_m2_k + floor_resistance)
    floor_conductance = floor_resistance * floor_share
    air_losses = outside.air_conductance + (surfaces_conductance + floor_conductance)

    stomata = house.dark_crop_m_s + house.lit_crop_m_s * sun / (sun + house.stomata_w_m2)
    wet_flow = stomata + house.fog_g_m2_s * inputs.fog / saturation_g_m3(t_in)
    water_inertia = _inertia(house.height_m, outside.water_flow + wet_flow, seconds)
    at_cover = saturation_g_m3(outside.t_cover)
    at_cover_per_k = SATURATION_GROWTH_PER_K * at_cover * outside.cover_share

    # A pad cools the incoming air towards its wet bulb, along which the deficit closes from both sides.
    saturated_out = saturation_g_m3(inputs.t_out)
    water_out = saturated_out * inputs.h_out / 100
    pad_g_m3 = house.pad_efficiency * (saturated_out - water_out) / (1 + WET_BULB_M3_G * saturated_out)
    pad_minutes = house.pad_drying_minutes + (house.pad_wetting_minutes - house.pad_drying_minutes) * inputs.pad

    return Exchanges(
        air_heat=outside.air_heat + house.sun_to_air * sun + house.other_heat_w_m2,
        air_conductance=outside.air_conductance,
        air_resistance=_inertia(house.air_j_m2_k, air_losses, seconds) + air_losses + house.crop_w_m2_k,
        crop_heat=outside.crop_heat + house.sun_to_crop * sun,
        crop_conductance=outside.crop_conductance,
        crop_resistance=outside.crop_conductance + (house.crop_j_m2_k / seconds + house.crop_w_m2_k),
        surfaces_conductance=surfaces_conductance,
        surfaces_share=surfaces_share,
        floor_conductance=floor_conductance,
        floor_share=floor_share,
        floor_kept=floor_inertia / floor_resistance,
        floor_rise=(house.sun_to_floor * sun + house.ground_w_m2_k * house.ground_celsius) / floor_resistance,
        water_inertia=water_inertia,
        water_resistance=water_inertia + outside.water_flow,
        water_supply=outside.water_flow * water_out + house.other_water_g_m2_s,
        wet_flow=wet_flow,
        dew_flow=outside.dew_flow,
        cover_g_m3=at_cover - at_cover_per_k * t_in,
        cover_g_m3_k=at_cover_per_k,
        heating=inputs.heating,
        heating_share=seconds / (seconds + MINUTE * house.heating_minutes),
        pad=inputs.pad,
        pad_share=seconds / (seconds + MINUTE * pad_minutes),
        wet_pad_g_s=house.extractors_m_s * inputs.extractors * pad_g_m3,
    )


def advance(house: HouseParameters, state: HouseState, now: Exchanges) -> HouseState:
    """Warmer leaves give off more water, which cools them and so the air. The three are therefore solved together."""
    t_in, t_crop = state.t_in, state.t_crop
    heating = state.heating + (now.heating - state.heating) * now.heating_share
    heaters_to_crop = house.heating_w_m2 * house.heating_radiates * heating
    heaters_to_air = house.heating_w_m2 * heating - heaters_to_crop
    pad = state.pad + (now.pad - state.pad) * now.pad_share
    from_pad = now.wet_pad_g_s * pad

    # Leaves, outside air and a cold cover each draw the air's water towards their own.
    in_leaves = saturation_g_m3(t_crop)
    wet_flow = now.wet_flow / (1 + abs(in_leaves - state.water) / house.stomata_g_m3)
    from_leaves = wet_flow * in_leaves
    at_cover = now.cover_g_m3 + now.cover_g_m3_k * t_in
    dew_flow = now.dew_flow * (DEW_ONSET_M3_G * (state.water - at_cover)).clip(0, 1)
    flows = now.water_resistance + wet_flow + dew_flow
    supply = now.water_inertia * state.water + now.water_supply + from_pad + from_leaves + dew_flow * at_cover
    # First as if the leaves kept their temperature, and then for each kelvin that they gain.
    water = supply / flows
    transpiration = from_leaves - wet_flow * water
    from_leaves_per_k = SATURATION_GROWTH_PER_K * from_leaves
    water_per_k = from_leaves_per_k / flows
    transpiration_per_k = from_leaves_per_k - wet_flow * water_per_k

    from_crop = house.crop_w_m2_k * (t_crop - t_in)
    crop_gain = now.crop_heat - now.crop_conductance * t_crop + heaters_to_crop
    crop_resistance = now.crop_resistance + LATENT_J_G * transpiration_per_k
    crop_warming_alone = (crop_gain - from_crop - LATENT_J_G * transpiration) / crop_resistance
    crop_share = house.crop_w_m2_k / crop_resistance

    floor_alone = now.floor_kept * state.t_floor + now.floor_rise
    from_masses = now.surfaces_conductance * (state.t_surfaces - t_in) + now.floor_conductance * (floor_alone - t_in)
    air_gain = now.air_heat - now.air_conductance * t_in + heaters_to_air - LATENT_J_G * from_pad
    air_surplus = air_gain + from_masses + from_crop + house.crop_w_m2_k * crop_warming_alone
    warming = air_surplus / (now.air_resistance - house.crop_w_m2_k * crop_share)
    crop_warming = crop_warming_alone + crop_share * warming

    t_in = t_in + warming
    return HouseState(
        t_in=t_in,
        water=water + water_per_k * crop_warming,
        t_crop=t_crop + crop_warming,
        t_surfaces=state.t_surfaces + (t_in - state.t_surfaces) * now.surfaces_share,
        t_floor=floor_alone + (t_in - floor_alone) * now.floor_share,
        heating=heating,
        pad=pad,
    )


def _inertia(capacity: Number, losses: Number, seconds: Number) -> Number:
    """Capacity for each second, less what makes a store that is solved for the step's end decay exponentially."""
    time_constants = losses * (seconds / capacity)
    return capacity / seconds / (1 + time_constants * (1 / 2 + time_constants / 6))
