"""Who may see the page, and who may act.

- With a password, both need a login.
- Without one, nobody can act. The page can be seen from this computer, or from wherever `web.host` opens it to.
- `/health` is open to whoever can reach it, and so is `/metrics` if `web.host` opens the page to the network.
"""

import secrets
from enum import Enum, auto
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException

from greenhouse_edge.web.login.logins import form_token
from greenhouse_edge.web.login.password import HOW_TO_SET
from greenhouse_edge.web.serving.addresses import is_loopback
from greenhouse_edge.web.visit import Visit


class Need(Enum):
    """What an address of the page asks of its visitor."""

    NOTHING = auto()
    TO_MEASURE = auto()
    TO_SEE = auto()
    TO_ACT = auto()


class LoginNeeded(Exception):
    """The visitor is to be sent to the login form."""


def check(visit: Visit, need: Need) -> None:
    """Raises HTTPException or LoginNeeded."""
    _check_the_name(visit)
    if visit.request.method == "POST":
        _check_the_origin(visit)
    host = visit.config.web.host
    is_open = visit.is_local or (host is not None and not is_loopback(host))
    if need is Need.NOTHING or (need is Need.TO_MEASURE and is_open):
        return
    if visit.password is None:
        if need is Need.TO_ACT or not (is_open or host):
            raise HTTPException(403, f"This needs a password. Set one on the Pi with: {HOW_TO_SET}")
    elif not visit.is_logged_in:
        raise LoginNeeded
    if need is Need.TO_ACT and not secrets.compare_digest(
        visit.form.get("token", "").encode(), form_token(visit.token).encode()
    ):
        raise HTTPException(403, "That form is out of date, so nothing was changed. Open it again.")


def _check_the_name(visit: Visit) -> None:
    """Otherwise any web site could read a page on loopback, by pointing a name of its own at 127.0.0.1."""
    asked_for, web = visit.request.url.hostname, visit.config.web
    is_expected = is_loopback(asked_for) or asked_for == urlsplit(web.address or "").hostname
    if is_loopback(visit.listening_host) and not is_expected:
        raise HTTPException(403, "Use localhost or 127.0.0.1, or give this address as web.address in the config.")


def _check_the_origin(visit: Visit) -> None:
    """A browser says which site a form came from."""
    origin = visit.request.headers.get("origin")
    address = visit.config.web.address
    ours = [visit.request.url.netloc, *([urlsplit(address).netloc] if address else [])]
    if origin is not None and origin.partition("://")[2] not in ours:
        raise HTTPException(403, "That came from another site's page, so nothing was changed.")
