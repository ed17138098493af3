"""Imported history has a database of its own, which is replaced whole.

So an import cannot block the service, cannot touch a live reading, and stores all or nothing.
"""

import fcntl
import sqlite3
from contextlib import closing
from pathlib import Path

from greenhouse_edge.history.schema import IMPORTED_NAME, migrate, upsert
from greenhouse_edge.history.table import History
from greenhouse_edge.system.errors import UserError
from greenhouse_edge.system.files import is_there, leave_to_owner, remove_dead_drafts, replacing


def store_import(folder: Path, history: History) -> int:
    """Returns how many rows are new or changed. A value imported again, say in the right unit, replaces the old one."""
    path = folder / IMPORTED_NAME
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "import.lock").open("a") as lock, closing(sqlite3.connect(":memory:")) as database:
            fcntl.flock(lock, fcntl.LOCK_EX)
            leave_to_owner(Path(lock.name))
            remove_dead_drafts(path)
            if is_there(path):
                database.deserialize(path.read_bytes())
            migrate(database, path)
            rows = ([int(time), *values.tolist()] for time, values in zip(history.times, history.values, strict=True))
            with database:  # SQLite stores NaN as NULL
                changed = database.executemany(upsert(newer_wins=True), rows).rowcount
            if changed:
                with replacing(path) as file:
                    file.write(database.serialize())
    except OSError as error:
        raise UserError(f"cannot write in {folder}: {error.strerror}; run this as the service's user") from error
    except sqlite3.Error as error:
        raise UserError(f"{path} is damaged ({error}); move it away, and import your files again") from error
    return changed
