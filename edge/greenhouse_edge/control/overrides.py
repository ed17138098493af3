"""A grower's manual overrides. Each output has its own end. Times are monotonic seconds."""

import math
from typing import NamedTuple

from greenhouse_edge.climate.kinds import KINDS, Levels, Output
from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.climate.wording import in_hours_and_minutes
from greenhouse_edge.requests import Override

RECOVERY_SECONDS = 15 * MINUTE  # until the house has recovered, what it needs is the override's doing
TEST_SECONDS = 10 * MINUTE


class Held(NamedTuple):
    level: float
    ends: float


class Overrides:
    """The outputs that are held by hand."""

    def __init__(self) -> None:
        self._held: dict[Output, Held] = {}
        self._asked_at = -math.inf
        self._last_end = -math.inf
        self.asked_while_blind = False

    def take(self, request: Override, now: float, is_blind: bool) -> str:
        """Returns what has been done. `minutes` alone gives all a new end, and an empty request ends all."""
        named = request.named
        if not named:
            goes_on = "minutes" in request.model_fields_set
            named = {output: level if goes_on else None for output, level in self.levels(now).items()}
        self.resume(Override.model_validate({**named, "minutes": request.minutes}), now)
        self._asked_at = now
        self.asked_while_blind = is_blind
        done = [_described(output, level, request.minutes) for output, level in named.items()]
        return "; ".join(done) or "Nothing was set by hand"

    def resume(self, override: Override, now: float) -> None:
        held = {output: held for output, held in self.held(now).items() if output not in override.named}
        for output, level in override.named.items():
            if level is not None and override.minutes:
                held[output] = Held(level, now + MINUTE * override.minutes)
        self._held = held
        self._last_end = max((ends for _, ends in held.values()), default=min(self._last_end, now))

    def held(self, now: float) -> dict[Output, Held]:
        return {output: held for output, held in self._held.items() if now < held.ends}

    def levels(self, now: float) -> Levels:
        return {output: held.level for output, held in self.held(now).items()}

    def saved(self, now: float) -> list[Override]:
        return [
            Override.model_validate({output: level, "minutes": (ends - now) / MINUTE})
            for output, (level, ends) in self.held(now).items()
        ]

    def may_be_a_test(self, now: float) -> bool:
        """So short a trial of the equipment is allowed in any weather."""
        return now - self._asked_at <= TEST_SECONDS

    def has_disturbed_the_house(self, now: float) -> bool:
        return now <= self._last_end + RECOVERY_SECONDS


def _described(output: Output, level: float | None, minutes: float) -> str:
    kind = KINDS[output]
    if level is None or not minutes:
        return f"{kind.label} back to automatic"
    return f"{kind.label} {kind.state(level)} for {in_hours_and_minutes(MINUTE * minutes)}"
