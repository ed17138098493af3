"""What a grower aims at: a band of temperature and a humidity, for each period of the day and each season."""

import re
from datetime import date, time
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, PlainValidator, model_validator

from greenhouse_edge.config.base import Celsius, Table

LEAP_YEAR = 2000  # so that 29 February is a date


class Start(NamedTuple):
    event: Literal["sunrise", "sunset"] | None
    minutes: int
    """After the event, or after midnight."""

    def __str__(self) -> str:
        """As it is written in the config."""
        hours, minutes = divmod(abs(self.minutes), 60)
        if self.event is None:
            return f"{hours:02}:{minutes:02}"
        return f"{self.event}{'-' if self.minutes < 0 else '+'}{hours}:{minutes:02}" if self.minutes else self.event


def _start(given: Any) -> Start:
    text = given.isoformat() if isinstance(given, time) else str(given).lower().replace(" ", "")
    if found := re.fullmatch(r"(?P<hours>[01]?\d|2[0-3]):(?P<minutes>[0-5]\d)(?::00)?", text):
        return Start(None, 60 * int(found["hours"]) + int(found["minutes"]))
    if found := re.fullmatch(
        r"(?P<event>sunrise|sunset)((?P<sign>[+-])0?(?P<hours>[0-6]):(?P<minutes>[0-5]\d))?", text
    ):
        minutes = 60 * int(found["hours"] or 0) + int(found["minutes"] or 0)
        return Start(
            "sunrise" if found["event"] == "sunrise" else "sunset", -minutes if found["sign"] == "-" else minutes
        )
    raise ValueError('write a 24-hour time such as "06:30", or "sunrise", or "sunset-1:30"')


def _day_of_any_year(given: Any) -> date:
    """A day before the month could be mistaken for a month, so the month always comes first, as in an ISO date."""
    try:
        return date.fromisoformat(f"{LEAP_YEAR}-{given}")
    except ValueError:
        raise ValueError('write the month and then the day, in quotes, such as "11-01" for 1 November') from None


class Targets(Table):
    """What is not set here comes from the level above."""

    temperature: Celsius | None = None
    heat_below: Celsius | None = None
    humidity: float | None = Field(None, ge=30, le=100)
    vpd: float | None = Field(None, ge=0.05, le=2.5)

    @model_validator(mode="after")
    def _one_measure_of_humidity(self) -> Self:
        if self.humidity is not None and self.vpd is not None:
            raise ValueError("give humidity or vpd, not both")
        return self

    def under(self, other: Targets) -> Targets:
        """These targets, with each that `other` sets in its place."""
        moisture = self if other.humidity is None and other.vpd is None else other
        return Targets.model_construct(
            temperature=self.temperature if other.temperature is None else other.temperature,
            heat_below=self.heat_below if other.heat_below is None else other.heat_below,
            humidity=moisture.humidity,
            vpd=moisture.vpd,
        )


class Period(Targets):
    start: Annotated[Start, PlainValidator(_start)]
    ramp_minutes: float = Field(60, ge=0, le=360)


class DailyTargets(Targets):
    """Targets that may change through the day."""

    average: Celsius | None = None
    periods: list[Period] = Field([], max_length=12)

    @model_validator(mode="after")
    def _each_period_has_its_own_start(self) -> Self:
        if len({period.start for period in self.periods}) < len(self.periods):
            raise ValueError("two periods have the same start")
        return self


class Season(DailyTargets):
    start: Annotated[date, PlainValidator(_day_of_any_year)]
    end: Annotated[date, PlainValidator(_day_of_any_year)]

    def includes(self, day: date) -> bool:
        """Both ends count, and a season may run over the new year."""
        day = day.replace(year=LEAP_YEAR)
        if self.start <= self.end:
            return self.start <= day <= self.end
        return day >= self.start or day <= self.end
