"""Opens a file, whatever its kind. The content decides, not the name."""

from pathlib import Path

import pandas as pd
from bs4.dammit import UnicodeDammit

from greenhouse_bridge.davis import wlk
from greenhouse_edge.importing import davis_names, weewx, workbook
from greenhouse_edge.importing.columns import listed
from greenhouse_edge.importing.header import TableHeader
from greenhouse_edge.importing.limits import HEADER_WITHIN_LINES, LARGEST_BYTES, TOO_LARGE
from greenhouse_edge.importing.names import matching
from greenhouse_edge.importing.sheet import Hints, Sheet
from greenhouse_edge.importing.text import header_of, sheet_of


def open_sheet(path: Path, hints: Hints) -> Sheet:
    if path.stat().st_size > LARGEST_BYTES:
        raise ValueError(TOO_LARGE)
    with path.open("rb") as file:
        content = file.read(len(weewx.MAGIC))
        if content == weewx.MAGIC:
            return weewx.read_archive(path)
        content += file.read(LARGEST_BYTES)
    if len(content) > LARGEST_BYTES:  # a pipe has no size to ask for
        raise ValueError(TOO_LARGE)
    if content.startswith(wlk.MAGIC):
        rows = [(time.isoformat(), *values) for time, values in wlk.readings(path.name, content)]
        return Sheet(davis_names.RECORD, pd.DataFrame(rows, columns=range(len(davis_names.RECORD))), is_metric=True)
    if content.startswith(workbook.MAGIC):
        return _sheet_with_data(workbook.sheets_as_csv(content), hints)
    content = (UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or "").encode()
    return sheet_of(content, header_of(content, hints))


def _sheet_with_data(sheets: dict[str, bytes], hints: Hints) -> Sheet:
    """A short sheet beside a longer one is a summary, and one without any column that we know holds details."""
    names = list(sheets)
    if hints.sheet:
        names = [names[place] for place in matching(hints.sheet, names)]
    headers: dict[str, TableHeader] = {}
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
