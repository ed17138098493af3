"""The controller's view of the readings and forecasts, and how old they are.

A message's age on arrival comes from its stamp; from then on it ages by the monotonic clock.
"""

import math

from greenhouse_edge.clock import Clock
from greenhouse_edge.errors import Trouble
from greenhouse_edge.messages import Forecast, Reading
from greenhouse_edge.variables import possible

CLOCK_SKEW_SECONDS = 90


class Inputs:
    def __init__(self, clock: Clock, stale_seconds: float) -> None:
        self._clock, self._stale_seconds = clock, stale_seconds
        self._skew = Trouble("clocks")
        self._values: dict[str, tuple[float, float]] = {}
        self._stamps: dict[str, float] = {}
        self._forecast: tuple[Forecast, float] | None = None

    def add_reading(self, reading: Reading) -> bool:
        """False if it is old, repeated, out of order or from the future."""
        born = self._birth(reading.topic, reading.time.timestamp())
        if born is not None:
            for name, value in possible(reading.values).items():
                self._values[name] = (value, born)
        return born is not None

    def add_forecast(self, forecast: Forecast) -> bool:
        if not forecast.horizons:  # a second try at the same mark may follow
            self._forecast = None
            return True
        born = self._birth(forecast.topic, forecast.issued_at.timestamp())
        if born is not None:
            self._forecast = (forecast, born)
        return born is not None

    def age(self, name: str) -> float:
        return self._clock.monotonic() - self._values[name][1] if name in self._values else math.inf

    def value(self, name: str, within_seconds: float | None = None) -> float | None:
        """None when it is stale."""
        return self._values[name][0] if self.age(name) <= (within_seconds or self._stale_seconds) else None

    def forecast(self) -> tuple[Forecast, float] | None:
        """The forecast and its age, while it is valid and comes from a full window."""
        if self._forecast is None:
            return None
        forecast, born = self._forecast
        age = self._clock.monotonic() - born
        life = min((forecast.valid_until - forecast.issued_at).total_seconds(), self._stale_seconds)
        return (forecast, age) if age < life and forecast.quality in ("ok", "bridged") else None

    def _birth(self, topic: str, stamp: float) -> float | None:
        now = self._clock.now()
        newest = self._stamps.get(topic, -math.inf)
        clock_went_back = newest > now + CLOCK_SKEW_SECONDS
        timely = -CLOCK_SKEW_SECONDS <= now - stamp <= self._stale_seconds
        if topic == Reading.topic:
            wrong = (
                f"ignoring readings stamped in the {'past' if stamp < now else 'future'}; check both computers' clocks"
            )
            self._skew.report(None if timely else wrong)
        if not (timely and (stamp > newest or clock_went_back)):
            return None
        self._stamps[topic] = stamp
        return self._clock.monotonic() - max(now - stamp, 0)
