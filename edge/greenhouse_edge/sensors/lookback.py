"""How the sensor rules look back in time.

A rule is written once, with numpy's operators and the four questions of `Lookback`. Live, each of its values is one
number, and the answers come from a small memory. For a file, each value is a whole column, which is far quicker.
Every question has a key, which names the answer in that memory.
"""

import math
from typing import Any, Protocol

import numpy as np

type Series = Any
"""One numpy number or truth value, or an array with one for each reading."""


class Lookback(Protocol):
    def latest(self, key: str, value: Series, when: Series) -> Series:
        """The value at the last reading for which `when` held, this one included. NaN if there was none."""

    def previous(self, key: str, value: Series, when: Series) -> Series:
        """The same, but without this reading."""

    def total(self, key: str, amount: Series) -> Series:
        """The sum over all readings so far."""

    def lowest(self, key: str, value: Series, restart: Series) -> Series:
        """The least value since the last reading for which `restart` held. NaN if there was none."""


class OneByOne:
    """For one reading after another. `memory` is all that it needs after a restart."""

    def __init__(self, memory: dict[str, float]) -> None:
        self.memory = memory

    def latest(self, key: str, value: Series, when: Series) -> Series:
        if when:
            self.memory[key] = float(value)
        return self._recall(key)

    def previous(self, key: str, value: Series, when: Series) -> Series:
        before = self._recall(key)
        self.latest(key, value, when)
        return before

    def total(self, key: str, amount: Series) -> Series:
        return self.latest(key, self.memory.get(key, 0.0) + amount, True)

    def lowest(self, key: str, value: Series, restart: Series) -> Series:
        least = self.memory.get(key, math.nan)
        return self.latest(key, value, restart or math.isnan(least) or value < least)

    def _recall(self, key: str) -> Series:
        return np.float64(self.memory.get(key, math.nan))


class AllAtOnce:
    """For whole columns, in order of time."""

    def latest(self, key: str, value: Series, when: Series) -> Series:
        return _picked(value, when).repeat(_run_lengths(when))

    def previous(self, key: str, value: Series, when: Series) -> Series:
        return np.append(np.nan, self.latest(key, value, when))[:-1]

    def total(self, key: str, amount: Series) -> Series:
        return np.cumsum(amount)

    def lowest(self, key: str, value: Series, restart: Series) -> Series:
        # Complex numbers compare by their real part first, so each new run beats all the runs before it.
        ranked = -np.cumsum(restart) + 0j
        ranked.imag = np.where(np.isnan(value), np.inf, value)
        least = np.minimum.accumulate(ranked).imag
        return np.where(np.isinf(least), np.nan, least)


def _picked(value: Series, when: Series) -> Series:
    """NaN for the readings before the first for which `when` holds, and then the value of each such reading."""
    return np.append(np.nan, value[when])


def _run_lengths(when: Series) -> Series:
    """For how many readings each of those stays the latest."""
    return np.diff(np.flatnonzero(when), prepend=0, append=len(when))
