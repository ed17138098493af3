"""What people ask of the controller over MQTT. Unlike our own messages, these may hold no unknown key."""

from collections.abc import Iterable
from typing import Any, ClassVar, Literal, Self

from pydantic import AwareDatetime, ConfigDict, Field, model_validator

from greenhouse_edge.climate.kinds import KINDS, Output
from greenhouse_edge.config.base import Celsius, Fraction, Table
from greenhouse_edge.config.places import TARGET_KEYS
from greenhouse_edge.config.targets import Targets


def _describe_outputs(schema: dict[str, Any]) -> None:
    level = schema.pop("additionalProperties")
    schema["properties"] |= {output: level | {"title": kind.label} for output, kind in KINDS.items()}


class Request(Table):
    topic: ClassVar[str]
    schema_version: Literal[1] = 1
    time: AwareDatetime | None = None
    """If it is given, a request that arrives late is refused."""
    id: str | None = Field(None, max_length=64)
    """It comes back in the reply."""
    by: str | None = Field(None, max_length=64)
    """Who asks, for the log."""


class SetPoints(Request, Targets):
    """`null` returns a target to the config file. Naming none returns all those of the place."""

    topic = "control/set"
    average: Celsius | None = None
    place: str | None = Field(None, max_length=64)
    """An id from the `targets` message, or `now` for the one in force. Without it, every place is meant."""
    undo: bool = False

    @property
    def named(self) -> dict[str, float | None]:
        return self.model_dump(include=set(TARGET_KEYS), exclude_unset=True)

    @model_validator(mode="after")
    def _undo_stands_alone(self) -> Self:
        if self.undo and (self.named or self.place):
            raise ValueError("undo takes no place and no targets")
        return self


class Override(Request):
    """It has a key for each output, which `climate.kinds` names. `null` lets go of that output."""

    model_config = ConfigDict(extra="allow", json_schema_extra=_describe_outputs)
    topic = "control/override"
    minutes: float = Field(60, ge=0, le=720)
    __pydantic_extra__: dict[Output, Fraction | None] = Field(init=False)

    @classmethod
    def extra_keys(cls) -> Iterable[str]:
        return KINDS

    @property
    def named(self) -> dict[Output, float | None]:
        return self.__pydantic_extra__


class Acknowledge(Request):
    topic = "alarm/acknowledge"
    name: str | None = None


REQUESTS: dict[str, type[SetPoints | Override | Acknowledge]] = {
    kind.topic: kind for kind in (SetPoints, Override, Acknowledge)
}
