"""Reads the history CSV, also after a spreadsheet or an editor has saved it."""

import csv
import difflib
import itertools
import math
import re
from array import array
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TextIO

import numpy as np

from greenhouse_edge.errors import UserError, log
from greenhouse_edge.history.table import History
from greenhouse_edge.variables import OVERSHOOT, RANGES, STEP_SECONDS, TARGETS, VARIABLES

LARGEST_BYTES = 500_000_000
HEADER_WITHIN_LINES = 20
MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "---"}
REQUIRED = ("time", *TARGETS)
_THOUSANDS = re.compile(r"[1-9],\d{3}")


def read_history(path: Path) -> History:
    """Rows may come in any order. Each 5-minute mark takes the row nearest to it."""
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise ValueError(f"it is larger than the limit of {LARGEST_BYTES // 10**6} MB; split it")
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = array("d", itertools.chain.from_iterable(_rows(file)))
        table = np.frombuffer(cells).reshape(-1, 2 + len(VARIABLES))
        _check_units(table[:, 2:])
        return _on_marks(table)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except (ValueError, csv.Error) as error:
        raise UserError(f"{path}: {error}") from error


def _header(file: TextIO) -> tuple[int, str, list[str]]:
    for number, line in enumerate(itertools.islice(file, HEADER_WITHIN_LINES), start=1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
            if len(set(names) & set(REQUIRED)) >= 2:
                _check_names(names)
                return number, delimiter, names
    raise ValueError(f"no header row with the columns {', '.join(REQUIRED)}")


def _check_names(names: list[str]) -> None:
    for name in ("time", *VARIABLES):
        if names.count(name) > 1:
            raise ValueError(f"the column {name} appears twice; remove one")
        if name in REQUIRED and name not in names:
            raise ValueError(f"the column {name} is missing; the header has {', '.join(names)}")
    for name in sorted(set(names) - {"time", "", *VARIABLES}):
        near = difflib.get_close_matches(name, set(VARIABLES) - set(names), n=1)
        log.warning("ignoring the column %r%s", name, f"; did you mean {near[0]}?" if near else "")


def _rows(file: TextIO) -> Iterator[list[float]]:
    """Time, UTC offset and VARIABLES of each row."""
    header_line, delimiter, names = _header(file)
    time_column = names.index("time")
    width = max(i for i, name in enumerate(names) if name) + 1
    columns = [(name, names.index(name) if name in names else None) for name in VARIABLES]
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        if not any(map(str.strip, cells)) or cells[0].startswith("#"):
            continue
        try:
            if len(cells) < width or any(map(str.strip, cells[len(names) :])):
                raise ValueError(f"{len(cells)} cells under a header of {len(names)}")
            if cells[time_column].strip().lower() != "time":  # files joined end to end repeat the header
                numbers = (math.nan if i is None else _number(name, cells[i]) for name, i in columns)
                yield [*_time(cells[time_column]), *numbers]
        except ValueError as error:
            raise ValueError(f"line {header_line + reader.line_num}: {error}") from error


def _time(cell: str) -> tuple[float, float]:
    try:
        time = datetime.fromisoformat(cell.strip())
    except ValueError:
        raise ValueError(f"the time {cell!r} is not like 2025-06-30T14:05:00+02:00") from None
    offset = time.utcoffset()
    if offset is None:
        raise ValueError(f"the time {cell!r} has no UTC offset; add one, as in 2025-06-30T14:05:00+02:00")
    if not 1971 <= time.year < 2200:
        raise ValueError(f"the year of {cell!r} cannot be right")
    return time.timestamp(), offset.total_seconds()


def _number(name: str, cell: str) -> float:
    text = cell.strip()
    if text.lower() in MISSING:
        return math.nan
    if name == "radiation" and _THOUSANDS.fullmatch(text):
        raise ValueError(f"radiation {cell!r} could hold a decimal or a thousands comma; write it with a point or none")
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        raise ValueError(f"{name} is {cell!r}, not a number; leave a missing value empty") from None


def _check_units(values: np.ndarray) -> None:
    """Stray bad values are the sensor check's job; a column that is wrong throughout is in another unit."""
    for name, column in zip(VARIABLES, values.T, strict=True):
        known = column[np.isfinite(column)]
        if not known.size:
            if name in TARGETS:
                raise ValueError(f"there are no values of {name}")
            continue
        (low, high), slack = RANGES[name], OVERSHOOT.get(name, 0.0)
        outside = np.mean((known < low - slack) | (known > high + slack))
        median = np.median(known)
        if outside > 0.25 or (name == "t_in" and median > 50) or (name == "h_in" and 0 < known.max() <= 1):
            raise ValueError(
                f"{name} runs from {known.min():g} to {known.max():g}, which looks like another unit; "
                "history is in °C, %, m/s and W/m², with actuators from 0 to 1"
            )


def _on_marks(table: np.ndarray) -> History:
    marks = np.floor(table[:, 0] / STEP_SECONDS + 0.5).astype(np.int64) * STEP_SECONDS
    order = np.lexsort((table[:, 0], np.abs(table[:, 0] - marks), marks))
    table, marks = table[order], marks[order]
    for row in np.flatnonzero(np.diff(table[:, 0]) == 0):
        if not np.array_equal(table[row, 2:], table[row + 1, 2:], equal_nan=True):
            when = np.datetime64(int(table[row, 0]), "s")
            raise ValueError(f"two rows for {when} UTC have different values; remove one")
    first = np.diff(marks, prepend=0) > 0
    return History(marks[first], table[first, 2:], table[first, 1].astype(np.int32))
