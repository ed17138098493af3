"""A weewx database, in our units."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

from greenhouse_edge.climate.units import SPEED, TEMPERATURE, WEEWX_UNITS
from greenhouse_edge.importing import davis_names, limits
from greenhouse_edge.importing.sheet import Sheet

MAGIC = b"SQLite format 3\0"


def read_archive(path: Path) -> Sheet:
    names = davis_names.RECORD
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
