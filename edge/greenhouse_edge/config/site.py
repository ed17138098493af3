"""The site, its broker and its building."""

import math
import re
from datetime import datetime
from typing import Self
from zoneinfo import ZoneInfo

from pydantic import (
    Field,
    SecretStr,
    field_validator,
    model_validator,
)

from greenhouse_edge.climate.sun import sun_height
from greenhouse_edge.climate.variables import STEP_SECONDS
from greenhouse_edge.config.base import FilePath, Table


class Site(Table):
    name: str
    timezone: ZoneInfo
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-180, le=180)
    state_dir: FilePath
    poll_seconds: int = Field(60, ge=10, le=STEP_SECONDS)

    @field_validator("name")
    @classmethod
    def _fits_in_a_topic(cls, name: str) -> str:
        if not (name.replace("-", "").replace("_", "").isalnum() and len(name) <= 64):
            raise ValueError("use up to 64 letters, digits, - and _, since the name is part of MQTT topics")
        return name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("give both latitude and longitude, or neither")
        if STEP_SECONDS % self.poll_seconds:
            raise ValueError(f"poll_seconds must divide {STEP_SECONDS}, so that a poll falls on each 5-minute mark")
        return self

    @property
    def position(self) -> tuple[float, float] | None:
        return None if self.latitude is None or self.longitude is None else (self.latitude, self.longitude)

    def daylight(self, time: float) -> float:
        """The sine of the sun's elevation, and 0 at night. Without a position, the sun is up from 06:30 to 18:30."""
        if self.position:
            return max(float(sun_height(time, *self.position)), 0)
        local = datetime.fromtimestamp(time, self.timezone)
        return max(math.sin(math.pi * (local.hour + local.minute / 60 - 6.5) / 12), 0)


class Mqtt(Table):
    host: str = "localhost"
    port: int | None = Field(None, ge=1, le=65535)
    username: str | None = None
    password: SecretStr | None = None
    password_file: FilePath | None = None
    tls: bool = False
    ca_file: FilePath | None = None

    @field_validator("host")
    @classmethod
    def _bare_host(cls, host: str) -> str:
        if not re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[\w:.%]*", host, re.ASCII):
            raise ValueError("give a host name or address alone, such as localhost; the port has its own key")
        return host

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.password and self.password_file:
            raise ValueError("give password or password_file, not both")
        if (self.password or self.password_file) and not self.username:
            raise ValueError("a password needs a username")
        if self.ca_file and not self.tls:
            raise ValueError("ca_file has no effect without tls = true")
        return self


class House(Table):
    """For the physics model. The defaults are the paper's house under polyethylene, scaled to the floor area."""

    floor_m2: float = Field(2000.0, ge=1, le=1e6)
    volume_m3: float = Field(default_factory=lambda given: 5 * given["floor_m2"], gt=0)
    cover_m2: float = Field(default_factory=lambda given: 1.45 * given["floor_m2"], gt=0)
    length_m: float = Field(default_factory=lambda given: (1.25 * given["floor_m2"]) ** 0.5, gt=0)
    cover_thickness_m: float = Field(0.0002, gt=0, le=0.05)
    cover_conductivity_w_m_k: float = Field(0.33, gt=0)
    transmittance: float = Field(0.8, ge=0.2, le=0.98)
    radiation_inside: bool = False
    extractor_changes_per_hour: float = Field(40.0, ge=0.5, le=150)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not 1 <= self.volume_m3 / self.floor_m2 <= 30 or not 1 <= self.cover_m2 / self.floor_m2 <= 15:
            raise ValueError("volume_m3 must be 1 to 30 times floor_m2, and cover_m2 1 to 15 times")
        return self
