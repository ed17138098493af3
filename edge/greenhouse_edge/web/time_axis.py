"""The marks along the foot of a chart, and what the cursor says about each point's time."""

from collections.abc import Callable
from datetime import datetime
from itertools import pairwise

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import DAY, HOUR
from greenhouse_edge.climate.variables import STEP_SECONDS
from greenhouse_edge.web.charts import Tick, TimeAxis
from greenhouse_edge.web.words import Words

NEAREST_TO_AN_END = 4  # per cent; nearer, a label would be cut off


def time_axis(edges: Array, words: Words, cursor: int, shows_now: bool = False) -> TimeAxis:
    times = [words.local(edge) for edge in edges.tolist()]
    count, label_of = len(times) - 1, _labels_for(edges[-1] - edges[0])
    ticks = [Tick(round(100 * point / count, 2), text) for point, time in enumerate(times) if (text := label_of(time))]
    return TimeAxis(
        ticks=[tick for tick in ticks if NEAREST_TO_AN_END <= tick.position <= 100 - NEAREST_TO_AN_END],
        readings=[_reading(start, end, words) for start, end in pairwise(times)],
        cursor=cursor,
        now=round(100 * (cursor + 0.5) / count, 2) if shows_now else None,
    )


def _labels_for(seconds: float) -> Callable[[datetime], str]:
    """About six for a chart of this length. A time that gets none has an empty label."""
    if seconds <= 8 * HOUR:
        return lambda time: f"{time:%H:%M}" * (time.minute == 0)
    if seconds <= 2 * DAY:
        return lambda time: f"{time:%H:%M}" * (time.minute == 0 and time.hour % 4 == 0)
    if seconds <= 8 * DAY:
        return lambda time: f"{time:%a}" * (time.minute == 0 and time.hour == 12)
    if seconds <= 32 * DAY:
        return lambda time: f"{time.day} {time:%b}" * (time.hour == 0 and time.weekday() == 0)
    return lambda time: f"{time:%b}" * (time.day == 1 and time.month % 2 == 1)


def _reading(start: datetime, end: datetime, words: Words) -> str:
    day, seconds = words.day(start.date()), end.timestamp() - start.timestamp()
    if seconds <= STEP_SECONDS:
        return f"{day}, {start:%H:%M}"
    return f"{day}, {start:%H:%M} to {end:%H:%M}" if seconds < DAY / 2 else day
