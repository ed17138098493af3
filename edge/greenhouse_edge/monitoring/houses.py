"""The other houses on the broker, as each sums itself up."""

from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from greenhouse_edge.broker.connection import STATUS_TOPICS, Received, prefix
from greenhouse_edge.messages import Summary

MOST_HOUSES = 100
LONGEST_NAME = 64
TOPICS = tuple(prefix("+") + topic for topic in (STATUS_TOPICS["run"], Summary.topic))


class HeardHouse(NamedTuple):
    """What has been heard of one."""

    is_online: bool = True
    summary: Summary | None = None
    heard_at: float = 0.0
    """When the summary came, by our own clock."""


class OtherHouses:
    """One thread writes. Others may read at any time, since the dictionary is replaced and never changed."""

    def __init__(self, own_name: str) -> None:
        self._own_name = own_name
        self.by_name: dict[str, HeardHouse] = {}

    def hear(self, message: Received, now: float) -> bool:
        """True if a house has just come online, and so has yet to hear of ours."""
        match message.topic.split("/"):
            case ["greenhouse", name, topic] if name != self._own_name and self._has_room_for(name):
                house = self.by_name.get(name, HeardHouse())
            case _:
                return False
        if topic == Summary.topic:
            with suppress(ValidationError):
                summary = Summary.model_validate_json(message.payload)
                self.by_name = self.by_name | {name: house._replace(summary=summary, heard_at=now)}
        elif topic == STATUS_TOPICS["run"] and message.payload:
            self.by_name = self.by_name | {name: house._replace(is_online=message.payload == b"online")}
            return message.payload == b"online" and not message.retained
        elif topic == STATUS_TOPICS["run"]:  # its owner has cleared it from the broker
            self.by_name = {other: house for other, house in self.by_name.items() if other != name}
        return False

    def _has_room_for(self, name: str) -> bool:
        return name in self.by_name or (len(self.by_name) < MOST_HOUSES and len(name) <= LONGEST_NAME)
