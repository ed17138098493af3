"""One SQLite file, on a disk that may fail at any time."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from greenhouse_edge.history import schema
from greenhouse_edge.system.errors import FaultLog, UserError, log
from greenhouse_edge.system.files import is_there, leave_to_owner, set_aside

PAGE_BYTES = 1024  # each mark rewrites the last page of every table, so small pages spare the card
BATCH_ROWS = 200
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")

type Row = dict[str, Any]
"""By column. A file from an earlier release lacks the newer columns."""
Use = Literal["write", "glance", "read"]
"""The service writes its own file, and glances at one that an import may replace. It runs on if either fails.

A command only reads, and stops with a UserError.
"""


def connect(path: Path, mode: str) -> sqlite3.Connection:
    database = sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", timeout=2, isolation_level=None, uri=True)
    try:
        database.execute("PRAGMA cache_size = -64")  # kB
        schema.version(database, path)
    except BaseException:
        database.close()
        raise
    return database


class Database:
    """Opens the file when it is needed, and again after each failure."""

    def __init__(self, path: Path, use: Use) -> None:
        self.path = path
        self.fault_log = FaultLog(f"history {path}")
        self._use = use
        self._connection: sqlite3.Connection | None = None

    def fetch(self, query: str, *parameters: object) -> list[Row]:
        with self._surviving():
            if not is_there(self.path):
                return []
            found = self._open().execute(query, parameters)
            names = [name for name, *_ in found.description]
            rows = [dict(zip(names, row, strict=True)) for row in found]
            if self._use == "glance":
                self.close()
                self.fault_log.report(None)
            return rows
        return []

    def rows(self, table: str, after: float, until: float) -> Iterator[Row]:
        """By time. They are read a batch at a time, so that no statement stays open while the caller works."""
        if not self.columns_of(table):
            return
        # A batch ends with a whole second, since several rows can share one.
        times = f"SELECT time FROM {table} WHERE time > ?1 AND time <= ?2 ORDER BY time LIMIT {BATCH_ROWS}"
        query = f"SELECT * FROM {table} WHERE time > ?1 AND time <= (SELECT max(time) FROM ({times})) ORDER BY time"
        while batch := self.fetch(query, after, until):
            yield from batch
            after = batch[-1]["time"]

    def columns_of(self, table: str) -> list[str]:
        """None at all if the file or the table does not exist yet."""
        return [row["name"] for row in self.fetch("SELECT name FROM pragma_table_info(?)", table)]

    def span(self, table: str, columns: str, start: float, end: float) -> list[Any]:
        """The time and these columns as tuples, which are several times quicker than rows. `end` is not included."""
        query = f"SELECT time, {columns} FROM {table} WHERE time >= ? AND time < ? ORDER BY time"
        with self._surviving():
            return self._open().execute(query, (start, end)).fetchall() if self.columns_of(table) else []
        return []

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection | None]:
        """One transaction, or None if it cannot begin."""
        connection = None
        with self._surviving():
            self._open().execute("BEGIN IMMEDIATE")
            connection = self._connection
        with self._surviving():
            yield connection
            if connection:
                connection.commit()
                self.fault_log.report(None)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = connect(self.path, "rwc" if self._use == "write" else "ro")
            if self._use == "write":
                leave_to_owner(self.path)
                self._connection.execute(f"PRAGMA page_size = {PAGE_BYTES}")  # only a new file takes it
                self._connection.execute("PRAGMA journal_mode = WAL")
                self._connection.execute("PRAGMA synchronous = FULL")  # NORMAL can lose days of commits in a power cut
                schema.migrate(self._connection, self.path)
        return self._connection

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self.close()
            if self._use == "read":
                raise UserError(f"cannot read {self.path}: {error}") from error
            self.fault_log.report(f"{error}; running on without it")
            if getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
                try:
                    log.warning("the damaged history is kept as %s; starting a new one", set_aside(self.path))
                except OSError as failure:
                    self.fault_log.report(f"{error}, and it cannot be set aside: {failure.strerror}")
