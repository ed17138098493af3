"""The lists of equipment. `climate.kinds` says which `kind` each list may have, and what it does."""

from functools import cached_property
from typing import Annotated, ClassVar

from pydantic import Field, field_validator

from greenhouse_bridge.actuators import Address, Channel, Drive
from greenhouse_edge.climate.kinds import KINDS, Output, output_of, types_in
from greenhouse_edge.config.base import Table, suggestion
from greenhouse_edge.config.device import Addressed

Seconds = Annotated[float, Field(ge=0, le=3600)]
Kilowatts = Annotated[float, Field(gt=0, le=100_000)]


class Device(Addressed):
    table: ClassVar[str]
    kind: str

    @cached_property
    def output(self) -> Output:
        return output_of(self.table, self.kind)

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        if kind not in types_in(cls.table):
            raise ValueError(f"unknown kind; {suggestion(kind, types_in(cls.table))}")
        return kind


class Running(Device):
    """A device that is switched on and off, or turned up and down."""

    kilowatts: Kilowatts | None = None
    min_on_seconds: Seconds = 180
    min_off_seconds: Seconds = 120

    @property
    def drive(self) -> Drive:
        return "variable" if self.kind in ("variable", "pipes") else "switch"

    @property
    def least_level(self) -> float:
        """While it runs."""
        return 1.0


class Fan(Running):
    table = "fans"
    kind: str = "relay"
    min_speed: float = Field(0.25, ge=0.05, le=0.9)

    @property
    def least_level(self) -> float:
        return self.min_speed if self.drive == "variable" else 1.0


class Heater(Running):
    table = "heaters"
    kind: str = "relay"
    # A valve has no burner to spare, and can barely open. A modulating burner turns down to about a fifth.
    min_on_seconds: Seconds = Field(default_factory=lambda given: 0 if given.get("kind") == "pipes" else 180)
    min_off_seconds: Seconds = Field(default_factory=lambda given: 0 if given.get("kind") == "pipes" else 120)
    min_level: float = Field(
        default_factory=lambda given: 0.02 if given.get("kind") == "pipes" else 0.2, ge=0.01, le=0.9
    )

    @property
    def least_level(self) -> float:
        return self.min_level if self.drive == "variable" else 1.0


class Cooler(Running):
    table = "coolers"
    # Fog comes in short bursts, so that the leaves stay dry.
    min_on_seconds: Seconds = Field(default_factory=lambda given: 30 if given.get("kind") == "fog" else 180)
    min_off_seconds: Seconds = Field(default_factory=lambda given: 60 if given.get("kind") == "fog" else 120)


class Moving(Device):
    """A device that a motor drives to a position."""

    travel_seconds: Seconds = 180
    rest_seconds: Seconds = 600
    dead_band: float = Field(0.15, ge=0.01, le=0.5)

    @property
    def drive(self) -> Drive:
        return "position"

    @property
    def wiring(self) -> Channel[Address]:
        return Channel(self.name, self.drive, self.address, self.travel_seconds)


class Curtain(Moving):
    table = "curtains"
    # An energy screen has to hold a gap of a few per cent.
    dead_band: float = Field(
        default_factory=lambda given: 0.04 if given.get("kind") == "energy" else 0.15, ge=0.01, le=0.5
    )
    blocks_light: float = Field(0.5, ge=0, le=1)


class Vent(Moving):
    """A few per cent of opening matter in cold weather, so it moves in finer steps than a curtain."""

    table = "vents"
    rest_seconds: Seconds = 120
    dead_band: float = Field(0.04, ge=0.01, le=0.5)


class Prices(Table):
    """In any one currency."""

    heat_kwh: float | None = Field(None, ge=0)
    power_kwh: float | None = Field(None, ge=0)
    currency: str = Field("", max_length=8)


class Equipment(Table):
    """The part of the config that lists the devices."""

    fans: list[Fan] = Field([], max_length=64)
    curtains: list[Curtain] = Field([], max_length=16)
    heaters: list[Heater] = Field([], max_length=32)
    coolers: list[Cooler] = Field([], max_length=16)
    vents: list[Vent] = Field([], max_length=32)
    prices: Prices = Field(default_factory=Prices)

    @cached_property
    def devices(self) -> list[Device]:
        tables = dict.fromkeys(kind.table for kind in KINDS.values())
        return [device for table in tables for device in getattr(self, table)]

    @cached_property
    def fitted(self) -> dict[Output, list[Device]]:
        """The devices of each output that has any, in the order of KINDS."""
        devices = {output: [device for device in self.devices if device.output == output] for output in KINDS}
        return {output: devices[output] for output in KINDS if devices[output]}

    @property
    def needs_wind(self) -> bool:
        """Whether it has equipment that a storm could tear."""
        return any(KINDS[output].storm is not None for output in self.fitted)
