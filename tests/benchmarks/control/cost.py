"""What a run cost. The prices are written out here, so that a change to the plan's own prices cannot move the score."""

from typing import NamedTuple

import numpy as np

from tests.benchmarks.control.cases import BLOCKS_LIGHT, FLOOR_M2, FULL_WATTS, MINUTES_A_DAY, Targets
from tests.benchmarks.control.equipment import Acting

AVERAGE_MINUTES = 3 * MINUTES_A_DAY
HOURS_A_DAY = 24
KWH_PER_WATT_DAY, MJ_PER_WATT_DAY = 0.024, 0.0864


class Trace(NamedTuple):
    """Each holds a value for every minute. The air is the true one."""

    t_in: np.ndarray
    h_in: np.ndarray
    radiation: np.ndarray
    wear: np.ndarray
    running: Acting


class Amounts(NamedTuple):
    """For a day. Energy and light are for a m² of floor."""

    heat_kwh: float
    power_kwh: float
    starts: float
    light_lost_mj: float
    warm_celsius_hours: float
    cold_celsius_hours: float
    humid_percent_hours: float
    under_average_celsius: float

    @property
    def cents(self) -> float:
        return sum(amount * price for amount, price in zip(self, CENTS, strict=True))


CENTS = Amounts(
    heat_kwh=6,
    power_kwh=25,
    starts=0.005,
    light_lost_mj=0.3,
    warm_celsius_hours=0.3,
    cold_celsius_hours=0.3,
    humid_percent_hours=0.03,
    under_average_celsius=3,
)


def amounts(trace: Trace, targets: Targets, minutes: slice) -> Amounts:
    def mean(values: np.ndarray) -> float:
        """Of what is above 0."""
        return float(values[minutes].clip(0).mean())

    running = trace.running
    heat_watts = FULL_WATTS["heater"] * running.heater + FULL_WATTS["pipes"] * running.pipes
    power_watts = FULL_WATTS["fan"] * running.fan + FULL_WATTS["pad"] * running.pad
    light_passed = (1 - BLOCKS_LIGHT["shade"] * running.shade) * (1 - BLOCKS_LIGHT["screen"] * running.screen)
    return Amounts(
        heat_kwh=KWH_PER_WATT_DAY * mean(heat_watts) / FLOOR_M2,
        power_kwh=KWH_PER_WATT_DAY * mean(power_watts) / FLOOR_M2,
        starts=MINUTES_A_DAY * mean(trace.wear),
        light_lost_mj=MJ_PER_WATT_DAY * mean(trace.radiation * (1 - light_passed)),
        warm_celsius_hours=HOURS_A_DAY * mean(trace.t_in - targets.temperature),
        cold_celsius_hours=HOURS_A_DAY * mean(targets.heat_below - trace.t_in),
        humid_percent_hours=HOURS_A_DAY * mean(trace.h_in - targets.humidity),
        under_average_celsius=0.0 if targets.average is None else mean(_under_average(trace.t_in, targets.average)),
    )


def _under_average(t_in: np.ndarray, average: float) -> np.ndarray:
    """It is 0 in the first 72 hours, which have no such mean yet."""
    sums = t_in.cumsum()
    under = np.zeros(len(t_in))
    under[AVERAGE_MINUTES:] = average - (sums[AVERAGE_MINUTES:] - sums[:-AVERAGE_MINUTES]) / AVERAGE_MINUTES
    return under
