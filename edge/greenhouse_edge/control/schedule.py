"""The targets at a given time: the grower's seasons and periods, with ramps between them."""

from datetime import date, datetime
from typing import NamedTuple

from greenhouse_edge.climate.air import saturation_kpa
from greenhouse_edge.climate.numbers import MINUTE, clamp
from greenhouse_edge.config import Control, Site
from greenhouse_edge.config.places import TARGET_KEYS, Place
from greenhouse_edge.config.targets import Period, Season, Targets
from greenhouse_edge.control.periods import PeriodStart, starts_around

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
        self.settings = settings
        self._day: date | None = None
        self._starts: list[PeriodStart] = []

    def goal(self, now: datetime, t_in: float | None) -> Goal:
        """Each period ramps from where the one before it had got to."""
        plan = self.settings.plan_in(self.season_at(now))
        begun = self._begun(now)
        ends = [*(start.actual for start in begun[1:]), now]
        goal = self._goal_of(plan.base, t_in)
        for start, end in zip(begun, ends, strict=False):
            aim = self._goal_of(plan.base.under(start.period), t_in)
            goal = _part_way(goal, aim, _share_of_ramp(start.period, (end - start.actual).total_seconds()))
        return goal._replace(average=plan.average)

    def place_in_force(self, now: datetime) -> Place:
        season, begun = self.season_at(now), self._begun(now)
        if not begun:
            return Place(season)
        return Place(season if season and season.periods else None, begun[-1].period)

    def targets_of(self, place: Place, season: Season | None) -> dict[str, float]:
        """With all that it inherits. A period that every season shares inherits from the present `season`."""
        is_shared = place.period and not place.season and not (season and season.periods)
        plan = self.settings.plan_in(season if is_shared else place.season)
        targets = plan.base.under(place.period) if place.period else plan.base
        values = dict(targets) | {
            "heat_below": self._goal_of(targets, None).heat_below,
            "average": None if place.period else plan.average,
        }
        return {name: value for name in TARGET_KEYS if (value := values[name]) is not None}

    def season_at(self, now: datetime) -> Season | None:
        return self.settings.season_on(now.astimezone(self._site.timezone).date())

    def _begun(self, now: datetime) -> list[PeriodStart]:
        """The starts of the last days, up to that of the period in force."""
        today = now.astimezone(self._site.timezone).date()
        if today != self._day:
            self._day = today
            self._starts = starts_around(today, self.settings.plan_in(self.season_at(now)).periods, self._site)
        return [start for start in self._starts if start.actual <= now]

    def _goal_of(self, targets: Targets, t_in: float | None) -> Goal:
        assert targets.temperature is not None  # the base has one
        humidity = targets.humidity
        if targets.vpd is not None and t_in is not None:
            humidity = clamp(100 * (1 - targets.vpd / saturation_kpa(t_in)), DRIEST_PERCENT, 100)
        if targets.heat_below is not None:
            return Goal(targets.temperature, targets.heat_below, humidity, heat_below_is_given=True)
        usual = min(USUAL_HEAT_BELOW_CELSIUS, targets.temperature - USUAL_BAND_CELSIUS)
        return Goal(targets.temperature, max(usual, self.settings.frost_limit + 1), humidity, heat_below_is_given=False)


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
