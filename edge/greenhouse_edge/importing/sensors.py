"""A table in which a column says whose each row is. The rows of two sensors are never mixed.

Either each row has one value of one entity, as in Home Assistant's history, or it has all the values of one sensor.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.units import SWITCH_WORDS
from greenhouse_edge.climate.variables import ACTUATORS, VARIABLES
from greenhouse_edge.importing.columns import listed, recognised
from greenhouse_edge.importing.names import AIR, key, matching, meaning_of
from greenhouse_edge.importing.numbers import read_numbers
from greenhouse_edge.importing.sheet import Hints, Sheet

MOST_UNNAMED_SENSORS = 20
LEAST_ROWS_EACH = 3
ZIGZAG = 4  # mixed rows jump so many times as much as each sensor's own rows do
# A column that follows from the values, such as a rounded copy, also groups them well. But it
# changes seldom, or by little.
LEAST_SHARE_OF_TURNS = 0.25
LEAST_JUMPS = {"t_in": 0.5, "t_out": 0.5, "h_in": 5, "h_out": 5}
HUMIDITY_BESIDE = {"t_in": "h_in", "t_out": "h_out"}


class SensorRows(NamedTuple):
    """The rows of one sensor or entity, to be read like a file of their own."""

    sheet: Sheet
    hints: Hints
    owner: str | None = None
    is_a_state: bool = False
    """It is an actuator's, whose value holds until its next row."""


def parts_of(sheet: Sheet, hints: Hints) -> list[SensorRows]:
    meanings = [meaning_of(name) for name in sheet.names]
    columns = [column for column, meaning in enumerate(meanings) if meaning == "sensor"]
    holding = _columns_holding(sheet, hints.sensor)
    is_of_entities = "value" in meanings and (
        not set(meanings) & {*VARIABLES, *AIR} or (any(map(_names_entities, sheet.names)) and not hints.sensor)
    )
    others = [column for column in columns if column not in holding]
    if is_of_entities and holding and others:  # one column names the sensor, and another what it measured
        sheet, columns = replace(sheet, cells=sheet.cells[sheet.cells[holding[0]] == hints.sensor]), others
    columns = columns or holding
    if not columns:
        if hints.sensor:
            raise ValueError(f"--sensor names {hints.sensor!r}, but no column holds that name")
        return [SensorRows(sheet, hints)]
    owners = _owners(sheet, columns)
    if is_of_entities:
        return _sharing_a_unit(list(_entities(sheet, hints, owners, meanings.index("value"))))
    return _sharing_a_unit(list(_sensors(sheet, hints, owners, sheet.names[columns[0]])))


def _names_entities(title: str) -> bool:
    return key(title).startswith("entity")


def _sharing_a_unit(parts: list[SensorRows]) -> list[SensorRows]:
    """As in a table with a column for each, the inside temperatures show the unit of the outside ones."""
    for part in parts:
        if part.owner and (title := dict(part.hints.columns).get("t_in")):
            t_in = read_numbers(part.sheet, part.sheet.names.index(title), notes=[]).values
            return [each._replace(sheet=replace(each.sheet, t_in_elsewhere=t_in)) for each in parts]
    return parts


def _columns_holding(sheet: Sheet, sensor: str | None) -> list[int]:
    return [column for column in range(len(sheet.names)) if sensor and sheet.cells[column].eq(sensor).any()][:1]


def _owners(sheet: Sheet, columns: list[int]) -> pd.Series[str]:
    """Each row's. A further column counts only if it tells more of them apart."""
    best_first = sorted(columns, key=lambda c: (sheet.cells[c].nunique() == 1, not _names_entities(sheet.names[c])))
    first, *others = (sheet.cells[column] for column in best_first)
    owners: pd.Series[str] = first
    for cells in others:
        if (both := owners + " " + cells).nunique() > owners.nunique():
            owners = both
    return owners


def _names_among(sheet: Sheet, owners: pd.Series[str]) -> list[str]:
    """Without those of a repeated header, or of a footer that has no name there."""
    return [name for name in owners.unique() if name and name not in sheet.names]


def _asked_among(names: list[str], hints: Hints) -> list[tuple[str, int]]:
    """Each variable, with the place of a name that was given for it. Only an actuator can have several."""
    asked = [(variable, place) for variable, wanted in hints.columns for place in matching(wanted, names)]
    last = dict(asked)
    for variable, place in asked:
        if place != last[variable] and variable not in ACTUATORS:
            raise ValueError(f"{names[place]!r} and {names[last[variable]]!r} could each be {variable}; choose one")
    return asked


def _time_options(hints: Hints) -> list[tuple[str, str]]:
    return [(variable, name) for variable, name in hints.columns if variable == "time"]


def _entities(sheet: Sheet, hints: Hints, owners: pd.Series[str], value: int) -> Iterator[SensorRows]:
    """Each entity is treated as a column would be."""
    names = _names_among(sheet, owners)
    asked = _asked_among(names, hints)
    taken = {place for _, place in asked}
    chosen = asked + [
        (variable, places[0])
        for variable, places in recognised(names, hints, taken).items()
        if variable in VARIABLES and len(places) == 1 and variable not in dict(asked)
    ]
    if not chosen or (not asked and hints.station != "outside" and "t_in" not in dict(chosen)):
        raise ValueError(f'name its entities as in --column t_in="NAME" --column h_in="NAME". It has: {listed(names)}')
    unit = next((column for column, name in enumerate(sheet.names) if meaning_of(name) == "unit"), None)
    for variable, place in chosen:
        cells = sheet.cells[owners == names[place]].copy()
        if unit is not None:
            cells[value] = cells[value].where(~cells[value].str.match(r"[-+.]?\d"), cells[value] + " " + cells[unit])
        renamed = [names[place] if column == value else name for column, name in enumerate(sheet.names)]
        its_hints = replace(hints, columns=(*_time_options(hints), (variable, names[place])))
        yield SensorRows(replace(sheet, names=renamed, cells=cells), its_hints, names[place], variable in ACTUATORS)


def _sensors(sheet: Sheet, hints: Hints, owners: pd.Series[str], title: str) -> Iterator[SensorRows]:
    """`--sensor` chooses one. `--column t_in=north --column t_out=south` takes the air of each."""
    names = _names_among(sheet, owners)
    asked = [(variable, names[place]) for variable, place in _asked_among(names, hints)]
    if len(names) <= 1 and not (asked or hints.sensor):
        yield SensorRows(sheet, hints)
    elif asked and not hints.sensor:
        for variable, name in asked:
            if (column := _column_for(variable, sheet)) is None:
                raise ValueError(
                    f'cannot tell which column has {variable}; give --sensor, and --column {variable}="NAME"'
                )
            columns = {variable: column}
            humidity = HUMIDITY_BESIDE.get(variable)
            if humidity and humidity not in dict(asked) and (humidity_column := _column_for(humidity, sheet)):
                columns[humidity] = humidity_column
            its_hints = replace(hints, columns=(*_time_options(hints), *columns.items()))
            yield SensorRows(replace(sheet, cells=sheet.cells[owners == name]), its_hints, name)
    elif places := matching(hints.sensor or "", names):
        yield SensorRows(replace(sheet, cells=sheet.cells[owners == names[places[0]]]), hints)
    else:
        raise _several_sensors(title, names)


def _column_for(variable: str, sheet: Sheet) -> str | None:
    quantity = variable.partition("_")[0]
    return next((name for name in sheet.names if meaning_of(name) in (variable, quantity)), None)


def _several_sensors(title: str, names: Iterable[str]) -> ValueError:
    return ValueError(
        f"the column {title!r} names several sensors; choose one with --sensor NAME. It has: {listed(names)}"
    )


def check_one_sensor(sheet: Sheet, unused: Iterable[int], times: Array, values: Array) -> None:
    """Whatever a column is called, it names sensors if the values zigzag between its groups of rows."""
    order = np.argsort(times, kind="stable")
    for column in unused:
        groups, names = pd.factorize(sheet.cells[column].to_numpy()[order])
        if 1 < len(names) <= MOST_UNNAMED_SENSORS and _are_names(names):
            for variable, least_jump in LEAST_JUMPS.items():
                if _zigzags(values[order, VARIABLES.index(variable)], groups, least_jump):
                    raise _several_sensors(sheet.names[column], names)


def _zigzags(measured: Array, groups: Array, least_jump: float) -> bool:
    is_known = np.isfinite(measured)
    measured, groups = measured[is_known], groups[is_known]
    distinct = np.unique(groups)
    if len(distinct) < 2 or len(measured) < LEAST_ROWS_EACH * len(distinct):
        return False
    mixed = np.abs(np.diff(measured)).sum()
    apart = sum(np.abs(np.diff(measured[groups == group])).sum() for group in distinct)
    takes_turns = (np.diff(groups) != 0).mean() > LEAST_SHARE_OF_TURNS
    return bool(takes_turns and mixed > max(ZIGZAG * apart, least_jump * len(measured)))


def _are_names(cells: Array) -> bool:
    """A sensor may have a number, but not one with decimals. Nor is it called "on"."""
    return not any(re.fullmatch(r"-?\d*[.,]\d+", cell) or cell.lower() in SWITCH_WORDS for cell in map(str, cells))
