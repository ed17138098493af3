"""The service's history, in SQLite. The service is its only writer. A failing disk costs history, never a forecast."""

import heapq
import itertools
import sqlite3
import struct
from collections.abc import Iterable, Iterator
from datetime import datetime
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from greenhouse_edge.climate.variables import FORECAST_COLUMNS, VARIABLES, Values
from greenhouse_edge.history import schema, unconfirmed
from greenhouse_edge.history.database import Database, Row
from greenhouse_edge.history.events import LogEntry
from greenhouse_edge.messages import Decision, Forecast, levels_of

_CURSOR_TABLES = {True: "loggers", False: "unconfirmed_loggers"}  # by whether the clock was trusted
_TIME = itemgetter("time")


class Cursor(NamedTuple):
    """How far a console's logger has been read."""

    stamp: datetime | None
    """Of the newest record downloaded, exactly as the console gave it."""
    time: float
    offset: float
    """The console's clock less ours, at that time."""


class DeviceChange(NamedTuple):
    """A device's order and its report, in whole percent, from this time on. None is unknown."""

    time: int
    device: str
    commanded: int | None
    reported: int | None


class ControlRecord(NamedTuple):
    """What the controller has done since the last mark."""

    decisions: Iterable[Decision] = ()
    changes: Iterable[DeviceChange] = ()
    events: Iterable[LogEntry] = ()


NOTHING_DONE = ControlRecord()


def _decision_row(decision: Decision) -> list[object]:
    time = int(decision.time.timestamp())
    given = dict(decision) | levels_of(decision)
    return [time, *map(given.get, schema.DECISION_COLUMNS)]


def _packed(forecast: Forecast) -> bytes:
    figures = [round(100 * getattr(horizon, name)) for horizon in forecast.horizons for name in FORECAST_COLUMNS]
    return struct.pack(f"<{len(figures)}h", *figures)


def _add_steering(database: sqlite3.Connection, control: ControlRecord) -> None:
    insert = schema.insert("decisions", schema.DECISION_COLUMNS, "OR REPLACE")
    database.executemany(insert, map(_decision_row, control.decisions))
    database.executemany("INSERT OR REPLACE INTO devices VALUES (?, ?, ?, ?)", control.changes)


def _add_events(database: sqlite3.Connection, events: Iterable[LogEntry]) -> None:
    database.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", events)


class Store:
    """Reads and writes the samples, forecasts, decisions and devices' changes of one site."""

    def __init__(self, folder: Path, read_only: bool = False) -> None:
        self._live = Database(folder / schema.LIVE_NAME, "read" if read_only else "write")
        self._imported = Database(folder / schema.IMPORTED_NAME, "read" if read_only else "glance")
        self._session = unconfirmed.Session()
        self.path = self._live.path
        self.fault_log = self._live.fault_log

    def add(
        self,
        time: int,
        values: Values,
        clock_is_trusted: bool = True,
        forecast: Forecast | None = None,
        control: ControlRecord = NOTHING_DONE,
    ) -> None:
        """A wrong clock can visit a mark twice. The sample that is less likely to be right is kept in `displaced`."""
        with self._live.writing() as database:
            if database is None:
                return
            _add_events(database, control.events)
            if unconfirmed.is_taken(database, time):
                if not (clock_is_trusted or self._session.has(database, time)):
                    if values:
                        database.execute(schema.insert("displaced", VARIABLES), schema.sample_row(time, values))
                    return
                if values:
                    unconfirmed.displace(database, time)
            if values:
                schema.merge_sample(database, time, values, newer_wins=True)
            if not clock_is_trusted:
                self._session.add(database, time)
            if forecast and forecast.horizons:
                row = time, forecast.quality, _packed(forecast)
                database.execute("INSERT OR REPLACE INTO forecasts VALUES (?, ?, ?)", row)
            _add_steering(database, control)

    def add_control(self, control: ControlRecord) -> None:
        """For what is left over when the service stops between two marks."""
        with self._live.writing() as database:
            if database:
                _add_events(database, control.events)
                _add_steering(database, control)

    def fill(self, role: str, cursor: Cursor, samples: Iterable[tuple[int, Values]], clock_is_trusted: bool) -> int:
        """Take from a console's logger what is missing or unconfirmed. Returns the number of rows that changed."""
        with self._live.writing() as database:
            if database is None:
                return 0
            row = role, cursor.stamp and cursor.stamp.isoformat(), cursor.time, cursor.offset
            database.execute(f"INSERT OR REPLACE INTO {_CURSOR_TABLES[clock_is_trusted]} VALUES (?, ?, ?, ?)", row)
            if clock_is_trusted:
                database.execute("DELETE FROM unconfirmed_loggers WHERE role = ?", (role,))
            take = unconfirmed.take_confirmed_record if clock_is_trusted else self._session.take_record
            return sum(take(database, time, values) for time, values in samples if values)
        return 0

    def confirm_times(self) -> None:
        """The clock has proved right."""
        with self._live.writing() as database:
            if database:
                self._session.confirm(database)

    def move_times(self, seconds: float, for_good: bool) -> None:
        """An unconfirmed clock has been set by so much; `for_good`, if by a time server."""
        with self._live.writing() as database:
            if database:
                self._session.move(database, seconds)
                if for_good:
                    self._session.release(database)

    def doubt_times(self, first: float, last: float) -> None:
        """Let the loggers' records go before the samples of this period."""
        with self._live.writing() as database:
            if database:
                unconfirmed.doubt(database, first, last)

    def cursor(self, role: str, clock_is_trusted: bool = True) -> Cursor | None:
        for row in self._live.fetch(f"SELECT * FROM {_CURSOR_TABLES[clock_is_trusted]} WHERE role = ?", role):
            stamp = datetime.fromisoformat(row["stamp"]) if row["stamp"] else None
            return Cursor(stamp, row["time"], row["clock_offset"])
        return None

    def between(self, after: float, until: float) -> Iterator[tuple[int, Values]]:
        """Live and imported samples together. Where both have a variable, the live one counts."""
        imported = self._imported.rows("samples", after, until)
        live = self._live.rows("samples", after, until)
        for time, rows in itertools.groupby(heapq.merge(imported, live, key=_TIME), key=_TIME):
            yield time, {name: row[name] for row in rows for name in VARIABLES if row.get(name) is not None}

    def newest(self, count: int, until: float) -> Iterator[tuple[int, Values]]:
        """At least `count` if there are so many, and at most twice that."""
        query = "SELECT time FROM samples WHERE time <= ? ORDER BY time DESC LIMIT 1 OFFSET ?"
        before = [row["time"] for file in (self._imported, self._live) for row in file.fetch(query, until, count)]
        return self.between(max(before, default=0), until)

    def forecasts(self, after: float, until: float) -> Iterator[tuple[int, str, list[list[float]]]]:
        for row in self._live.rows("forecasts", after, until):
            horizons = struct.iter_unpack(f"<{len(FORECAST_COLUMNS)}h", row["hundredths"])
            yield row["time"], row["quality"], [[figure / 100 for figure in horizon] for horizon in horizons]

    def decisions(self, after: float, until: float) -> Iterator[Row]:
        """The time, and each of `schema.DECISION_COLUMNS` that has a value."""
        tables = [self._live.rows(table, after, until) for table in ("commands", "decisions")]
        for row in heapq.merge(*tables, key=_TIME):
            yield {name: value for name, value in row.items() if value is not None}

    def device_changes(self, after: float, until: float) -> Iterator[DeviceChange]:
        return (DeviceChange(**row) for row in self._live.rows("devices", after, until))

    def import_stamp(self) -> int:
        """Changes with each import."""
        try:
            return self._imported.path.stat().st_mtime_ns
        except OSError:
            return 0

    def close(self) -> None:
        self._live.close()
        self._imported.close()
