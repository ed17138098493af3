"""How much the heat calls for: fans, and the opening of walls and vents.

Feedback and the integrals use measurements alone. Changes in the weather only add a bounded term, which is never
integrated, and counts for nothing in a house that is well below its target.
"""

from typing import NamedTuple

from greenhouse_edge.climate.numbers import MINUTE, clamp, ramp, smoothed
from greenhouse_edge.config import Control
from greenhouse_edge.control.feedback.pid import Pid
from greenhouse_edge.control.inputs import Inputs
from greenhouse_edge.control.situation import Situation

LARGEST_FEED_FORWARD = 0.25
FEED_FORWARD_WITHIN_CELSIUS = 2.0
WARMING_CELSIUS = {"t_out": 1.0, "radiation": 0.01}  # what a shut house gains for each °C and W/m²
WEATHER_MEMORY_SECONDS = 12 * MINUTE  # by then the integral has taken over

AIRING_BAND_CELSIUS = 6.0  # vents bite hard when they first open, so their band is wider than that of fans
AIRING_INTEGRAL_MINUTES = 30
# Natural ventilation is free, so it goes first. In cold weather it is not free: the house may be heated.
AIRING_LEAD_CELSIUS = 1.0
NO_LEAD_BELOW_CELSIUS = 5.0
FULL_LEAD_FROM_CELSIUS = 12.0
# What is left of an integral must not go on cooling a house that is this far below its target.
OVERCOOLED_CELSIUS = 3.0


class CoolingNeed(NamedTuple):
    """Each from 0 to 1, as if it were the only means of cooling."""

    fans: float = 0.0
    opening: float = 0.0


class Cooling:
    def __init__(self, settings: Control) -> None:
        self._settings = settings
        self.fan_pid = Pid(settings.band, settings.integral_minutes, settings.derivative_minutes)
        self.airing_pid = Pid(AIRING_BAND_CELSIUS, AIRING_INTEGRAL_MINUTES)
        self._usual_weather: dict[str, float] = {}

    def need(self, now: Situation, t_in: float, fans_overruled: bool, openings_overruled: bool) -> CoolingNeed:
        target = now.goal.temperature
        if t_in <= max(target - OVERCOOLED_CELSIUS, now.goal.heat_below):
            self.fan_pid.integral = self.airing_pid.integral = 0.0

        rise = self._weather_rise(now.inputs, now.seconds)
        nearness = ramp(t_in, target - FEED_FORWARD_WITHIN_CELSIUS, target)
        push = nearness * clamp(rise / self._settings.band, -LARGEST_FEED_FORWARD, LARGEST_FEED_FORWARD)
        fans = self.fan_pid.update(t_in, target, now.seconds, feed_forward=push, frozen=fans_overruled)

        is_mild = 0 if now.outside is None else ramp(now.outside, NO_LEAD_BELOW_CELSIUS, FULL_LEAD_FROM_CELSIUS)
        lead = now.goal.within_the_band(AIRING_LEAD_CELSIUS * is_mild)
        opening = self.airing_pid.update(t_in, target - lead, now.seconds, frozen=openings_overruled)
        return CoolingNeed(fans, opening) if t_in > now.goal.heat_below else CoolingNeed()

    def _weather_rise(self, inputs: Inputs, seconds: float) -> float:
        """Sun and outside air move before the sensor in the crop does."""
        rise = 0.0
        for name, warming in WARMING_CELSIUS.items():
            value = inputs.value(name)
            if value is None:
                self._usual_weather.pop(name, None)
                continue
            usual = smoothed(self._usual_weather.get(name, value), value, seconds, WEATHER_MEMORY_SECONDS)
            self._usual_weather[name] = usual
            rise += warming * (value - usual)
        return self._settings.weather_gain * rise
