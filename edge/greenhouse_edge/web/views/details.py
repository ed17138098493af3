"""For whoever looks after the installation: loop terms, scores, sensors and devices."""

from importlib.metadata import version

from starlette.responses import RedirectResponse, Response

from greenhouse_edge.climate.kinds import KINDS
from greenhouse_edge.climate.numbers import DAY
from greenhouse_edge.control.explanation import RULE_NAMES
from greenhouse_edge.messages import Actuators, Decision, Forecast, Plan
from greenhouse_edge.web.views.login import path_on_this_site
from greenhouse_edge.web.visit import UNIT_COOKIE, Visit

GAINS = ("band", "integral_minutes", "derivative_minutes", "humidity_band", "weather_gain")
UNIT_KEPT_SECONDS = 400 * DAY  # the longest that browsers allow
VERSION = version("greenhouse-edge")


def show(visit: Visit) -> Response:
    latest, now = visit.site.latest, visit.now
    return visit.show(
        "details",
        reading=latest.fresh_reading(now),
        forecast=latest.valid(Forecast, now),
        score=latest.fresh_score(now),
        plan=latest.valid(Plan, now),
        decision=latest.from_controller(Decision, now),
        actuators=latest.from_controller(Actuators, now),
        gains={name: getattr(visit.config.control, name) for name in GAINS},
        kinds=KINDS,
        rule_names=RULE_NAMES,
        version=VERSION,
    )


def choose_unit(visit: Visit) -> Response:
    """This browser remembers it. It changes nothing in the house."""
    query = visit.request.query_params
    response = RedirectResponse(path_on_this_site(query.get("then")), 303)
    response.set_cookie(UNIT_COOKIE, "F" if query.get("to") == "F" else "C", UNIT_KEPT_SECONDS, httponly=True)
    return response
