"""Drying by changing the air. In mild weather it goes on as long as it must; in the cold, it comes in short purges."""

from typing import NamedTuple

from greenhouse_edge.actuators.stages import sizes_of
from greenhouse_edge.climate.air import water_g_m3
from greenhouse_edge.climate.kinds import with_effect
from greenhouse_edge.climate.numbers import MINUTE, ramp
from greenhouse_edge.config import Config, Control
from greenhouse_edge.control.feedback.pid import Pid
from greenhouse_edge.control.schedule import Goal
from greenhouse_edge.control.situation import Situation

INTEGRAL_MINUTES = 30
RELEASE_PERCENT = 4.0  # once started, it dries to this far below the ceiling, so that a fan is not started in vain
LEAST_DRIER_G_M3 = 0.5
USUAL_DRYING_ABOVE_CELSIUS = 15.0
SPARE_CELSIUS = 1.0  # a house without a heater needs this much above its floor to start drying
COLD_BELOW_FLOOR_CELSIUS = 4.0  # outside air that is colder than this would soon use up the spare warmth

# Five minutes of one fan change most of the air, and too little of the heat in crop and soil leaves with it.
PURGE_SECONDS = 5 * MINUTE
SHORTEST_REST_SECONDS = 15 * MINUTE
LONGEST_REST_SECONDS = 40 * MINUTE
# Heated air is dear, so a purge waits until the humidity is clearly over. The worse it is, the sooner the next.
PURGE_OVER_PERCENT = 3.0
URGENT_OVER_PERCENT = 10.0
PURGE_CHILL_CELSIUS = 1.5  # under `heat_below`; the heater is not keeping up


class DryingNeed(NamedTuple):
    level: float = 0.0
    is_purge: bool = False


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
        self._purge_left = 0.0
        self._rested = 0.0  # from the start, so that restarts cannot string purges together

    def need(self, now: Situation, t_in: float, is_heating: bool, overruled: bool) -> DryingNeed:
        self._count_time(now)
        ceiling, h_in = now.goal.humidity, now.h_in
        if h_in is None or ceiling is None:
            self.pid.lose_track()
            return self._stop()
        is_possible = bool(self._settings.drying_limit) and self._outside_is_drier(now, t_in, h_in)
        most = max(self._settings.drying_limit, self._first_stage) if is_possible else 0
        level = max(self.pid.update(h_in, ceiling, now.seconds, ceiling=most, frozen=overruled), self._first_stage)
        if not is_possible:
            return self._stop()

        floor = drying_floor(self._settings, now.goal)
        has_warmth_to_spare = t_in > floor + (0 if self._is_drying or self._purge_left else SPARE_CELSIUS)
        is_cold = now.outside is None or now.outside < floor - COLD_BELOW_FLOOR_CELSIUS
        if has_warmth_to_spare and not (is_cold or is_heating):
            self._is_drying = h_in > ceiling - (RELEASE_PERCENT if self._is_drying else 0)
            return DryingNeed(level) if self._is_drying else NO_DRYING

        self._is_drying = False
        if self._has_heater:
            may_purge = t_in > now.goal.heat_below - PURGE_CHILL_CELSIUS
        else:
            may_purge = has_warmth_to_spare and now.outside is not None and now.outside > 0
        if not may_purge:
            return self._stop()
        return self._purge(h_in - ceiling)

    def _purge(self, over_percent: float) -> DryingNeed:
        urgency = ramp(over_percent, PURGE_OVER_PERCENT, URGENT_OVER_PERCENT)
        rest = LONGEST_REST_SECONDS - urgency * (LONGEST_REST_SECONDS - SHORTEST_REST_SECONDS)
        if over_percent >= PURGE_OVER_PERCENT and self._rested >= rest:
            self._purge_left = PURGE_SECONDS
            self._rested = 0.0
        if not self._purge_left:
            return NO_DRYING
        return DryingNeed(self._first_stage or self._settings.drying_limit, is_purge=True)

    def _count_time(self, now: Situation) -> None:
        """A fan's minimum time may outlast a purge, so the rest counts only while the house is shut."""
        self._purge_left = max(self._purge_left - now.seconds, 0)
        is_open = any(now.orders[output].working for output in with_effect("extracts", "opens") if output in now.orders)
        self._rested = 0.0 if is_open or self._purge_left else self._rested + now.seconds

    def _stop(self) -> DryingNeed:
        self._is_drying = False
        self._purge_left = 0.0
        return NO_DRYING

    def _outside_is_drier(self, now: Situation, t_in: float, h_in: float) -> bool:
        """Without an outside station, a house that has to be heated is warmer than the air outside, and so wetter."""
        t_out, h_out = now.weather.t_out, now.inputs.value("h_out")
        if t_out is None:
            return self._has_heater and t_in < now.goal.temperature - COLD_BELOW_FLOOR_CELSIUS
        drier_by: float = water_g_m3(t_in, h_in) - water_g_m3(t_out, 100 if h_out is None else h_out)
        return drier_by >= LEAST_DRIER_G_M3
