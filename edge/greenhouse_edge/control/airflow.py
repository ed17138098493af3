"""Natural or fan ventilation, and the changeover between them.

Open walls and vents are free, so they go first. Fans take over when those cannot hold the temperature. They then need
the house shut but for its inlet: with everything open, they would draw their air from the nearest gap and not through
the crop.
"""

from collections.abc import Collection

from greenhouse_edge.actuators.demand import fans_work
from greenhouse_edge.climate.kinds import KINDS, Levels, Output, with_effect
from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.config import Config
from greenhouse_edge.control.exposure import Exposure
from greenhouse_edge.control.feedback.cooling import CoolingNeed
from greenhouse_edge.control.feedback.drying import NO_DRYING, DryingNeed
from greenhouse_edge.control.situation import Situation

FANS_TAKE_OVER_AT = 0.35  # about 1.5 °C too warm, once the openings are as wide as the weather allows
FANS_TAKE_OVER_AT_ONCE = 0.75  # 3 °C too warm
FANS_HAND_BACK_BELOW = 0.15  # less than the openings managed before, so that the two do not take turns
HAND_BACK_SECONDS = 10 * MINUTE  # longer than a passing cloud
DRYING_OPENING_SHARE = 0.4  # moist air is light, and leaves through a small gap


class Airflow:
    def __init__(self, config: Config, exposure: Exposure) -> None:
        self._exposure = exposure
        self._has_fans = bool(config.fans)
        self._openings = with_effect("opens") if config.fans else with_effect("opens", "admits")
        self._by_fans = False
        self._idle_seconds = 0.0

    def levels(
        self, now: Situation, need: CoolingNeed, overruled: Collection[Output], drying: DryingNeed = NO_DRYING
    ) -> Levels:
        """An output that is not fitted gets the level that it would have as the only means."""
        fans_can_help = fans_work(now.orders) and "extractors" not in overruled
        widest = self.widest(now)
        self._change_over(need, widest, fans_can_help, now)

        fans = max(min(need.fans, self._exposure.most_fans), drying.level if drying.may_use_fans else 0)
        opening = max(need.opening, DRYING_OPENING_SHARE * drying.level)
        if self._has_fans and widest:
            # A fan starts and stops at once, which suits a purge.
            by_fans = self._by_fans or (drying.is_purge and drying.may_use_fans and fans_can_help)
            fans, opening = (fans, 0) if by_fans else (0, opening)
        return {"extractors": fans} | {output: KINDS[output].working(opening) for output in self._openings}

    def widest(self, now: Situation) -> float:
        """How far the weather lets any working roof or wall open."""
        working = [output for output in self._openings if output in now.orders and not now.orders[output].all_dead]
        return 0 if self._exposure.is_stormy else max(map(self._exposure.widest, working), default=0)

    def _change_over(self, need: CoolingNeed, widest: float, fans_can_help: bool, now: Situation) -> None:
        self._idle_seconds = self._idle_seconds + now.seconds if need.fans < FANS_HAND_BACK_BELOW else 0
        if not fans_can_help:
            self._by_fans = False
        elif now.t_in is None:  # with nothing to show what the openings achieve, fans are the surer
            self._by_fans = True
        elif self._by_fans:
            self._by_fans = self._idle_seconds < HAND_BACK_SECONDS
        else:
            openings_are_spent = need.opening >= widest and need.fans >= FANS_TAKE_OVER_AT
            self._by_fans = openings_are_spent or need.fans >= FANS_TAKE_OVER_AT_ONCE
