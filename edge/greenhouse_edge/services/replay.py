"""A serial log through the code of `run`."""

import time
from collections.abc import Iterator
from pathlib import Path

from greenhouse_edge.climate.variables import STEP_SECONDS
from greenhouse_edge.forecast.model import Model
from greenhouse_edge.forecast.pipeline import Pipeline
from greenhouse_edge.services.sequence import PollMessage, follow_poll
from greenhouse_edge.sources.live_boxes import ReplyReader
from greenhouse_edge.sources.readings import Readings
from greenhouse_edge.sources.serial_log import Header, read_log


def replay(path: Path, model: Model, speed: float | None = None) -> Iterator[PollMessage]:
    """At once, or paced at `speed` times the recorded rate."""
    position = None
    pipeline = Pipeline(model, position)
    readings = Readings({}, {})
    boxes = ReplyReader({})
    last_time = None
    for item in read_log(path):
        if isinstance(item, Header):  # the service has started
            if item.position != position:
                position = item.position
                pipeline = Pipeline(model, position)
            pipeline.announced = False
            readings = Readings(item.fields, item.offsets)
            boxes = ReplyReader(item.transmitters)
            continue
        poll = item.poll(boxes)
        if speed and last_time:
            gap = min(max(poll.time - last_time, 0), STEP_SECONDS)
            time.sleep(gap / speed)
        last_time = poll.time
        if pipeline.has_passed(poll.time):
            pipeline = Pipeline(model, position)
        messages: list[PollMessage] = []
        follow_poll(poll, readings, pipeline, messages.append)
        yield from messages
