"""The table [control]: targets, hard limits and gains."""

from collections.abc import Callable
from datetime import date
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple, Self

from pydantic import Field, model_validator

from greenhouse_edge.climate.wording import degrees
from greenhouse_edge.config.base import Celsius, Fraction
from greenhouse_edge.config.targets import DailyTargets, Period, Season, Targets
from greenhouse_edge.system.errors import log

LIMIT_MARGIN_CELSIUS = 2.0
NARROWEST_BAND_CELSIUS = 1.0  # in a narrower one, heaters and fans would take turns all day
USUAL_TEMPERATURE = 25.0
USUAL_HUMIDITY = 85.0
USUAL_FROST_LIMIT = 8.0


class DayPlan(NamedTuple):
    """The targets that hold on one date."""

    base: Targets
    periods: list[Period]
    average: float | None


class Control(DailyTargets):
    seasons: list[Season] = Field([], max_length=12)
    heat_limit: Celsius = 35.0
    given_frost_limit: Celsius | None = Field(None, alias="frost_limit")
    storm_wind_m_s: float = Field(15.0, ge=3, le=80)
    drying_above: Celsius | None = None
    drying_limit: Fraction = 0.3
    shade_above: float | None = Field(None, ge=100, le=1400)
    shade_offset: float = Field(2.0, ge=-5, le=20)
    shade_band: float = Field(4.0, ge=0.5, le=40)
    band: float = Field(4.0, ge=0.5, le=40)
    integral_minutes: float = Field(60.0, ge=2, le=600)
    derivative_minutes: float = Field(1.5, ge=0, le=15)
    humidity_band: float = Field(40.0, ge=5, le=200)
    stage_hysteresis: float = Field(0.3, ge=0, le=0.9)
    weather_gain: float = Field(0.3, ge=0, le=3)
    stagger_seconds: float = Field(10, ge=0, le=300)
    stale_seconds: int | None = Field(None, ge=20, le=3600)
    fallback_extractors: Fraction | None = None
    plan: bool = True
    louvres: bool = False
    shadow: bool = False

    @property
    def base(self) -> Targets:
        return Targets.model_construct(temperature=USUAL_TEMPERATURE, humidity=USUAL_HUMIDITY).under(self)

    @cached_property
    def frost_limit(self) -> float:
        """Unless it is given, it stays out of the way of a crop that is grown cold."""
        if self.given_frost_limit is not None:
            return self.given_frost_limit
        tables = [self, *self.seasons, *self.all_periods]
        floors = [table.heat_below - LIMIT_MARGIN_CELSIUS for table in tables if table.heat_below is not None]
        return min([USUAL_FROST_LIMIT, *floors])

    @property
    def all_periods(self) -> list[Period]:
        return [period for table in (self, *self.seasons) for period in table.periods]

    def season_on(self, day: date) -> Season | None:
        return next((season for season in self.seasons if season.includes(day)), None)

    def check(self, name_of: Callable[[Season | None, Period | None], str]) -> None:
        """Raises ValueError, naming the place and the keys, if the targets contradict each other."""
        for season in (None, *self.seasons):
            plan, where = self.plan_in(season), name_of(season, None)
            targets = {name_of(season, period): plan.base.under(period) for period in plan.periods}
            targets = targets or {where: plan.base}
            for place, these in targets.items():
                self._check_band(place, these)
            warmest = max(these.temperature or 0 for these in targets.values())
            if plan.average is not None and plan.average >= warmest:
                raise ValueError(
                    f"{where}average ({plan.average:g}) must be below temperature ({warmest:g}), above which the house "
                    "is cooled"
                )

    def plan_in(self, season: Season | None) -> DayPlan:
        if season is None:
            return DayPlan(self.base, self.periods, self.average)
        average = self.average if season.average is None else season.average
        return DayPlan(self.base.under(season), season.periods or self.periods, average)

    def _by_number(self, season: Season | None, period: Period | None) -> str:
        where = f"season {self.seasons.index(season) + 1}: " if season else ""
        return f"{where}period {self.plan_in(season).periods.index(period) + 1}: " if period else where

    def _check_band(self, where: str, targets: Targets) -> None:
        temperature, heat_below = targets.temperature or 0, targets.heat_below
        if not self.frost_limit + LIMIT_MARGIN_CELSIUS <= temperature <= self.heat_limit - LIMIT_MARGIN_CELSIUS:
            raise ValueError(
                f"{where}temperature ({temperature:g}) must lie {degrees(LIMIT_MARGIN_CELSIUS)} inside "
                f"frost_limit ({self.frost_limit:g}) and heat_limit ({self.heat_limit:g})"
            )
        if heat_below is not None and heat_below > temperature - NARROWEST_BAND_CELSIUS:
            raise ValueError(
                f"{where}heat_below ({heat_below:g}) must be at least {degrees(NARROWEST_BAND_CELSIUS)} below "
                f"temperature ({temperature:g}), or the house would be heated and cooled in turn"
            )
        if heat_below is not None and heat_below <= self.frost_limit:
            raise ValueError(f"{where}heat_below ({heat_below:g}) must be above frost_limit ({self.frost_limit:g})")

    @model_validator(mode="before")
    @classmethod
    def _without_retired_keys(cls, given: Any) -> Any:
        """An upgrade must not leave a house without control over a key that no longer matters."""
        if isinstance(given, dict) and "forecast_gain" in given:
            log.warning("control.forecast_gain has no effect, since the plan has replaced it; delete that line")
            return {key: value for key, value in given.items() if key != "forecast_gain"}
        return given

    @model_validator(mode="after")
    def _no_contradiction(self) -> Self:
        for (first, one), (second, other) in combinations(enumerate(self.seasons, start=1), 2):
            if one.includes(other.start) or other.includes(one.start):
                raise ValueError(f"seasons {first} and {second} overlap; check the start and end of each")
        self.check(self._by_number)
        return self
