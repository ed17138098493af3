"""What the equipment should do by itself if the controller stopped now.

A device can hold one level for a while, and then another for good. The first suits the coming hours. The second must
do the lesser harm at any hour: ventilation where the days need it and the nights allow it, and else a shut house.
"""

from greenhouse_bridge.actuators import SafeState
from greenhouse_edge.climate.kinds import KINDS, NARROWEST, Kind, Levels, Output
from greenhouse_edge.climate.numbers import DAY, HOUR, MINUTE
from greenhouse_edge.config import Config
from greenhouse_edge.control.blind.evidence import Evidence, Sighting
from greenhouse_edge.control.blind.ventilation import CHILL_MARGIN_CELSIUS, GREAT_NEED, LEAST_NEED
from greenhouse_edge.control.exposure import INLET_IN_ANY_WIND
from greenhouse_edge.control.situation import Situation

SUN_WARMS_FROM_DAYLIGHT = 0.15  # the sine of 9°
SEARCH_STEP_SECONDS = 15 * MINUTE
EVENING_SECONDS = HOUR  # how long a house that is still hot at dusk takes to cool
MORNING_SECONDS = 2 * HOUR  # and how long a chilly morning takes to become mild
COLD_DAY_SECONDS = 3 * HOUR  # a cloud may come, and the fans would not know
FREEZING_DAY_SECONDS = HOUR

HOURS_OF_A_WHOLE_DAY = 20
USUAL_NIGHT_DROP_CELSIUS = 12.0
# After a day of great need, a shut house would be cooked. A night of ventilation only chills, if it is frost-free.
FROST_FREE_CELSIUS = 4.0
HOURS_OF_A_HOT_DAY = 4  # no house needs so much for so long on a freezing day
SUMMER_DAY_CELSIUS = 20.0
WIDEST_UNWATCHED_ROOF = 0.5  # nobody will watch the wind and the rain


class SafeStates:
    def __init__(self, config: Config) -> None:
        self._site = config.site
        self._has_fans = bool(config.fans)
        self._chilly_below = config.control.frost_limit + CHILL_MARGIN_CELSIUS
        self._is_day = False
        self._found_at = 0.0
        self._turns_at = 0.0

    def of(
        self, evidence: Evidence, now: Situation, need: float, usual: Levels, storm: bool
    ) -> dict[Output, SafeState]:
        """`need` is the ventilation that the heat calls for, and `usual` the levels without limits and overrides."""
        air = self._ventilation(evidence, now, need)
        states = {}
        for output, kind in KINDS.items():
            at_first = self._level(kind, air.level, usual[output], storm)
            afterwards = self._level(kind, air.afterwards, kind.rest, storm)
            states[output] = SafeState(at_first, air.seconds, afterwards)
        return states

    def _level(self, kind: Kind, ventilation: float, usual: float, storm: bool) -> float:
        if kind.unattended is not None:
            return kind.unattended
        if kind.effect == "extracts":
            return ventilation
        if kind.effect in ("opens", "admits"):
            widest = WIDEST_UNWATCHED_ROOF if kind.open_to_sky else 1
            if storm:  # the device keeps this level long after the storm has passed, so it cannot be a shut house
                widest = INLET_IN_ANY_WIND if kind.effect == "admits" and self._has_fans else NARROWEST
            return kind.working(min(max(ventilation, NARROWEST), widest) if ventilation else 0)
        if storm and kind.storm is not None:
            return kind.storm
        needs_air = kind.effect == "evaporates"
        needs_a_shut_house = kind.effect == "insulates"
        return kind.rest if (needs_air and not ventilation) or (needs_a_shut_house and ventilation) else usual

    def _ventilation(self, evidence: Evidence, now: Situation, need: float) -> SafeState:
        until_the_turn = self._seconds_until_the_turn(now.weather.time)
        hours, t_out = evidence.last_day(now.weather.time), now.outside
        need = need if need >= LEAST_NEED else 0
        peak = max([need, *(hour.need for hour in hours if hour.need >= LEAST_NEED)])
        if len(hours) < HOURS_OF_A_WHOLE_DAY and t_out is not None and t_out >= SUMMER_DAY_CELSIUS:
            peak = max(peak, GREAT_NEED)
        afterwards = peak if self._nights_allow(peak, hours, t_out) else 0

        if not self._is_day:
            if afterwards:
                return SafeState(need, until_the_turn + self._morning_seconds(t_out), afterwards)
            return SafeState(need, EVENING_SECONDS if need else until_the_turn, 0)
        if t_out is None:
            was_a_hot_day = sum(hour.need >= GREAT_NEED for hour in hours) >= HOURS_OF_A_HOT_DAY
            return SafeState(peak if need or was_a_hot_day else 0, until_the_turn, afterwards)
        if t_out >= self._chilly_below:
            return SafeState(peak, until_the_turn, afterwards)
        if afterwards:
            return SafeState(need, MORNING_SECONDS, afterwards)
        return SafeState(need, min(until_the_turn, COLD_DAY_SECONDS if t_out > 0 else FREEZING_DAY_SECONDS), 0)

    def _morning_seconds(self, t_out: float | None) -> float:
        return MORNING_SECONDS if t_out is not None and t_out < self._chilly_below else 0

    def _nights_allow(self, peak: float, hours: list[Sighting], t_out: float | None) -> bool:
        if t_out is None:  # then only the house can tell: it needed cooling all night
            night = [hour.need for hour in hours if hour.weather.is_dark]
            return len(hours) >= HOURS_OF_A_WHOLE_DAY and min(night, default=0) >= LEAST_NEED
        known = [hour.weather.t_out for hour in hours if hour.weather.t_out is not None]
        coming_night = t_out if len(known) >= HOURS_OF_A_WHOLE_DAY else t_out - USUAL_NIGHT_DROP_CELSIUS
        return min([coming_night, *known]) >= (FROST_FREE_CELSIUS if peak >= GREAT_NEED else self._chilly_below)

    def _seconds_until_the_turn(self, time: float) -> float:
        """Until the sun stops warming the house, or starts to. A polar day or night gives a day."""

        def is_day(later: float) -> bool:
            return self._site.daylight(time + later) >= SUN_WARMS_FROM_DAYLIGHT

        if not self._found_at <= time < self._turns_at:
            self._is_day = is_day(0)
            steps = range(SEARCH_STEP_SECONDS, DAY, SEARCH_STEP_SECONDS)
            self._found_at = time
            self._turns_at = time + next((later for later in steps if is_day(later) != self._is_day), DAY)
        return self._turns_at - time
