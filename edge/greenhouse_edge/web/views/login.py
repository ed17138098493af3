"""Logging in and out."""

import re

from starlette.responses import RedirectResponse, Response

from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.climate.wording import in_hours_and_minutes
from greenhouse_edge.system.errors import log
from greenhouse_edge.web.login.logins import LOGIN_SECONDS
from greenhouse_edge.web.login.password import HOW_TO_SET, UNREADABLE
from greenhouse_edge.web.visit import Visit


def path_on_this_site(given: str | None) -> str:
    """So that a link to our page cannot lead on to another site."""
    return given if given and re.fullmatch(r"/[a-z.]*(\?[\w=&-]*)?", given, re.ASCII) else "/"


def show(visit: Visit) -> Response:
    then = path_on_this_site(visit.request.query_params.get("then"))
    return RedirectResponse(then, 303) if visit.password is None or visit.is_logged_in else _form(visit, then)


def log_in(visit: Visit) -> Response:
    then, password = path_on_this_site(visit.form.get("then")), visit.password
    if password is None:
        return RedirectResponse(then, 303)
    if password is UNREADABLE:
        return _form(visit, then, f"The password cannot be read. Set it again on the Pi: {HOW_TO_SET}", 503)
    if seconds := visit.guesses.seconds_to_wait(visit.client):
        wait = in_hours_and_minutes(max(seconds, MINUTE))
        return _form(visit, then, f"There have been too many wrong passwords. Try again in {wait}.", 429)
    if not password.matches(visit.form.get("password", "")):
        visit.guesses.note_wrong(visit.client)
        log.warning("page: a wrong password came from %r", visit.client)
        return _form(visit, then, "That is not the password.", 403)
    response = RedirectResponse(then, 303)
    is_encrypted = visit.request.url.scheme == "https"
    token = visit.logins.begin(password)
    response.set_cookie(visit.login_cookie, token, LOGIN_SECONDS, secure=is_encrypted, httponly=True, samesite="lax")
    return response


def log_out(visit: Visit) -> Response:
    assert visit.password is not None  # only a login gets here
    visit.logins.end(visit.token, visit.password)
    response = RedirectResponse("/login", 303)
    response.delete_cookie(visit.login_cookie)
    return response


def _form(visit: Visit, then: str, problem: str | None = None, status: int = 200) -> Response:
    return visit.show_bare("login", status, then=then, problem=problem)
