"""The sensor checks, for live, logged and imported data alike. Each looks only backwards.

Check data once, where they come in: each further pass would hold a real jump back again.
"""

import numpy as np

from greenhouse_edge.forecast.arrays import Array
from greenhouse_edge.variables import LARGEST_JUMP, OVERSHOOT, RANGES, STEP_SECONDS, Values

JUMP_MEMORY_SECONDS = 4 * STEP_SECONDS
# Humidity can really stand still for a whole night, and near saturation for days.
STUCK_SECONDS = {"t_in": 86400, "t_out": 86400, "h_in": 3 * 86400, "h_out": 3 * 86400}
SATURATED = 95


def faults(name: str, times: Array, values: Array) -> dict[str, Array]:
    """Which values are impossible, a spike (far from both readings before it), or from a stuck sensor."""
    (low, high), slack = RANGES[name], OVERSHOOT.get(name, 0.0)
    good = (values >= low - slack) & (values <= high + slack)
    if name.startswith("h_"):
        good &= values != 0  # no air is so dry; loggers write it for a dropout
    spike, stuck, when, value = np.zeros_like(good), np.zeros_like(good), times[good], values[good]
    if name in LARGEST_JUMP and len(value) > 1:
        far = (np.abs(np.diff(value)) > LARGEST_JUMP[name]) & (np.abs(np.diff(when)) <= JUMP_MEMORY_SECONDS)
        far[1:] &= np.abs(value[2:] - value[:-2]) > LARGEST_JUMP[name]
        spike[good] = np.concatenate([[False], far])
    if name in STUCK_SECONDS and len(value) > 2:
        rows = np.arange(len(value))
        first = np.maximum.accumulate(np.where(np.diff(value, prepend=np.nan) != 0, rows, 0))
        stuck[good] = (when - when[first] >= STUCK_SECONDS[name]) & (rows - first >= 2) & (value < SATURATED)
    return {"impossible": ~good & (values == values), "spikes": spike, "stuck": stuck}


def believable(name: str, times: Array, values: Array) -> Array:
    """With NaN in place of each fault."""
    impossible, spike, stuck = faults(name, times, values).values()
    return np.where(impossible | spike | stuck, np.nan, values.clip(*RANGES[name]))


class SensorCheck:
    """The same for one reading after another. It keeps only what the checks look back at."""

    def __init__(self) -> None:
        self._past: dict[str, list[tuple[float, float]]] = {}

    def believable(self, time: float, values: Values) -> dict[str, float]:
        kept = {}
        for name, value in values.items():
            series = [*self._past.get(name, []), (time, value)]
            if (checked := believable(name, *np.array(series).T)[-1]) == checked:
                kept[name] = float(checked)
            if not faults(name, np.array([time]), np.array([value]))["impossible"][0] and value == value:
                unchanged = len(series) > 3 and series[-4][1] == series[-3][1] == series[-2][1] == value
                self._past[name] = [series[-4], *series[-2:]] if unchanged else series[-3:]
        return kept
