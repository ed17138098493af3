"""A purge lets moist air out of a house for a few minutes: when the next is due, and how it can spare the crop."""

from typing import NamedTuple

from greenhouse_edge.climate.kinds import with_effect
from greenhouse_edge.climate.numbers import MINUTE, ramp
from greenhouse_edge.config import Config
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
GAP_AS_FAN_LEVEL = 0.2  # in a fresh breeze, a gap lets in as much air as this share of the fans
UNSEEN_LEAD_CELSIUS = 25.0  # heaters are sized to keep a house about this far above the coldest night
# A fan that draws through a roof or wall lets the wind in too. Such a house has its gap, and need take no risk.
GAP_PREFERRED_WITHIN_CELSIUS = 4.0


class Purge(NamedTuple):
    level: float
    by_fans: bool


class Purging:
    def __init__(self, config: Config, fan_level: float) -> None:
        self._settings = config.control
        self._fan_level = fan_level
        self._has_openings = any(output in config.fitted for output in config.airing_outputs)
        self._seconds_left = 0.0
        self._rested = 0.0  # from the start, so that restarts cannot string purges together
        self.present: Purge | None = None

    def count_time(self, now: Situation) -> None:
        """A fan's minimum time may outlast a purge, so the rest counts only while the house is shut."""
        self._seconds_left -= now.seconds
        if self._seconds_left <= 0:
            self.stop()
        is_open = any(now.orders[output].working for output in with_effect("extracts", "opens") if output in now.orders)
        self._rested = 0.0 if is_open or self.present else self._rested + now.seconds

    def update(self, now: Situation, t_in: float, over_percent: float) -> Purge | None:
        urgency = ramp(over_percent, PURGE_OVER_PERCENT, URGENT_OVER_PERCENT)
        rest = LONGEST_REST_SECONDS - urgency * (LONGEST_REST_SECONDS - SHORTEST_REST_SECONDS)
        is_due = over_percent >= PURGE_OVER_PERCENT and self._rested >= rest
        if is_due and (purge := self._safe_purge(now, t_in)):
            self.present, self._seconds_left, self._rested = purge, PURGE_SECONDS, 0.0
        return self.present

    def stop(self) -> None:
        self.present = None

    def _safe_purge(self, now: Situation, t_in: float) -> Purge | None:
        """By a fan, or else by a gap. None if either would take the house to its frost limit."""
        outside = t_in - UNSEEN_LEAD_CELSIUS if now.outside is None else now.outside

        def over_frost_limit_after(fan_level: float) -> float:
            lead_left = (t_in - outside) / (1 + FULL_FANS_DILUTION * fan_level)
            return outside + lead_left - self._settings.frost_limit

        if over_frost_limit_after(self._fan_level) > (GAP_PREFERRED_WITHIN_CELSIUS if self._has_openings else 0):
            return Purge(self._fan_level, by_fans=True)
        if self._has_openings and over_frost_limit_after(GAP_AS_FAN_LEVEL) > 0:
            return Purge(self._settings.drying_limit, by_fans=False)
        return None
