"""What tells one greenhouse from another. Each parameter may be an array, with an entry for each of many houses."""

from typing import NamedTuple

from greenhouse_edge.climate.air import Number


class HouseParameters(NamedTuple):
    """Everything is for one m² of floor, so an air flow is in m/s. The defaults are a usual house with a grown crop."""

    # What stores heat and water, and how well each passes heat to the air.
    air_j_m2_k: Number = 7e3
    height_m: Number = 5.0
    crop_j_m2_k: Number = 4e3
    crop_w_m2_k: Number = 25.0
    surfaces_j_m2_k: Number = 30e3
    """Benches, pots and the skin of the floor."""
    surfaces_w_m2_k: Number = 5.0
    floor_j_m2_k: Number = 250e3
    floor_w_m2_k: Number = 4.0
    ground_w_m2_k: Number = 1.5
    """From the floor to the ground below it."""

    # The shares of the sun outside that warm each of them.
    sun_to_air: Number = 0.12
    sun_to_crop: Number = 0.4
    sun_to_floor: Number = 0.08

    # The cover.
    convection_w_m2_k: Number = 5.0
    """From the air to the cover."""
    radiation_w_m2_k: Number = 3.5
    """From the crop to the cover."""
    sky_w_m2_k: Number = 0.5
    """From the crop through the cover to the sky. Film lets much through, and glass none."""
    cover_ratio: Number = 1.4
    """The area of cover that is out in the weather."""
    leak_m_s: Number = 4e-4
    leak_for_wind: Number = 1e-4
    condensation_m_s: Number = 3e-3

    # The crop.
    dark_crop_m_s: Number = 4e-3
    lit_crop_m_s: Number = 8e-3
    """Added by wide open stomata."""
    stomata_w_m2: Number = 15.0
    """The sun that opens them half-way."""
    stomata_g_m3: Number = 15.0
    """The dryness of the air that closes them half-way."""

    # Ventilation, with everything of its kind fully on or open.
    extractors_m_s: Number = 0.055
    roof_m_s: Number = 0.03
    """By buoyancy alone, 10 °C above the outside air."""
    roof_for_wind: Number = 0.015
    wall_m_s: Number = 0.02
    wall_for_wind: Number = 0.02
    opening_curve: Number = 1.0
    """The power of an opening's level that its flow follows."""

    # Curtains.
    shade_blocks: Number = 0.45
    shade_insulates: Number = 0.15
    screen_blocks: Number = 0.3
    screen_insulates: Number = 0.6
    """The share of the crop's heat radiation that it holds back."""
    screen_w_m2_k: Number = 2.0
    screen_weave_m_s: Number = 8e-4
    screen_gap_m_s: Number = 0.3
    """The air that passes where it is not drawn."""

    # Heating and evaporative cooling.
    heating_w_m2: Number = 150.0
    heating_minutes: Number = 2.0
    heating_radiates: Number = 0.1
    """The share that reaches the leaves directly."""
    pad_efficiency: Number = 0.7
    pad_wetting_minutes: Number = 3.0
    pad_drying_minutes: Number = 10.0
    fog_g_m2_s: Number = 0.1
    """Into perfectly dry air."""

    # These may be of either sign.
    ground_celsius: Number = 16.0
    other_heat_w_m2: Number = 0.0
    """Lamps, a door, and all else that the balances know nothing of."""
    other_water_g_m2_s: Number = 0.0
