"""The log, newest first."""

import math
from itertools import groupby

from starlette.exceptions import HTTPException
from starlette.responses import Response

from greenhouse_edge.history.events import latest_events
from greenhouse_edge.web.visit import Visit

PAGE_EVENTS = 100


def show(visit: Visit) -> Response:
    try:
        before = float(visit.request.query_params.get("before", math.inf))
    except ValueError:
        raise HTTPException(400, "That is not a time in the log.") from None
    events = latest_events(visit.config.site.state_dir, before, PAGE_EVENTS, visit.site.unstored_events())
    by_day = groupby(reversed(events), lambda event: visit.words.local(event.time).date())
    return visit.show(
        "log",
        days=[(day, list(its_events)) for day, its_events in by_day],
        older=events[0].time if len(events) >= PAGE_EVENTS else None,
        is_newest=math.isinf(before),
    )
