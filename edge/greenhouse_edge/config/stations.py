"""The consoles, and which of their fields is which variable."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, Self
from urllib.parse import urlsplit

from pydantic import (
    Field,
    field_validator,
    model_validator,
)

from greenhouse_bridge.davis import live
from greenhouse_bridge.davis.console import HUMIDITIES, TEMPERATURES
from greenhouse_edge.climate.units import HUMIDITY, TEMPERATURE
from greenhouse_edge.climate.variables import DEFAULT_FIELDS, SENSORS, TABLE
from greenhouse_edge.config.base import Table, suggestion

HIGHEST_PORT = 65535
SOURCES = {
    **{name: TEMPERATURES for name in SENSORS if TABLE[name].quantity is TEMPERATURE},
    **{name: HUMIDITIES for name in SENSORS if TABLE[name].quantity is HUMIDITY},
    "wind": ("wind",),
    "radiation": ("radiation",),
}
"""The console's fields that can give each variable."""


def with_companions(fields: Mapping[str, str]) -> dict[str, str]:
    """A station's fields, and those that come with them unasked. Nothing is wrong if these are absent."""
    found = dict(fields)
    if "wind" in fields:
        found["gust"] = "gust"
    # The rain collector is part of the sensor suite. In the crop, it would only catch the sprinklers.
    if fields.get("t_out") == "outside_temperature" or fields.get("h_out") == "outside_humidity":
        found["rain"] = "rain"
    return found


class Transmitter(NamedTuple):
    """A sensor suite, as a WeatherLink Live hears it."""

    host: str
    number: int


class SerialPort(NamedTuple):
    """Where a console is."""

    path: str
    baud: int


class Station(Table):
    """One console, or one transmitter of a WeatherLink Live."""

    port: str | None = Field(None, min_length=1)
    host: str | None = None
    transmitter: int | None = Field(None, ge=live.TRANSMITTERS[0], le=live.TRANSMITTERS[-1])
    baud: Literal[1200, 2400, 4800, 9600, 14400, 19200] = 19200
    fields: dict[str, str] | None = None

    @field_validator("port")
    @classmethod
    def _path_or_socket(cls, port: str) -> str:
        url = urlsplit(port.strip())
        if ("://" in port or re.fullmatch(r"[\w.-]+:\d+", port)) and not (
            url.scheme == "socket" and url.hostname and url.port
        ):
            raise ValueError("give a device path, or socket://HOST:PORT; a WeatherLink Live has `host` instead")
        return port.strip()

    @field_validator("host")
    @classmethod
    def _name_or_address(cls, host: str) -> str:
        bare = host.strip().lower().removeprefix("http://").removesuffix("/")
        found = re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}(:(?P<port>\d{1,5}))?", bare, re.ASCII)
        if not found or int(found["port"] or 0) > HIGHEST_PORT:
            raise ValueError("give the WeatherLink Live's address, such as 192.168.1.30")
        return bare

    @model_validator(mode="after")
    def _a_console_or_a_box(self) -> Self:
        if (self.port is None) == (self.host is None) or (self.host is None) != (self.transmitter is None):
            raise ValueError("give `port` for a console, or `host` and `transmitter` for a WeatherLink Live")
        if self.host and (foreign := set((self.fields or {}).values()) - set(live.FIELDS)):
            raise ValueError(f"a WeatherLink Live has no {min(foreign)}; choose from {', '.join(live.FIELDS)}")
        return self

    @field_validator("fields")
    @classmethod
    def _like_to_like(cls, fields: dict[str, str]) -> dict[str, str]:
        for variable, field in fields.items():
            if variable not in SOURCES:
                raise ValueError(f"unknown variable {variable!r}; {suggestion(variable, SOURCES)}")
            if field not in SOURCES[variable]:
                raise ValueError(f"{variable} cannot come from {field!r}; {suggestion(field, SOURCES[variable])}")
        return fields


class Stations(Table):
    """The consoles, by where their sensor suites stand."""

    inside: Station | None = None
    outside: Station | None = None

    @property
    def present(self) -> dict[str, Station]:
        return {role: station for role, station in self if station}

    @property
    def consoles(self) -> dict[str, SerialPort]:
        return {role: SerialPort(each.port, each.baud) for role, each in self.present.items() if each.port}

    @property
    def transmitters(self) -> dict[str, Transmitter]:
        stations = self.present.items()
        return {
            role: Transmitter(each.host, each.transmitter) for role, each in stations if each.host and each.transmitter
        }

    def mapping(self, elsewhere: Iterable[str] = ()) -> dict[str, dict[str, str]]:
        """For each station, the console field behind each variable. What has another source leaves the defaults."""
        taken = {*elsewhere, *(variable for station in self.present.values() for variable in station.fields or ())}
        return {
            role: station.fields or {name: field for name, field in DEFAULT_FIELDS[role].items() if name not in taken}
            for role, station in self.present.items()
        }

    @model_validator(mode="after")
    def _two_ports(self) -> Self:
        if len({port.path for port in self.consoles.values()}) < len(self.consoles):
            raise ValueError("both stations have the same port; for one console, keep one station and set `fields`")
        if len(set(self.transmitters.values())) < len(self.transmitters):
            raise ValueError("both stations have the same transmitter; for only one, keep one station and set `fields`")
        return self
