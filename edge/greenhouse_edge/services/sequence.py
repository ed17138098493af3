"""The one way from a poll to its messages. `run`, `replay` and `simulate` differ in where each end leads.

Only a site with equipment has a planner. A serial log says nothing of that, so `replay` has none.
"""

from collections.abc import Callable

from greenhouse_edge.forecast.pipeline import Pipeline
from greenhouse_edge.history.recorder import Sample
from greenhouse_edge.messages import Forecast, Plan, Reading, Score
from greenhouse_edge.planning.planner import Planner
from greenhouse_edge.sources.readings import Readings
from greenhouse_edge.sources.source import Poll

type PollMessage = Reading | Plan | Forecast | Score


def follow_poll(
    poll: Poll,
    readings: Readings,
    pipeline: Pipeline,
    publish: Callable[[PollMessage], object],
    planner: Planner | None = None,
) -> Sample | None:
    """Each message goes out before work on the next begins. Returns the sample, if the poll is on a mark."""
    frozen = planner.model.frozen_watch.frozen if planner else {}
    reading = readings.combine(poll.time, poll.outcomes, poll.inputs, frozen)
    if poll.input_states:
        reading = reading.model_copy(update={"inputs": poll.input_states})
    publish(reading)
    if planner and (plan := planner.plan(reading)):
        publish(plan)
    mark = pipeline.mark_of(reading)
    planned = planner.expected_changes(reading) if planner and mark else None
    forecast = pipeline.forecast(reading, planned)
    if forecast:
        publish(forecast)
    if planner and mark and planned is not None and pipeline.forecaster.window.ready:
        planner.take_forecast(mark, pipeline.forecaster.learner.without_the_plan, planned)
    if mark is None:
        return None
    if score := pipeline.learn():
        publish(score)
    return Sample(mark, reading.values, forecast)
