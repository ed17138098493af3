"""The charts around the present: the last two hours, the forecast and the plan."""

from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.kinds import KINDS
from greenhouse_edge.climate.numbers import HOUR, MINUTE
from greenhouse_edge.climate.units import HUMIDITY, TEMPERATURE
from greenhouse_edge.climate.variables import STEP_SECONDS, TARGETS
from greenhouse_edge.config.places import amended
from greenhouse_edge.control.schedule import Schedule
from greenhouse_edge.history.timeline import TARGET_COLUMNS, Timeline
from greenhouse_edge.messages import Decision, Forecast, Plan
from greenhouse_edge.system.clock import utc
from greenhouse_edge.web.charts.layout import Chart, Curve, Strip, TimeAxis, chart_of, strip_of
from greenhouse_edge.web.charts.time_axis import time_axis
from greenhouse_edge.web.equipment import followed_plan, output_rows
from greenhouse_edge.web.visit import Visit

PAST_STEPS = 2 * HOUR // STEP_SECONDS
FORECAST_STEPS, PLAN_STEPS = HOUR // STEP_SECONDS, 3 * HOUR // STEP_SECONDS


class Outlook(NamedTuple):
    axis: TimeAxis
    charts: list[Chart]
    strips: list[Strip]


def outlook_of(visit: Visit, recent: Timeline, forecast: Forecast | None) -> Outlook:
    """`recent` ends with the step that is under way."""
    plan, words = followed_plan(visit), visit.words
    ahead = recent.edges[-1] + STEP_SECONDS * np.arange(PLAN_STEPS if plan else FORECAST_STEPS)
    times = np.concatenate([recent.edges[-1 - PAST_STEPS : -1], ahead])

    def past(name: str) -> Array:
        return np.append(recent.columns[name][-PAST_STEPS:], np.full(len(ahead), np.nan))

    def expected(target: str) -> list[Curve]:
        curves = [Curve("Measured", "inside", past(target))]
        if plan:
            curves.append(Curve("Plan", "plan", _planned(plan, target, times)))
        if forecast:
            middle, low, high = (_forecast(forecast, target + end, times) for end in ("", "_low", "_high"))
            curves.append(Curve("Forecast", "forecast", middle, low, high))
        return curves

    # The step under way has not been stored yet, so it goes by the schedule too.
    scheduled = _targets_at(visit, times[PAST_STEPS - 1 :])
    targets = {name: np.append(past(name)[: PAST_STEPS - 1], values) for name, values in scheduled.items()}
    band = Curve("Your band", "band", low=targets["target_heat_below"], high=targets["target_t_in"])
    dry_above = Curve("Dry above", "ceiling", targets["target_h_in"])
    temperature, humidity = map(expected, TARGETS)
    charts = [
        chart_of("Temperature", TEMPERATURE, [band, *temperature], words),
        chart_of("Humidity", HUMIDITY, [dry_above, *humidity], words),
    ]
    strips = []
    for row in output_rows(visit):
        did = past(f"output:{row.output}")
        did[PAST_STEPS - 1] = np.nan if row.working is None else row.working
        strips.append(strip_of(row.kind.work, did, did, _planned_work(plan, row.output, times) if plan else None))
    axis = time_axis(np.append(times, times[-1] + STEP_SECONDS), words, cursor=PAST_STEPS - 1, shows_now=True)
    return Outlook(axis, [chart for chart in charts if chart], strips)


def _at(times: Array, known_times: Array | list[float], values: Array | list[float]) -> Array:
    """NaN before the first that is known, and after the last."""
    return np.asarray(np.interp(times, known_times, values, left=np.nan, right=np.nan))


def _forecast(forecast: Forecast, figure: str, times: Array) -> Array:
    when = [forecast.issued_at.timestamp() + MINUTE * horizon.minutes for horizon in forecast.horizons]
    return _at(times, when, [getattr(horizon, figure) for horizon in forecast.horizons])


def _step_ends(plan: Plan) -> Array:
    return np.array([plan.issued_at.timestamp() + MINUTE * step.minutes for step in plan.steps])


def _planned(plan: Plan, target: str, times: Array) -> Array:
    return _at(times, _step_ends(plan), [getattr(step, target) for step in plan.steps])


def _planned_work(plan: Plan, output: str, times: Array) -> Array | None:
    """The mean over each five minutes from these times."""
    if output not in plan.steps[0].levels:
        return None
    edges = np.append(plan.issued_at.timestamp(), _step_ends(plan))
    work = np.diff(edges) * [KINDS[output].working(step.levels[output]) for step in plan.steps]
    done = np.append(0, work.cumsum())
    return np.asarray((_at(times + STEP_SECONDS, edges, done) - _at(times, edges, done)) / STEP_SECONDS)


def _targets_at(visit: Visit, times: Array) -> dict[str, Array]:
    """By the history's names for them. They are NaN while there is no controller to keep to them."""
    latest = visit.site.latest
    decision, reading = latest.from_controller(Decision, visit.now), latest.fresh_reading(visit.now)
    unknown = np.full(len(times), np.nan)
    if decision is None:
        return dict.fromkeys(TARGET_COLUMNS, unknown)
    schedule = Schedule(visit.config.site, amended(visit.config.control, decision.changes))
    goals = [schedule.goal(utc(time), reading.t_in if reading else None) for time in times.tolist()]
    has_a_floor = decision.target_heat_below is not None
    return {
        "target_heat_below": np.array([goal.heat_below for goal in goals]) if has_a_floor else unknown,
        "target_t_in": np.array([goal.temperature for goal in goals]),
        "target_h_in": np.array([goal.humidity for goal in goals], float),
    }
