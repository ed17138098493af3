"""Whether the house model's record entitles its plan to steer."""

import math

from greenhouse_edge.climate.numbers import HOUR, MINUTE
from greenhouse_edge.climate.variables import TARGETS
from greenhouse_edge.house.model import FIRST_LESSON_SECONDS, HouseModel

# Half an hour ahead is where a plan commits itself. With a worse error than this, feedback does better.
JUDGED_BY_MINUTES = 30
LARGEST_ERROR = {"t_in": 1.2, "h_in": 6.0}
LARGEST_LATELY = 2.0  # times that, over the last two hours
REGAINED_BELOW = 0.8  # of those limits, so that plan and feedback do not take turns
SETTLING_SECONDS = 10 * MINUTE  # after a gap in the readings

BLIND_JUDGED_BY_MINUTES = 360
LARGEST_BLIND_ERROR_CELSIUS = 2.0
LARGEST_BLIND_DOUBT_CELSIUS = 3.5
LONGEST_BLIND_SECONDS = 48 * HOUR


class Authority:
    """Remembers why it last said no, so that it does not waver."""

    def __init__(self) -> None:
        self._has_erred = False
        self._has_given_up_blind = False

    def why_not(self, model: HouseModel, is_blind: bool) -> str | None:
        """In a grower's words. None if the plan may steer."""
        if not model.knows_the_house:
            return f"learning the house: {model.learned_seconds // HOUR:.0f} of {FIRST_LESSON_SECONDS // HOUR} hours"
        if not model.is_following or model.time - model.following_since < SETTLING_SECONDS:
            return "finding out how the house stands"
        if model.trials.suspicions:
            return "the temperature is not what the equipment should make it, so a fault is suspected"

        record, allowed = model.record, REGAINED_BELOW if self._has_erred else 1.0
        self._has_erred = any(
            max(record.error(name, JUDGED_BY_MINUTES), record.error_lately(name, JUDGED_BY_MINUTES) / LARGEST_LATELY)
            > allowed * LARGEST_ERROR[name]
            for name in TARGETS
            if name == "t_in" or math.isfinite(record.error(name, JUDGED_BY_MINUTES))  # the hygrometer may be lost
        )
        if self._has_erred:
            return "the house model has been too far off lately"
        self._has_given_up_blind = is_blind and (self._has_given_up_blind or not _may_steer_blind(model))
        return "the house model cannot be sure enough without the sensor" if self._has_given_up_blind else None


def _may_steer_blind(model: HouseModel) -> bool:
    blind_seconds = model.time - model.heard_at
    has_the_record = model.record.error("t_in", BLIND_JUDGED_BY_MINUTES) <= LARGEST_BLIND_ERROR_CELSIUS
    is_sure = model.doubt_celsius <= LARGEST_BLIND_DOUBT_CELSIUS and blind_seconds <= LONGEST_BLIND_SECONDS
    return has_the_record and is_sure
