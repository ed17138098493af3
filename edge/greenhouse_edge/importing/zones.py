"""The offset from UTC of a time that gives none, or gives only an abbreviation."""

from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import DAY, HOUR, MINUTE

NEAR_MIDNIGHT_SECONDS = 2 * HOUR  # some zones change their clocks at midnight, and that hour must stay in one piece
DOUBLED_BELOW = 0.75  # a file with a smaller share of distinct times has its rows twice


@cache
def offset_of_abbreviation(abbreviation: str, zone: tzinfo | None) -> float:
    """As the user's zone has it. Otherwise it must mean the same wherever it is used, as CEST does and CST does not."""

    def offsets_in(zones: list[tzinfo]) -> set[float]:
        year = datetime.now(zone).year
        moments = [datetime(year, month, 15, tzinfo=each) for each in zones for month in (1, 7)]
        return {
            offset.total_seconds()
            for at in moments
            if at.tzname() == abbreviation and (offset := at.utcoffset()) is not None
        }

    offsets = offsets_in([zone] if zone else []) or offsets_in([ZoneInfo(name) for name in available_timezones()])
    if len(offsets) != 1:
        raise ValueError(f"{abbreviation} does not name one time zone; give yours, as in --timezone America/Chicago")
    return offsets.pop()


def check_abbreviation(in_header: str | None, offsets: Array, zone: tzinfo) -> None:
    """To a logger, "EST" is an offset that never changes. Many people mean the local time by it."""
    if in_header and isinstance(zone, ZoneInfo):
        stated = offset_of_abbreviation(in_header, zone)
        if (offsets[np.isfinite(offsets)] != stated).any():
            fixed = str(timezone(timedelta(seconds=stated))).removeprefix("UTC") or "+00:00"
            raise ValueError(
                f"its header says {in_header}, but {zone} was not on {in_header} for all of its rows; if its clock "
                f"never changed, give --timezone={fixed}, and otherwise remove ({in_header}) from the header"
            )


def offsets_in_zone(local: Array, zone: tzinfo, notes: list[str]) -> Array:
    """Of each local time. It is NaN where the rows' order does not tell which of a repeated hour it is in."""
    naive = pd.DatetimeIndex(local.astype("datetime64[s]"))

    def offsets(is_summer: bool, shift: pd.Timedelta) -> Array:
        aware = naive.tz_localize(zone, ambiguous=np.full(len(naive), is_summer), nonexistent=shift)
        return np.asarray((aware.tz_localize(None) - aware.tz_convert(None)).total_seconds())

    summer, winter = offsets(True, pd.Timedelta(hours=1)), offsets(False, pd.Timedelta(hours=-1))
    is_skipped = naive.tz_localize(zone, ambiguous=np.zeros(len(naive), bool), nonexistent="NaT").isna()
    is_unclear, result = summer != winter, summer.copy()
    direction = 1 if np.sign(np.diff(local)).sum() >= 0 else -1
    nights = (local + NEAR_MIDNIGHT_SECONDS) // DAY
    is_doubled = len(np.unique(local[~is_unclear])) < DOUBLED_BELOW * int((~is_unclear).sum())
    for night in np.unique(nights[is_unclear]):
        rows = np.flatnonzero(is_unclear & (nights == night))[::direction]
        first_row = int(rows[0])
        first = naive[first_row]
        if is_skipped[first_row]:
            taken = (local - summer)[~is_unclear]
            result[rows] = _in_the_free_hour(
                local[rows], [summer[rows], winter[rows]], taken, f"{first} never was in {zone}"
            )
            notes.append(f"the clock changed to summer time at another hour than {zone} did, on {first:%Y-%m-%d}")
        else:
            is_second, how = _second_time_round(local[rows], is_doubled)
            result[rows] = np.nan if is_second is None else np.where(is_second, winter[rows], summer[rows])
            notes += [f"the repeated hour of {first:%Y-%m-%d} {how}"] if how else []
    return result


def _in_the_free_hour(local: Array, choices: list[Array], taken: Array, problem: str) -> Array:
    """The logger changed its clock early or late, which leaves room for these rows. Or it never changes it."""
    for offsets in choices:
        times = local - offsets
        if not ((taken > times.min() - MINUTE) & (taken < times.max() + MINUTE)).any():
            return offsets
    raise ValueError(
        f"{problem}, so this clock does not follow daylight saving; give its fixed offset, as in --timezone=-05:00"
    )


def _second_time_round(local: Array, is_doubled: bool) -> tuple[Array | None, str]:
    """Which rows of the repeated hour come after the change, and what had to be assumed.

    `is_doubled` says that the file has its other rows twice too.
    """
    steps_back = np.cumsum(np.diff(local, prepend=-np.inf) < 0)
    if steps_back[-1] == 1:
        return steps_back == 1, ""
    if steps_back[-1] > 1:
        return None, "is left out, since its rows are not in order"
    is_repeat = np.diff(local, prepend=-np.inf) == 0
    if 2 * is_repeat.sum() == len(local) and not is_doubled:
        return is_repeat, "has each time twice in a row, and the upper row is taken as the earlier"
    return np.zeros(len(local), bool), "is there once, and taken as the first"
