"""The house at a glance."""

from typing import NamedTuple

import numpy as np
from starlette.responses import Response

from greenhouse_edge.climate.numbers import DAY, clamp
from greenhouse_edge.climate.variables import SHOWN, TARGETS
from greenhouse_edge.history.timeline import Timeline
from greenhouse_edge.messages import Actuators, Decision, Forecast, Reading
from greenhouse_edge.requests import Acknowledge
from greenhouse_edge.system.errors import UserError
from greenhouse_edge.web.charts.outlook import outlook_of
from greenhouse_edge.web.charts.past import timeline_of
from greenhouse_edge.web.charts.spans import next_mark
from greenhouse_edge.web.equipment import followed_plan, output_rows
from greenhouse_edge.web.trust import trust_in
from greenhouse_edge.web.visit import Visit

SHOWN_MINUTES = (15, 30, 60)
GAUGE_MARGIN_CELSIUS = 6.0  # on each side of the band


class Extreme(NamedTuple):
    value: float
    time: float


class Gauge(NamedTuple):
    """Where the band and the temperature lie along it, in per cent."""

    floor: float
    ceiling: float
    needle: float


def show(visit: Visit) -> Response:
    latest, now = visit.site.latest, visit.now
    reading, decision = latest.fresh_reading(now), latest.from_controller(Decision, now)
    forecast = latest.valid(Forecast, now)
    forecast = forecast if forecast and forecast.horizons else None
    recent = _last_24_hours(visit)
    return visit.show(
        "now",
        reading=reading,
        last_reading=latest.get(Reading),
        others=[
            (variable, value)
            for name, variable in SHOWN.items()
            if name not in TARGETS and (value := getattr(reading, name, None)) is not None
        ],
        extremes=_extremes(recent) if recent else {},
        gauge=_gauge(reading, decision) if reading and decision else None,
        decision=decision,
        actuators=latest.from_controller(Actuators, now),
        outputs=output_rows(visit),
        plan=followed_plan(visit),
        forecast=forecast,
        horizons=[horizon for horizon in forecast.horizons if horizon.minutes in SHOWN_MINUTES] if forecast else [],
        trust=trust_in(forecast, latest.fresh_score(now), visit.words) if forecast else None,
        outlook=outlook_of(visit, recent, forecast) if recent else None,
    )


def acknowledge(visit: Visit) -> Response:
    return visit.ask(Acknowledge(name=visit.form.get("name", "")), then="/")


def _last_24_hours(visit: Visit) -> Timeline | None:
    """The present matters most when the disk has failed."""
    try:
        return timeline_of(visit.config, next_mark(visit.now) - DAY, next_mark(visit.now))
    except UserError:
        return None


def _extremes(recent: Timeline) -> dict[str, Extreme]:
    t_in = recent.columns["t_in"]
    if np.isnan(t_in).all():
        return {}
    steps = {"Low": np.nanargmin(t_in), "High": np.nanargmax(t_in)}
    return {name: Extreme(t_in[step], recent.edges[step].item()) for name, step in steps.items()}


def _gauge(reading: Reading, decision: Decision) -> Gauge | None:
    floor, ceiling = decision.target_heat_below, decision.target_t_in
    if reading.t_in is None:
        return None
    left = (ceiling - 2 * GAUGE_MARGIN_CELSIUS if floor is None else floor) - GAUGE_MARGIN_CELSIUS
    right = ceiling + GAUGE_MARGIN_CELSIUS

    def along(celsius: float) -> float:
        return round(100 * clamp((celsius - left) / (right - left)), 1)

    return Gauge(floor=0 if floor is None else along(floor), ceiling=along(ceiling), needle=along(reading.t_in))
