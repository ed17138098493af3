"""Sends the grower's requests to the controller, and keeps what came of each."""

import secrets
import threading
import time
from collections.abc import Mapping
from typing import Literal, NamedTuple

from greenhouse_edge.broker.connection import Connection
from greenhouse_edge.messages import Reply
from greenhouse_edge.monitoring.latest import LatestMessages
from greenhouse_edge.requests import Request
from greenhouse_edge.system.clock import Clock, utc

WAIT_SECONDS = 2.0  # then the page says that it is waiting, and looks again
PATIENCE_SECONDS = 30.0  # `run` hears nothing while it waits for a silent console
MOST_OUTCOMES = 32  # each is wanted for only a few seconds


class Outcome(NamedTuple):
    """What has come of one request so far."""

    state: Literal["waiting", "done", "refused", "unanswered"]
    text: str
    form: Mapping[str, str]
    """As it was filled in, so that a refusal loses no typing."""
    asked_at: float


class Asking:
    """The page's threads ask, and the service's thread hears the replies."""

    def __init__(self, connection: Connection, latest: LatestMessages, clock: Clock) -> None:
        self._connection = connection
        self._latest = latest
        self._clock = clock
        self._outcomes: dict[str, Outcome] = {}
        self._changed = threading.Condition()

    def ask(self, request: Request, by: str, form: Mapping[str, str]) -> str:
        """Returns an id for `outcome`. The request is stamped, so that a broker cannot deliver it hours later."""
        if not self._connection.connected.is_set():
            return self.refuse("the broker cannot be reached", form)
        if not self._latest.controller_is_up(self._clock.now()):
            return self.refuse("the controller is silent", form)
        id_ = self._begin(Outcome("waiting", "", form, time.monotonic()))
        stamped = request.model_copy(update={"id": id_, "by": by, "time": utc(self._clock.now())})
        self._connection.send(self._connection.prefix + request.topic, stamped.model_dump_json(exclude_unset=True))
        with self._changed:
            self._changed.wait_for(lambda: not self._is_waiting(id_), WAIT_SECONDS)
        return id_

    def refuse(self, problem: str, form: Mapping[str, str]) -> str:
        """For a request that is not even sent."""
        return self._begin(Outcome("refused", problem, form, time.monotonic()))

    def hear(self, reply: Reply) -> None:
        with self._changed:
            if reply.id and self._is_waiting(reply.id):
                outcome = self._outcomes[reply.id]
                self._outcomes[reply.id] = outcome._replace(
                    state="done" if reply.accepted else "refused", text=reply.text
                )
                self._changed.notify_all()

    def outcome(self, id_: str) -> Outcome | None:
        outcome = self._outcomes.get(id_)
        if outcome and outcome.state == "waiting" and time.monotonic() - outcome.asked_at > PATIENCE_SECONDS:
            return outcome._replace(state="unanswered")
        return outcome

    def _is_waiting(self, id_: str) -> bool:
        return id_ in self._outcomes and self._outcomes[id_].state == "waiting"

    def _begin(self, outcome: Outcome) -> str:
        id_ = secrets.token_hex(6)
        with self._changed:
            self._outcomes[id_] = outcome
            if len(self._outcomes) > MOST_OUTCOMES:
                oldest = next(iter(self._outcomes))
                del self._outcomes[oldest]
        return id_
