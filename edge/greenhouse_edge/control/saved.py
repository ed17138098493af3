"""What the controller's rules keep over a restart."""

from typing import NamedTuple

from greenhouse_edge.control.blind.evidence import SavedEvidence
from greenhouse_edge.control.limits import SavedLimits
from greenhouse_edge.control.target_changes import SavedChanges
from greenhouse_edge.messages import Fraction, FrozenModel
from greenhouse_edge.requests import Override


class SavedController(FrozenModel):
    integrals: dict[str, Fraction]
    targets: SavedChanges = SavedChanges()
    overrides: list[Override] = []
    limits: SavedLimits
    sensors: dict[str, float] = {}
    """Those that are expected, and for how many seconds each has been silent."""
    hourly_t_in: dict[int, float] = {}
    evidence: SavedEvidence = SavedEvidence()


class Downtime(NamedTuple):
    """How long ago the state was saved, in seconds."""

    by_the_clock: float
    at_most: float
    """The same, but infinite if the clock cannot be trusted to tell."""
    stopped: float
    """The part of that in which the controller was surely not running."""
