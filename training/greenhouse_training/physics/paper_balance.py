"""The paper's heat and humidity balances, equations 1 and 10. Only `greenhouse study` uses them.

Each is d(value)/dt = rate × (target − value). The air's time constant can be seconds, so a step solves that exactly
for a frozen rate and target. It cannot overshoot, however long it is.
"""

import math
from typing import NamedTuple

from greenhouse_edge.climate.air import Number
from greenhouse_edge.house.envelope import AIR_J_M3_K, HouseInputs, outer_convection
from greenhouse_training.physics import paper_equations as paper
from greenhouse_training.physics.paper_equations import PaperHouse


class PaperState(NamedTuple):
    """The air is the paper's only store."""

    t_in: Number
    h_in: Number


def humidity(state: PaperState) -> Number:
    """In %."""
    return state.h_in.clip(0, 100)


def step(house: PaperHouse, state: PaperState, weather: HouseInputs, seconds: float) -> PaperState:
    """The state after `seconds` of steady weather. The paper's house has no equipment."""
    flow = paper.air_flow(house, house.air_changes_per_hour)
    outer = outer_convection(weather.wind)
    inner = paper.inner_convection(house, state.t_in, weather.t_out, flow)
    u_value = paper.cover_u_value(house, outer, inner)

    # In W/K. The air settles where `heat` equals `conductance` times its temperature.
    to_outside = paper.cover_conductance(house, u_value) + paper.infiltration_conductance(flow)
    to_sky = paper.long_wave_conductance(house, outer)
    conductance = to_outside + to_sky
    sun = paper.solar_gain(house, weather.radiation)
    heat = sun + to_outside * weather.t_out + to_sky * paper.sky_temperature(weather.t_out)

    heat_rate = conductance / (AIR_J_M3_K * house.volume_m3)
    humidity_rate = paper.wind_flow(house, weather.wind) / house.volume_m3
    return PaperState(
        t_in=_approach(state.t_in, heat / conductance, heat_rate * seconds),
        h_in=_approach(state.h_in, weather.h_out, humidity_rate * seconds),
    )


def _approach(value: Number, target: Number, time_constants: Number) -> Number:
    return target + (value - target) * math.e**-time_constants
