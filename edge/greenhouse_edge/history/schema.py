"""The layout of the history databases. `PRAGMA user_version` holds its version."""

import sqlite3
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from greenhouse_edge.climate.kinds import ALWAYS_DECIDED, KINDS
from greenhouse_edge.climate.variables import VARIABLES, Values
from greenhouse_edge.system.errors import UserError

LIVE_NAME = "history.sqlite"
IMPORTED_NAME = "imported.sqlite"
RELEASED_DECISION_COLUMNS = ("mode", *ALWAYS_DECIDED, "target_t_in", "target_h_in")
PLANNED_COLUMNS = ("planned_t_in", "planned_h_in")
DECISION_COLUMNS = tuple(dict.fromkeys((*RELEASED_DECISION_COLUMNS, "target_heat_below", *KINDS, *PLANNED_COLUMNS)))
# A new variable or kind of equipment gets its column when the file is next opened for writing.
GROWING_TABLES = {"samples": VARIABLES, "displaced": VARIABLES, "decisions": DECISION_COLUMNS}
# Entry n takes a database from version n to n + 1. Times are Unix seconds.
MIGRATIONS = (
    """
    CREATE TABLE samples (
        time INTEGER PRIMARY KEY,
        t_in REAL, h_in REAL, t_out REAL, h_out REAL, wind REAL, radiation REAL, vent REAL, curtain REAL, heating REAL
    );
    CREATE TABLE displaced AS SELECT * FROM samples;
    -- hundredths: the forecast CSV's six figures for each horizon, as little-endian 16-bit integers
    CREATE TABLE forecasts (time INTEGER PRIMARY KEY, quality TEXT, hundredths BLOB);
    -- The decisions that release 0.1 stored. They are still read.
    CREATE TABLE commands (
        time INTEGER PRIMARY KEY, mode TEXT, extractors REAL, curtain REAL, side_curtain REAL,
        target_t_in REAL, target_h_in REAL
    );
    -- How far each console's logger has been read, and its clock less UTC at that time.
    CREATE TABLE loggers (role TEXT PRIMARY KEY, stamp TEXT, time REAL, clock_offset REAL)
    """,
)
# A release that does not know these tables works on without them. So they raise no version, and going back is safe.
ADDITIONS = """
    -- Samples that an unconfirmed clock stamped, and how far each logger has been read under such a clock.
    CREATE TABLE IF NOT EXISTS unconfirmed (time INTEGER PRIMARY KEY, session INTEGER);
    CREATE TABLE IF NOT EXISTS unconfirmed_loggers (role TEXT PRIMARY KEY, stamp TEXT, time REAL, clock_offset REAL);
    -- The variables of an unconfirmed sample that came from a logger under a confirmed clock.
    CREATE TABLE IF NOT EXISTS confirmed_values (time INTEGER, variable TEXT, PRIMARY KEY (time, variable));
    CREATE TABLE IF NOT EXISTS decisions (time INTEGER PRIMARY KEY, mode TEXT);
    CREATE TABLE IF NOT EXISTS events (time INTEGER, kind TEXT, text TEXT, subject TEXT, asker TEXT);
    CREATE INDEX IF NOT EXISTS events_by_time ON events (time);
    -- Each device's order and report in percent, whenever either changes.
    CREATE TABLE IF NOT EXISTS devices (
        time INTEGER, device TEXT, commanded INTEGER, reported INTEGER, PRIMARY KEY (time, device)
    ) WITHOUT ROWID
"""


def version(database: sqlite3.Connection, path: Path) -> int:
    found: int = database.execute("PRAGMA user_version").fetchone()[0]
    if found > len(MIGRATIONS):
        raise UserError(f"{path} was written by a newer greenhouse-edge; upgrade this installation")
    return found


def migrate(database: sqlite3.Connection, path: Path) -> None:
    for number in range(version(database, path), len(MIGRATIONS)):
        database.executescript(f"BEGIN IMMEDIATE; {MIGRATIONS[number]}; PRAGMA user_version = {number + 1}; COMMIT")
    database.executescript(f"BEGIN; {ADDITIONS}; COMMIT")
    database.executescript(f"BEGIN; {_missing_columns(database)} COMMIT")


def _missing_columns(database: sqlite3.Connection) -> str:
    statements = ""
    for table, wanted in GROWING_TABLES.items():
        present = {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}
        statements += "".join(f'ALTER TABLE {table} ADD "{name}" REAL;' for name in wanted if name not in present)
    return statements


def column_list(columns: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in columns)


def insert(table: str, columns: Sequence[str], on_conflict: str = "") -> str:
    """It takes the time, and then these columns."""
    return f"INSERT {on_conflict} INTO {table} (time, {column_list(columns)}) VALUES (?{', ?' * len(columns)})"


def sample_row(time: int, values: Values) -> list[float | None]:
    return [time, *map(values.get, VARIABLES)]


@cache
def upsert(newer_wins: bool) -> str:
    """Merges a sample into `samples`, variable by variable. A row that stays the same does not count as changed."""
    first, second = ("excluded", "samples") if newer_wins else ("samples", "excluded")
    merged = ", ".join(f'coalesce({first}."{name}", {second}."{name}")' for name in VARIABLES)
    names = column_list(VARIABLES)
    update = f"UPDATE SET ({names}) = ({merged}) WHERE ({names}) IS NOT ({merged})"
    return f"{insert('samples', VARIABLES)} ON CONFLICT DO {update}"


def merge_sample(database: sqlite3.Connection, time: int, values: Values, newer_wins: bool) -> bool:
    """True if the row has changed."""
    return database.execute(upsert(newer_wins), sample_row(time, values)).rowcount > 0
