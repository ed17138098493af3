"""A purge lets moist air out of a house for a few minutes: when the next is due, and how it can spare the crop."""

from typing import NamedTuple

from greenhouse_edge.climate.kinds import with_effect
from greenhouse_edge.climate.numbers import MINUTE, ramp
from greenhouse_edge.config import Control
from greenhouse_edge.control.blind.heating import SUN_CELSIUS_PER_W_M2, USUAL_FULL_LIFT_CELSIUS
from greenhouse_edge.control.situation import Situation

# Five minutes of one fan change most of the air, and too little of the heat in crop and soil leaves with it.
PURGE_SECONDS = 5 * MINUTE
SHORTEST_REST_SECONDS = 15 * MINUTE
LONGEST_REST_SECONDS = 40 * MINUTE
# Heated air is dear, so a purge waits until the humidity is clearly over. The worse it is, the sooner the next.
PURGE_OVER_PERCENT = 3.0
URGENT_OVER_PERCENT = 10.0

# The air cools faster than a sensor can show, so the chill has to be foreseen.
FULL_FANS_DILUTION = 3.0  # after a purge by all of a house's fans, a quarter of its lead over the outside air is left
GAP_AS_SHARE_OF_FANS = 2 / 3  # what a gap lets in, in a fresh breeze, against fans at the same level
# A fan that draws through a roof or wall lets the wind in too. Such a house has its gap, and need take no risk.
GAP_PREFERRED_WITHIN_CELSIUS = 4.0
OUTSIDE_ERROR_CELSIUS = 1.5  # a sensor near a heated house reads warm
# Without that sensor, the house's lead is what the heating and the sun give it, and what a screen and the soil keep.
KEPT_LEAD_CELSIUS = 10.0


class Purge(NamedTuple):
    level: float
    by_fans: bool


class HouseNow(NamedTuple):
    """What decides how a purge would go."""

    t_in: float
    heating: float
    can_open: bool
    """A roof or wall works, and the weather allows it."""


class Purging:
    def __init__(self, settings: Control, fan_level: float) -> None:
        self._settings = settings
        self._by_fans = Purge(fan_level, by_fans=True)
        self._by_a_gap = Purge(settings.drying_limit, by_fans=False)
        self._seconds_left = 0.0
        self._rested = 0.0  # from the start, so that restarts cannot string purges together
        self.present: Purge | None = None
        self.is_too_cold = False
        """One is due, and would chill the crop."""

    def count_time(self, now: Situation) -> None:
        """A fan's minimum time may outlast a purge, so the rest counts only while the house is shut."""
        self._seconds_left -= now.seconds
        if self._seconds_left <= 0:
            self.stop()
        is_open = any(now.orders[output].working for output in with_effect("extracts", "opens") if output in now.orders)
        self._rested = 0.0 if is_open or self.present else self._rested + now.seconds

    def update(self, now: Situation, house: HouseNow, over_percent: float) -> Purge | None:
        urgency = ramp(over_percent, PURGE_OVER_PERCENT, URGENT_OVER_PERCENT)
        rest = LONGEST_REST_SECONDS - urgency * (LONGEST_REST_SECONDS - SHORTEST_REST_SECONDS)
        is_due = over_percent >= PURGE_OVER_PERCENT and self._rested >= rest
        if is_due and (purge := self._safe_purge(now, house)):
            self.present, self._seconds_left, self._rested = purge, PURGE_SECONDS, 0.0
        self.is_too_cold = is_due and not self.present
        return self.present

    def stop(self) -> None:
        self.present = None

    def _safe_purge(self, now: Situation, house: HouseNow) -> Purge | None:
        """None if every way would take the house to its frost limit."""

        def degrees_to_spare(purge: Purge) -> float:
            dilution = FULL_FANS_DILUTION * purge.level * (1 if purge.by_fans else GAP_AS_SHARE_OF_FANS)
            chill = _lead_over_outside(now, house) * dilution / (1 + dilution)
            return house.t_in - chill - self._settings.frost_limit

        ways = [self._by_fans]
        if house.can_open and degrees_to_spare(self._by_fans) <= GAP_PREFERRED_WITHIN_CELSIUS:
            ways.insert(0, self._by_a_gap)
        return next((purge for purge in ways if degrees_to_spare(purge) > 0), None)


def _lead_over_outside(now: Situation, house: HouseNow) -> float:
    """In °C. It errs on the cold side."""
    if now.outside is not None:
        return house.t_in - now.outside + OUTSIDE_ERROR_CELSIUS
    return KEPT_LEAD_CELSIUS + USUAL_FULL_LIFT_CELSIUS * house.heating + SUN_CELSIUS_PER_W_M2 * now.weather.sun
