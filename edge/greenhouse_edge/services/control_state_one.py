"""Reads control.json in format version 1."""

from typing import Any

from greenhouse_edge.alarms.standing import ACKNOWLEDGED_SECONDS, SavedAlarm
from greenhouse_edge.climate.numbers import clamp
from greenhouse_edge.config import Config
from greenhouse_edge.control.blind.evidence import SavedEvidence, Sighting
from greenhouse_edge.control.limits import STORM_HOLD_SECONDS, SavedLimits
from greenhouse_edge.control.situation import CLEAR_SKY_W_M2, Weather
from greenhouse_edge.control.target_changes import SavedChanges, TargetChanges
from greenhouse_edge.messages import FrozenModel
from greenhouse_edge.requests import Override, SetPoints
from greenhouse_edge.system.clock import utc
from greenhouse_edge.system.errors import log

FULL_VENTILATION_CELSIUS = 15.0  # version 1 stored the inside temperature, plus this much for full ventilation


class _Fallback(FrozenModel):
    by_hour: dict[int, tuple[float, float]]
    """For each hour of the day: when it was last seen, and how warm the shut house would have been."""


class VersionOne(FrozenModel):
    """The parts that have another form now."""

    time: float
    set_points: SetPoints
    override: Override
    calm_seconds: float
    fallback: _Fallback
    alarms: dict[str, bool]
    """The active ones, and whether each is acknowledged."""

    def converted(self, config: Config) -> dict[str, Any]:
        in_a_storm = self.calm_seconds < STORM_HOLD_SECONDS
        hours = [_sighting(config, time, shut) for time, shut in sorted(self.fallback.by_hour.values())]
        return {
            "version": 2,
            "targets": self._targets(config),
            "overrides": [self.override],
            "limits": SavedLimits(seconds_since_storm=self.calm_seconds if in_a_storm else None),
            "alarms": {name: self._alarm(acknowledged) for name, acknowledged in self.alarms.items()},
            "evidence": SavedEvidence(hours=hours),
        }

    def _targets(self, config: Config) -> SavedChanges:
        """Its set points held in every period."""
        changes = TargetChanges(config.site, config.control)
        named = {target: value for target, value in self.set_points.named.items() if value is not None}
        try:
            changes.take(SetPoints.model_validate(named), utc(self.time))
        except ValueError as error:
            log.warning("dropping the set points that came over MQTT: %s", error)
        return changes.saved()

    def _alarm(self, acknowledged: bool) -> SavedAlarm:
        seconds = ACKNOWLEDGED_SECONDS if acknowledged else 0
        return SavedAlarm(
            since=self.time, text="it began before the upgrade", active=True, acknowledged_seconds=seconds
        )


def _sighting(config: Config, time: float, shut_celsius: float) -> Sighting:
    """Version 1 could not tell need from a fan test. In the dark, a test is by far the likelier."""
    target = config.control.base.temperature or 0
    sun = config.site.daylight(time)
    need = clamp((shut_celsius - target) / FULL_VENTILATION_CELSIUS) if sun else 0
    return Sighting(Weather(time, None, None, CLEAR_SKY_W_M2 * sun), min(shut_celsius, target), need)
