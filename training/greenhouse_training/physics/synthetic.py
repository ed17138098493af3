"""Histories of simulated greenhouses, as their sensors would have logged them."""

from dataclasses import dataclass

import numpy as np

from greenhouse_edge.climate.air import Number
from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import HOUR, MINUTE
from greenhouse_edge.climate.sun import sun_height
from greenhouse_edge.climate.variables import STEP_SECONDS, STEPS_PER_DAY
from greenhouse_edge.forecast.inputs import INPUTS, SUN_SECONDS_AHEAD
from greenhouse_edge.house.envelope import AIR_J_M3_K
from greenhouse_edge.house.parameters import HouseParameters
from greenhouse_edge.house.simulation import HouseSimulation
from greenhouse_training.physics.draws import Draws
from greenhouse_training.physics.growers import RandomGrowers
from greenhouse_training.physics.sensors import RandomSensors
from greenhouse_training.physics.weather import RandomWeather

SETTLING_STEPS = STEPS_PER_DAY  # dropped, because every house starts from the same air
LIGHT_EXTINCTION = 0.7  # of a canopy, for each m² of leaf above a m² of floor
GROUND_ABOVE_OUTSIDE_CELSIUS = 5  # a house warms the ground below it


@dataclass(frozen=True)
class SimulatedHistories:
    """Many houses side by side, on every 5-minute mark."""

    values: Array
    """[step, INPUTS, house]"""
    sun: Array
    """[step, SUN_SECONDS_AHEAD, house]"""


def sun_inputs(times: Array, latitude: Number, longitude: Number) -> Array:
    """[step, SUN_SECONDS_AHEAD, house] for times [step, house]."""
    heights: Array = sun_height(times[:, None] + np.array(SUN_SECONDS_AHEAD)[:, None], latitude, longitude, np)
    return heights


def random_houses(draws: Draws) -> HouseParameters:
    """From a small film tunnel to two hectares of glass, and from seedlings to a grown crop.

    Each has a size for every kind of equipment. Whoever runs it decides which kinds are used.
    """
    between = draws.log_uniform
    floor_m2 = between(80, 20000)
    height = between(2.8, 7)
    is_film = draws.some(0.5)
    has_pipes = draws.some(0.55)
    leaf_area = between(0.4, 4.5)  # for each m² of floor
    shaded_by_leaves = 1 - np.exp(-LIGHT_EXTINCTION * leaf_area)
    absorbed = between(0.45, 0.75)  # of the sun outside
    on_structure = between(0.12, 0.4)  # of that; it passes to the air at once
    below_structure = absorbed * (1 - on_structure)
    past_leaves = below_structure * (1 - shaded_by_leaves)
    on_dry_litter = draws.uniform(0.2, 0.7)  # of that; mulch and benches store next to nothing
    return HouseParameters(
        height_m=height,
        air_j_m2_k=AIR_J_M3_K * height + between(300, 4000),
        crop_j_m2_k=leaf_area * between(700, 2500),
        crop_w_m2_k=leaf_area * between(7, 20),
        surfaces_j_m2_k=between(8e3, 80e3),
        surfaces_w_m2_k=between(2, 20),
        floor_j_m2_k=between(80e3, 500e3),
        floor_w_m2_k=between(3, 10),
        ground_w_m2_k=between(0.7, 3),
        sun_to_air=absorbed * on_structure + past_leaves * on_dry_litter,
        sun_to_crop=below_structure * shaded_by_leaves,
        sun_to_floor=past_leaves * (1 - on_dry_litter),
        convection_w_m2_k=between(2.5, 8),
        radiation_w_m2_k=shaded_by_leaves * between(2.5, 5),
        sky_w_m2_k=shaded_by_leaves * np.where(is_film, between(0.4, 2.5), 0.05),
        cover_ratio=1.1 + 3 * height / np.sqrt(floor_m2),  # the roof and the walls
        leak_m_s=height * between(0.15, 2) / HOUR,
        leak_for_wind=between(2e-5, 4e-4),
        condensation_m_s=between(5e-4, 4e-3),
        dark_crop_m_s=leaf_area * between(5e-4, 3e-3),
        lit_crop_m_s=leaf_area * between(1.5e-3, 7e-3),
        stomata_w_m2=between(10, 200),
        stomata_g_m3=between(8, 40),
        extractors_m_s=height * between(15, 70) / HOUR,
        roof_m_s=between(0.01, 0.05),
        roof_for_wind=between(0.003, 0.025),
        wall_m_s=between(0.008, 0.04),
        wall_for_wind=between(0.004, 0.03),
        opening_curve=between(0.7, 1.4),
        shade_blocks=between(0.2, 0.7),
        shade_insulates=between(0.1, 0.5),
        screen_blocks=between(0.15, 0.5),
        screen_insulates=between(0.35, 0.8),
        screen_w_m2_k=between(1.5, 5),
        screen_weave_m_s=between(3e-4, 2e-3),
        screen_gap_m_s=between(0.08, 0.4),
        heating_w_m2=between(70, 300),
        heating_minutes=np.where(has_pipes, between(8, 45), between(0.7, 4)),
        heating_radiates=np.where(has_pipes, shaded_by_leaves * between(0.15, 0.45), 0.02),
        pad_efficiency=between(0.45, 0.85),
        pad_wetting_minutes=between(1, 6),
        pad_drying_minutes=between(5, 25),
        fog_g_m2_s=between(0.02, 0.3),
    )


def simulate_random_houses(count: int, days: int, rng: np.random.Generator) -> SimulatedHistories:
    """Each house has its own weather, grower and sensors."""
    weather = RandomWeather(rng, count)
    t_ground = weather.mean_temperature + GROUND_ABOVE_OUTSIDE_CELSIUS
    parameters = random_houses(Draws(rng, count))._replace(ground_celsius=t_ground)
    growers = RandomGrowers(rng, weather)
    sensors = RandomSensors(rng, count)
    houses = HouseSimulation(parameters, sensors.t_in, sensors.h_in, t_floor=t_ground)

    marks = STEP_SECONDS * np.arange(SETTLING_STEPS + days * STEPS_PER_DAY)
    values = np.empty((len(marks), len(INPUTS), count))
    for step, mark in enumerate(marks.tolist()):
        for time in range(mark - STEP_SECONDS + MINUTE, mark + MINUTE, MINUTE):
            inputs = growers.act(time, sensors.t_in, sensors.h_in, weather.at(time))
            houses.house = parameters._replace(other_heat_w_m2=growers.lamps_w_m2)
            houses.minute(inputs)
            sensors.feel(time, houses, inputs, growers.vent)
        values[step] = sensors.log()

    sun = sun_inputs(marks[SETTLING_STEPS:, None] + weather.season, weather.latitude, weather.longitude)
    return SimulatedHistories(values[SETTLING_STEPS:], sun)
