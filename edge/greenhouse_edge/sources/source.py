"""What every source of values has in common. Each is one module here, with its config model in `config`."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from greenhouse_bridge.davis.console import Observation
from greenhouse_bridge.traffic import Event
from greenhouse_edge.broker.connection import Received
from greenhouse_edge.messages import InputState

type Outcome = Observation | str
"""What a station said, or why it did not."""


class BoxReply(NamedTuple):
    """What a WeatherLink Live answered, or why it did not."""

    body: str = ""
    problem: str | None = None


@dataclass
class Poll:
    """All that the sources gave at one time, before any check."""

    time: float
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    """By the station's role."""
    inputs: dict[str, float] = field(default_factory=dict)
    """By variable. These go before the stations' fields."""
    traffic: dict[str, list[Event]] = field(default_factory=dict)
    late: list[str] = field(default_factory=list)
    """The stations that had not answered by the deadline."""
    replies: dict[str, BoxReply] = field(default_factory=dict)
    """By host."""
    input_states: dict[str, InputState] = field(default_factory=dict)


class Source(Protocol):
    """It may listen to MQTT topics, and is asked at each poll."""

    topics: set[str]

    def hear(self, message: Received) -> None:
        """Any message at all, on its own topics or not."""

    def add_to(self, poll: Poll) -> None:
        """Give what is fresh at the poll's time, and nothing for what is not."""
