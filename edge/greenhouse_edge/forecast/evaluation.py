"""Scores a forecaster on samples, as they would have come."""

from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.climate.variables import HORIZON_STEPS, STEP_SECONDS, TARGETS, Values
from greenhouse_edge.forecast.bands import Bands
from greenhouse_edge.forecast.forecaster import Forecaster
from greenhouse_edge.forecast.prediction import Prediction

SCORED_STEPS = np.array([1, 3, 6, HORIZON_STEPS])
SCORED_MINUTES = (SCORED_STEPS * STEP_SECONDS // MINUTE).tolist()
NO_ERROR = 0.01  # added to both sums of errors, so that a house in which nothing moves scores 1 and not 0 / 0


@dataclass(frozen=True)
class Evaluation:
    """Forecasts from a full window, at 5, 15, 30 and 60 minutes. Only measured values count as the truth."""

    times: Array
    forecasts: Array
    """[forecast, horizon, target, Bands]"""
    now: Array
    """[forecast, 1, target]: what persistence forecasts."""
    truth: Array
    """[forecast, horizon, target], NaN where it was not measured."""

    def __len__(self) -> int:
        return len(self.times)

    @property
    def bands(self) -> Bands:
        return Bands(*np.moveaxis(self.forecasts, -1, 0))

    def between(self, start: float, end: float = np.inf) -> Evaluation:
        chosen = (self.times >= start) & (self.times < end)
        return Evaluation(self.times[chosen], self.forecasts[chosen], self.now[chosen], self.truth[chosen])

    @property
    def has_outcomes(self) -> bool:
        return bool(np.isfinite(self.truth).any())

    def mean_errors(self) -> tuple[Array, Array]:
        """Ours and persistence's, each [horizon, target]. NaN where nothing was measured."""
        counts = np.isfinite(self.truth).sum(axis=0)
        ours, persistence = (total / np.where(counts, counts, np.nan) for total in self._total_errors())
        return ours, persistence

    def _total_errors(self) -> list[Array]:
        return [np.nansum(np.abs(forecast - self.truth), axis=0) for forecast in (self.bands.median, self.now)]

    def error(self) -> float:
        """Mean absolute error over that of persistence, as a geometric mean over horizons and targets."""
        ours, persistence = self._total_errors()
        ratios = (ours + NO_ERROR) / (persistence + NO_ERROR)
        has_truth = np.isfinite(self.truth).any(axis=0)
        return float(np.exp(np.log(ratios[has_truth]).mean()))

    def coverage(self) -> float:
        inside = (self.bands.low <= self.truth) & (self.truth <= self.bands.high)
        return float(inside.sum() / np.isfinite(self.truth).sum())


def evaluate(
    forecaster: Forecaster,
    samples: Iterable[tuple[int, Values]],
    on_forecast: Callable[[int, Prediction], object] = lambda *_: None,
) -> Evaluation:
    measured_at, measured, issued_at, issued = (
        array("q"),
        array("d"),
        array("q"),
        array("d"),
    )  # years of them stay small
    scored_rows = (SCORED_STEPS - 1).tolist()
    for time, values in samples:
        prediction = forecaster.observe(time, values)
        on_forecast(time, prediction)
        if prediction.rows:
            measured_at.append(time)
            measured.extend(forecaster.window.targets.tolist())
        if prediction.informed:
            issued_at.append(time)
            issued.extend(figure for row in scored_rows for figure in prediction.rows[row])

    times, known_times = np.asarray(issued_at), np.asarray(measured_at)
    known = np.reshape(measured, (-1, len(TARGETS)))

    def measured_after(steps: Array) -> Array:
        wanted = times[:, None] + STEP_SECONDS * steps
        rows = np.searchsorted(known_times, wanted).clip(max=len(known_times) - 1)
        measured: Array = np.where((known_times[rows] == wanted)[..., None], known[rows], np.nan)
        return measured

    forecasts = np.reshape(issued, (len(times), len(SCORED_STEPS), len(TARGETS), len(Bands._fields)))
    return Evaluation(times, forecasts, now=measured_after(np.array([0])), truth=measured_after(SCORED_STEPS))
