"""The marks along the foot of a chart, and what the cursor says about each point's time."""

from collections.abc import Callable
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import DAY, HOUR
from greenhouse_edge.climate.variables import STEP_SECONDS
from greenhouse_edge.web.charts.layout import Tick, TimeAxis
from greenhouse_edge.web.words import Words

NEAREST_TO_AN_END = 4  # per cent; nearer, a label would be cut off


class TickRule(NamedTuple):
    """It gives about six labels to a chart of up to this length."""

    longest_seconds: float
    form: str
    is_tick: Callable[[datetime], bool]


TICK_RULES = (
    TickRule(8 * HOUR, "%H:%M", lambda time: time.minute == 0),
    TickRule(2 * DAY, "%H:%M", lambda time: time.minute == 0 and time.hour % 4 == 0),
    TickRule(8 * DAY, "%a", lambda time: time.minute == 0 and time.hour == 12),
    TickRule(32 * DAY, "%-d %b", lambda time: time.hour == 0 and time.weekday() == 0),
    TickRule(367 * DAY, "%b", lambda time: time.day == 1 and time.month % 2 == 1),
)


def time_axis(edges: Array, words: Words, cursor: int, shows_now: bool = False) -> TimeAxis:
    times = [words.local(edge) for edge in edges.tolist()]
    count = len(times) - 1
    rule = next(rule for rule in TICK_RULES if edges[-1] - edges[0] <= rule.longest_seconds)
    ticks = [
        Tick(round(100 * point / count, 2), time.strftime(rule.form))
        for point, time in enumerate(times)
        if rule.is_tick(time)
    ]
    return TimeAxis(
        ticks=[tick for tick in ticks if NEAREST_TO_AN_END <= tick.position <= 100 - NEAREST_TO_AN_END],
        readings=[_reading(start, end, words) for start, end in pairwise(times)],
        cursor=cursor,
        now=round(100 * (cursor + 0.5) / count, 2) if shows_now else None,
    )


def _reading(start: datetime, end: datetime, words: Words) -> str:
    day, seconds = words.day(start.date()), end.timestamp() - start.timestamp()
    if seconds <= STEP_SECONDS:
        return f"{day}, {start:%H:%M}"
    return f"{day}, {start:%H:%M} to {end:%H:%M}" if seconds < DAY / 2 else day
