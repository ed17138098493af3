"""Lays charts out for chart.html, which draws them as SVG. Positions are percentages, from the top left."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.units import Quantity
from greenhouse_edge.web.words import UNKNOWN, Words

MOST_GRID_STEPS = 5
ROUND_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500)
LEAST_RANGE = 4  # so that a sensor's last digit does not look like weather


class Curve(NamedTuple):
    """A line, an area from `low` to `high`, or both. `style` is its class in charts.css."""

    label: str
    style: str
    line: Array | None = None
    low: Array | None = None
    high: Array | None = None
    marks_extremes: bool = False


class Drawn(NamedTuple):
    """A curve as SVG paths, with the text that the cursor reads off at each point."""

    label: str
    style: str
    line: str
    area: str
    dots: str
    readings: list[str]


class Tick(NamedTuple):
    position: float
    text: str


class Chart(NamedTuple):
    title: str
    curves: list[Drawn]
    grid: list[Tick]


class Strip(NamedTuple):
    """What one kind of equipment did."""

    label: str
    mean: str
    peak: str
    planned: str
    readings: list[str]


class TimeAxis(NamedTuple):
    """All the charts of a view share it."""

    ticks: list[Tick]
    readings: list[str]
    cursor: int
    """The point that is read off at first."""
    now: float | None = None


def chart_of(title: str, quantity: Quantity, curves: Sequence[Curve], words: Words) -> Chart | None:
    """None if there is nothing to draw."""
    values = {curve.label: _values(curve) for curve in curves}
    curves = [curve for curve in curves if len(values[curve.label])]
    if not curves:
        return None
    shown = words.theirs(quantity, np.concatenate(list(values.values())))
    marks = _round_marks(float(np.min(shown)), float(np.max(shown)))

    def height(values: Array) -> Array:
        return np.asarray(100 * (marks[-1] - words.theirs(quantity, values)) / (marks[-1] - marks[0]))

    drawn = [
        Drawn(
            curve.label,
            curve.style,
            line="" if curve.line is None else _line(height(curve.line)),
            area="" if curve.low is None or curve.high is None else _area(height(curve.low), height(curve.high)),
            dots=_extremes(height(np.array([curve.low, curve.high]))) if curve.marks_extremes else "",
            readings=_readings(curve, quantity, words),
        )
        for curve in curves
    ]
    grid = [Tick(round(100 * (marks[-1] - mark) / (marks[-1] - marks[0]), 2), str(mark)) for mark in marks]
    return Chart(f"{title}, {words.symbol(quantity)}", drawn, grid)


def strip_of(label: str, mean: Array, peak: Array, planned: Array | None = None) -> Strip:
    """The peak is drawn faintly behind the mean, so that a short run shows in a year."""
    planned = np.full(len(mean), np.nan) if planned is None else planned

    def reading(mean: float, peak: float, planned: float) -> str:
        if math.isnan(mean):
            return UNKNOWN if math.isnan(planned) else f"{100 * planned:.0f} % planned"
        return f"{100 * mean:.0f} %" + (
            f", at most {100 * peak:.0f} %" if round(100 * peak) > round(100 * mean) else ""
        )

    readings = list(map(reading, mean.tolist(), peak.tolist(), planned.tolist(), strict=True))
    return Strip(label, _bars(mean), _bars(np.where(peak > mean, peak, 0)), _bars(planned), readings)


def _values(curve: Curve) -> Array:
    every = np.concatenate([part for part in (curve.line, curve.low, curve.high) if part is not None])
    return np.extract(np.isfinite(every), every)


def _round_marks(low: float, high: float) -> range:
    spare = max(LEAST_RANGE - (high - low), 0) / 2
    step = next(
        (step for step in ROUND_STEPS if high - low + 2 * spare <= step * MOST_GRID_STEPS), math.ceil(high - low)
    )
    return range(math.floor((low - spare) / step) * step, math.ceil((high + spare) / step) * step + 1, step)


def _readings(curve: Curve, quantity: Quantity, words: Words) -> list[str]:
    def reading(line: float, low: float, high: float) -> str:
        lowest, highest = words.number(quantity, low), words.number(quantity, high)
        if lowest == highest:
            return words.value(quantity, high if math.isnan(line) else line)
        if math.isnan(line):
            return (
                f"up to {words.value(quantity, high)}"
                if math.isnan(low)
                else f"{lowest} to {words.value(quantity, high)}"
            )
        return f"{words.value(quantity, line)} ({lowest} to {highest})"

    parts = (curve.line, curve.low, curve.high)
    count = max(len(part) for part in parts if part is not None)
    return list(map(reading, *([math.nan] * count if part is None else part.tolist() for part in parts), strict=True))


def _runs(is_known: Array) -> Iterator[range]:
    """A gap in the history is a gap in the chart."""
    changes = np.flatnonzero(np.diff(is_known, prepend=False, append=False)).tolist()
    return map(range, changes[::2], changes[1::2], strict=True)


def _corners(heights: Array) -> list[str]:
    return [f"{100 * (point + 0.5) / len(heights):.2f},{height:.1f}" for point, height in enumerate(heights.tolist())]


def _line(heights: Array) -> str:
    """A run of one point still gets a dot, from the round end of a line that has no length."""
    corners = _corners(heights)
    return "".join(f"M{' '.join(corners[run.start : run.stop])}h0" for run in _runs(np.isfinite(heights)))


def _extremes(heights: Array) -> str:
    """A dot on the lowest of the lows, and one on the highest of the highs."""
    lows, highs = heights
    return f"M{_corners(lows)[np.nanargmax(lows)]}h0M{_corners(highs)[np.nanargmin(highs)]}h0"


def _area(lows: Array, highs: Array) -> str:
    """Without a low, it reaches down to the foot of the chart."""
    along, back = _corners(highs), _corners(np.nan_to_num(lows, nan=100))
    outlines = ([*(along[i] for i in run), *(back[i] for i in reversed(run))] for run in _runs(np.isfinite(highs)))
    return "".join(f"M{' '.join(outline)}z" for outline in outlines)


def _bars(levels: Array) -> str:
    def step(point: int) -> str:
        return f"V{100 * (1 - levels[point]):.0f}H{100 * (point + 1) / len(levels):.2f}"

    runs = _runs(levels > 0)
    return "".join(f"M{100 * run.start / len(levels):.2f},100{''.join(map(step, run))}V100z" for run in runs)
