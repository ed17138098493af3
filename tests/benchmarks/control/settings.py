"""The rival's settings. Each has a customary value, a range for tuning, and the equipment that it belongs to."""

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from tests.benchmarks.control.cases import Case

HEATING = "heater pipes"


class Range(NamedTuple):
    low: float
    high: float


def setting(usual: float, low: float, high: float, kinds: str, only_if: Any = lambda _: True) -> Any:
    def matters(case: Case) -> bool:
        return not set(kinds.split()).isdisjoint(case.devices) and only_if(case)

    return field(default=usual, metadata={"range": Range(low, high), "matters": matters})


def sees_sun(case: Case) -> bool:
    return case.has_solar_sensor


def needs_clock(case: Case) -> bool:
    return not case.has_solar_sensor


def has_average(case: Case) -> bool:
    return case.targets.average is not None


@dataclass(frozen=True, slots=True)
class Settings:
    """An offset is added to the target. A differential is how far the value must go back before the switch lets go."""

    fan_offset: float = setting(-1.5, -8, 3, "fan")
    fan_spacing: float = setting(0.7, 0, 4, "fan")
    fan_differential: float = setting(1, 0.1, 5, "fan")

    roof_offset: float = setting(-1.5, -6, 3, "roof")
    roof_band: float = setting(4, 0.5, 15, "roof")
    roof_per_humid_percent: float = setting(0.01, 0, 0.1, "roof")
    roof_humidity_offset: float = setting(-1, -8, 10, "roof")
    roof_least_step: float = setting(0.03, 0.005, 0.2, "roof")

    pad_offset: float = setting(0, -8, 4, "pad")
    pad_differential: float = setting(1.5, 0.1, 6, "pad")
    pad_humidity_offset: float = setting(0, -15, 15, "pad")

    shade_sun: float = setting(400, 0, 1100, "shade", sees_sun)
    shade_sun_differential: float = setting(100, 0, 400, "shade", sees_sun)
    shade_from_hour: float = setting(10, 6, 14, "shade", needs_clock)
    shade_until_hour: float = setting(17, 13, 21, "shade", needs_clock)
    shade_offset: float = setting(1, -8, 8, "shade")
    shade_differential: float = setting(2, 0.1, 8, "shade")
    sun_smoothing_minutes: float = setting(10, 1, 40, "shade screen", sees_sun)

    heating_offset: float = setting(0.7, -2, 4, HEATING)
    heater_spacing: float = setting(0.7, 0, 3, "heater")
    heater_differential: float = setting(1, 0.1, 4, "heater")
    pipes_band: float = setting(3, 0.5, 12, "pipes")
    pipes_integral_minutes: float = setting(60, 10, 400, "pipes")
    humid_lift: float = setting(0.5, 0, 4, HEATING)

    screen_sun: float = setting(50, 1, 400, "screen")
    screen_outside: float = setting(12, 0, 25, "screen")
    screen_gap: float = setting(0.05, 0, 0.4, "screen")
    gap_humidity_offset: float = setting(-1, -8, 13, "screen")

    humidity_offset: float = setting(-1, -8, 13, f"fan {HEATING}")
    humidity_differential: float = setting(4, 0.5, 12, f"fan {HEATING}")
    purge_minutes: float = setting(5, 3, 40, "fan")
    purge_rest_minutes: float = setting(15, 0, 90, "fan")
    purge_margin: float = setting(0, -5, 8, "fan")
    purge_drier_g_m3: float = setting(0, 0, 6, "fan")

    integration_gain: float = setting(4, 0, 30, HEATING, has_average)
    integration_margin: float = setting(0.3, -1, 3, HEATING, has_average)
    integration_most: float = setting(5, 0, 12, HEATING, has_average)
    integration_unscreened: float = setting(0.7, 0, 1.5, HEATING, has_average)


def ranges(case: Case) -> dict[str, Range]:
    """Of the settings that make a difference in this house."""
    return {each.name: each.metadata["range"] for each in fields(Settings) if each.metadata["matters"](case)}
