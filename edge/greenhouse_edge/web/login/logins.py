"""Who is logged in, and how fast anyone may guess. A login outlasts a restart, but not a change of the password."""

import hashlib
import secrets
import threading
from pathlib import Path
from typing import Literal, NamedTuple

from greenhouse_edge.climate.numbers import DAY, MINUTE
from greenhouse_edge.messages import FrozenModel
from greenhouse_edge.system.clock import Clock
from greenhouse_edge.system.state_file import StateFile
from greenhouse_edge.web.login.password import PasswordHash

LOGIN_SECONDS = 90 * DAY  # an alarm at night is no time to look for a password
MOST_LOGINS = 32
GUESSES_COUNT_FOR_SECONDS = 15 * MINUTE
MOST_GUESSES_EACH = 5
MOST_GUESSES_IN_ALL = 30  # one computer can take many addresses


class SavedLogins(FrozenModel):
    """logins.json"""

    version: Literal[1] = 1
    begun: dict[str, float] = {}
    """By a hash of the token and the password's salt, so that the file lets nobody in."""


def _key(token: str, password: PasswordHash) -> str:
    return hashlib.sha256(f"{password.salt} {token}".encode()).hexdigest()


def form_token(token: str) -> str:
    """Each form carries it. Another site's page cannot know it."""
    return hashlib.sha256(f"form {token}".encode()).hexdigest()


class Logins:
    """The browsers that have given the password. Each holds a random token in a cookie."""

    def __init__(self, state_dir: Path, clock: Clock) -> None:
        self._clock = clock
        self._file = StateFile(state_dir / "logins.json", SavedLogins)
        self._begun = (self._file.read() or SavedLogins()).begun
        self._writing = threading.Lock()

    def is_valid(self, token: str, password: PasswordHash) -> bool:
        begun = self._begun.get(_key(token, password))
        return begun is not None and self._clock.now() - begun < LOGIN_SECONDS

    def begin(self, password: PasswordHash) -> str:
        token = secrets.token_urlsafe()
        with self._writing:
            self._keep([*self._begun.items(), (_key(token, password), self._clock.now())])
        return token

    def end(self, token: str, password: PasswordHash) -> None:
        with self._writing:
            self._keep([(key, begun) for key, begun in self._begun.items() if key != _key(token, password)])

    def _keep(self, logins: list[tuple[str, float]]) -> None:
        newest = logins[-MOST_LOGINS:]
        self._begun = dict(newest)
        self._file.write(SavedLogins(begun=self._begun))


class _Guess(NamedTuple):
    client: str
    time: float


class Guesses:
    """The recent wrong passwords. Only one thread uses it."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._wrong: list[_Guess] = []

    def seconds_to_wait(self, client: str) -> float:
        now = self._clock.monotonic()
        self._wrong = [guess for guess in self._wrong if now - guess.time < GUESSES_COUNT_FOR_SECONDS]
        its_own = [guess for guess in self._wrong if guess.client == client]
        for guesses, most in ((its_own, MOST_GUESSES_EACH), (self._wrong, MOST_GUESSES_IN_ALL)):
            if len(guesses) >= most:
                return guesses[0].time + GUESSES_COUNT_FOR_SECONDS - now
        return 0.0

    def note_wrong(self, client: str) -> None:
        self._wrong.append(_Guess(client, self._clock.monotonic()))
