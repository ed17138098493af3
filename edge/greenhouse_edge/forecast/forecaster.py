"""Samples in, forecasts out. `run`, `replay`, `backtest` and the demo all go through here."""

from dataclasses import dataclass

import numpy as np

from greenhouse_edge import messages
from greenhouse_edge.clock import utc
from greenhouse_edge.forecast.arrays import Array
from greenhouse_edge.forecast.model import Model
from greenhouse_edge.forecast.window import Position, Window
from greenhouse_edge.variables import HORIZON_MINUTES, HORIZON_STEPS, RANGES, STEP_SECONDS, TARGETS, Values

VALID_SECONDS = STEP_SECONDS + 60
COLUMNS = tuple(name + end for name in TARGETS for end in ("", "_low", "_high"))
_LOWEST, _HIGHEST = np.array([RANGES[name] for name in TARGETS]).T
# With no window to go on: no change, within what a lively house does nine times in ten.
_UNINFORMED = np.array([0, 1, 1])[:, None, None] * np.arange(1, HORIZON_STEPS + 1)[:, None] ** 0.7 * [1.0, 4.0]


@dataclass(frozen=True)
class Outlook:
    issued_at: float
    quality: messages.Quality
    window_steps: int
    bridged_steps: int
    rows: list[list[float]]
    """COLUMNS for each horizon; empty without data."""

    def message(self, model: str) -> messages.Forecast:
        horizons = [
            {"minutes": minutes, **dict(zip(COLUMNS, row, strict=True))}
            for minutes, row in zip(HORIZON_MINUTES, self.rows, strict=False)
        ]
        times = {"issued_at": utc(self.issued_at), "valid_until": utc(self.issued_at + VALID_SECONDS)}
        return messages.Forecast.model_validate({**vars(self), **times, "model": model, "horizons": horizons})


def _rows(now: Array, change: Array) -> list[list[float]]:
    middle = now + change[0]
    bands = np.array([middle, middle - change[1], middle + change[2]]).clip(_LOWEST, _HIGHEST)
    rows: list[list[float]] = (bands.transpose(1, 2, 0).reshape(HORIZON_STEPS, -1).round(2) + 0.0).tolist()
    return rows


def uninformed(time: float, values: Values, steps: int = 0, bridged: int = 0) -> Outlook:
    """What can be said without a full window."""
    if not all(name in values for name in TARGETS):
        return Outlook(time, "no_data", steps, bridged, [])
    return Outlook(time, "filling", steps, bridged, _rows(np.array([values[name] for name in TARGETS]), _UNINFORMED))


class Forecaster:
    def __init__(self, model: Model, position: Position | None = None) -> None:
        self.model = model
        self.window = Window(position)

    def observe(self, time: int, values: Values) -> Outlook:
        """Take the sample of a 5-minute mark."""
        window = self.window
        if not window.add(time, values):
            return uninformed(time, {})
        now = window.values[:2]
        change = self.model.run(window.rows[None])[0][0] if window.ready else None
        if change is None or not np.isfinite(change).all():
            return uninformed(time, dict(zip(TARGETS, now, strict=True)), window.steps, window.bridged_steps)
        quality: messages.Quality = "bridged" if window.bridged_steps else "ok"
        return Outlook(time, quality, window.steps, window.bridged_steps, _rows(now, change))
