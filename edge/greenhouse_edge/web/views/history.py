"""Looking back: the charts and the figures of a day, a week, a month or a year."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from starlette.responses import Response

from greenhouse_edge.climate.units import HUMIDITY, TEMPERATURE
from greenhouse_edge.climate.wording import sentence
from greenhouse_edge.control.explanation import RULE_NAMES
from greenhouse_edge.history.digest import Digest
from greenhouse_edge.messages import JUDGED_MINUTES
from greenhouse_edge.web.charts.layout import Chart, Curve, Strip, chart_of, strip_of
from greenhouse_edge.web.charts.past import (
    HUMID_PERCENT,
    Figures,
    equipment_labels,
    figures_of,
    metered_share,
    points_of,
)
from greenhouse_edge.web.charts.spans import LENGTHS, Span, link_to
from greenhouse_edge.web.charts.time_axis import time_axis
from greenhouse_edge.web.visit import Visit
from greenhouse_edge.web.words import Words


class Row(NamedTuple):
    """A day or a month in the table."""

    name: str
    link: str
    figures: Figures


def show(visit: Visit) -> Response:
    config, words = visit.config, visit.words
    span = Span(visit.request.query_params, words, visit.now)
    points = points_of(config, span)
    t_in = points.spreads["t_in"]
    [whole] = figures_of(config, points.over(points.edges[[0, -1]]))
    return visit.show(
        "history",
        span=span,
        lengths={length.label: link_to(name, span.chosen) for name, length in LENGTHS.items()},
        chosen_length=LENGTHS[span.length].label,
        axis=time_axis(points.edges, words, cursor=int(np.nanargmin(t_in.low))) if t_in.known.any() else None,
        charts=[chart for chart in _charts(points, words) if chart],
        strips=list(_strips(points, equipment_labels(config))),
        rules=[strip for strip in _strips(points, _rule_labels()) if strip.mean],
        whole=whole,
        metered_share=metered_share(config, points),
        rows=[row for row in _rows(visit, span, points) if not math.isnan(row.figures.t_mean)],
        humid_percent=HUMID_PERCENT,
    )


def _rule_labels() -> dict[str, str]:
    return {f"rule:{rule}": sentence(name) for rule, name in RULE_NAMES.items()}


def _charts(points: Digest, words: Words) -> Iterator[Chart | None]:
    spreads = points.spreads

    def measured(inside: str, outside: str) -> Iterator[Curve]:
        yield Curve("Outside", "outside", spreads[outside].mean, spreads[outside].low, spreads[outside].high)
        if (planned := spreads[f"planned_{inside}"]).known.any():
            yield Curve(f"Planned {JUDGED_MINUTES} minutes before", "plan", planned.mean)
        elif expected := spreads.get(f"expected:{inside}"):
            yield Curve(f"Expected {JUDGED_MINUTES} minutes before", "forecast", expected.mean)
        yield Curve(
            "Inside", "inside", spreads[inside].mean, spreads[inside].low, spreads[inside].high, marks_extremes=True
        )

    band = Curve("Your band", "band", low=spreads["target_heat_below"].low, high=spreads["target_t_in"].high)
    yield chart_of("Temperature", TEMPERATURE, [band, *measured("t_in", "t_out")], words)
    ceiling = Curve("Dry above", "ceiling", spreads["target_h_in"].mean)
    yield chart_of("Humidity", HUMIDITY, [ceiling, *measured("h_in", "h_out")], words)


def _strips(points: Digest, labels: dict[str, str]) -> Iterator[Strip]:
    for column, label in labels.items():
        spread = points.spreads[column]
        if spread.known.any():
            yield strip_of(label, spread.mean, spread.high)


def _rows(visit: Visit, span: Span, points: Digest) -> Iterator[Row]:
    """A year has one for each month, a week or a month one for each day, and a day needs none."""
    if span.length == "year":
        firsts = [number for number, day in enumerate(span.days) if day.day == 1]
        months = figures_of(visit.config, points.over(span.day_edges[[*firsts, -1]]))
        for first, figures in zip(firsts, months, strict=True):
            yield Row(f"{span.days[first]:%B %Y}", link_to("month", span.days[first]), figures)
    elif span.length != "day":
        for day, figures in zip(span.days, figures_of(visit.config, points.over(span.day_edges)), strict=True):
            yield Row(visit.words.day(day), link_to("day", day), figures)
