"""Numbers, times and the services' sentences, in the grower's units and time zone."""

import math
import re
from datetime import date, datetime

from greenhouse_edge.climate.air import Number
from greenhouse_edge.climate.numbers import clamp
from greenhouse_edge.climate.units import RAIN_RATE, SAME_AS_OURS, SPEED, TEMPERATURE, Conversion, Quantity
from greenhouse_edge.climate.wording import in_hours_and_minutes
from greenhouse_edge.config import Config
from greenhouse_edge.config.places import TARGET_KEYS

LATEST_SECONDS = 10**10  # in the year 2286. A message may carry a time that the calendar cannot hold
UNKNOWN = "–"
NO_BREAK = "\N{NO-BREAK SPACE}"
_NUMBER = r"(?P<number>(?<![\w.])-?\d+(?:\.\d+)?)"
_CELSIUS = re.compile(rf"{_NUMBER} °C")
_DEGREES = re.compile(rf"{_NUMBER} degrees?")
_SPEED = re.compile(rf"{_NUMBER} m/s")
_KEY_NAMES = {key: f"“{target.label}”" for key, target in TARGET_KEYS.items() if target.quantity is TEMPERATURE}
_KEY_NAMES |= {"frost_limit": "the frost limit", "heat_limit": "the heat limit"}
_KEY = re.compile(rf"(?P<key>{'|'.join(_KEY_NAMES)}) \({_NUMBER}\)")

type Time = float | datetime


class Words:
    """For one visit to the page."""

    def __init__(self, config: Config, temperature_unit: str, now: float) -> None:
        self.zone = config.site.timezone
        self.temperature_unit = temperature_unit
        self._now = now
        self._currency = config.prices.currency
        is_us = temperature_unit == "F"
        self._units = {
            TEMPERATURE.symbol: temperature_unit,
            SPEED.symbol: config.web.wind_unit or ("mph" if is_us else "m/s"),
            RAIN_RATE.symbol: "in/h" if is_us else "mm/h",
        }

    def symbol(self, quantity: Quantity) -> str:
        unit = self._units.get(quantity.symbol, quantity.symbol)
        return f"°{unit}" if quantity is TEMPERATURE else unit

    def theirs(self, quantity: Quantity, value: Number) -> Number:
        factor, shift = self._conversion(quantity)
        return (value - shift) / factor

    def ours(self, quantity: Quantity, value: float) -> float:
        return round(float(quantity.converted(value, self._units.get(quantity.symbol))), quantity.kept_decimals)

    def number(self, quantity: Quantity, value: float | None) -> str:
        if value is None or math.isnan(value):
            return UNKNOWN
        decimals = quantity.shown_decimals + (self.symbol(quantity) == "in/h")
        return f"{self.theirs(quantity, value):z.{decimals}f}"

    def value(self, quantity: Quantity, value: float | None) -> str:
        number = self.number(quantity, value)
        return number if number == UNKNOWN else f"{number}{NO_BREAK}{self.symbol(quantity)}"

    def difference(self, quantity: Quantity, value: float) -> str:
        return self.value(quantity, value + self._conversion(quantity).shift)

    def amount(self, value: float | None, unit: str = "", decimals: int = 1) -> str:
        """Of something that is the same in every system of units."""
        return UNKNOWN if value is None or math.isnan(value) else f"{value:,.{decimals}f}{NO_BREAK}{unit}".rstrip()

    def money(self, value: float | None) -> str:
        return self.amount(value, self._currency, decimals=2)

    def text(self, text: str) -> str:
        """The services speak in °C, m/s and the keys of the config."""
        text = _CELSIUS.sub(lambda found: self.value(TEMPERATURE, float(found["number"])), text)
        text = _DEGREES.sub(lambda found: self.difference(TEMPERATURE, float(found["number"])), text)
        text = _SPEED.sub(lambda found: self.value(SPEED, float(found["number"])), text)
        return _KEY.sub(
            lambda found: f"{_KEY_NAMES[found['key']]} ({self.value(TEMPERATURE, float(found['number']))})", text
        )

    def local(self, time: Time) -> datetime:
        seconds = time.timestamp() if isinstance(time, datetime) else time
        return datetime.fromtimestamp(clamp(seconds, 0, LATEST_SECONDS), self.zone)

    @property
    def today(self) -> date:
        return self.local(self._now).date()

    def clock(self, time: Time) -> str:
        return f"{self.local(time):%H:%M}"

    def day(self, day: date) -> str:
        return f"{day:%a} {day.day} {day:%b}" + ("" if day.year == self.today.year else f" {day.year}")

    def moment(self, time: Time) -> str:
        """With its day, unless that is today."""
        day = self.local(time).date()
        near = {0: "", 1: " tomorrow", -1: " yesterday"}.get((day - self.today).days)
        return self.clock(time) + (f" on {self.day(day)}" if near is None else near)

    def distance(self, time: datetime) -> str:
        """How long ago it was, or how long it is until then."""
        return in_hours_and_minutes(abs(self._now - time.timestamp()))

    def _conversion(self, quantity: Quantity) -> Conversion:
        return quantity.units.get(self._units.get(quantity.symbol, ""), SAME_AS_OURS)
