"""What the rules ask of the equipment, and what they are told about it in return."""

from collections.abc import Mapping
from typing import NamedTuple

from greenhouse_bridge.actuators import SafeState
from greenhouse_edge.climate.kinds import Output


class Demand(NamedTuple):
    """For all the devices of one output together."""

    level: float
    safe: SafeState
    urgent: bool = False
    """A curtain or vent is to move now and exactly, without its rest and its dead band."""
    may_start: bool = True
    """False while it has to wait for other equipment. It may then stop or close, but not start or open further."""
    keep_one_running: bool = False
    """Other equipment depends on it."""


Demands = Mapping[Output, Demand]
"""The devices of an output that is absent are left alone: they get neither a command nor a lease."""


class Ordered(NamedTuple):
    """What the devices of one output have been told. It lags the demand by their minimum times."""

    working: float = 0.0
    """How far the busiest of them is from rest."""
    reached: float = 0.0
    """The same, but by where a curtain or vent should have got to on its way there."""
    settled_seconds: float = 0.0
    """Since the last of them changed."""
    dead_share: float = 0.0
    """Of their number."""

    @property
    def all_dead(self) -> bool:
        return self.dead_share == 1


Orders = Mapping[Output, Ordered]
"""For each output that is fitted."""


def fans_work(orders: Orders) -> bool:
    """The house has fans, and no more than half of them are dead."""
    return "extractors" in orders and orders["extractors"].dead_share <= 0.5
