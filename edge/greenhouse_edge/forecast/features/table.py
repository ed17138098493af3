"""Collects formulas under their features' names, and works out a row of features from them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.forecast.features.channels import CHANNELS
from greenhouse_edge.forecast.features.tracker import Moment

type Formula = Callable[[Moment], Array]


class Feature(NamedTuple):
    """One column of the window. (value - centre) / span is of the order of one."""

    name: str
    centre: float = 0.0
    span: float = 1.0


class FeatureTable:
    """Features in the order in which they were defined."""

    def __init__(self) -> None:
        self.features: list[Feature] = []
        self._formulas: list[Formula] = []
        # The formulas' results are stacked, and the features are picked from the rows of that stack.
        self._stacked_rows = 0
        self._picked = np.zeros(0, np.intp)

    def single(self, name: str) -> Callable[[Formula], Formula]:
        """Define one feature, by a formula that gives [house]."""
        return self._define({0: Feature(name)}, rows=1)

    def per_channel(
        self,
        kind: str,
        channels: Sequence[str],
        steps: Sequence[int] = (),
        centre: Array | None = None,
        span: Array | None = None,
    ) -> Callable[[Formula], Formula]:
        """Define `kind:channel` for some channels, by a formula that gives [channel, house] for all of them.

        With `steps`, the formula gives [steps, channel, house], and the names are `kind_steps:channel`.
        """
        kinds = [f"{kind}_{count}" for count in steps] or [kind]
        by_row = {}
        for block, prefix in enumerate(kinds):
            for channel in channels:
                index = CHANNELS.index(channel)
                by_row[block * len(CHANNELS) + index] = Feature(
                    name=f"{prefix}:{channel}",
                    centre=0.0 if centre is None else centre[index],
                    span=1.0 if span is None else span[index],
                )
        return self._define(by_row, rows=len(kinds) * len(CHANNELS))

    def row(self, now: Moment) -> Array:
        """[feature, house]"""
        houses = len(now.sun_now)
        stack = np.concatenate([formula(now) for formula in self._formulas], axis=None, dtype=np.float32)
        return stack.reshape(self._stacked_rows, houses).take(self._picked, axis=0)

    def _define(self, by_row: dict[int, Feature], rows: int) -> Callable[[Formula], Formula]:
        def register(formula: Formula) -> Formula:
            self.features.extend(by_row.values())
            self._formulas.append(formula)
            self._picked = np.append(self._picked, [self._stacked_rows + row for row in by_row])
            self._stacked_rows += rows
            return formula

        return register
