"""From a file's numbers to our units, with each actuator the right way round."""

import re

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.units import HUMIDITY, LEVEL, SPEED, TEMPERATURE
from greenhouse_edge.climate.variables import FULL_WORDS, TABLE, VARIABLES, in_range
from greenhouse_edge.importing import clues
from greenhouse_edge.importing.columns import is_history
from greenhouse_edge.importing.names import matching, split_unit
from greenhouse_edge.importing.numbers import read_numbers
from greenhouse_edge.importing.sheet import Hints, Sheet

OPTIONS = {TEMPERATURE.symbol: "--temperature-unit", SPEED.symbol: "--wind-unit"}
HIGHEST_FRACTION = 1.5  # above it, an actuator is in %
# Loggers mark a fault with a number such as -99 or 999, which says nothing about the unit.
LOWEST_CODE_FREE, HIGHEST_CODE_FREE = -90, 500
HIGHEST_CODE_FREE_SUN = 5000  # radiation itself passes 999, so its codes are longer
HOTTEST_MEDIAN_CELSIUS = 50


def read_values(sheet: Sheet, chosen: dict[str, list[int]], hints: Hints, notes: list[str]) -> Array:
    """[row, VARIABLES]. Of several columns for one actuator, the one that is furthest from rest counts."""
    numbers = {column: read_numbers(sheet, column, notes) for columns in chosen.values() for column in columns}
    raw = {name: np.fmax.reduce([numbers[column].values for column in columns]) for name, columns in chosen.items()}
    table = np.full((len(sheet.cells), len(VARIABLES)), np.nan)
    for name, columns in chosen.items():
        quantity, converted = TABLE[name].quantity, []
        offset = 0 if is_history(sheet.names) else hints.offsets.get(name, 0)  # our own files are already corrected
        for column in columns:
            title, (values, in_cells) = sheet.names[column], numbers[column]
            unit = _unit(name, sheet, title, in_cells or split_unit(title)[1], raw, hints, notes)
            values = np.asarray(quantity.converted(values, unit))
            is_reversed = quantity is LEVEL and _is_reversed(name, sheet, title, in_cells, hints, notes)
            converted.append(1 - values if is_reversed else values)
        table[:, VARIABLES.index(name)] = (np.fmax.reduce(converted) + offset).round(quantity.kept_decimals)
    _check_units(table)
    return table


def _is_reversed(name: str, sheet: Sheet, title: str, in_cells: str, hints: Hints, notes: list[str]) -> bool:
    """Words in the cells go first, then the option, then a word in the column's name, and then our own way round."""
    ours, reverse = FULL_WORDS[name]
    if in_cells == "open":
        return "open" in reverse
    said = dict(hints.full).get(name)
    in_title = [word for word in (*ours, *reverse) if re.search(rf"(?<![a-z]){word}(?![a-z])", title.lower())]
    full = said or (in_title[0] if len(in_title) == 1 else ours[0])
    if said or not is_history(sheet.names) or hints.columns:
        other = ours[0] if full in reverse else reverse[0]
        advice = "" if said else f"; if it means {other}, give --full {name}={other}"
        notes.append(f"the highest value of {name} means {full}{advice}")
    return full in reverse


def _unit(
    name: str, sheet: Sheet, title: str, written: str, raw: dict[str, Array], hints: Hints, notes: list[str]
) -> str | None:
    """None is ours."""
    quantity, known = TABLE[name].quantity, raw[name][np.isfinite(raw[name])]
    if sheet.is_metric or not known.any():
        return None
    stated, option = quantity.unit_written_as(written), OPTIONS.get(quantity.symbol)
    was_asked_for = any(matching(wanted, [title]) for _, wanted in hints.columns)
    if written and not stated and not (was_asked_for and option):
        raise ValueError(
            f"the column {title!r} is not in a unit that {name} can have ({', '.join(quantity.units)}); "
            f"convert or rename it, or choose another with --column {name}=NAME"
        )
    if quantity is LEVEL and not (stated or is_history(sheet.names)) and known.max() > HIGHEST_FRACTION:
        notes.append(f"{name} is in %")
        return "%"
    if not option:
        return stated
    given = hints.wind_unit if quantity is SPEED else hints.temperature_unit
    if stated and given and stated != given:
        raise ValueError(f"the column {title!r} says {stated}, but {option} says {given}")
    if stated or given or is_history(sheet.names):
        return stated or given
    if not (found := _unit_by_the_values(name, sheet, raw)):
        choices = "|".join(quantity.units)
        raise ValueError(
            f"the unit of {title!r} is not stated, and its values do not settle it; give {option} {choices}"
        )
    notes.append(f"{'wind is' if quantity is SPEED else 'temperatures are'} in {found}, going by the values")
    return found


def _unit_by_the_values(name: str, sheet: Sheet, raw: dict[str, Array]) -> str | None:
    elsewhere = {TABLE[name].quantity.unit_written_as(split_unit(other)[1]) for other in sheet.names} - {None}
    if len(elsewhere) == 1:
        return elsewhere.pop()
    if TABLE[name].quantity is SPEED:
        return clues.by_steps(sheet, raw[name]) if sheet.is_weatherlink_text else None
    if sheet.t_in_elsewhere is not None:
        raw = {"t_in": sheet.t_in_elsewhere} | raw
    return (clues.by_dew_point(sheet) if sheet.is_weatherlink_text else None) or clues.by_level(raw)


def _looks_like_another_unit(name: str, known: Array) -> bool:
    """Stray bad values are the sensor check's job; a column that is wrong throughout is in another unit."""
    often_impossible = (~in_range(name, known)).mean() > 0.25
    like_fahrenheit = name == "t_in" and np.median(known) > HOTTEST_MEDIAN_CELSIUS
    like_a_fraction = TABLE[name].quantity is HUMIDITY and 0 < known.max() <= 1
    return bool(often_impossible or like_fahrenheit or like_a_fraction)


def _check_units(values: Array) -> None:
    for name, column in zip(VARIABLES, values.T, strict=True):
        variable = TABLE[name]
        highest = HIGHEST_CODE_FREE if variable.high < HIGHEST_CODE_FREE else HIGHEST_CODE_FREE_SUN
        known = column[(column > LOWEST_CODE_FREE) & (column < highest)]
        if len(known) and _looks_like_another_unit(name, known):
            cure = "history is in %, m/s and W/m², with actuators 0 to 1"
            if variable.quantity is TEMPERATURE:
                cure = "give --temperature-unit"
            span = f"{known.min():g} to {known.max():g}"
            raise ValueError(f"{name} runs from {span}, which looks like another unit; {cure}")
