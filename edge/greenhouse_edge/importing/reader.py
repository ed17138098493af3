"""The one reader of history: any number of files of any kind, joined on the 5-minute grid and checked."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from greenhouse_edge.climate.variables import TARGETS, VARIABLES
from greenhouse_edge.history.table import COARSEST_STEP_SECONDS, History
from greenhouse_edge.importing.columns import choose
from greenhouse_edge.importing.formats import open_sheet
from greenhouse_edge.importing.grid import held_states, on_the_grid
from greenhouse_edge.importing.names import matching
from greenhouse_edge.importing.repeats import joined, one_row_for_each_time
from greenhouse_edge.importing.rows import data_rows
from greenhouse_edge.importing.sensors import SensorRows, check_one_sensor, parts_of
from greenhouse_edge.importing.sheet import Hints
from greenhouse_edge.importing.times import read_times
from greenhouse_edge.importing.values import read_values
from greenhouse_edge.sensors.health import check_columns
from greenhouse_edge.system.errors import UserError, log


def _read_rows(rows: SensorRows, notes: list[str]) -> History:
    """In order, and each at its own time."""
    choice = choose(rows.sheet, rows.hints, notes, only_those_asked_for=rows.owner is not None)
    wanted = [column for columns in choice.variables.values() for column in columns]
    sheet, stamps = data_rows(rows.sheet, choice.time, wanted)
    values = read_values(sheet, choice.variables, rows.hints, notes)
    times, offsets = read_times(stamps, " ".join(sheet.names[column] for column in choice.time), rows.hints, notes)
    if not sheet.is_metric:
        check_one_sensor(sheet, choice.unused, times, values)

    order = np.argsort(times, kind="stable")[: np.isfinite(times).sum()]
    firsts, values = one_row_for_each_time(times[order], values[order], stamps.index.to_numpy()[order], notes)
    return History(times[order[firsts]], values, offsets[order[firsts]].astype(np.int32))


def _read_file(path: Path, hints: Hints, notes: list[str], names_seen: list[str]) -> Iterator[tuple[str, History]]:
    """Each of its parts, with a name for it."""
    own_notes: list[str] = []
    try:
        readings, states = [], []
        for part in parts_of(open_sheet(path, hints), hints):
            names_seen += [*part.sheet.names, part.owner or ""]
            rows = _read_rows(part, own_notes)
            if part.is_a_state:
                states.append(rows)
            else:
                readings.append(on_the_grid(rows, own_notes))
                yield f"{part.owner} in {path}" if part.owner else str(path), readings[-1]
        if states:
            yield str(path), held_states(states, readings)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, csv.Error) as error:
        raise UserError(f"{path}: {str(error).strip()}") from error
    notes += [f"{path.name}: {note}" for note in dict.fromkeys(own_notes)]


def read_files(files: Sequence[tuple[Path, Hints]]) -> tuple[History, list[str]]:
    """The history, and what was assumed and dropped on the way."""
    notes: list[str] = []
    names_seen: list[str] = []
    parts = [part for path, hints in files for part in _read_file(path, hints, notes, names_seen)]
    first_path, first_hints = files[0]
    if absent := [wanted for _, wanted in first_hints.columns if not matching(wanted, names_seen)]:
        raise UserError(f"--column names {absent[0]!r}, but no file has such a column")
    history = joined(parts)
    checked = check_columns(history.times, dict(zip(VARIABLES, np.ascontiguousarray(history.values.T), strict=True)))
    values = np.column_stack([checked.values[name] for name in VARIABLES])
    for name, counts in checked.left_out.items():
        notes.append(f"values of {name} left out: {', '.join(f'{count} {kind}' for kind, count in counts.items())}")
    if not np.isfinite(values).any():
        raise UserError(f"{first_path} holds no values")
    return History(history.times, values, history.utc_offsets), notes


def too_coarse(history: History) -> str | None:
    if history.step <= COARSEST_STEP_SECONDS:
        return None
    return (
        f"rows {history.step // 60} minutes apart are too coarse to forecast from or learn from; that takes 10 or less"
    )


def read_history(path: Path, hints: Hints | None = None) -> History:
    """One file, for a command that forecasts or learns."""
    history, notes = read_files([(path, hints or Hints())])
    for note in notes:
        log.info("%s", note)
    for name in TARGETS:
        if not history.has(name):
            raise UserError(
                f'{path} has no values of {name}; if its column has another name, give --column {name}="NAME"'
            )
    if problem := too_coarse(history):
        raise UserError(f"{path}: {problem}")
    return history
