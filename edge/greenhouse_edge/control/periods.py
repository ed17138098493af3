"""When each of the grower's periods starts.

A grower who writes `sunrise-2:00` or `sunset+1:00` has an ordinary day in mind, with twelve hours of sun. Far from the
equator, such starts pass noon, midnight and each other. Two rules keep what was meant:

- A start that follows the sun stays on the side of noon where it lies on an ordinary day.
- A period that is overtaken by a later one is left out. So a night that is shorter than its offsets does not happen.
"""

from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import NamedTuple

from astral import Observer, sun

from greenhouse_edge.config import Site
from greenhouse_edge.config.targets import Period

HALF_AN_ORDINARY_DAY = timedelta(hours=6)
NOON_MARGIN = timedelta(minutes=30)  # the shortest day lasts an hour
SAME_TIME_OF_DAY = timedelta(hours=1)  # of "06:30" and "sunrise", neither is meant to be the later one
DAYS_AROUND = range(-2, 3)  # offsets and long days reach into the days before and after


class PeriodStart(NamedTuple):
    """The start of one period on one day."""

    period: Period
    actual: datetime
    ordinary: datetime
    """When it would be if the sun were up for twelve hours."""

    def is_overtaken_by(self, other: PeriodStart) -> bool:
        return other.ordinary - self.ordinary > SAME_TIME_OF_DAY and other.actual <= self.actual


def starts_around(day: date, periods: list[Period], site: Site) -> list[PeriodStart]:
    """In the order in which they happen."""
    starts = [_start(period, day + timedelta(days), site) for days in DAYS_AROUND for period in periods]
    kept = [start for start in starts if not any(map(start.is_overtaken_by, starts))]
    return sorted(kept, key=lambda start: (start.actual, start.ordinary))


def _start(period: Period, day: date, site: Site) -> PeriodStart:
    event, offset = period.start.event, timedelta(minutes=period.start.minutes)
    if event is None or site.position is None:
        by_the_clock = (datetime.combine(day, time(0), site.timezone) + offset).astimezone(UTC)
        return PeriodStart(period, by_the_clock, by_the_clock)

    observer = Observer(*site.position)
    clock_noon = datetime.combine(day, time(12), site.timezone).astimezone(UTC)
    solar_noon = _solar_noon(observer, clock_noon)
    ordinary_event = solar_noon + (HALF_AN_ORDINARY_DAY if event == "sunset" else -HALF_AN_ORDINARY_DAY)
    ordinary = ordinary_event + offset
    actual = (_sun_event(event, observer, solar_noon) or ordinary_event) + offset

    if event == "sunrise" and ordinary < solar_noon:
        in_time_for_noon = min(clock_noon, solar_noon) - NOON_MARGIN - timedelta(minutes=period.ramp_minutes)
        actual = min(actual, max(in_time_for_noon, ordinary))
    elif event == "sunset" and ordinary > solar_noon:
        after_noon = max(clock_noon, solar_noon) + NOON_MARGIN
        actual = max(actual, min(after_noon, ordinary))
    return PeriodStart(period, actual, ordinary)


def _solar_noon(observer: Observer, clock_noon: datetime) -> datetime:
    """The nearest one, since a zone near the date line can be a whole day from its sun."""
    days = (clock_noon.date() + timedelta(days) for days in (-1, 0, 1))
    return min((sun.noon(observer, day) for day in days), key=lambda noon: abs(noon - clock_noon))


def _sun_event(event: str, observer: Observer, solar_noon: datetime) -> datetime | None:
    """None in the polar day and night. It is looked up in sundial time, where no sunset falls after midnight."""
    sundial = timezone(datetime.combine(solar_noon.date(), time(12), UTC) - solar_noon)
    look_up = sun.sunset if event == "sunset" else sun.sunrise
    try:
        moment = look_up(observer, solar_noon.date(), sundial).astimezone(UTC)
    except ValueError:
        return None
    belongs_to_this_day = (moment > solar_noon) == (event == "sunset")
    return moment if belongs_to_this_day else None
