"""The log of what happened: alarms, limits, settings by hand, and changes to the targets."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from greenhouse_edge.history.database import Database
from greenhouse_edge.history.schema import LIVE_NAME

EntryKind = Literal["began", "ended", "acknowledged", "by_hand", "targets", "refused"]
# Several events can share a second, and a page ends with a whole one.
_PAGE = """
    SELECT * FROM events WHERE time < ?1
    AND time >= (SELECT min(time) FROM (SELECT time FROM events WHERE time < ?1 ORDER BY time DESC LIMIT ?2))
    ORDER BY time, rowid
"""


class LogEntry(NamedTuple):
    """One line of the log."""

    time: int
    kind: EntryKind
    text: str
    subject: str | None = None
    """What began or ended, such as `alarm:heat`."""
    asker: str | None = None


def latest_events(folder: Path, before: float, count: int, unstored: Iterable[LogEntry] = ()) -> list[LogEntry]:
    """About `count` of them, oldest first. Raises UserError if the file cannot be read."""
    with closing(Database(folder / LIVE_NAME, "read")) as live:
        stored = [LogEntry(**row) for row in live.fetch(_PAGE, before, count)] if live.columns_of("events") else []
    since = stored[0].time if len(stored) >= count else 0
    waiting = [event for event in unstored if since <= event.time < before and event not in stored]
    return sorted([*stored, *waiting], key=lambda event: event.time)
