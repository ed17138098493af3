"""Drying by changing the air. In mild weather it goes on as long as it must; in the cold, it comes in short purges."""

from typing import NamedTuple

from greenhouse_edge.actuators.stages import sizes_of
from greenhouse_edge.climate.air import water_g_m3
from greenhouse_edge.config import Config, Control
from greenhouse_edge.control.feedback.pid import Pid
from greenhouse_edge.control.feedback.purging import HouseNow, Purging
from greenhouse_edge.control.schedule import Goal
from greenhouse_edge.control.situation import Situation

INTEGRAL_MINUTES = 30
RELEASE_PERCENT = 4.0  # once started, it dries to this far below the ceiling, so that a fan is not started in vain
LEAST_DRIER_G_M3 = 0.5
USUAL_DRYING_ABOVE_CELSIUS = 15.0
SPARE_CELSIUS = 1.0  # a house without a heater needs this much above its floor to start drying
COLD_BELOW_FLOOR_CELSIUS = 4.0  # outside air that is colder than this would soon use up the spare warmth
PURGE_CHILL_CELSIUS = 1.5  # under `heat_below`; the heater is not keeping up


class DryingNeed(NamedTuple):
    level: float = 0.0
    is_purge: bool = False
    may_use_fans: bool = True
    is_too_cold: bool = False
    """A purge is due, and is left out."""


NO_DRYING = DryingNeed()


def first_stage(config: Config) -> float:
    """The least demand that runs a fan without pause."""
    relays = sizes_of([fan for fan in config.fans if fan.kind == "relay"]).values()
    if relays:
        return min(relays) / sum(relays)
    return min((fan.min_speed for fan in config.fans), default=0.0)


def drying_floor(settings: Control, goal: Goal) -> float:
    """Only warmth above this temperature may be spent on drying."""
    given = [floor for floor in (settings.drying_above, goal.given_heat_below) if floor is not None]
    return max(given, default=USUAL_DRYING_ABOVE_CELSIUS)


class Drying:
    def __init__(self, config: Config) -> None:
        self._settings = config.control
        self._has_heater = bool(config.heaters)
        self._first_stage = first_stage(config)
        self.pid = Pid(config.control.humidity_band, INTEGRAL_MINUTES)
        self._is_drying = False
        self._purging = Purging(config.control, fan_level=self._first_stage or config.control.drying_limit)

    def need(self, now: Situation, house: HouseNow, overruled: bool) -> DryingNeed:
        self._purging.count_time(now)
        ceiling, t_in, h_in = now.goal.humidity, house.t_in, now.h_in
        if h_in is None or ceiling is None:
            self.pid.lose_track()
            return self._stop()
        is_possible = bool(self._settings.drying_limit) and self._outside_is_drier(now, t_in, h_in)
        most = max(self._settings.drying_limit, self._first_stage) if is_possible else 0
        level = max(self.pid.update(h_in, ceiling, now.seconds, ceiling=most, frozen=overruled), self._first_stage)
        if not is_possible:
            return self._stop()

        floor = drying_floor(self._settings, now.goal)
        has_warmth_to_spare = t_in > floor + (0 if self._is_drying or self._purging.present else SPARE_CELSIUS)
        is_cold = now.outside is None or now.outside < floor - COLD_BELOW_FLOOR_CELSIUS
        if has_warmth_to_spare and not (is_cold or house.heating):
            self._is_drying = h_in > ceiling - (RELEASE_PERCENT if self._is_drying else 0)
            return DryingNeed(level) if self._is_drying else NO_DRYING

        self._is_drying = False
        if self._has_heater:
            may_purge = t_in > now.goal.heat_below - PURGE_CHILL_CELSIUS
        else:
            may_purge = has_warmth_to_spare and now.outside is not None and now.outside > 0
        if not may_purge:
            return self._stop()
        if purge := self._purging.update(now, house, over_percent=h_in - ceiling):
            return DryingNeed(purge.level, is_purge=True, may_use_fans=purge.by_fans)
        return DryingNeed(is_too_cold=self._purging.is_too_cold)

    def _stop(self) -> DryingNeed:
        self._is_drying = False
        self._purging.stop()
        return NO_DRYING

    def _outside_is_drier(self, now: Situation, t_in: float, h_in: float) -> bool:
        """Without an outside station, a house that has to be heated is warmer than the air outside, and so wetter."""
        t_out, h_out = now.weather.t_out, now.inputs.value("h_out")
        if t_out is None:
            return self._has_heater and t_in < now.goal.temperature - COLD_BELOW_FLOOR_CELSIUS
        drier_by: float = water_g_m3(t_in, h_in) - water_g_m3(t_out, 100 if h_out is None else h_out)
        return drier_by >= LEAST_DRIER_G_M3
