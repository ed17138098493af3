"""Opens a file, whatever its kind. The content decides, not the name."""

import csv
import io
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd

from greenhouse_bridge.davis import weatherlink_text, wlk
from greenhouse_edge.importing.columns import how_familiar, split_unit
from greenhouse_edge.importing.sheet import Hints, Sheet
from greenhouse_edge.units import converted

LARGEST_BYTES = 500_000_000
HEADER_WITHIN_LINES, LONGEST_HEADER = 40, 20_000
SPARE_COLUMNS = 2
DAVIS_NAMES = [
    "dateTime",
    "outTemp",
    "inTemp",
    "outHumidity",
    "inHumidity",
    "windSpeed",
    "radiation",
]  # as weewx has them
WEEWX_UNITS = {1: ("F", "mph"), 16: ("C", "km/h"), 17: ("C", "m/s")}
TOO_LARGE = f"it is larger than the limit of {LARGEST_BYTES // 10**6} MB; split it"


def open_sheet(path: Path, hints: Hints) -> Sheet:
    if path.stat().st_size > LARGEST_BYTES:
        raise ValueError(TOO_LARGE)
    with path.open("rb") as file:
        content = file.read(16)
        if content == b"SQLite format 3\0":
            return _weewx(path)
        content += file.read(LARGEST_BYTES)
    if content.startswith(wlk.MAGIC):
        rows = [(time.isoformat(), *values) for time, values in wlk.readings(path.name, content)]
        return Sheet(DAVIS_NAMES, pd.DataFrame(rows, columns=range(len(DAVIS_NAMES))), is_metric=True)
    return _text(_workbook_as_csv(content) if content.startswith(b"PK\x03\x04") else content, hints)


def _weewx(path: Path) -> Sheet:
    names = DAVIS_NAMES
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            present = {row[1] for row in database.execute("PRAGMA table_info(archive)")}
            wanted = ", ".join(name if name in present else "NULL" for name in names)
            rows = database.execute(f"SELECT {wanted}, usUnits FROM archive ORDER BY dateTime").fetchall()
    except sqlite3.Error as error:
        raise ValueError(f"it is not a whole weewx database ({error})") from error
    cells = pd.DataFrame(rows, columns=range(len(names) + 1), dtype=float)
    systems = cells[len(names)]
    for system in systems.unique():
        if system not in WEEWX_UNITS:
            raise ValueError(f"usUnits {system:g} is none of weewx's unit systems")
        (degrees, speed), chosen = WEEWX_UNITS[system], systems == system
        cells.loc[chosen, [1, 2]] = converted("t_in", cells.loc[chosen, [1, 2]], degrees)
        cells.loc[chosen, 5] = converted("wind", cells.loc[chosen, 5], speed)
    return Sheet(names, cells, is_metric=True)


def _workbook_as_csv(content: bytes) -> bytes:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > LARGEST_BYTES:
            raise ValueError(f"unpacked, {TOO_LARGE}")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        filled = [sheet for name in book.sheet_names if (sheet := book.get_sheet_by_name(name)).height > 1]
    except (zipfile.BadZipFile, CalamineError) as error:
        raise ValueError(f"it is not a workbook that can be read ({error})") from error
    filled.sort(key=lambda sheet: sheet.height, reverse=True)
    if not filled or (len(filled) > 1 and filled[1].height > HEADER_WITHIN_LINES):
        raise ValueError(f"{len(filled)} of its sheets hold data; save each one that you want as a file of its own")
    text = io.StringIO()
    csv.writer(text).writerows(filled[0].iter_rows())
    return text.getvalue().encode()


def _header(lines: list[str], hints: Hints) -> tuple[int, list[str], str | None, bool]:
    """How many lines the header ends after, its names, the delimiter, and whether it is WeatherLink's."""
    for number in range(1, len(lines)):
        if found := weatherlink_text.header(lines[number - 1], lines[number]):
            return number + 1, *found, True
    rows = [
        (number, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []), delimiter)
        for number, line in enumerate(lines, start=1)
        for delimiter in ",;\t|"
    ]
    rows = [row for row in rows if len(row[1]) > 1]
    if not rows:
        raise ValueError("no header row was found; separate the columns by commas, semicolons or tabs")
    number, names, delimiter = max(rows, key=lambda row: how_familiar(row[1], hints))
    names = [name.strip() for name in names]
    units = [unit.strip(" ()[]") for unit in next(csv.reader(lines[number : number + 1], delimiter=delimiter), [])]
    if sum(bool(split_unit(f"x {unit}")[1]) for unit in units) >= 2 and not any(unit[:1].isdigit() for unit in units):
        named = [f"{name} ({unit})" if unit else name for name, unit in zip(names, units, strict=False)]
        return number + 1, named + names[len(named) :], delimiter, False
    return number, names, delimiter, False


def _text(content: bytes, hints: Hints) -> Sheet:
    head = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig")
    lines = [head.readline(LONGEST_HEADER).rstrip("\n") for _ in range(HEADER_WITHIN_LINES)]
    skipped, names, delimiter, is_weatherlink = _header(lines, hints)
    # Each distinct cell is parsed once, later. The spare columns catch a row that has too many cells.
    width = len(names) + SPARE_COLUMNS
    cells = pd.read_csv(
        io.BytesIO(content),
        sep=delimiter or r"\s+",
        header=None,
        names=range(width),
        skiprows=skipped,
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        encoding="utf-8-sig",
    )
    if not isinstance(cells.index, pd.RangeIndex):
        raise ValueError(
            f"line {skipped + 1} has more cells than the header's {len(names)}; is a comma also the decimal sign?"
        )
    cells.index += skipped + 1
    if delimiter is None and (cut := cells[1].ne("") & cells[len(names) - 1].eq("")).any():
        raise ValueError(f"line {cut.idxmax()} has fewer cells than the header's {len(names)}")
    if (extra := (cells.iloc[:, len(names) :].to_numpy() != "").any(axis=1)).any():
        line = cells.index[extra][0]
        raise ValueError(
            f"line {line} has more cells than the header's {len(names)}; is a comma also the decimal sign?"
        )
    last = content[max(content.rfind(b"\n"), content.rfind(b"\r")) + 1 :].decode()
    if delimiter and last.strip() and 0 < last.count(delimiter) < len(names) - 1 and cells.iloc[-1, 1] != "":
        raise ValueError(f"line {cells.index[-1]} is cut short; copy the file again, or remove that line")
    return Sheet(names, cells, is_weatherlink_text=is_weatherlink)
