"""Small pieces of the sentences that people read.

In those sentences, a number of °C is always a temperature, and a difference is in degrees. So each can be converted.
"""

from greenhouse_edge.climate.numbers import MINUTE


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(count: float, unit: str) -> str:
    return f"{count:g} {unit}" if count == 1 else f"{count:g} {unit}s"


def degrees(difference_celsius: float) -> str:
    return counted(round(difference_celsius, 1), "degree")


def in_hours_and_minutes(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / MINUTE), 60)
    parts = [counted(count, unit) for count, unit in ((hours, "hour"), (minutes, "minute")) if count]
    return " ".join(parts) or "under a minute"
