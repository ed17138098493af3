"""Opens a file, whatever its kind. The content decides, not the name."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
from bs4.dammit import UnicodeDammit

from greenhouse_bridge.davis import wlk
from greenhouse_edge.climate.units import SPEED, TEMPERATURE, WEEWX_UNITS
from greenhouse_edge.importing import limits, workbook
from greenhouse_edge.importing.columns import listed
from greenhouse_edge.importing.header import Header
from greenhouse_edge.importing.limits import HEADER_WITHIN_LINES, LARGEST_BYTES, TOO_LARGE
from greenhouse_edge.importing.names import matching
from greenhouse_edge.importing.sheet import Hints, Sheet
from greenhouse_edge.importing.text import header_of, sheet_of

# As weewx has them.
DAVIS_NAMES = ["dateTime", "outTemp", "inTemp", "outHumidity", "inHumidity", "windSpeed", "radiation"]


def open_sheet(path: Path, hints: Hints) -> Sheet:
    if path.stat().st_size > LARGEST_BYTES:
        raise ValueError(TOO_LARGE)
    with path.open("rb") as file:
        content = file.read(16)
        if content == b"SQLite format 3\0":
            return _weewx(path)
        content += file.read(LARGEST_BYTES)
    if len(content) > LARGEST_BYTES:  # a pipe has no size to ask for
        raise ValueError(TOO_LARGE)
    if content.startswith(wlk.MAGIC):
        rows = [(time.isoformat(), *values) for time, values in wlk.readings(path.name, content)]
        return Sheet(DAVIS_NAMES, pd.DataFrame(rows, columns=range(len(DAVIS_NAMES))), is_metric=True)
    if content.startswith(workbook.MAGIC):
        return _sheet_with_data(workbook.sheets_as_csv(content), hints)
    content = (UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or "").encode()
    return sheet_of(content, header_of(content, hints))


def _sheet_with_data(sheets: dict[str, bytes], hints: Hints) -> Sheet:
    """A short sheet beside a longer one is a summary, and one without any column that we know holds details."""
    names = list(sheets)
    if hints.sheet:
        names = [names[place] for place in matching(hints.sheet, names)]
    headers: dict[str, Header] = {}
    for name in names:
        try:
            headers[name] = header_of(sheets[name], hints)
        except ValueError:
            if len(names) == 1:
                raise
    lines = {name: sheets[name].count(b"\n") for name in headers}
    candidates = [name for name, header in headers.items() if header.familiar > 1] or list(headers)
    candidates.sort(key=lines.__getitem__, reverse=True)
    rivals = [name for name in candidates[1:] if lines[name] > min(HEADER_WITHIN_LINES, lines[candidates[0]] / 2)]
    if not candidates or rivals:
        raise ValueError(f"choose the sheet that has the data with --sheet NAME. It has: {listed(sheets) or 'none'}")
    return sheet_of(sheets[candidates[0]], headers[candidates[0]])


def _weewx(path: Path) -> Sheet:
    names = DAVIS_NAMES
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            if not database.execute("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = 'archive'").fetchone():
                raise sqlite3.DatabaseError("it has no table named archive")  # a view could have rows without end
            limits.check_rows(database.execute("SELECT count(*) FROM archive").fetchone()[0])
            present = {row[1] for row in database.execute("PRAGMA table_info(archive)")}
            wanted = ", ".join(name if name in present else "NULL" for name in names)
            rows = database.execute(f"SELECT {wanted}, usUnits FROM archive ORDER BY dateTime").fetchall()
    except sqlite3.Error as error:
        raise ValueError(f"it is not a whole weewx database ({error})") from error
    cells = pd.DataFrame(rows, columns=range(len(names) + 1), dtype=float)
    systems = cells[len(names)]
    temperatures = [names.index("outTemp"), names.index("inTemp")]
    wind = names.index("windSpeed")
    for system in systems.unique():
        if system not in WEEWX_UNITS:
            raise ValueError(f"usUnits {system:g} is none of weewx's unit systems")
        units, chosen = WEEWX_UNITS[system], systems == system
        cells.loc[chosen, temperatures] = TEMPERATURE.converted(
            cells.loc[chosen, temperatures], units[TEMPERATURE.symbol]
        )
        cells.loc[chosen, wind] = SPEED.converted(cells.loc[chosen, wind], units[SPEED.symbol])
    return Sheet(names, cells, is_metric=True)
