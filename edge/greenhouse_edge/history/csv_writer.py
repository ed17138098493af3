"""Writes the history CSV."""

import math
from collections.abc import Callable
from datetime import timedelta, timezone
from typing import Any, TextIO

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.variables import TABLE, VARIABLES
from greenhouse_edge.history.table import History
from greenhouse_edge.system.clock import utc

CHUNK_ROWS = 50_000


def spelled(values: Array, spell: Callable[[Any], str]) -> Array:
    """Measurements repeat, so each distinct value is spelled once."""
    distinct, places = np.unique(values, return_inverse=True)
    texts: Array = np.array([spell(value) for value in distinct.tolist()], object)[places]
    return texts


def _columns_in_use(history: History) -> list[str]:
    """The optional columns of one role, such as the actuators', are written together or not at all."""
    optional = [name for name in VARIABLES if TABLE[name].history == "optional"]
    roles = {TABLE[name].role for name in optional if history.has(name)}
    return [name for name in VARIABLES if name not in optional or TABLE[name].role in roles]


def _number(value: float) -> str:
    return "" if math.isnan(value) else f"{value + 0.0:g}"  # adding zero turns -0 into 0


def _zone(offset_seconds: int) -> str:
    moment = utc(0).astimezone(timezone(timedelta(seconds=offset_seconds)))
    return moment.isoformat().removeprefix(moment.replace(tzinfo=None).isoformat())


def write_history(history: History, out: TextIO) -> None:
    names = _columns_in_use(history)
    print("time", *names, sep=",", file=out)
    for start in range(0, len(history), CHUNK_ROWS):
        part = history[start : start + CHUNK_ROWS]
        days, seconds = np.divmod(part.times + part.utc_offsets, 86400)
        times = spelled(days, lambda day: f"{utc(86400 * day):%Y-%m-%d}T")
        times += spelled(seconds, lambda second: f"{utc(second):%H:%M:%S}")
        times += spelled(part.utc_offsets, _zone)
        columns = [spelled(part.column(name), _number).tolist() for name in names]
        out.write("\n".join(map(",".join, zip(times.tolist(), *columns, strict=True))) + "\n")
