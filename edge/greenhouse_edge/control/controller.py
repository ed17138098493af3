"""Temperature, humidity and the forecast in; extractor and curtain demands out."""

from datetime import timedelta
from typing import Any

from greenhouse_edge.clock import Clock, utc
from greenhouse_edge.config import Config
from greenhouse_edge.control.daylight import daylight
from greenhouse_edge.control.inputs import Inputs
from greenhouse_edge.control.pid import Pid, clamp
from greenhouse_edge.messages import Decision
from greenhouse_edge.psychrometrics import water_g_m3

VALID_SECONDS = 90
LOOK_AHEAD_MINUTES = 15
LARGEST_FEED_FORWARD = 0.15
LARGEST_DRYING = 0.3
SHADE_ABOVE_CELSIUS = 2.0
SUN_WARMING_CELSIUS = 20.0


class Controller:
    def __init__(self, config: Config, clock: Clock) -> None:
        self._site, self._settings, self._clock = config.site, config.control, clock
        self.inputs = Inputs(clock, config.control.stale_seconds)
        self._cooling, self._drying, self._shading = Pid(8, 15, 0), Pid(40, 30, 0), Pid(5, 30, 0)
        self._before = clock.monotonic()

    def decide(self) -> Decision:
        now = utc(self._clock.now())
        seconds, self._before = self._clock.monotonic() - self._before, self._clock.monotonic()
        demands = self._demands(daylight(self._site, now), seconds)
        return Decision(time=now, valid_until=now + timedelta(seconds=VALID_SECONDS), **demands)

    def _demands(self, sun: float, seconds: float) -> dict[str, Any]:
        settings, t_in = self._settings, self.inputs.value("t_in")
        if t_in is None:
            return self._fallback(sun)
        rise = self._rise()
        feed_forward = clamp((rise or 0) / self._cooling.band, -LARGEST_FEED_FORWARD, LARGEST_FEED_FORWARD)
        cooling, temperature = self._cooling.update(t_in, settings.temperature, seconds, feed_forward)
        curtain, shade = self._shading.update(t_in, settings.temperature + SHADE_ABOVE_CELSIUS, seconds, 0, sun > 0)
        terms, drying = {"temperature": temperature, "shade": shade}, 0.0
        if (h_in := self.inputs.value("h_in")) is not None:
            ceiling = self._room_to_dry(t_in, h_in)
            drying, terms["humidity"] = self._drying.update(h_in, settings.humidity, seconds, 0, ceiling)
        if t_in <= settings.frost_limit:
            return {"mode": "frost", "reason": f"{t_in:.1f} °C is at the frost limit", "extractors": 0, "curtain": 0}
        humid = drying > cooling
        return {
            "mode": "feedback" if rise is None else "forecast",
            "reason": f"{h_in:.0f} % against {settings.humidity:g} %"
            if humid
            else f"{t_in:.1f} °C against {settings.temperature:g} °C",
            "extractors": round(max(cooling, drying), 3),
            "curtain": round(curtain, 3),
            "terms": terms,
        }

    def _rise(self) -> float | None:
        found = self.inputs.forecast()
        ahead = {horizon.minutes: horizon.t_in for horizon in found[0].horizons} if found else {}
        t_in = self.inputs.value("t_in")
        return ahead[LOOK_AHEAD_MINUTES] - t_in if LOOK_AHEAD_MINUTES in ahead and t_in is not None else None

    def _room_to_dry(self, t_in: float, h_in: float) -> float:
        t_out, h_out = self.inputs.value("t_out"), self.inputs.value("h_out")
        if t_out is None or h_out is None or water_g_m3(t_out, h_out) >= water_g_m3(t_in, h_in):
            return 0.0
        return LARGEST_DRYING * clamp((t_in - self._settings.frost_limit - 5) / 5)

    def _fallback(self, sun: float) -> dict[str, Any]:
        """Full extraction would freeze a winter crop and none would cook a summer one, so go by the weather."""
        extractors = self._settings.fallback_extractors
        if extractors is None:
            t_out = self.inputs.value("t_out", within_seconds=86400)
            closed = (15.0 if t_out is None else t_out) + SUN_WARMING_CELSIUS * sun
            extractors = round(clamp((closed - self._settings.temperature) / 15), 3)
        reason = "no fresh inside temperature"
        return {
            "mode": "fallback",
            "reason": reason,
            "extractors": extractors,
            "curtain": self._settings.fallback_curtain,
        }
