"""Setting equipment by hand, for a time."""

from collections.abc import Sequence

from starlette.responses import Response

from greenhouse_edge.actuators.stages import sizes_of, stages_of
from greenhouse_edge.climate.kinds import KINDS, Output
from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.climate.wording import in_hours_and_minutes
from greenhouse_edge.config.equipment import Device, Running
from greenhouse_edge.requests import Override
from greenhouse_edge.web.equipment import output_rows
from greenhouse_edge.web.visit import Visit

MINUTES = (15, 30, 60, 120, 240, 480, 720)
USUAL_MINUTES = 60
QUARTERS = (0.0, 0.25, 0.5, 0.75, 1.0)
MOST_STAGES = 7  # a longer list would be no help on a phone


def show(visit: Visit) -> Response:
    return visit.show(
        "manual",
        outputs=output_rows(visit),
        choices={output: _choices(output, devices) for output, devices in visit.config.fitted.items()},
        durations={minutes: in_hours_and_minutes(MINUTE * minutes) for minutes in MINUTES},
        usual_minutes=USUAL_MINUTES,
    )


def change(visit: Visit) -> Response:
    """A form without a level returns its output to automatic, and one without an output returns all."""
    form = visit.form
    wish = {form["output"]: form.get("level")} if "output" in form else {}
    try:
        request = Override.model_validate(wish | ({"minutes": form["minutes"]} if "minutes" in form else {}))
    except ValueError:
        return visit.refuse("choose a level and a time from the lists", then="/manual")
    return visit.ask(request, then="/manual")


def _choices(output: Output, devices: Sequence[Device]) -> dict[float, str]:
    """Relays can only be offered the steps that they have."""
    kind, workings = KINDS[output], list(QUARTERS)
    relays = [device for device in devices if isinstance(device, Running) and device.drive == "switch"]
    if len(relays) == len(devices):
        totals = [stage.total for stage in stages_of(tuple(sizes_of(relays).values()))]
        workings = [round(total / totals[-1], 3) for total in totals] if len(totals) <= MOST_STAGES else workings
    levels = [abs(kind.rest - working) for working in workings]
    return {level: kind.state(level) for level in levels}
