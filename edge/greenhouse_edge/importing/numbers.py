"""From a file's way of writing numbers to floats."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.units import SWITCH_WORDS
from greenhouse_edge.importing.names import unit_in
from greenhouse_edge.importing.sheet import Sheet

_MISSING = re.compile(r"-*|nan|na|n/a|#n/a|#[a-z/0]+[!?]|null|none|undefined|unknown|unavailable|[–—]", re.IGNORECASE)
_CODE = re.compile(r"[A-Za-z]\w{0,7}")  # a logger's own mark for a fault
MOST_CODES = 1 / 20  # of the cells; with more, the column holds words
_GROUPED = r"\d{1,3}(?:(?P<thousands>[.,'\s])\d{3})+(?:(?!(?P=thousands))[.,]\d+)?"
_NUMBER = re.compile(rf"(?P<number>[+-]?(?:\d+[.,]?\d*|[.,]\d+|{_GROUPED})(?:[eE][+-]?\d+)?)\s*(?P<unit>[^\d\s.,'].*)?")
POSITIONS = {"open": "1", "closed": "0", "opening": "", "closing": ""}


class Numbers(NamedTuple):
    """One column."""

    values: Array
    unit: str = ""
    """The key of the unit that its cells state. `open` if they say open or closed, and 1 is open."""


def read_numbers(sheet: Sheet, column: int, notes: list[str]) -> Numbers:
    cells, name = sheet.cells[column], sheet.names[column]
    if sheet.is_metric:
        return Numbers(cells.to_numpy(float))
    places, distinct = pd.factorize(cells.to_numpy())
    words = {word: f"{level:g}" for word, level in SWITCH_WORDS.items()} | POSITIONS
    texts = [words.get(cell.strip().lower(), cell).strip().replace("−", "-") for cell in distinct]
    texts = _without_codes(["" if _MISSING.fullmatch(text) else text for text in texts], places, name, notes)
    numbers, units = [], {"open" for cell in distinct if cell.strip().lower() in POSITIONS}
    for cell, text in zip(distinct, texts, strict=True):
        found = _NUMBER.fullmatch(text)
        if text and not (found and (not found["unit"] or unit_in(found["unit"]))):
            line = cells.eq(cell).idxmax()
            raise ValueError(f"line {line}: {name} is {cell[:40]!r}, not a number; leave a missing value empty")
        numbers.append(re.sub(r"['\s]", "", found["number"]) if found else "nan")
        units.update([unit_in(found["unit"])] if found and found["unit"] else [])
    if len(units) > 1:
        raise ValueError(f"the cells of {name!r} are in more than one unit; import the rows of each by themselves")
    thousands = _sign_for_thousands(numbers, name)
    try:
        values = np.array([float(number.replace(thousands, "").replace(",", ".")) for number in numbers])
    except ValueError:
        raise ValueError(f"{name} has commas and points both as decimal signs and between thousands") from None
    return Numbers(values[places], *units)


def _without_codes(texts: list[str], places: Array, name: str, notes: list[str]) -> list[str]:
    codes = {place: text for place, text in enumerate(texts) if _CODE.fullmatch(text)}
    count = np.isin(places, list(codes)).sum()
    if not 0 < count <= MOST_CODES * len(places):
        return texts
    notes.append(f"{count} cells of {name!r} that hold a code such as {min(codes.values())!r} are missing values")
    return ["" if place in codes else text for place, text in enumerate(texts)]


def _sign_for_thousands(numbers: list[str], name: str) -> str:
    """A comma or a point, if the column's other numbers show that the other is the decimal sign. Otherwise empty."""
    for sign, other in (",.", ".,"):
        marked = [number for number in numbers if sign in number]
        grouped = rf"[+-]?[1-9]\d{{0,2}}([{sign}]\d{{3}})+([{other}]\d+)?"
        if not (marked and all(re.fullmatch(grouped, number) for number in marked)):
            continue
        if any(other in number for number in numbers):
            return sign
        is_like_a_thousand = all(re.fullmatch(r"1[.,]\d{3}", number) for number in marked)
        if is_like_a_thousand and any(re.fullmatch(r"\d{3}", number) for number in numbers):
            raise ValueError(f"{name} has {marked[0]!r}, where {sign!r} may separate thousands; save it without that")
    return ""
