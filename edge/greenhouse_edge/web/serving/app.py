"""The page's addresses, and the way from a request to its view."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import override
from urllib.parse import parse_qsl, urlencode

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from greenhouse_edge.system.errors import FaultLog, UserError
from greenhouse_edge.web.login.access import LoginNeeded, Need, check
from greenhouse_edge.web.login.logins import Guesses, Logins
from greenhouse_edge.web.serving.work_queues import WorkQueue, WorkQueues
from greenhouse_edge.web.site import LiveSite
from greenhouse_edge.web.views import details, downloads, health, history, houses, log, login, manual, now, targets
from greenhouse_edge.web.visit import Visit

LARGEST_FORM_BYTES = 4096
HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; form-action 'self'; base-uri 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
]
"""Of every answer."""

type View = Callable[[Visit], Response]


class _CurrentFiles(StaticFiles):
    """A browser must ask whether its copy is current, or it would keep an old script after an upgrade."""

    @override
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


class _Endpoints:
    def __init__(self, site: LiveSite, listening_host: str) -> None:
        self._site = site
        self._listening_host = listening_host
        self._logins = Logins(site.config.site.state_dir, site.clock)
        self._guesses = Guesses(site.clock)
        self._fault_log = FaultLog("page")

    def of(self, view: View, need: Need, queue: WorkQueue | None) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            try:
                form = dict(parse_qsl((await request.body()).decode(errors="replace"), keep_blank_values=True))
            except ClientDisconnect:
                return Response(status_code=400)
            visit = Visit(request, form, self._site, self._logins, self._guesses, self._listening_host)
            response = await self._answer(visit, view, need, queue)
            response.headers["Cache-Control"] = "no-store"
            if need is not Need.NOTHING and visit.is_logged_in:  # so that no other site can lay its page over a button
                response.headers["X-Frame-Options"] = "DENY"
            return response

        return endpoint

    async def _answer(self, visit: Visit, view: View, need: Need, queue: WorkQueue | None) -> Response:
        try:
            check(visit, need)
            if queue and queue.is_full:
                raise HTTPException(503, "The page is busy. Try again in a moment.")
            return await queue.run(lambda: view(visit)) if queue else view(visit)
        except LoginNeeded:
            then = visit.path_and_query if visit.request.method == "GET" else "/"
            return RedirectResponse(f"/login?{urlencode({'then': then})}", 303)
        except HTTPException as refusal:
            return visit.show_bare("problem", refusal.status_code, text=refusal.detail)
        except UserError as error:  # its text has a path, which is not for the network
            self._fault_log.report(str(error))
            return visit.show_bare(
                "problem", 503, text="The history cannot be read. On the Pi, `greenhouse doctor` says why."
            )


def app_for(site: LiveSite, listening_host: str, queues: WorkQueues) -> Starlette:
    at_once = None
    table: list[tuple[str, str, View, Need, WorkQueue | None]] = [
        ("GET", "/", now.show, Need.TO_SEE, queues.looking),
        ("POST", "/acknowledge", now.acknowledge, Need.TO_ACT, queues.acting),
        ("GET", "/history", history.show, Need.TO_SEE, queues.history),
        ("GET", "/readings.csv", partial(downloads.readings, queue=queues.history), Need.TO_SEE, queues.history),
        ("GET", "/days.csv", downloads.days, Need.TO_SEE, queues.history),
        ("GET", "/log", log.show, Need.TO_SEE, queues.looking),
        ("GET", "/manual", manual.show, Need.TO_SEE, queues.looking),
        ("POST", "/manual", manual.change, Need.TO_ACT, queues.acting),
        ("GET", "/targets", targets.show, Need.TO_SEE, queues.looking),
        ("POST", "/targets", targets.change, Need.TO_ACT, queues.acting),
        ("GET", "/houses", houses.show, Need.TO_SEE, queues.looking),
        ("GET", "/details", details.show, Need.TO_SEE, queues.looking),
        ("GET", "/unit", details.choose_unit, Need.TO_SEE, at_once),
        ("GET", "/login", login.show, Need.NOTHING, at_once),
        ("POST", "/login", login.log_in, Need.NOTHING, queues.hashing),
        ("POST", "/logout", login.log_out, Need.TO_ACT, queues.acting),
        ("GET", "/health", health.health, Need.NOTHING, at_once),
        ("GET", "/metrics", health.metrics, Need.TO_MEASURE, queues.looking),
    ]
    endpoints = _Endpoints(site, listening_host)
    routes = [
        Route(path, endpoints.of(view, need, queue), methods=[method]) for method, path, view, need, queue in table
    ]
    static = Mount("/static", _CurrentFiles(packages=[("greenhouse_edge.web", "static")]))
    return Starlette(routes=[*routes, static], max_body_size=LARGEST_FORM_BYTES)
