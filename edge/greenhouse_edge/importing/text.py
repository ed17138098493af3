"""A table of text, as cells."""

import io
import re

import pandas as pd

from greenhouse_edge.importing import limits
from greenhouse_edge.importing.header import DELIMITERS, TableHeader, find_header
from greenhouse_edge.importing.sheet import Hints, Sheet

SPARE_COLUMNS = 2  # they catch a row that has too many cells


def header_of(content: bytes, hints: Hints) -> TableHeader:
    """`content` is UTF-8."""
    limits.check_line_lengths(content)
    head = io.TextIOWrapper(io.BytesIO(content), "utf-8")
    lines = [head.readline().rstrip("\n") for _ in range(limits.HEADER_WITHIN_LINES + 1)]
    limits.check_columns(max(line.count(delimiter) + 1 for line in lines for delimiter in DELIMITERS))
    header = find_header(lines[:-1], hints)
    first_row = lines[header.lines].split(header.delimiter)  # pandas makes every row as wide as this one
    limits.check_columns(max(len(header.names), len(first_row)))
    limits.check_cells(content, max(len(header.names), len(first_row)))
    return header


def sheet_of(content: bytes, header: TableHeader) -> Sheet:
    """Each cell stays text, since each distinct one is parsed only once, later."""
    cells = pd.read_csv(
        io.BytesIO(content),
        sep=header.delimiter or r"\s+",
        header=None,
        names=range(len(header.names) + SPARE_COLUMNS),
        skiprows=header.lines,
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    if not isinstance(cells.index, pd.RangeIndex):  # pandas took the first row's surplus for an index
        raise _too_many_cells(header.lines + 1, header)
    cells.index += header.lines + 1
    _check_widths(cells, header)
    _check_the_end(content, cells, header)
    return Sheet(
        header.names,
        _without_blank_rows(cells),
        is_weatherlink_text=header.is_weatherlink_text,
        repeated=header.repeated,
    )


def _too_many_cells(line: int, header: TableHeader) -> ValueError:
    count = len(header.names)
    return ValueError(f"line {line} has more cells than the header's {count}; is a comma also the decimal sign?")


def _check_widths(cells: pd.DataFrame, header: TableHeader) -> None:
    count = len(header.names)
    if header.delimiter is None and (short := cells[1].ne("") & cells[count - 1].eq("")).any():
        raise ValueError(f"line {short.idxmax()} has fewer cells than the header's {count}")
    if (long := (cells.iloc[:, count:].to_numpy() != "").any(axis=1)).any():
        raise _too_many_cells(cells.index[long][0], header)


def _check_the_end(content: bytes, cells: pd.DataFrame, header: TableHeader) -> None:
    """A copy that broke off may end in half a number. A footer has no such number."""
    last = content[max(content.rfind(b"\n"), content.rfind(b"\r")) + 1 :].decode()
    if header.delimiter and 0 < last.count(header.delimiter) < len(header.names) - 1:
        first_cell, second_cell, *_ = cells.iloc[-1]
        if re.search(r"\d", first_cell) and re.match(r"-?\d", second_cell):
            raise ValueError(f"line {cells.index[-1]} is cut short; copy the file again, or remove that line")


def _without_blank_rows(cells: pd.DataFrame) -> pd.DataFrame:
    """All at once, because the reader looks at each odd row by itself."""
    suspects = cells[cells[0].to_numpy() == ""]
    blank = suspects.index[(suspects.to_numpy() == "").all(axis=1)]
    return cells.drop(blank) if len(blank) else cells
