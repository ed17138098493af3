"""The chosen stretch of the history as CSV, in the grower's units. No cell begins with text that a user has written."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from starlette.responses import Response, StreamingResponse

from greenhouse_edge.climate.units import TEMPERATURE, Quantity
from greenhouse_edge.climate.variables import SENSORS, TABLE, VARIABLES
from greenhouse_edge.config.places import TARGET_KEYS
from greenhouse_edge.history.csv_writer import spelled
from greenhouse_edge.web.charts.past import (
    HUMID_PERCENT,
    equipment_labels,
    figures_of,
    pieces_of,
    points_of,
    timeline_of,
)
from greenhouse_edge.web.charts.spans import A_DAY, Span
from greenhouse_edge.web.serving.work_queues import WorkQueue
from greenhouse_edge.web.visit import Visit

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel misreads the degree sign
COLUMNS: dict[str, tuple[str, Quantity]] = {
    **{name: (TABLE[name].label, TABLE[name].quantity) for name in VARIABLES if name in SENSORS},
    "target_heat_below": TARGET_KEYS["heat_below"],
    "target_t_in": TARGET_KEYS["temperature"],
    "target_h_in": TARGET_KEYS["humidity"],
}


def readings(visit: Visit, queue: WorkQueue) -> Response:
    span = Span(visit.request.query_params, visit.words, visit.now)
    return StreamingResponse(queue.stream(_reading_texts(visit, span)), headers=_as_a_file(span, "readings"))


def days(visit: Visit) -> Response:
    words = visit.words
    span = Span({"date": words.today.isoformat(), **visit.request.query_params}, words, visit.now)
    degrees = words.symbol(TEMPERATURE)
    header = ["Date", *(f"{figure} temperature ({degrees})" for figure in ("Lowest", "Mean", "Highest"))]
    header += [f"{figure} humidity (%)" for figure in ("Lowest", "Mean", "Highest")]
    header += [
        f"Hours above {HUMID_PERCENT} %",
        "Heat (kWh)",
        "Power (kWh)",
        f"Cost {visit.config.prices.currency}".strip(),
    ]
    rows = [header]
    daily = figures_of(visit.config, points_of(visit.config, span).over(span.day_edges))
    for day, figures in zip(span.days, daily, strict=True):
        low, mean, high = (
            words.theirs(TEMPERATURE, value) for value in (figures.t_low, figures.t_mean, figures.t_high)
        )
        if not math.isnan(mean):
            rows.append(
                [
                    day.isoformat(),
                    *map(_cell, figures._replace(t_low=float(low), t_mean=float(mean), t_high=float(high))),
                ]
            )
    return Response(BYTE_ORDER_MARK + _text(rows), headers=_as_a_file(span, "days"))


def _reading_texts(visit: Visit, span: Span) -> Iterator[str]:
    """A piece at a time, each read only when the one before has been sent."""
    header = ["Time", *(f"{label} ({visit.words.symbol(quantity)})" for label, quantity in COLUMNS.values())]
    header += [f"{label} (%)" for label in equipment_labels(visit.config).values()]
    yield BYTE_ORDER_MARK + _text([header])
    for day_edges in pieces_of(span):
        yield _readings_between(visit, int(day_edges[0]), int(day_edges[-1]))


def _readings_between(visit: Visit, start: int, end: int) -> str:
    words = visit.words
    edges, columns = timeline_of(visit.config, start, end)
    in_their_units = [words.theirs(quantity, columns[name]) for name, (_, quantity) in COLUMNS.items()]
    table = np.column_stack([*in_their_units, *(100 * columns[name] for name in equipment_labels(visit.config))])
    stored = ~np.isnan(table).all(axis=1)
    cells = spelled(table[stored].round(2).ravel(), _cell).reshape(-1, table.shape[1])
    rows = zip(edges[:-1][stored].tolist(), cells.tolist(), strict=True)
    return _text([words.local(time).isoformat(), *texts] for time, texts in rows)


def _cell(value: float | None) -> str:
    return "" if value is None or math.isnan(value) else f"{round(value, 2):z.10g}"


def _text(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _as_a_file(span: Span, what: str) -> dict[str, str]:
    first = span.days[0] - A_DAY if span.is_rolling else span.days[0]
    name = f"{what}-{first}-to-{span.days[-1]}.csv"
    return {"Content-Type": "text/csv; charset=utf-8", "Content-Disposition": f'attachment; filename="{name}"'}
