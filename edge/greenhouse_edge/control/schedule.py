"""The targets at a given time: the grower's periods, with ramps between them, and the sun that they may follow."""

import math
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from astral import Observer, sun

from greenhouse_edge.config import Control, Site
from greenhouse_edge.config.control import Period, Targets
from greenhouse_edge.control.pid import clamp
from greenhouse_edge.psychrometrics import saturation_kpa


class Goal(NamedTuple):
    temperature: float
    humidity: float | None
    """A ceiling. A VPD floor becomes one at the present temperature, so it is None while that is unknown."""


def daylight(site: Site, now: datetime) -> float:
    """The sine of the sun's elevation, and 0 at night. Without a position, the sun is up from 06:30 to 18:30."""
    if site.position:
        return max(math.sin(math.radians(sun.elevation(Observer(*site.position), now))), 0)
    local = now.astimezone(site.timezone)
    return max(math.sin(math.pi * (local.hour + local.minute / 60 - 6.5) / 12), 0)


def _over(goal: Goal, targets: Targets, t_in: float | None) -> Goal:
    humidity = goal.humidity if targets.humidity is None else targets.humidity
    if targets.vpd is not None:
        humidity = None if t_in is None else clamp(100 * (1 - targets.vpd / saturation_kpa(t_in)), 30, 100)
    return Goal(goal.temperature if targets.temperature is None else targets.temperature, humidity)


class Schedule:
    def __init__(self, site: Site, settings: Control) -> None:
        self._site, self._periods, self._base = site, settings.periods, settings.base
        self._day: date | None = None
        self._starts: list[tuple[float, Period]] = []

    def goal(self, now: datetime, t_in: float | None, requested: Targets) -> Goal:
        """Each period ramps from where the one before it had got to. What was `requested` over MQTT goes first."""
        goal = base = _over(Goal(math.nan, None), self._base, t_in)
        starts = [(start, period) for start, period in self._around(now) if start <= now.timestamp()]
        for (start, period), (end, _) in zip(starts, [*starts[1:], (now.timestamp(), None)], strict=False):
            aim, share = _over(base, period, t_in), clamp((end - start + 1e-3) / (60 * period.ramp_minutes + 1e-3))
            humidity = aim.humidity and goal.humidity and goal.humidity + share * (aim.humidity - goal.humidity)
            goal = Goal(goal.temperature + share * (aim.temperature - goal.temperature), humidity)
        return _over(goal, requested, t_in)

    def _around(self, now: datetime) -> list[tuple[float, Period]]:
        today = now.astimezone(self._site.timezone).date()
        if today != self._day:
            days = [today + timedelta(days) for days in (-2, -1, 0, 1)]
            starts = ((self._start(period, day), period) for day in days for period in self._periods)
            self._day, self._starts = today, sorted(starts, key=lambda pair: pair[0])
        return self._starts

    def _start(self, period: Period, day: date) -> float:
        event, minutes = period.start
        zone, position = self._site.timezone, self._site.position
        moment = datetime.combine(day, time(0), zone)
        if event and position:
            try:
                moment = getattr(sun, event)(Observer(*position), day, zone)
            except ValueError:  # polar day or night
                moment = sun.noon(Observer(*position), day, zone) + timedelta(hours=6 if event == "sunset" else -6)
        return (moment + timedelta(minutes=minutes)).timestamp()
