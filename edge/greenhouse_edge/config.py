"""The configuration file that both services read."""

import difflib
import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from greenhouse_bridge.davis.console import HUMIDITIES, TEMPERATURES
from greenhouse_edge.errors import UserError
from greenhouse_edge.variables import STEP_SECONDS, TARGETS

LARGEST_BYTES = 100_000
SOURCES = {
    "t_in": TEMPERATURES,
    "h_in": HUMIDITIES,
    "t_out": TEMPERATURES,
    "h_out": HUMIDITIES,
    "wind": ("wind",),
    "radiation": ("radiation",),
}
# A console calls its sensor suite "outside" even when that hangs in the crop.
DEFAULT_FIELDS = {
    "inside": {"t_in": "outside_temperature", "h_in": "outside_humidity"},
    "outside": {"t_out": "outside_temperature", "h_out": "outside_humidity", "wind": "wind", "radiation": "radiation"},
}


def _beside_the_config(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ""), os.path.expanduser(path))  # noqa: PTH111  (Path's raises)


def _suggestion(word: str, choices: Any) -> str:
    near = difflib.get_close_matches(word.lower(), list(choices), n=1)
    return f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(choices)}"


FilePath = Annotated[Path, AfterValidator(_beside_the_config)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Celsius = Annotated[float, Field(ge=-10, le=50)]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}; {_suggestion(key, cls.model_fields)}")
            if isinstance(given[key], bool) and "bool" not in str(cls.model_fields[key].annotation):
                raise ValueError(f"{key} cannot be true or false")
        return given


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


class Station(Table):
    port: str = Field(min_length=1)
    baud: Literal[1200, 2400, 4800, 9600, 14400, 19200] = 19200
    fields: dict[str, str] | None = None

    @field_validator("port")
    @classmethod
    def _path_or_socket(cls, port: str) -> str:
        url = urlsplit(port.strip())
        if ("://" in port or re.fullmatch(r"[\w.-]+:\d+", port)) and not (
            url.scheme == "socket" and url.hostname and url.port
        ):
            raise ValueError("give a device path, or socket://HOST:PORT")
        return port.strip()

    @field_validator("fields")
    @classmethod
    def _like_to_like(cls, fields: dict[str, str]) -> dict[str, str]:
        for variable, field in fields.items():
            if variable not in SOURCES:
                raise ValueError(f"unknown variable {variable!r}; {_suggestion(variable, SOURCES)}")
            if field not in SOURCES[variable]:
                raise ValueError(f"{variable} cannot come from {field!r}; {_suggestion(field, SOURCES[variable])}")
        return fields


class Stations(Table):
    inside: Station | None = None
    outside: Station | None = None

    @property
    def present(self) -> dict[str, Station]:
        return {role: station for role, station in self if station}

    @property
    def fields(self) -> dict[str, dict[str, str]]:
        """For each station, the console field behind each variable. What is mapped by hand leaves the defaults."""
        taken = {variable for station in self.present.values() for variable in station.fields or ()}
        return {
            role: station.fields or {name: field for name, field in DEFAULT_FIELDS[role].items() if name not in taken}
            for role, station in self.present.items()
        }

    @model_validator(mode="after")
    def _one_source_each(self) -> Self:
        mapped = [variable for fields in self.fields.values() for variable in fields]
        for variable in SOURCES:
            if mapped.count(variable) > 1:
                raise ValueError(f"both stations give {variable}; remove it from the fields of one")
            if variable in TARGETS and variable not in mapped:
                raise ValueError(f"no station gives {variable}; add [stations.inside], or name it in `fields`")
        if self.inside and self.outside and self.inside.port == self.outside.port:
            raise ValueError("both stations have the same port; for one console, keep one station and set `fields`")
        return self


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

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not 1 <= self.volume_m3 / self.floor_m2 <= 30 or not 1 <= self.cover_m2 / self.floor_m2 <= 15:
            raise ValueError("volume_m3 must be 1 to 30 times floor_m2, and cover_m2 1 to 15 times")
        return self


class Control(Table):
    temperature: Celsius = 25.0
    humidity: float = Field(85.0, ge=30, le=100)
    frost_limit: Celsius = 8.0
    stale_seconds: int = Field(660, ge=30, le=3600)
    fallback_extractors: Fraction | None = None
    fallback_curtain: Fraction = 0.0

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.frost_limit >= self.temperature:
            raise ValueError("frost_limit must be below temperature")
        return self


class Config(Table):
    site: Site
    stations: Stations | None = None
    mqtt: Mqtt = Mqtt()
    house: House = House()
    control: Control = Control()

    @model_validator(mode="after")
    def _readings_outlast_a_poll(self) -> Self:
        if self.control.stale_seconds < 2 * self.site.poll_seconds:
            raise ValueError("control.stale_seconds must be at least twice site.poll_seconds")
        return self


def first_problem(error: ValidationError) -> str:
    """One line, without the offending value, which may be a password."""
    problem = error.errors()[0]
    where = ".".join(map(str, problem["loc"]))
    what = "this key is required" if problem["type"] == "missing" else problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "zoneinfo_str":
        what += "; write it like America/Mexico_City"
    return f"{where}: {what}" if where else what


def load_config(path: Path) -> Config:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_BYTES + 1)
        if len(text) > LARGEST_BYTES:
            raise UserError(f"{path} is over the limit of {LARGEST_BYTES // 1000} kB; is it the config file?")
        return Config.model_validate(tomllib.loads(text), context={"folder": path.absolute().parent})
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f'{path} is not valid TOML: {error}. Text needs "straight quotes", numbers a point') from error
    except ValidationError as error:
        raise UserError(f"{path}: {first_problem(error)}") from error
