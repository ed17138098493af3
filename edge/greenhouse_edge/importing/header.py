"""Finds the header among the first lines of a table, and makes one name for each column of it."""

import csv
import re
from itertools import accumulate, takewhile, zip_longest
from typing import NamedTuple

from greenhouse_bridge.davis import weatherlink_text
from greenhouse_edge.importing.names import key, meaning_of, unit_in
from greenhouse_edge.importing.sheet import Hints

DELIMITERS = ",;\t|"
MOST_FURTHER_ROWS = 3  # such as the compartment, the unit, and how it was sampled


class Header(NamedTuple):
    lines: int
    """How many there are before the data."""
    names: list[str]
    delimiter: str | None
    """None for columns that are lined up with spaces."""
    familiar: int = 0
    """How many of the names are known to us, or were asked for."""
    is_weatherlink_text: bool = False


def find_header(lines: list[str], hints: Hints) -> Header:
    for number in range(1, len(lines)):
        if found := weatherlink_text.header(lines[number - 1], lines[number]):
            names, delimiter = found
            return Header(number + 1, names, delimiter, len(names), is_weatherlink_text=True)
    candidates = [
        Header(number, names, delimiter, _how_familiar(names, hints))
        for number, line in enumerate(lines, start=1)
        for delimiter in DELIMITERS
        if len(names := _cells(line, delimiter)) > 1
    ]
    if not candidates:
        raise ValueError("no header row was found; separate the columns by commas, semicolons or tabs")
    best = max(candidates, key=lambda row: (row.familiar, sum(name[:1].isalpha() for name in row.names)))
    return _with_further_rows(best, lines)


def _cells(line: str, delimiter: str | None) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter or ",", skipinitialspace=True), [])]


def _how_familiar(names: list[str], hints: Hints) -> int:
    asked = {key(column) for _, column in hints.columns}
    return len({meaning_of(name) or key(name) for name in names if meaning_of(name) or key(name) in asked})


def _own_or_left(left: str, own: str) -> str:
    return own or left


def _with_further_rows(header: Header, lines: list[str]) -> Header:
    """A row of units joins the names. Other rows only tell apart two columns of one name."""
    following = (_cells(line, header.delimiter) for line in lines[header.lines : header.lines + MOST_FURTHER_ROWS])
    below = list(takewhile(lambda row: row and not any(re.match(r"[-+.]?\d", cell) for cell in row), following))
    units = next((row for row in below if any(map(unit_in, row))), [])
    above = _cells(lines[header.lines - 2], header.delimiter) if header.lines > 1 else []
    # A group's name stands over its first column only.
    spread: list[str] = list(accumulate(above, _own_or_left))
    groups = next((row for row in below if row is not units), spread)
    names = []
    for name, group, unit in zip_longest(header.names, groups, units, fillvalue=""):
        told_apart = f"{group} {name}".strip() if name and header.names.count(name) > 1 else name
        names.append(f"{told_apart} ({unit.strip('()[] ')})" if unit.strip("()[] ") else told_apart)
    return header._replace(lines=header.lines + len(below), names=names[: len(header.names)])
