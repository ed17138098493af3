"""Which column is which."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from greenhouse_edge.climate.variables import ACTUATORS, TARGETS, VARIABLES
from greenhouse_edge.importing import davis_names, pairing
from greenhouse_edge.importing.names import AIR, key, matching, meaning_of, split_unit
from greenhouse_edge.importing.sheet import Hints, Sheet

LONGEST_LIST = 600  # characters
_BESIDE_THE_CLOCK = ("ampm", "zone", "timezone", "tz", "utcoffset")
_DATE_AND_CLOCK = re.compile(r"\d+[-/.]\d+[-/.]\d+[ T]\d\d?:|\d{9}")  # or a Unix time
_TIME_ZONE = re.compile(r"Z|UTC|[A-Z]{1,4}T|(UTC|GMT)?[+-][\d:]+|\w+/[\w/]+")  # unlike a zone of the house


class Choice(NamedTuple):
    """By the columns' numbers."""

    time: list[int]
    """Their cells, with spaces between, make a row's time."""
    variables: dict[str, list[int]]
    """Only an actuator can have several."""
    unused: list[int]


def listed(names: Iterable[str]) -> str:
    return ", ".join(names)[:LONGEST_LIST]


def is_history(names: list[str]) -> bool:
    """Our own format, whose units are given."""
    spelled = {name.lower() for name in names}
    return "time" in spelled and bool({"t_in", "h_in"} <= spelled or {"t_out", "h_out"} <= spelled)


def _asked_for(names: list[str], hints: Hints) -> dict[str, list[int]]:
    asked: dict[str, list[int]] = {}
    for variable, wanted in hints.columns:
        for column in matching(wanted, names):
            asked.setdefault(variable, []).append(column)
    return asked


def recognised(names: list[str], hints: Hints, taken: set[int]) -> dict[str, list[int]]:
    """By meaning."""
    found: dict[str, list[int]] = {}
    place = "_out" if hints.station == "outside" else "_in"  # of a plain "Temperature"
    for column, name in enumerate(names):
        if (meaning := meaning_of(name)) and column not in taken:
            found.setdefault(meaning + place if meaning in AIR else meaning, []).append(column)
    return found


def _time_columns(sheet: Sheet, asked: list[int] | None, found: dict[str, list[int]]) -> list[int]:
    names, dates, clocks = sheet.names, found.get("date", []), found.get("time", [])
    if len(clocks) > 1 and not asked:
        both = f"{names[clocks[0]]!r} and {names[clocks[1]]!r}"
        raise ValueError(f"{both} could each be the time; choose with --column time=NAME")
    if clocks and _DATE_AND_CLOCK.match(_a_cell_of(sheet, clocks[0])):
        dates = []
    time = asked or [*dates[:1], *clocks] or [0]
    if len(time) == 1 and _is_a_date_beside_its_clock(sheet, time[0]):
        time = [time[0], time[0] + 1]
    beside = [column for word in _BESIDE_THE_CLOCK for column, name in enumerate(names) if key(name) == word]
    return time + [c for c in beside if key(names[c]) != "zone" or _TIME_ZONE.fullmatch(_a_cell_of(sheet, c))]


def _a_cell_of(sheet: Sheet, column: int) -> str:
    """From the middle, away from rows of units and footers. It is empty if there is none."""
    return (
        "" if sheet.cells.empty or column >= len(sheet.names) else str(sheet.cells[column].iloc[len(sheet.cells) // 2])
    )


def _is_a_date_beside_its_clock(sheet: Sheet, column: int) -> bool:
    """Whatever the next column is called."""
    date, clock = _a_cell_of(sheet, column), _a_cell_of(sheet, column + 1)
    return ":" not in date.removesuffix("00:00:00") and re.match(r"\d\d?:\d\d", clock) is not None


def _may_be_a_temperature(name: str) -> bool:
    return "temp" in key(name) or split_unit(name)[1] in ("c", "f")


def choose(sheet: Sheet, hints: Hints, notes: list[str], only_those_asked_for: bool = False) -> Choice:
    names = sheet.names
    asked = _asked_for(names, hints)
    found = recognised(names, hints, taken={column for columns in asked.values() for column in columns})
    time = _time_columns(sheet, asked.pop("time", None), found)
    usual = {} if only_those_asked_for else {name: columns for name, columns in found.items() if name in VARIABLES}
    davis = {} if {"t_in", "h_in"} <= asked.keys() and not hints.station else davis_names.fields_in(names)
    if davis_names.has_several_suites(sheet):
        if not asked:
            raise ValueError(
                'it has several sensor suites; name their columns as in --column t_in="NAME" --column h_in="NAME". '
                f"It has: {listed(name for name in names if re.search('temp|hum', key(name)))}"
            )
        usual = {name: columns for name, columns in usual.items() if name not in TARGETS}  # those are the receiver's
    elif davis:
        usual = davis_names.variables_of(davis, hints, notes)
    else:
        usual = pairing.with_humidity_in_its_place(names, usual, asked)
    chosen = usual | asked
    for variable, columns in chosen.items():
        if len(columns) > 1 and not (variable in asked and variable in ACTUATORS):
            both = " and ".join(repr(names[column]) for column in columns[:2])
            raise ValueError(f"{both} could each be {variable}; remove one, or choose with --column {variable}=NAME")

    used = {*time, *(column for columns in chosen.values() for column in columns)}
    unused = [column for column in range(len(names)) if column not in used]
    unused_names = [names[column] for column in unused if names[column]]
    needs_t_in = not (davis or only_those_asked_for or hints.station == "outside" or "t_in" in chosen)
    if not chosen or (needs_t_in and any(map(_may_be_a_temperature, unused_names))):
        wanted = "temperature" if hints.station == "outside" else "inside temperature"
        raise ValueError(
            f'cannot tell which column is the {wanted}; name the columns as in --column t_in="NAME" '
            f'--column h_in="NAME". It has: {listed(unused_names)}'
        )
    if not is_history(names) or hints.columns:
        quoted = {name: " or ".join(repr(names[column]) for column in columns) for name, columns in chosen.items()}
        notes.append(", ".join(f"{name} is {quoted[name]}" for name in VARIABLES if name in quoted))
    if unused_names and not (davis or only_those_asked_for):
        notes.append(f"not used: {listed(unused_names)}")
    return Choice(time, chosen, unused)
