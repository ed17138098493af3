"""Keeps two houses from using one `site.name` on one broker.

On each connection, a service publishes a claim, and the live services of that name answer with theirs.

- Two services are rivals if their computers both run the same kind of service. So `run` on one computer and `control`
  on another are one house, but a house that loses one of its services to a rival loses both.
- A newcomer's `run` that was refused stays that house's rival, so it cannot feed the controller during a restart.
- Of two rivals, the one that has used the name for longer keeps it. The other stops.
- Only the living answer. So nothing that a dead or replaced computer has left behind can lock anyone out.
"""

import math
import secrets
import time
from pathlib import Path

from pydantic import AwareDatetime, Field, ValidationError

from greenhouse_edge.broker.tenure import ROLES, TenureFiles, installation_id
from greenhouse_edge.messages import Message
from greenhouse_edge.system.clock import Clock, utc
from greenhouse_edge.system.errors import UserError, log

SAVE_SECONDS = 86400  # often enough never to count as retired
SNAPSHOT_SECONDS = 1.0  # so that a flood of messages is no flood of reads


class Claim(Message):
    """A service says that it uses the site's name, or wants to."""

    topic = "claim"
    role: str
    host: str = Field(max_length=255)
    installation: str
    """The same for the services that share a computer and a `state_dir`."""
    process: str
    roles: list[str]
    """All that the installation runs, or is trying to run."""
    since: AwareDatetime | None
    """When the installation began to use the name."""
    holding: bool
    lost_to: str | None = None
    """The installation that has lately turned this one's `run` away."""
    is_answer: bool = False

    @property
    def rank(self) -> tuple[float, bool, str, str]:
        """The lower one keeps the name."""
        since = self.since.timestamp() if self.since else math.inf
        return since, not self.holding, self.installation, self.process

    def is_rival_of(self, other: Claim) -> bool:
        if self.installation == other.installation:
            return self.role == other.role
        if self.lost_to == other.installation or other.lost_to == self.installation:
            return True
        return not set(self.roles).isdisjoint(other.roles)


class NameClaim:
    """One service's side. `check` is for the main thread, and is the only part that touches the disk."""

    def __init__(self, site: str, role: str, broker: str, state_dir: Path, clock: Clock) -> None:
        self._site = site
        self._role = role
        self._broker = broker
        self._clock = clock
        self._installation = installation_id(state_dir)
        self._process = secrets.token_hex(8)
        self._files = TenureFiles(site, role, broker, state_dir, clock)
        self._snapshot = self._files.snapshot()
        self._snapshot_due = time.monotonic() + SNAPSHOT_SECONDS
        self._siblings_heard: set[str] = set()
        """Our installation's services that have spoken since the snapshot, which may not know of them."""
        self._since: float | None = None
        self._save_due = clock.monotonic()
        self._holding = False
        self._awaited: set[str] = set()
        self._heard_ourselves = False
        self._winner: Claim | None = None
        self._last_loser = ""

    @property
    def is_refused(self) -> bool:
        return self._winner is not None

    @property
    def is_answered(self) -> bool:
        """A broker sends what is retained before it echoes our question, so by then we know whom to wait for."""
        return self._heard_ourselves and not self._awaited

    def ask(self) -> str:
        self._holding = self._heard_ourselves = False
        self._awaited = set()
        return self._own().model_dump_json()

    def expect_answer(self, role: str) -> None:
        self._awaited.add(role)

    def hold(self) -> str:
        self._holding = True
        self._since = self._seniority() or self._clock.now()
        return self._own().model_dump_json()

    def hear(self, payload: bytes) -> str | None:
        """Returns our answer, if one is due."""
        try:
            theirs = Claim.model_validate_json(payload)
        except ValidationError:
            return None
        if theirs.process == self._process:
            self._heard_ourselves = True
            return None
        if self.is_refused:
            return None
        if theirs.installation == self._installation and theirs.role in ROLES:
            self._siblings_heard.add(theirs.role)
        ours = self._own()
        if not theirs.is_rival_of(ours):
            self._awaited.discard(theirs.role)
        elif theirs.rank < ours.rank:
            self._winner = theirs
            return None
        elif theirs.installation != self._last_loser:
            self._last_loser = theirs.installation
            log.warning("another house, on %r, also calls itself %s; it is refused", theirs.host, self._site)
        return None if theirs.is_answer else ours.model_copy(update={"is_answer": True}).model_dump_json()

    def check(self) -> None:
        """Raises UserError if another house has the name."""
        if winner := self._winner:
            after_the_winner = winner.since.timestamp() + 1 if winner.since else 0
            since = max(self._clock.now(), after_the_winner)
            self._files.save(since, refused=True, lost_to=self._rival_to_remember(winner))
            raise UserError(
                f"another house, on the computer {winner.host!r}, already uses the site.name {self._site!r} on the "
                f"broker {self._broker}; give this house another site.name. If both are the same house, run each "
                "service on one computer only"
            )
        if self._holding and self._since and self._clock.monotonic() >= self._save_due:
            self._save_due = self._clock.monotonic() + SAVE_SECONDS
            self._files.save(self._since, refused=False)
        if time.monotonic() >= self._snapshot_due:
            self._snapshot_due = time.monotonic() + SNAPSHOT_SECONDS
            heard_before = self._siblings_heard.copy()
            self._snapshot = self._files.snapshot()
            self._siblings_heard -= heard_before

    def _rival_to_remember(self, winner: Claim) -> str | None:
        """Not if we had the name before: then the winner may be our own house, with `run` started there by mistake."""
        if self._role != "run":
            return None
        here = self._files.snapshot()
        return winner.installation if here.is_newcomer and "run" in winner.roles else here.lost_to

    def _seniority(self) -> float | None:
        return min((since for since in (self._snapshot.since, self._since) if since), default=None)

    def _own(self) -> Claim:
        since = self._seniority()
        return Claim(
            role=self._role,
            host=self._snapshot.host,
            installation=self._installation,
            process=self._process,
            roles=[role for role in ROLES if role in self._siblings_heard or role in self._snapshot.roles],
            since=utc(since) if since else None,
            holding=self._holding,
            lost_to=self._snapshot.lost_to,
        )
