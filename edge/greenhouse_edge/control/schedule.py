"""The targets at a given time: the grower's seasons and periods, with ramps between them."""

from datetime import date, datetime
from typing import NamedTuple

from greenhouse_edge.climate.air import saturation_kpa
from greenhouse_edge.climate.numbers import MINUTE, clamp
from greenhouse_edge.config import Control, Site
from greenhouse_edge.config.targets import Period, Targets
from greenhouse_edge.control.periods import PeriodStart, starts_around
from greenhouse_edge.requests import SetPoints

DRIEST_PERCENT = 30  # a VPD floor in cold air would ask for the impossible
# Without `heat_below`, a heater keeps most crops growing, and well out of the fans' way.
USUAL_HEAT_BELOW_CELSIUS = 15.0
USUAL_BAND_CELSIUS = 3.0


class Goal(NamedTuple):
    """What the controller aims at."""

    temperature: float
    heat_below: float
    humidity: float | None
    """A ceiling. A VPD floor becomes one at the present temperature, so it is None while that is unknown."""
    heat_below_is_given: bool
    average: float | None = None

    def within_the_band(self, margin: float) -> float:
        """A margin on one end of the band, but small enough to leave half of it between those of both ends."""
        return min(margin, (self.temperature - self.heat_below) / 4)

    @property
    def given_heat_below(self) -> float | None:
        return self.heat_below if self.heat_below_is_given else None


class Schedule:
    """Gives the goal for any time."""

    def __init__(self, site: Site, settings: Control) -> None:
        self._site = site
        self._settings = settings
        self._day: date | None = None
        self._starts: list[PeriodStart] = []
        self.requested = SetPoints()
        """What has come over MQTT. It goes before the config, in every period."""

    def request(self, request: SetPoints) -> None:
        """Changes the targets that it names; naming none clears all. Raises ValueError for a contradiction."""
        named = request.model_dump(include=set(Targets.model_fields), exclude_unset=True)
        if named.keys() & {"humidity", "vpd"}:
            named = {"humidity": None, "vpd": None} | named
        requested = self.requested.model_copy(update=named) if named else SetPoints()
        self._settings.check(requested)
        self.requested = requested

    def goal(self, now: datetime, t_in: float | None) -> Goal:
        """Each period ramps from where the one before it had got to."""
        today = now.astimezone(self._site.timezone).date()
        plan = self._settings.plan_for(today)
        if today != self._day:
            self._day = today
            self._starts = starts_around(today, plan.periods, self._site)
        begun = [start for start in self._starts if start.actual <= now]
        ends = [*(start.actual for start in begun[1:]), now]
        goal = self._goal_of(plan.base, t_in)
        for start, end in zip(begun, ends, strict=False):
            aim = self._goal_of(plan.base.under(start.period), t_in)
            goal = _part_way(goal, aim, _share_of_ramp(start.period, (end - start.actual).total_seconds()))
        return goal._replace(average=plan.average)

    def _goal_of(self, configured: Targets, t_in: float | None) -> Goal:
        targets = configured.under(self.requested)
        assert targets.temperature is not None  # the base has one
        humidity = targets.humidity
        if targets.vpd is not None and t_in is not None:
            humidity = clamp(100 * (1 - targets.vpd / saturation_kpa(t_in)), DRIEST_PERCENT, 100)
        if targets.heat_below is not None:
            return Goal(targets.temperature, targets.heat_below, humidity, heat_below_is_given=True)
        usual = min(USUAL_HEAT_BELOW_CELSIUS, targets.temperature - USUAL_BAND_CELSIUS)
        return Goal(
            targets.temperature, max(usual, self._settings.frost_limit + 1), humidity, heat_below_is_given=False
        )


def _part_way(origin: Goal, aim: Goal, share: float) -> Goal:
    if share == 1:
        return aim

    def between(start: float, end: float) -> float:
        return start + share * (end - start)

    return aim._replace(
        temperature=between(origin.temperature, aim.temperature),
        heat_below=between(origin.heat_below, aim.heat_below),
        humidity=None if origin.humidity is None or aim.humidity is None else between(origin.humidity, aim.humidity),
    )


def _share_of_ramp(period: Period, seconds: float) -> float:
    return clamp(seconds / (MINUTE * period.ramp_minutes)) if period.ramp_minutes else 1
