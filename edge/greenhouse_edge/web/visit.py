"""One request to the page, with all that a view needs to answer it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from greenhouse_edge import requests
from greenhouse_edge.climate.units import HUMIDITY, TEMPERATURE
from greenhouse_edge.climate.wording import sentence
from greenhouse_edge.config import Config
from greenhouse_edge.monitoring.notices import verdict_on
from greenhouse_edge.web.asking import Outcome
from greenhouse_edge.web.login.logins import Guesses, Logins, form_token
from greenhouse_edge.web.login.password import HOW_TO_SET, PasswordHash, read_password
from greenhouse_edge.web.serving.addresses import is_loopback
from greenhouse_edge.web.site import LiveSite
from greenhouse_edge.web.words import Words

LONGEST_ADDRESS = 45  # of IPv6
UNIT_COOKIE = "greenhouse-unit"
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("greenhouse_edge.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals |= {"TEMPERATURE": TEMPERATURE, "HUMIDITY": HUMIDITY, "HOW_TO_SET": HOW_TO_SET}
TEMPLATES.filters["sentence"] = sentence


@dataclass(frozen=True)
class Visit:
    """Who asks for what, and in which units they are to be answered."""

    request: Request
    form: Mapping[str, str]
    site: LiveSite
    logins: Logins
    guesses: Guesses
    listening_host: str

    @property
    def config(self) -> Config:
        return self.site.config

    @cached_property
    def now(self) -> float:
        return self.site.clock.now()

    @cached_property
    def words(self) -> Words:
        chosen = self.request.cookies.get(UNIT_COOKIE, "")
        return Words(self.config, chosen if chosen in TEMPERATURE.units else self.config.web.temperature_unit, self.now)

    @property
    def client(self) -> str:
        return self.request.client.host if self.request.client else ""

    @property
    def path_and_query(self) -> str:
        url = self.request.url.remove_query_params("asked")
        return f"{url.path}?{url.query}" if url.query else url.path

    @property
    def is_local(self) -> bool:
        return is_loopback(self.client) and is_loopback(self.request.url.hostname)

    @cached_property
    def password(self) -> PasswordHash | None:
        return read_password(self.config.site.state_dir)

    @property
    def login_cookie(self) -> str:
        """Cookies take no notice of the port, so each site on a computer has its own."""
        return "greenhouse-" + hashlib.sha256(self.config.site.name.encode()).hexdigest()[:8]

    @property
    def token(self) -> str:
        return self.request.cookies.get(self.login_cookie, "")

    @cached_property
    def is_logged_in(self) -> bool:
        return self.password is not None and self.logins.is_valid(self.token, self.password)

    @cached_property
    def outcome(self) -> Outcome | None:
        """Of the request that led to this view."""
        return self.site.asking.outcome(self.request.query_params.get("asked", ""))

    def ask(self, request: requests.Request, then: str) -> Response:
        return _to_outcome(
            then, self.site.asking.ask(request, f"the page, from {self.client[:LONGEST_ADDRESS]}", self.form)
        )

    def refuse(self, problem: str, then: str) -> Response:
        return _to_outcome(then, self.site.asking.refuse(problem, self.form))

    def show(self, view: str, **context: object) -> Response:
        """A view with the menu, under the state of the house."""
        notices = self.site.notices()
        return self.show_bare(
            view,
            200,
            notices=notices,
            verdict=verdict_on(notices),
            present=self.site.latest.fresh_reading(self.now),
            token=form_token(self.token) if self.is_logged_in else None,
            **context,
        )

    def show_bare(self, view: str, status: int = 200, **context: object) -> Response:
        template = TEMPLATES.get_template(f"{view}.html")
        return HTMLResponse(template.render(visit=self, words=self.words, view=view, **context), status)


def _to_outcome(path: str, id_: str) -> Response:
    """By a redirect, so that reloading the page does not ask again."""
    return RedirectResponse(f"{path}?{urlencode({'asked': id_})}", 303)
