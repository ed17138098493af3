"""What to do without an inside temperature.

Full extraction would freeze a winter crop, and none would cook a summer one. So we estimate how warm the house would
be if it were shut, and ventilate in proportion.
"""

import math

from pydantic import BaseModel, ConfigDict, Field

from greenhouse_edge.config import Control
from greenhouse_edge.control.pid import clamp
from greenhouse_edge.control.supervisor import Proposal
from greenhouse_edge.messages import Output

SUN_WARMING_CELSIUS = 25.0  # of a shut house, with the sun overhead
FULL_COOLING_CELSIUS = 15.0
HANDOVER_SECONDS = 3600
MEMORY_SECONDS = 14 * 86400
MILD_CELSIUS = 15.0


class Fallback(BaseModel):
    """Learns while readings are fresh. It is a model so that it can be saved."""

    model_config = ConfigDict(allow_inf_nan=False)
    by_hour: dict[int, tuple[float, float]] = Field(default_factory=dict)
    """For each hour of the UTC day: when it was last seen, and the shut house's temperature then."""
    shut: float | None = None
    sun: float = 0.0
    blind_seconds: float = 0.0

    def learn(self, now: float, t_in: float, extractors: float, sun: float) -> None:
        self.shut, self.sun, self.blind_seconds = t_in + FULL_COOLING_CELSIUS * extractors, sun, 0.0
        then, before = self.by_hour.get(hour := int(now // 3600 % 24), (-math.inf, 0.0))
        self.by_hour[hour] = (now, before + 0.05 * (self.shut - before) if abs(now - then) < 3600 else self.shut)

    def propose(
        self, settings: Control, now: float, seconds: float, target: float, t_out: float | None, sun: float
    ) -> Proposal:
        self.blind_seconds += seconds
        then, at_this_hour = self.by_hour.get(int(now // 3600 % 24), (-math.inf, 0.0))
        if t_out is not None:
            shut, basis = t_out + SUN_WARMING_CELSIUS * sun, "the weather"
        elif HANDOVER_SECONDS + self.blind_seconds < now - then < MEMORY_SECONDS + self.blind_seconds:
            shut, basis = at_this_hour, "this hour of the last day with readings"
        else:
            shut, basis = (
                (MILD_CELSIUS if self.shut is None else self.shut) + SUN_WARMING_CELSIUS * (sun - self.sun),
                "the sun",
            )
        if self.shut is not None:  # at first, the last reading says more than any estimate
            shut += (self.shut - shut) * clamp(1 - self.blind_seconds / HANDOVER_SECONDS)
        need = clamp((shut - target) / FULL_COOLING_CELSIUS)
        if settings.fallback_extractors is not None:
            need, basis = settings.fallback_extractors, "fallback_extractors"
        levels: dict[Output, float] = {
            "extractors": need,
            "curtain": clamp(2 * need - 1) * (sun > 0),
            "side_curtain": 1 - need,
        }
        return Proposal("fallback", levels, f"no fresh inside temperature; going by {basis}")
