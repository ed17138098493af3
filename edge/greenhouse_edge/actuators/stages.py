"""Which of a bank of on/off devices should run. They may be of unequal size."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from greenhouse_edge.config.equipment import Running

HALF_STAGE = 0.5
ROUNDING_STAGES = 0.04  # a demand of 0.333 asks for exactly one fan in three
# What a demand between two stages may be owed before the next runs, or the one before. Half-way between two stages,
# each then lasts 20 minutes.
BALANCE_STAGE_SECONDS = 300


class Stage(NamedTuple):
    total: float
    sizes: tuple[float, ...]
    """Of the devices that run."""


def sizes_of(devices: Sequence[Running]) -> dict[str, float]:
    """By name. One without `kilowatts` is taken to be as large as the others."""
    usual = fmean([device.kilowatts for device in devices if device.kilowatts] or [1])
    return {device.name: device.kilowatts or usual for device in devices}


@lru_cache(maxsize=64)
def stages_of(sizes: tuple[float, ...]) -> list[Stage]:
    """From nothing to everything. Devices of 1, 1 and 3 kW give 0, 1, 2, 3, 4 and 5 kW.

    A stage that adds less than half of the smallest device is not worth the switching, and is left out.
    """
    least_step = max(min(sizes, default=0) / 2, sum(sizes) / 100)  # the second keeps the list short for any sizes
    stages = [Stage(0, ())]
    for size in sorted(sizes):
        with_this_one = [Stage(stage.total + size, (*stage.sizes, size)) for stage in stages]
        everything = with_this_one[-1]
        candidates = sorted([*stages, *with_this_one], key=lambda stage: (round(stage.total, 6), len(stage.sizes)))
        stages = candidates[:1]
        for stage in candidates[1:]:
            if stage.total - stages[-1].total >= least_step and everything.total - stage.total >= least_step:
                stages.append(stage)
        stages.append(everything)
    return stages


def place_among(stages: Sequence[Stage], total: float) -> float:
    """The number of the stage that gives this total, with a fraction if it lies between two."""
    for number, (stage, following) in enumerate(pairwise(stages)):
        if total < following.total:
            return round(number + (total - stage.total) / (following.total - stage.total), 6)
    return len(stages) - 1


class Staging:
    """Follows a large change at once, and a demand between two stages by taking turns between them."""

    def __init__(self, hysteresis: float) -> None:
        self._margin = HALF_STAGE + hysteresis
        self._owed = 0.0  # stage-seconds that were asked for and not delivered; negative after too many
        self._stage = 0

    def rest(self) -> None:
        self._owed, self._stage = 0.0, 0

    def wanted(
        self, sizes: Iterable[float], asked_total: float, running_total: float, seconds: float
    ) -> Counter[float]:
        """How many of each size should run. `running_total` has run for the `seconds` since the last call."""
        stages = stages_of(tuple(sizes))
        asked = place_among(stages, asked_total)
        if abs(asked - round(asked)) < ROUNDING_STAGES:
            asked = round(asked)
        running = place_among(stages, running_total)
        # While one device makes way for another of a different size, neither stage runs, and the choice must stand.
        is_changing_over = len({size for stage in stages for size in stage.sizes}) > 1 and running > 0
        present = min(self._stage, len(stages) - 1) if is_changing_over else round(running)
        self._stage = self._next(asked, present, len(stages) - 1, (asked - running) * seconds)
        return Counter(stages[self._stage].sizes)

    def _next(self, asked: float, present: int, last: int, newly_owed: float) -> int:
        if asked in (0, last):
            self._owed = 0.0
            return round(asked)
        self._owed = min(max(self._owed + newly_owed, -BALANCE_STAGE_SECONDS), BALANCE_STAGE_SECONDS)
        wanted = present
        while asked - wanted > self._margin:
            wanted += 1
        while wanted - asked > self._margin:
            wanted -= 1
        if wanted == present and asked > present and self._owed == BALANCE_STAGE_SECONDS:
            return present + 1
        if wanted == present and asked < present and self._owed == -BALANCE_STAGE_SECONDS:
            return present - 1
        return wanted
