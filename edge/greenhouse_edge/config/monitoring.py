"""The page and Home Assistant."""

import re
from typing import Literal

from pydantic import Field, field_validator

from greenhouse_edge.config.base import Table
from greenhouse_edge.config.device import Topic


class Web(Table):
    enabled: bool = True
    host: str | None = Field(None, min_length=1, max_length=63)
    port: int = Field(8080, ge=0, le=65535)
    temperature_unit: Literal["C", "F"] = "C"
    wind_unit: Literal["m/s", "km/h", "mph", "knots"] | None = None
    address: str | None = Field(None, max_length=200)

    @field_validator("address")
    @classmethod
    def _whole_address(cls, address: str) -> str:
        if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?/?", address, re.ASCII | re.IGNORECASE):
            raise ValueError("write it as a browser shows it, without a path, such as https://greenhouse.example.com")
        return address.lower().removesuffix("/") + "/"


class HomeAssistant(Table):
    enabled: bool = True
    prefix: Topic = "homeassistant"
