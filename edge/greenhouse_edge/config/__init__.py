"""The configuration file that both services read."""

import re
import sys
import tomllib
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, ValidationError, model_validator

from greenhouse_edge.climate.variables import TARGETS
from greenhouse_edge.config.alarms import AlarmSettings
from greenhouse_edge.config.base import first_problem
from greenhouse_edge.config.control import Control
from greenhouse_edge.config.equipment import Equipment
from greenhouse_edge.config.inputs import Input, check_units, known_variables
from greenhouse_edge.config.monitoring import HomeAssistant, Web
from greenhouse_edge.config.site import House, Mqtt, Site
from greenhouse_edge.config.stations import Station, Stations
from greenhouse_edge.system.errors import UserError

__all__ = ["Config", "Control", "House", "Mqtt", "Site", "Station", "load_config"]

LARGEST_BYTES = 100_000
MOST_KEY_PARTS = 32  # tomllib's memory grows with the square of their number; our deepest key has four
_KEY_PART = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_LONG_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY_PART})[ \t]*+){{{MOST_KEY_PARTS}}}")


class Config(Equipment):
    site: Site
    stations: Stations = Field(default_factory=Stations)
    inputs: dict[str, Input] = Field({})
    offsets: dict[str, Annotated[float, Field(ge=-20, le=20)]] = Field({})
    mqtt: Mqtt = Field(default_factory=Mqtt)
    house: House = Field(default_factory=House)
    control: Control = Field(default_factory=Control)
    alarms: AlarmSettings = Field(default_factory=AlarmSettings)
    web: Web = Field(default_factory=Web)
    home_assistant: HomeAssistant = Field(default_factory=HomeAssistant)

    @property
    def stale_seconds(self) -> int:
        return self.control.stale_seconds or max(300, 2 * self.site.poll_seconds + 60)

    @property
    def heat_alarm(self) -> float:
        return self.control.heat_limit if self.alarms.heat is None else self.alarms.heat

    @property
    def frost_alarm(self) -> float:
        return self.control.frost_limit if self.alarms.frost is None else self.alarms.frost

    @property
    def fields(self) -> dict[str, dict[str, str]]:
        return self.stations.mapping(self.inputs)

    @property
    def measured(self) -> list[str]:
        """The variables that have a source."""
        return [*self.inputs, *(variable for fields in self.fields.values() for variable in fields)]

    @model_validator(mode="after")
    def _one_source_each(self) -> Self:
        known_variables({**self.inputs, **self.offsets})
        check_units(self.inputs)
        for variable in (*TARGETS, *self.measured):
            if self.measured.count(variable) > 1:
                raise ValueError(f"{variable} has two sources; remove it from the fields of a station")
            if self.measured and variable not in self.measured:
                raise ValueError(f"no station gives {variable}; add [stations.inside] or [inputs.{variable}]")
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.stale_seconds < 2 * self.site.poll_seconds:
            raise ValueError("control.stale_seconds must be at least twice site.poll_seconds")
        if self.site.position is None and any(period.start.event for period in self.control.all_periods):
            raise ValueError("a period that starts at sunrise or sunset needs site.latitude and site.longitude")
        if "pad" in self.fitted and not self.fans:
            raise ValueError("a pad cools only the air that fans draw through it; add [[fans]]")
        devices = self.devices
        for what, keys in (("name", [d.name for d in devices]), ("topic", [d.port.identity for d in devices])):
            if repeated := next((key for key in keys if keys.count(key) > 1), None):
                raise ValueError(f"two devices have the {what} {repeated!r}")
        for device in devices:
            device.check_access(self.mqtt.username)
        return self


def load_config(path: Path) -> Config:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_BYTES + 1)
        if len(text) > LARGEST_BYTES:
            raise UserError(f"{path} is over the limit of {LARGEST_BYTES // 1000} kB; is it the config file?")
        if found := _LONG_KEY.search(text):
            line = text.count("\n", 0, found.start()) + 1
            raise UserError(f"{path}: line {line} has a key that is over the limit of {MOST_KEY_PARTS} dotted parts")
        return Config.model_validate(tomllib.loads(text), context={"folder": path.absolute().parent})
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f'{path} is not valid TOML: {error}. Text needs "straight quotes", numbers a point') from error
    except ValidationError as error:
        raise UserError(f"{path}: {first_problem(error)}") from error
    except ValueError as error:  # Python's own limit, which tomllib passes on
        most_digits = sys.get_int_max_str_digits()
        raise UserError(f"{path} has a number that is over the limit of {most_digits} digits") from error
