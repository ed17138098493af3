"""The service's history, in SQLite. The service is its only writer. A failing disk costs history, never a forecast."""

import heapq
import itertools
import sqlite3
import struct
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from greenhouse_edge.errors import Trouble, UserError, log
from greenhouse_edge.files import set_aside
from greenhouse_edge.history import schema
from greenhouse_edge.messages import Decision, Forecast
from greenhouse_edge.variables import FORECAST_COLUMNS, VARIABLES, Values

PAGE_ROWS = 100
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
Row = tuple[Any, ...]


class Cursor(NamedTuple):
    stamp: datetime | None
    """Of the newest record downloaded, exactly as the console gave it."""
    time: float
    offset: float


def connect(path: Path, mode: str) -> sqlite3.Connection:
    database = sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", timeout=2, isolation_level=None, uri=True)
    try:
        database.execute("PRAGMA cache_size = -64")  # kB
        schema.version(database, path)
    except BaseException:
        database.close()
        raise
    return database


class Store:
    def __init__(self, folder: Path, read_only: bool = False) -> None:
        self.path, self._imported = folder / schema.LIVE_NAME, folder / schema.IMPORTED_NAME
        self.trouble, self._import_trouble = Trouble(f"history {self.path}"), Trouble(f"history {self._imported}")
        self._read_only = read_only
        self._database: sqlite3.Connection | None = None

    def add(
        self,
        time: int,
        values: Values,
        clock_is_trusted: bool = True,
        forecast: Forecast | None = None,
        decisions: Iterable[Decision] = (),
    ) -> None:
        """A wrong clock can visit a mark twice. The sample that is less likely to be right is kept in `displaced`."""
        with self._writing() as database:
            if database is None:
                return
            taken = database.execute("SELECT 1 FROM samples WHERE time = ?", (time,)).fetchone()
            if values:
                if taken and clock_is_trusted:
                    database.execute("INSERT INTO displaced SELECT * FROM samples WHERE time = ?", (time,))
                table = "displaced" if taken and not clock_is_trusted else "samples"
                database.execute(
                    f"INSERT OR REPLACE INTO {table} ({schema.COLUMNS}) VALUES (?{', ?' * len(VARIABLES)})",
                    (time, *map(values.get, VARIABLES)),
                )
            if forecast and forecast.horizons:
                figures = [round(100 * getattr(h, name)) for h in forecast.horizons for name in FORECAST_COLUMNS]
                packed = struct.pack(f"<{len(figures)}h", *figures)
                database.execute("INSERT OR REPLACE INTO forecasts VALUES (?, ?, ?)", (time, forecast.quality, packed))
            database.executemany(
                "INSERT OR REPLACE INTO commands VALUES (?, ?, ?, ?, ?, ?, ?)",
                [
                    (
                        int(d.time.timestamp()),
                        d.mode,
                        d.extractors,
                        d.curtain,
                        d.side_curtain,
                        d.target_t_in,
                        d.target_h_in,
                    )
                    for d in decisions
                ],
            )

    def fill(self, role: str, cursor: Cursor, samples: Iterable[tuple[int, Values]]) -> int:
        """Take from a console's logger what is missing. Returns the number of rows that gained something."""
        with self._writing() as database:
            if database is None:
                return 0
            stamp = cursor.stamp and cursor.stamp.isoformat()
            database.execute("INSERT OR REPLACE INTO loggers VALUES (?, ?, ?, ?)", (role, stamp, *cursor[1:]))
            rows = ((time, *map(values.get, VARIABLES)) for time, values in samples if values)
            return database.executemany(schema.upsert(newer_wins=False), rows).rowcount
        return 0

    def cursor(self, role: str) -> Cursor | None:
        rows = self._fetch(self.path, "SELECT stamp, time, clock_offset FROM loggers WHERE role = ?", role)
        return Cursor(rows[0][0] and datetime.fromisoformat(rows[0][0]), *rows[0][1:]) if rows else None

    def between(self, after: float, until: float) -> Iterator[tuple[int, Values]]:
        """Live and imported samples together. Where both have a variable, the live one counts."""
        streams = (self.rows("samples", after, until, path) for path in (self._imported, self.path))
        for time, rows in itertools.groupby(heapq.merge(*streams, key=lambda row: row[0]), key=lambda row: row[0]):
            yield time, {name: x for row in rows for name, x in zip(VARIABLES, row[1:], strict=True) if x is not None}

    def newest(self, count: int, until: float) -> Iterator[tuple[int, Values]]:
        """At least `count` if there are so many, and at most twice that."""
        query = "SELECT time FROM samples WHERE time <= ? ORDER BY time DESC LIMIT 1 OFFSET ?"
        before = [row[0] for path in (self._imported, self.path) for row in self._fetch(path, query, until, count)]
        return self.between(max(before, default=0), until)

    def forecasts(self, after: float, until: float) -> Iterator[tuple[int, str, list[list[float]]]]:
        for time, quality, packed in self.rows("forecasts", after, until):
            rows = struct.iter_unpack(f"<{len(FORECAST_COLUMNS)}h", packed)
            yield time, quality, [[figure / 100 for figure in row] for row in rows]

    def rows(self, table: str, after: float, until: float, path: Path | None = None) -> Iterator[Row]:
        """Read a page at a time, so that no statement stays open while the caller works."""
        query = f"SELECT * FROM {table} WHERE time > ? AND time <= ? ORDER BY time LIMIT {PAGE_ROWS}"
        while page := self._fetch(path or self.path, query, after, until):
            yield from page
            after = page[-1][0]

    def import_stamp(self) -> int:
        """Changes with each import."""
        try:
            return self._imported.stat().st_mtime_ns
        except OSError:
            return 0

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _fetch(self, path: Path, query: str, *parameters: object) -> list[Row]:
        with self._surviving(path):
            if not path.exists():
                return []
            if path == self.path:
                return self._open().execute(query, parameters).fetchall()
            with closing(connect(path, "ro")) as database:
                rows = database.execute(query, parameters).fetchall()
            self._import_trouble.report(None)
            return rows
        return []

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            self._database = database = connect(self.path, "ro" if self._read_only else "rwc")
            if not self._read_only:
                database.execute("PRAGMA journal_mode = WAL")
                database.execute("PRAGMA synchronous = FULL")  # NORMAL can lose days of commits in a power cut
                schema.migrate(database, self.path)
        return self._database

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection | None]:
        """One transaction, or None if it cannot begin."""
        database = None
        with self._surviving(self.path):
            self._open().execute("BEGIN IMMEDIATE")
            database = self._database
        with self._surviving(self.path):
            yield database
            if database:
                database.commit()
                self.trouble.report(None)

    @contextmanager
    def _surviving(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self.close()
            if self._read_only:
                raise UserError(f"cannot read {path}: {error}") from error
            trouble = self.trouble if path == self.path else self._import_trouble
            trouble.report(f"{error}; running on without it")
            if getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
                try:
                    log.warning("the damaged history is kept as %s; starting a new one", set_aside(path))
                except OSError as failure:
                    trouble.report(f"{error}, and it cannot be set aside: {failure.strerror}")
