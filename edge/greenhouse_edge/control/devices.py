"""What to send to the fans and curtains, and whether they follow."""

import math
from collections.abc import Iterable, Mapping
from statistics import fmean

from greenhouse_bridge.actuators import Publication
from greenhouse_edge.config import Config
from greenhouse_edge.messages import DeviceState

RENEW_SECONDS = 20
LEASE_SECONDS = 300  # as in the device-side configurations under deploy/
ANSWER_SECONDS = 30
TOLERANCE = 0.1


class Devices:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._ports = {device.name: device.port for device in (*config.fans, *config.curtains)}
        self._grace = {curtain.name: curtain.travel_seconds for curtain in config.curtains}
        self._levels: dict[str, float] = {}
        self._changed: dict[str, float] = {}
        self._renewed = -math.inf
        self.topics = {topic for port in self._ports.values() for topic in port.topics()}

    def hear(self, topic: str, payload: bytes) -> None:
        for port in self._ports.values():
            if topic in port.topics():
                port.hear(topic, payload.decode(errors="replace").strip())

    def commands(self, levels: Mapping[str, float], now: float) -> list[Publication]:
        """A changed level at once; every level and lease again and again."""
        changed = [name for name, level in levels.items() if level != self._levels.get(name)]
        self._levels, self._changed = dict(levels), self._changed | dict.fromkeys(changed, now)
        if self._config.control.shadow:
            return []
        if now - self._renewed < RENEW_SECONDS:
            return [message for name in changed for message in self._ports[name].command(levels[name])]
        self._renewed = now
        leases = dict.fromkeys(message for port in self._ports.values() for message in port.lease())
        due = (name for name in levels if name in changed or not self._rests(name, now))
        return [*leases, *(message for name in due for message in self._ports[name].command(levels[name]))]

    def _rests(self, name: str, now: float) -> bool:
        """A timed curtain stops a little past its target, so repeating the target would twitch its motor."""
        return name in self._grace and bool(self._ports[name].lease()) and self._follows(name, now) is not False

    def renew_soon(self) -> None:
        self._renewed = -math.inf

    def states(self, now: float) -> dict[str, DeviceState]:
        return {
            name: DeviceState(commanded=level, reported=self._ports[name].level, following=self._follows(name, now))
            for name, level in self._levels.items()
        }

    def _follows(self, name: str, now: float) -> bool | None:
        """None when it cannot be told: the device has no way to answer, was not asked, or may be on its way."""
        port = self._ports[name]
        if self._config.control.shadow or not port.topics():
            return None
        if port.level is not None and abs(port.level - self._levels[name]) <= TOLERANCE:
            return True
        return False if now - self._changed[name] > ANSWER_SECONDS + self._grace.get(name, 0) else None

    def positions(self) -> tuple[float | None, float | None]:
        """`vent` and `curtain` for the history: only what devices report, never what we merely asked for."""

        def mean(names: Iterable[str]) -> float | None:
            levels = [self._ports[name].level for name in names]
            known = [level for level in levels if level is not None]
            return round(fmean(known), 3) if known and known == levels else None

        shades = (curtain.name for curtain in self._config.curtains if curtain.kind == "shade")
        return mean(fan.name for fan in self._config.fans), mean(shades)
