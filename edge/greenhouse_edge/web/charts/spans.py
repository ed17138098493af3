"""The stretch of time that the grower has chosen to look at."""

from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import numpy as np
from starlette.exceptions import HTTPException

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import DAY, HOUR, MINUTE
from greenhouse_edge.climate.variables import STEP_SECONDS
from greenhouse_edge.web.words import Words

YEARS = range(1971, 2200)  # so that the span before and the span after are dates too
A_DAY = timedelta(days=1)


class Length(NamedTuple):
    label: str
    point_seconds: int
    """It gives a chart about as many points as a phone has across."""
    days_to_the_next: int
    """From its last day to one that chooses the span after it. For a year, that is any day of the twelfth month."""


LENGTHS = {
    "day": Length("Day", STEP_SECONDS, days_to_the_next=1),
    "week": Length("Week", 30 * MINUTE, days_to_the_next=7),
    "month": Length("Month", 2 * HOUR, days_to_the_next=1),
    "year": Length("Year", DAY, days_to_the_next=350),
}


def next_mark(time: float) -> int:
    return (int(time) // STEP_SECONDS + 1) * STEP_SECONDS


def link_to(length: str, day: date | None) -> str:
    return "?" + urlencode({"span": length} | ({"date": day.isoformat()} if day else {}))


def _month_after(day: date) -> date:
    return (day.replace(day=1) + timedelta(days=31)).replace(day=1)


def _midnight(day: date, zone: ZoneInfo) -> int:
    return int(datetime.combine(day, time(), zone).timestamp()) // STEP_SECONDS * STEP_SECONDS


class Span:
    """A day, the week up to a day, a calendar month, or the twelve months up to one.

    A day without a date is the last 24 hours, so that it has the whole of last night in it.
    """

    def __init__(self, query: Mapping[str, str], words: Words, now: float) -> None:
        self.length = query.get("span", "day")
        self.chosen = _chosen_date(query.get("date"))
        if self.length not in LENGTHS:
            raise HTTPException(400, f"Choose a span from {', '.join(LENGTHS)}.")
        self._words = words
        self.is_rolling = self.length == "day" and self.chosen is None
        first, after = self._ends(self.chosen or words.today)
        self.days = [first + timedelta(days) for days in range((after - first).days)]
        self.day_edges: Array = np.array([_midnight(day, words.zone) for day in (*self.days, after)])
        if self.is_rolling:
            self.day_edges = np.array([next_mark(now) - DAY, next_mark(now)])

    @property
    def title(self) -> str:
        first, last = self.days[0], self.days[-1]
        if self.is_rolling:
            return "The last 24 hours"
        return {
            "day": self._words.day(first),
            "week": f"{self._words.day(first)} to {self._words.day(last)}",
            "month": f"{first:%B %Y}",
            "year": f"{first:%B %Y} to {last:%B %Y}",
        }[self.length]

    @property
    def link(self) -> str:
        return link_to(self.length, self.chosen)

    @property
    def earlier(self) -> str:
        return link_to(self.length, self.days[0] - A_DAY)

    @property
    def later(self) -> str | None:
        last, days = self.days[-1], LENGTHS[self.length].days_to_the_next
        return None if last >= self._words.today else link_to(self.length, last + timedelta(days))

    def point_edges(self, day_edges: Array) -> Array:
        """Of a chart's points in these days. Each midnight is one, also when the clocks have changed."""
        edges = [day_edges[:1]]
        for start, end in pairwise(day_edges):
            count = max(round((end - start) / LENGTHS[self.length].point_seconds), 1)
            edges.append(np.linspace(start, end, count + 1)[1:].round().astype(int) // STEP_SECONDS * STEP_SECONDS)
        return np.concatenate(edges)

    def _ends(self, day: date) -> tuple[date, date]:
        """The first day, and the day after the last."""
        next_month = _month_after(day)
        return {
            "day": (day, day + A_DAY),
            "week": (day - 6 * A_DAY, day + A_DAY),
            "month": (day.replace(day=1), next_month),
            "year": (next_month.replace(year=next_month.year - 1), next_month),
        }[self.length]


def _chosen_date(text: str | None) -> date | None:
    try:
        day = date.fromisoformat(text) if text else None
    except ValueError:
        raise HTTPException(400, "Write the date as year, month and day, such as 2026-06-01.") from None
    if day and day.year not in YEARS:
        raise HTTPException(400, f"Choose a year from {YEARS[0]} to {YEARS[-1]}.")
    return day
