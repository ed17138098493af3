"""`greenhouse export` and `greenhouse backup`. Both only read, and are safe while the services run."""

import csv
import shutil
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np

from greenhouse_edge.climate.variables import FORECAST_COLUMNS, HORIZON_MINUTES, VARIABLES, Values
from greenhouse_edge.config import Site
from greenhouse_edge.history import schema
from greenhouse_edge.history.csv_writer import write_history
from greenhouse_edge.history.store import Store
from greenhouse_edge.history.table import History
from greenhouse_edge.system.errors import UserError
from greenhouse_edge.system.files import draft_of, is_there, replacing_text, sync

type TimedRow = tuple[int, Iterable[object]]


def _require_history(site: Site) -> None:
    try:
        names = {path.name for path in site.state_dir.iterdir()}
    except OSError as error:
        raise UserError(f"cannot read {site.state_dir}: {error.strerror}") from error
    if not names & {schema.LIVE_NAME, schema.IMPORTED_NAME}:
        raise UserError(f"there is no history in {site.state_dir} yet")


def _readings(store: Store, zone: ZoneInfo, after: float, until: float) -> History:
    layout = np.dtype([("time", np.int64), ("values", float, len(VARIABLES)), ("utc_offset", np.int64)])

    def row(time: int, values: Values) -> tuple[int, list[float], float]:
        offset = datetime.fromtimestamp(time, zone).utcoffset() or timedelta()
        return time, [values.get(name, np.nan) for name in VARIABLES], offset.total_seconds()

    table = np.fromiter((row(*sample) for sample in store.between(after, until)), layout)
    return History(table["time"], table["values"], table["utc_offset"])


def _forecast_rows(store: Store, after: float, until: float) -> Iterable[TimedRow]:
    for time, quality, horizons in store.forecasts(after, until):
        for minutes, figures in zip(HORIZON_MINUTES, horizons, strict=True):
            yield time, [minutes, *figures, quality]


def _command_columns(store: Store, after: float, until: float) -> list[str]:
    """Those of the first release, and then the others that have a value in this period."""
    in_use = set(schema.RELEASED_DECISION_COLUMNS)
    for decision in store.decisions(after, until):
        in_use.update(decision)
    return [name for name in schema.DECISION_COLUMNS if name in in_use]


def _device_rows(store: Store, after: float, until: float) -> Iterable[TimedRow]:
    for change in store.device_changes(after, until):
        levels = [None if percent is None else percent / 100 for percent in (change.commanded, change.reported)]
        yield change.time, [change.device, *levels]


def _write_csv(path: Path, zone: ZoneInfo, header: Sequence[str], rows: Iterable[TimedRow]) -> int:
    """Returns the number of rows."""
    count = 0
    with replacing_text(path, keep_old=True) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        for time, cells in rows:
            writer.writerow([datetime.fromtimestamp(time, zone).isoformat(), *cells])
            count += 1
    return count


def export(site: Site, folder: Path, start: float, end: float) -> str:
    """From `start` to `end`, both included."""
    _require_history(site)
    zone = site.timezone
    period = (start - 1, end)
    with closing(Store(site.state_dir, read_only=True)) as store:
        readings = _readings(store, zone, *period)
        if not len(readings):
            raise UserError("there are no readings in that period")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"cannot make the folder {folder}: {error.strerror}") from error
        with replacing_text(folder / "readings.csv", keep_old=True) as file:
            write_history(readings, file)

        header = ["issued_at", "minutes", *FORECAST_COLUMNS, "quality"]
        horizons = _write_csv(folder / "forecasts.csv", zone, header, _forecast_rows(store, *period))

        columns = _command_columns(store, *period)
        rows = ((decision["time"], map(decision.get, columns)) for decision in store.decisions(*period))
        commands = _write_csv(folder / "commands.csv", zone, ["time", *columns], rows)

        header = ["time", "device", "commanded", "reported"]
        changes = _write_csv(folder / "devices.csv", zone, header, _device_rows(store, *period))
    return (
        f"Wrote {len(readings)} readings, {horizons // len(HORIZON_MINUTES)} forecasts, {commands} commands "
        f"and {changes} changes of devices to {folder}"
    )


def backup(site: Site, folder: Path) -> str:
    """A copy of `state_dir`. All files but the live database are only ever replaced whole, so copying them is safe."""
    _require_history(site)
    if folder.exists() or site.state_dir.resolve() in folder.resolve().parents:
        raise UserError(f"{folder} exists, or is inside state_dir; name a new folder elsewhere for the backup")
    draft = draft_of(folder)
    live = site.state_dir / schema.LIVE_NAME
    try:
        skipped = shutil.ignore_patterns(live.name, f"{live.name}-*", "*.lock", ".*.draft")
        shutil.copytree(site.state_dir, draft, ignore=skipped)
        if is_there(live):
            with closing(sqlite3.connect(f"{live.absolute().as_uri()}?mode=ro", uri=True)) as source:
                source.execute("VACUUM INTO ?", (str(draft / live.name),))
        for path in (*draft.rglob("*"), draft):  # the stick may be pulled out as soon as we say "Copied"
            sync(path)
        draft.rename(folder)
        sync(folder.parent)
    except (OSError, sqlite3.Error) as error:
        raise UserError(f"the backup failed: {error}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return f"Copied {site.state_dir} to {folder}. To restore it, stop the services and put it in that folder's place."
