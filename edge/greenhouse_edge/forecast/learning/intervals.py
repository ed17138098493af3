"""The 90 % interval: the network's own, stretched by signs of trouble, then calibrated by counting misses."""

from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.variables import HORIZON_STEPS, TAIL, TARGETS
from greenhouse_edge.forecast.learning.outputs import BY_HORIZON, ENDS, OUTPUTS, OUTWARDS
from greenhouse_edge.forecast.learning.situation import ForecastSituation

# What each sign adds to the logarithm of a width. Fitted once, on days apart from the benchmark's.
STRETCH_GAIN = 0.32
ANALOGUE_GAIN = 0.2
LEAN_GAIN = -0.22  # the end towards which the correction has moved the forecast comes closer
RECENT_GAIN, RECENT_FLOOR = 0.32, 0.05
DISAGREEMENT_GAIN, DISAGREEMENT_SCALE, DISAGREEMENT_FLOOR = 0.2, 5.5, 0.55
STRANGENESS_GAIN = 0.15

RECENT_STEPS = 8  # the memory of recent errors
SHORT_HORIZONS = 3  # their errors are the freshest news, so they count for every horizon
USUAL_ERROR = 0.4  # of a width

# Calibration learns slowly while the misses keep to their share, and faster while they drift from it.
SLOWEST_RATE, FASTEST_RATE = 0.007, 0.05
DRIFT_STEPS = 300  # about a day
DRIFT_GAIN = 10
LARGEST_CALIBRATION = 3  # a logarithm: twenty times wider or narrower

_HORIZONS = np.arange(HORIZON_STEPS)
_RING_STEPS = HORIZON_STEPS + 1


class LearnersSigns(NamedTuple):
    """What the learners can tell about how uncertain a forecast is."""

    corrections: Array
    """[output, learner]"""
    stretch: Array
    """[end, output]: the perceptron's, as logarithms."""
    analogue_widths: Array
    strangeness: float


class Intervals:
    """Puts the two ends around each corrected forecast."""

    def __init__(self) -> None:
        # The last hour's forecasts: their marks, and their levels and mean widths in °C and %.
        self._marks = np.zeros(_RING_STEPS, np.int64)
        self._expected = np.full((_RING_STEPS, *BY_HORIZON), np.nan)
        self._widths = np.full((_RING_STEPS, *BY_HORIZON), np.nan)
        self._now: Array = np.zeros(len(TARGETS))
        self._recent_errors = np.full(BY_HORIZON, USUAL_ERROR)
        self._calibration = np.zeros((ENDS, OUTPUTS))
        self._drift = np.zeros((ENDS, OUTPUTS))

    def measure(self, mark: int, levels: Array) -> None:
        """Each of the last hour's forecasts has one horizon that ends now."""
        issued = mark - 1 - _HORIZONS
        rows = issued % _RING_STEPS
        errors = np.abs(levels - self._expected[rows, _HORIZONS]) / self._widths[rows, _HORIZONS]
        was_issued = (self._marks[rows] == issued)[:, None]
        self._recent_errors += np.where(was_issued, errors - self._recent_errors, 0) / RECENT_STEPS
        self._now = levels

    def ends(self, situation: ForecastSituation, median: Array, signs: LearnersSigns) -> Array:
        """[end, output], in the house's units."""
        width = situation.width
        lean = OUTWARDS * np.tanh((median - situation.change) / width)
        disagreement = _standard_deviation(signs.corrections) / width

        from_errors = RECENT_GAIN * np.log(self._recent_over_usual() + RECENT_FLOOR)
        from_disagreement = DISAGREEMENT_GAIN * np.log(DISAGREEMENT_SCALE * disagreement + DISAGREEMENT_FLOOR)
        logarithm = (
            STRETCH_GAIN * signs.stretch
            + ANALOGUE_GAIN * np.log(signs.analogue_widths / situation.widths)
            + LEAN_GAIN * lean
            + (from_errors + from_disagreement)
            + STRANGENESS_GAIN * signs.strangeness
        )
        self._remember(situation, median, width)
        ends: Array = median + OUTWARDS * situation.widths * np.exp(logarithm + self._calibration)
        return ends

    def learn(self, escaped: Array, known: Array) -> None:
        """Each outcome that `escaped` beyond an end widens that end, and each other one narrows it a little."""
        excess = known * (escaped - TAIL)
        self._drift += (excess - self._drift) / DRIFT_STEPS
        rate = (SLOWEST_RATE + DRIFT_GAIN * self._drift**2).clip(max=FASTEST_RATE)
        self._calibration = (self._calibration + rate * excess).clip(-LARGEST_CALIBRATION, LARGEST_CALIBRATION)

    def _recent_over_usual(self) -> Array:
        at_short_horizons = self._recent_errors[:SHORT_HORIZONS].sum(axis=0) / SHORT_HORIZONS
        ratio: Array = (self._recent_errors + at_short_horizons).ravel() / (2 * USUAL_ERROR)
        return ratio

    def _remember(self, situation: ForecastSituation, median: Array, width: Array) -> None:
        row = situation.mark % _RING_STEPS
        self._marks[row] = situation.mark
        self._expected[row] = (median * situation.scale).reshape(BY_HORIZON) + self._now
        self._widths[row] = (width.astype(float) * situation.scale).reshape(BY_HORIZON)


def _standard_deviation(values: Array) -> Array:
    """Along the last axis. On arrays this small, `np.std` takes several times as long."""
    count = values.shape[-1]
    apart = values - values.sum(axis=-1, keepdims=True) / count
    deviation: Array = np.sqrt(np.vecdot(apart, apart) / count)
    return deviation
