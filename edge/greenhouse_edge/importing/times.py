"""From a file's way of writing times to UTC."""

import re
import time
from dataclasses import replace
from datetime import UTC, date, datetime, tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd
from dateutil import parser

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import DAY, HOUR, MINUTE
from greenhouse_edge.importing.names import stated_abbreviation, stated_date_order, stated_offset
from greenhouse_edge.importing.sheet import Hints
from greenhouse_edge.importing.zones import check_abbreviation, offset_of_abbreviation, offsets_in_zone

EPOCH_DAY = date(1970, 1, 1).toordinal()
SPREADSHEET_EPOCH_DAYS = 25569
UNIX_DIGITS = 10
EARLIEST, LATEST = 631152000, time.time() + 3650 * DAY  # no logger is older than 1990, and a far future is a misread
ORDERS = ("dmy", "mdy", "ymd")
_NUMBER = re.compile(r"(\d{5}|\d{9,10}|\d{13}|\d{16}|\d{19})([.,]\d+)?")
_NUMERIC_DATE = re.compile(r"(\d{1,4})[-/. ] ?(\d\d?)[-/. ] ?(\d{1,4})\.?|(\d{4})(\d\d)(\d\d)")
# Not dateutil's job: it reads "GMT+0200" as two hours behind, and is too slow for a year of distinct clock times.
_CLOCK = re.compile(
    r"""[Tt\s]?(?P<hour>\d\d?):(?P<minute>\d\d?)(?::(?P<second>\d\d?(?:[.,]\d+)?))?
    \s*(?:(?P<half>[AaPp])(?:\.?\s?[Mm])?\b\.?)?
    \s*(?:(?P<utc>[Zz]|UTC|GMT|utc|gmt)|(?!OCT|SAT|SEPT|AUGUST)(?P<abbreviation>[A-Z]{1,4}T)\b)?
    \s*(?:(?P<sign>[+-])(?P<hours_off>\d\d?):?(?P<minutes_off>\d\d)?\b)?
    \s*(?:\(.*\))?(?P<rest>.*)""",
    re.VERBOSE,
)
_DOTTED_CLOCK = re.compile(r"(?<=[\sT])(\d\d?)[.h](\d\d)(?:\.(\d\d))?\s*$")
FARTHEST_OFFSET_SECONDS = 14 * HOUR


class BadTime(ValueError):
    """Its argument is the part that could not be read."""


class _Clock(NamedTuple):
    seconds: float = 0.0
    """After midnight."""
    offset: float = np.nan
    """From UTC."""
    rest: str = ""
    """What follows it, which is more of the date."""


def _clock(text: str, zone: tzinfo | None) -> _Clock:
    """A spreadsheet leaves midnight out."""
    if not text.strip():
        return _Clock()
    if not (found := _CLOCK.fullmatch(text.strip())):
        raise BadTime(text)
    hour, minute, second = int(found["hour"]), int(found["minute"]), float((found["second"] or "0").replace(",", "."))
    if minute > 59 or second > 60 or (hour > 12 if found["half"] else HOUR * hour + MINUTE * minute > DAY):
        raise BadTime(text)
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] in "Pp" else 0)
    offset = 0.0 if found["utc"] else np.nan
    if found["sign"]:
        offset = int(f"{found['sign']}1") * (HOUR * int(found["hours_off"]) + MINUTE * int(found["minutes_off"] or 0))
    elif found["abbreviation"]:
        offset = offset_of_abbreviation(found["abbreviation"], zone)
    if abs(offset) > FARTHEST_OFFSET_SECONDS:
        raise BadTime(text)
    return _Clock(HOUR * hour + MINUTE * minute + second, offset, found["rest"])


def _day(text: str, order: str) -> int:
    text = text.strip(" ,-\t").removesuffix("T")
    try:
        if found := _NUMERIC_DATE.fullmatch(text):
            parts = [part for part in found.groups() if part]
            by_letter = dict(zip("ymd" if len(parts[0]) == 4 else order, map(int, parts), strict=True))
            year, month, day = by_letter["y"], by_letter["m"], by_letter["d"]
            return date(year if year > 99 else 1990 + (year - 90) % 100, month, day).toordinal() - EPOCH_DAY
        # With the month as a word. Two defaults show whether the parser had to make a part up.
        year_first = order == "ymd" or text[:4].isdigit()
        one, other = (
            parser.parse(
                text[:40], default=datetime(2000 + n, n, n, tzinfo=UTC), dayfirst=not year_first, yearfirst=year_first
            )
            for n in (1, 3)
        )
        if one == other and re.search("[a-z]{3}", text.lower()):
            return one.toordinal() - EPOCH_DAY
    except ValueError, OverflowError:
        pass
    raise BadTime(text)


def _days(texts: list[str], order: str | None, notes: list[str]) -> Array:
    """The day is the part that goes up by one at midnight."""
    readings, failures = {}, []
    for candidate in [order] if order else ORDERS:
        days = []
        try:
            for text in texts:
                days.append(_day(text, candidate))
            readings[candidate] = np.array(days)
        except BadTime as error:
            failures.append((len(days), error))
    runs = {candidate: int((np.diff(np.unique(days)) == 1).sum()) for candidate, days in readings.items()}
    best = [c for c in readings if runs[c] == max(runs.values())]
    if not best or (best == ["ymd"] and not order and not runs["ymd"]):
        raise max(failures, key=lambda failure: failure[0])[1] if failures else BadTime(texts[0])
    if not re.match(r"\s*\d\d-\d\d-\d\d\b", texts[0]):  # otherwise a two-digit year in front must prove itself
        best = [c for c in best if c != "ymd"] or best
    if any((readings[c] != readings[best[0]]).any() for c in best):
        raise ValueError(
            f"{texts[0].strip()!r} could be read in more than one order; give --date-order {' or '.join(best)}"
        )
    if not order and any(c not in readings or (readings[c] != readings[best[0]]).any() for c in ORDERS):
        notes.append(f"dates are {'/'.join({'d': 'day', 'm': 'month', 'y': 'year'}[letter] for letter in best[0])}")
    return readings[best[0]]


def _as_written(cells: list[str], hints: Hints, notes: list[str]) -> tuple[Array, Array]:
    """Seconds on the file's own clock, and its offset from UTC, NaN where it gives none."""
    if _NUMBER.fullmatch(cells[0].strip()):
        if wrong := next((cell for cell in cells if not _NUMBER.fullmatch(cell.strip())), None):
            raise BadTime(wrong)
        numbers = np.array([float(cell.replace(",", ".")) for cell in cells])
        if numbers[0] < 100_000:
            notes.append("times are spreadsheet serial dates")
            return ((numbers - SPREADSHEET_EPOCH_DAYS) * DAY).round(), np.full_like(numbers, np.nan)
        while numbers[0] > LATEST and len(cells[0]) > UNIX_DIGITS:  # milliseconds, microseconds or nanoseconds
            numbers /= 1000
        return numbers, np.zeros_like(numbers)
    if not any(":" in cell for cell in cells):
        cells = [_DOTTED_CLOCK.sub(lambda found: ":".join(filter(None, found.groups())), cell) for cell in cells]
    # Dates and clock times each repeat, so they are split apart and each distinct one is parsed once.
    cuts = [max(cell.find(":") - 2, 0) if ":" in cell else len(cell) for cell in cells]
    clock_of, clock_texts = pd.factorize(np.array([cell[cut:] for cell, cut in zip(cells, cuts, strict=True)], object))
    seconds, offsets, rests = zip(*(_clock(text, hints.timezone) for text in clock_texts), strict=True)
    before = np.array([cell[:cut] for cell, cut in zip(cells, cuts, strict=True)], object)
    date_of, dates = pd.factorize(before + " " + np.array(rests, object)[clock_of] if any(rests) else before)
    days = _days(list(dates), hints.date_order, notes)
    return DAY * days[date_of] + np.array(seconds)[clock_of], np.array(offsets)[clock_of]


def _line_with(part: str, cells: pd.Series[str]) -> int:
    """The first that has each word of the part that could not be read. An empty part is a date that is missing."""
    has_it = cells.map(lambda cell: all(word in cell for word in part.split()))
    is_suspect = has_it if part.strip() else cells.str.match(r"\s*\d\d?:")
    return int(cells.index[int(is_suspect.to_numpy().argmax())])


def read_times(cells: pd.Series[str], title: str, hints: Hints, notes: list[str]) -> tuple[Array, Array]:
    """Unix seconds, and the offsets from UTC to write them back with."""
    hints = replace(hints, date_order=hints.date_order or stated_date_order(title))
    try:
        local, offsets = _as_written(cells.tolist(), hints, notes)
    except BadTime as error:
        line = _line_with(error.args[0], cells)
        raise ValueError(
            f"line {line}: cannot read {cells[line]!r} as a date and time, like 2025-06-30 14:05"
        ) from None
    if (odd := (local < EARLIEST) | (local > LATEST)).any():
        raise ValueError(f"line {cells.index[odd][0]}: the year of {cells[odd].iloc[0]!r} cannot be right")
    if (naive := np.isnan(offsets)).any():
        if (stated := stated_offset(title)) is not None:
            offsets[naive] = stated
            notes.append(f"times are {stated / 3600:+g} hours from UTC, as the header says")
        elif hints.timezone:
            offsets[naive] = offsets_in_zone(local[naive], hints.timezone, notes)
            check_abbreviation(stated_abbreviation(title), offsets[naive], hints.timezone)
            notes.append(f"times are in {hints.timezone}")
        else:
            raise ValueError(
                f"line {cells.index[naive][0]}: {cells[naive].iloc[0]!r} has no UTC offset; "
                "give the zone of its clock, as in --timezone Europe/Amsterdam"
            )
    return local - offsets, offsets
