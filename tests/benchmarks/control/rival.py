"""A conventional climate computer: stages, timed purges, a gapped screen and temperature integration."""

import math
from collections import deque

from greenhouse_edge.climate.air import water_g_m3
from greenhouse_edge.climate.numbers import clamp
from tests.benchmarks.control.cases import MINUTES_A_DAY, Case
from tests.benchmarks.control.cost import AVERAGE_MINUTES
from tests.benchmarks.control.settings import Settings

SHADE_REST_MINUTES = 10
SCREEN_SUN_DIFFERENTIAL, SCREEN_OUTSIDE_DIFFERENTIAL = 20, 1  # so that the screen does not flap at dawn and dusk
DEAD_ZONE_CELSIUS = 2  # integration never lifts the heating nearer than this to the cooling target


def switch(is_on: bool, excess: float, differential: float) -> bool:
    """On when the excess is above 0, and off again once it has fallen back by the differential."""
    return excess > (-differential if is_on else 0)


class Stages:
    def __init__(self, count: int, spacing: float, differential: float) -> None:
        self._count, self._spacing, self._differential = count, spacing, differential
        self._on = 0

    def needed(self, excess: float) -> int:
        while self._on < self._count and excess > self._on * self._spacing:
            self._on += 1
        while self._on and excess <= (self._on - 1) * self._spacing - self._differential:
            self._on -= 1
        return self._on


class Rival:
    """Call it once a minute."""

    def __init__(self, case: Case, settings: Settings) -> None:
        self._settings, self._targets = settings, case.targets
        self._fitted = frozenset(case.devices)
        self._ranks = [(kind, case.devices[:device].count(kind)) for device, kind in enumerate(case.devices)]
        self._fans = Stages(case.devices.count("fan"), settings.fan_spacing, settings.fan_differential)
        self._heaters = Stages(case.devices.count("heater"), settings.heater_spacing, settings.heater_differential)
        self._humid = self._pad_warm = self._sunny = self._shade_warm = self._shaded = False
        self._dark = self._cold_outside = self._gapped = self._screened = False
        self._sun = self._roof_opening = self._pipes_integral = 0.0
        self._shade_moved = self._purge_started = -math.inf
        self._recent: deque[float] = deque()
        self._recent_sum = 0.0

    def __call__(self, minute: int, reading: dict[str, float]) -> list[float]:
        settings, fitted = self._settings, self._fitted
        too_warm = reading["t_in"] - self._targets.temperature
        too_humid = reading["h_in"] - self._targets.humidity
        self._humid = switch(self._humid, too_humid - settings.humidity_offset, settings.humidity_differential)
        self._sun += (reading.get("radiation", 0) - self._sun) / settings.sun_smoothing_minutes

        wanted: dict[str, float] = {}  # a number of stages, or the level of a single device
        if "fan" in fitted:
            wanted["fan"] = self._fans.needed(too_warm - settings.fan_offset) or self._purge(minute, reading)
        if "pad" in fitted:
            wanted["pad"] = self._pad(too_warm, too_humid) and wanted["fan"] > 0
        if "roof" in fitted:
            wanted["roof"] = self._roof(too_warm, too_humid)
        if "shade" in fitted:
            wanted["shade"] = self._shade(minute, too_warm, "radiation" in reading)
        if "screen" in fitted:
            wanted["screen"] = self._screen(reading["t_out"], too_warm, too_humid)
        if "heater" in fitted:
            wanted["heater"] = self._heaters.needed(self._too_cold(reading["t_in"]))
        if "pipes" in fitted:
            wanted["pipes"] = self._pipes(self._too_cold(reading["t_in"]))
        return [1.0 if wanted[kind] > rank + 1 else max(wanted[kind] - rank, 0.0) for kind, rank in self._ranks]

    def _purge(self, minute: int, reading: dict[str, float]) -> bool:
        """One fan runs for a set time, if that dries the house and does not chill it."""
        settings = self._settings
        since = minute - self._purge_started
        if since < settings.purge_minutes:
            return True
        rested = since >= settings.purge_minutes + settings.purge_rest_minutes
        if not (rested and self._humid and reading["t_in"] > self._targets.heat_below + settings.purge_margin):
            return False
        drier_outside = water_g_m3(reading["t_in"], reading["h_in"]) - water_g_m3(reading["t_out"], reading["h_out"])
        if drier_outside <= settings.purge_drier_g_m3:
            return False
        self._purge_started = minute
        return True

    def _pad(self, too_warm: float, too_humid: float) -> bool:
        settings = self._settings
        self._pad_warm = switch(self._pad_warm, too_warm - settings.pad_offset, settings.pad_differential)
        return self._pad_warm and too_humid < settings.pad_humidity_offset

    def _roof(self, too_warm: float, too_humid: float) -> float:
        settings = self._settings
        to_cool = (too_warm - settings.roof_offset) / settings.roof_band
        to_dry = (too_humid - settings.roof_humidity_offset) * settings.roof_per_humid_percent
        opening = clamp(max(to_cool, to_dry))
        if abs(opening - self._roof_opening) >= settings.roof_least_step or opening in (0, 1):
            self._roof_opening = opening
        return self._roof_opening

    def _shade(self, minute: int, too_warm: float, sees_sun: bool) -> bool:
        settings = self._settings
        if sees_sun:
            self._sunny = switch(self._sunny, self._sun - settings.shade_sun, settings.shade_sun_differential)
        else:
            self._sunny = settings.shade_from_hour <= minute % MINUTES_A_DAY / 60 < settings.shade_until_hour
        self._shade_warm = switch(self._shade_warm, too_warm - settings.shade_offset, settings.shade_differential)
        wanted = self._sunny and self._shade_warm
        if wanted != self._shaded and minute - self._shade_moved >= SHADE_REST_MINUTES:
            self._shaded, self._shade_moved = wanted, minute
        return self._shaded

    def _screen(self, t_out: float, too_warm: float, too_humid: float) -> float:
        settings = self._settings
        self._dark = switch(self._dark, settings.screen_sun - self._sun, SCREEN_SUN_DIFFERENTIAL)
        self._cold_outside = switch(self._cold_outside, settings.screen_outside - t_out, SCREEN_OUTSIDE_DIFFERENTIAL)
        self._gapped = switch(self._gapped, too_humid - settings.gap_humidity_offset, settings.humidity_differential)
        self._screened = self._dark and self._cold_outside and too_warm < 0
        return self._screened * (1 - settings.screen_gap * self._gapped)

    def _pipes(self, too_cold: float) -> float:
        settings = self._settings
        proportional = too_cold / settings.pipes_band
        self._pipes_integral = clamp(self._pipes_integral + proportional / settings.pipes_integral_minutes)
        return clamp(proportional + self._pipes_integral)

    def _too_cold(self, t_in: float) -> float:
        """How far the house is under the heating set point."""
        settings, targets = self._settings, self._targets
        set_point = targets.heat_below + settings.heating_offset + settings.humid_lift * self._humid
        if targets.average is not None:
            shortfall = targets.average + settings.integration_margin - self._mean_with(t_in)
            lift = clamp(settings.integration_gain * shortfall, 0, settings.integration_most)
            set_point += lift if self._screened else lift * settings.integration_unscreened
        return min(set_point, targets.temperature - DEAD_ZONE_CELSIUS) - t_in

    def _mean_with(self, t_in: float) -> float:
        """Of the last 72 hours, or of as many as there have been."""
        self._recent.append(t_in)
        self._recent_sum += t_in
        if len(self._recent) > AVERAGE_MINUTES:
            self._recent_sum -= self._recent.popleft()
        return self._recent_sum / len(self._recent)
