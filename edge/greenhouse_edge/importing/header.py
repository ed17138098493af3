"""Finds the header among the first lines of a table, and makes one name for each column of it."""

import csv
import re
from itertools import accumulate, chain, repeat, takewhile
from typing import NamedTuple

from greenhouse_bridge.davis import weatherlink_text
from greenhouse_edge.climate.variables import VARIABLES
from greenhouse_edge.importing.names import AIR, key, meaning_of, split_unit, unit_in
from greenhouse_edge.importing.sheet import Hints

DELIMITERS = ",;\t|"
MOST_FURTHER_ROWS = 3  # such as the compartment, the unit, and how it was sampled


class TableHeader(NamedTuple):
    lines: int
    """How many there are before the data."""
    names: list[str]
    delimiter: str | None
    """None for columns that are lined up with spaces."""
    familiar: int = 0
    """How many of the names are known to us, or were asked for."""
    is_weatherlink_text: bool = False
    repeated: frozenset[str] = frozenset()
    """The keys of the names that stood over several columns, until other rows told them apart."""


def find_header(lines: list[str], hints: Hints) -> TableHeader:
    for number in range(1, len(lines)):
        if found := weatherlink_text.header(lines[number - 1], lines[number]):
            names, delimiter = found
            return TableHeader(number + 1, names, delimiter, len(names), is_weatherlink_text=True)
    candidates = [
        TableHeader(number, names, delimiter, _how_familiar(names, hints))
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


def _with_further_rows(header: TableHeader, lines: list[str]) -> TableHeader:
    """A row of units joins the names. Other rows count where they tell two columns apart, or say where one is."""
    following = (_cells(line, header.delimiter) for line in lines[header.lines : header.lines + MOST_FURTHER_ROWS])
    below = list(takewhile(lambda row: row and not any(re.match(r"[-+.]?\d", cell) for cell in row), following))
    units = next((row for row in below if any(map(unit_in, row))), [])
    preceding = lines[: header.lines - 1][::-1][:MOST_FURTHER_ROWS]
    # A group's name stands over its first column only.
    above = [list(accumulate(_cells(line, header.delimiter), _own_or_left)) for line in preceding]
    choices = [_with_groups(header.names, row) for row in [*below, *above] if row is not units]
    names = max(choices, key=lambda names: len(set(names)), default=header.names)
    return header._replace(
        lines=header.lines + len(below),
        names=[_with_unit(name, unit) for name, unit in zip(names, chain(units, repeat("")), strict=False)],
        repeated=frozenset(split_unit(name)[0] for name in header.names if header.names.count(name) > 1),
    )


def _with_groups(names: list[str], groups: list[str]) -> list[str]:
    longer = []
    for name, group in zip(names, chain(groups, repeat("")), strict=False):
        both = f"{group} {name}".strip()
        says_where = meaning_of(name) in AIR and meaning_of(both) in VARIABLES
        longer.append(both if says_where or (name and names.count(name) > 1) else name)
    return longer


def _with_unit(name: str, cell: str) -> str:
    unit = cell.strip("()[]- ")
    return f"{name} ({unit})" if unit and not split_unit(name)[1] else name
