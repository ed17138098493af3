"""The service's own history, in SQLite. A failing disk costs history, but never a forecast."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from greenhouse_edge.errors import Trouble, UserError, log
from greenhouse_edge.files import set_aside
from greenhouse_edge.variables import VARIABLES, Values

FILE_NAME = "history.sqlite"
# Entry n takes a database from schema version n to n + 1.
MIGRATIONS = (
    """CREATE TABLE samples (
        time INTEGER PRIMARY KEY,  -- Unix seconds, on a 5-minute mark
        t_in REAL, h_in REAL, t_out REAL, h_out REAL, wind REAL, radiation REAL, vent REAL, curtain REAL, heating REAL
    );
    CREATE TABLE displaced AS SELECT * FROM samples""",
)
_COLUMNS = ", ".join(("time", *VARIABLES))
PAGE_ROWS = 100
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Store:
    def __init__(self, folder: Path, read_only: bool = False) -> None:
        """The service is the only writer."""
        self._read_only = read_only
        self.path = folder / FILE_NAME
        self.trouble = Trouble(f"history {self.path}")
        self._database: sqlite3.Connection | None = None

    def add(self, time: int, values: Values, clock_is_trusted: bool = True) -> None:
        """A wrong clock can visit a mark twice. The sample that is less likely to be right is kept in `displaced`."""
        with self._surviving(), self._open() as database:
            database.execute("BEGIN IMMEDIATE")
            taken = database.execute("SELECT 1 FROM samples WHERE time = ?", (time,)).fetchone()
            if taken and clock_is_trusted:
                database.execute("INSERT INTO displaced SELECT * FROM samples WHERE time = ?", (time,))
            table = "displaced" if taken and not clock_is_trusted else "samples"
            database.execute(
                f"INSERT OR REPLACE INTO {table} ({_COLUMNS}) VALUES (?{', ?' * len(VARIABLES)})",
                (time, *map(values.get, VARIABLES)),
            )
            self.trouble.report(None)

    def between(self, after: float, until: float) -> Iterator[tuple[int, Values]]:
        """Read a page at a time, so that no statement stays open while the caller works."""
        query = f"SELECT {_COLUMNS} FROM samples WHERE time > ? AND time <= ? ORDER BY time LIMIT {PAGE_ROWS}"
        while page := self._fetch(query, after, until):
            for time, *row in page:
                yield time, {name: value for name, value in zip(VARIABLES, row, strict=True) if value is not None}
            after = page[-1][0]

    def newest(self, count: int, until: float) -> Iterator[tuple[int, Values]]:
        before = self._fetch(
            "SELECT time FROM samples WHERE time <= ? ORDER BY time DESC LIMIT 1 OFFSET ?", until, count
        )
        return self.between(before[0][0] if before else 0, until)

    def _fetch(self, query: str, *parameters: float) -> list[Any]:
        with self._surviving():
            return self._open().execute(query, parameters).fetchall() if self.path.exists() else []
        return []

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            address = f"{self.path.absolute().as_uri()}?mode={'ro' if self._read_only else 'rwc'}"
            self._database = database = sqlite3.connect(address, timeout=2, isolation_level=None, uri=True)
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > len(MIGRATIONS):
                raise UserError(f"{self.path} was written by a newer greenhouse-edge; upgrade this installation")
            if self._read_only:
                return database
            database.execute("PRAGMA cache_size = -64")  # kB
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA synchronous = FULL")  # NORMAL can lose days of commits in a power cut
            for done, migration in enumerate(MIGRATIONS[version:], start=version + 1):
                database.executescript(f"BEGIN IMMEDIATE; {migration}; PRAGMA user_version = {done}; COMMIT")
        return self._database

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            self.close()
            if self._read_only:
                raise UserError(f"cannot read {self.path}: {error}") from error
            self.trouble.report(f"{error}; running on without storing")
            if getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
                try:
                    log.warning("the damaged history is kept as %s; starting a new one", set_aside(self.path))
                except OSError as failure:
                    self.trouble.report(f"{error}, and it cannot be set aside: {failure.strerror}")
