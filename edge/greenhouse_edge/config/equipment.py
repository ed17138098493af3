"""Fans and curtains, and how each is addressed."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from greenhouse_bridge.actuators import ESPHome, Kind, Plain, Port, Tasmota
from greenhouse_edge.config.base import Table

# The keys that each dialect may have.
OWN_KEYS = {"tasmota": {"channel"}, "esphome": {"entity"}, "plain": {"state_topic", "full_scale"}}


def _one_topic(topic: str) -> str:
    if not (0 < len(topic) <= 200 and topic.isprintable() and topic == topic.strip()) or set(topic) & set("+#$"):
        raise ValueError("give one MQTT topic of up to 200 characters, without +, # or $ or spaces at its ends")
    return topic


Topic = Annotated[str, AfterValidator(_one_topic)]
Seconds = Annotated[float, Field(ge=0, le=3600)]


class Device(Table):
    name: str = Field(min_length=1, max_length=64)
    dialect: Literal["tasmota", "esphome", "plain"]
    topic: Topic
    channel: int = Field(1, ge=1, le=32)
    entity: Topic | None = None
    state_topic: Topic | None = None
    full_scale: float = Field(1.0, gt=0, le=65535)

    @property
    def action(self) -> Kind:
        return "curtain"

    @property
    def port(self) -> Port:
        """A new one each time."""
        if self.dialect == "tasmota":
            return Tasmota(self.action, self.topic, self.channel)
        if self.dialect == "esphome":
            return ESPHome(self.action, self.topic, self.entity or "")
        return Plain(self.action, self.topic, self.state_topic, self.full_scale)

    @model_validator(mode="after")
    def _fits_its_dialect(self) -> Self:
        for dialect, keys in OWN_KEYS.items():
            if dialect != self.dialect and (foreign := keys & self.model_fields_set):
                raise ValueError(f"{min(foreign)} belongs to the {dialect} dialect, not to {self.dialect}")
        if self.dialect == "esphome" and not self.entity:
            raise ValueError("the esphome dialect needs `entity`, the name of the switch, fan or cover on the device")
        if self.dialect == "tasmota" and self.topic.startswith("cmnd/"):
            raise ValueError("give the Tasmota device's own topic, without cmnd/")
        if self.state_topic == self.topic:
            raise ValueError("state_topic must differ from topic, or our own commands would pass for answers")
        return self


class Fan(Device):
    kind: Literal["relay", "variable"] = "relay"
    min_on_seconds: Seconds = 180
    min_off_seconds: Seconds = 120
    min_speed: float = Field(0.25, ge=0.05, le=0.9)

    @property
    def action(self) -> Kind:
        return self.kind


class Curtain(Device):
    kind: Literal["shade", "side"]
    travel_seconds: Seconds = 180
    rest_seconds: Seconds = 600
    dead_band: float = Field(0.15, ge=0.01, le=0.5)
