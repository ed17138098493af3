"""Which rows hold data, and the time that each gives."""

import re
from dataclasses import replace

import pandas as pd

from greenhouse_edge.importing.names import key
from greenhouse_edge.importing.sheet import Sheet

NOT_DATA_LINES = 5  # at either end, for units, totals and a footer


def data_rows(sheet: Sheet, time: list[int], wanted: list[int]) -> tuple[Sheet, pd.Series[str]]:
    """The sheet without comments, repeated headers and odd rows at its ends, and each row's time as it is written."""
    stamps = sheet.cells[time[0]].astype(str).astype(object) if sheet.is_metric else sheet.cells[time[0]]
    for clock in time[1:]:  # a spreadsheet gives a date the time of midnight
        stamps = stamps.str.replace(r"[ T]00:00:00$", "", regex=True) + " " + sheet.cells[clock]
    doubtful = stamps[[not "0" <= stamp[:1] <= "9" for stamp in stamps]]
    ends = {*sheet.cells.index[:NOT_DATA_LINES], *sheet.cells.index[-NOT_DATA_LINES:]}
    dropped = [
        line
        for line, stamp in zip(doubtful.index.tolist(), doubtful, strict=True)
        if not _is_data(sheet, line, stamp, time[0], wanted, is_at_an_end=line in ends)
    ]
    if len(dropped) == len(stamps):
        raise ValueError("there are no rows under the header")
    return (replace(sheet, cells=sheet.cells.drop(dropped)), stamps.drop(dropped)) if dropped else (sheet, stamps)


def _is_data(sheet: Sheet, line: int, stamp: str, time: int, wanted: list[int], is_at_an_end: bool) -> bool:
    """For a row whose time does not begin with a digit. It may begin with a month or a weekday."""

    def has_values() -> bool:
        return any(re.match(r"\s*[-+−.]?\d", str(sheet.cells.at[line, column])) for column in wanted)

    if str(sheet.cells.at[line, 0]).startswith("#"):
        return False
    if re.search(r"\d", stamp):
        return not is_at_an_end or has_values()
    if key(str(sheet.cells.at[line, time])) == key(sheet.names[time]) != "" and not sheet.is_weatherlink_text:
        repeated = (key(str(cell)) for cell in sheet.cells.loc[line].to_numpy())
        if not all(map(str.startswith, map(key, sheet.names), repeated, strict=False)):
            raise ValueError(f"line {line} starts another header; put each table into a file of its own")
    elif has_values() and not (is_at_an_end and stamp.strip()):
        raise ValueError(f"line {line} has values but no time")
    return False
