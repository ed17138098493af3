"""Many five-minute values reduced to a few, without losing an extreme."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import HOUR
from greenhouse_edge.climate.variables import STEP_SECONDS
from greenhouse_edge.history.timeline import Timeline


class Spread(NamedTuple):
    """One column, in each stretch of time. A stretch without a value has NaN for its low, high and mean."""

    low: Array
    high: Array
    total: Array
    known: Array
    """How many values there were."""

    @property
    def mean(self) -> Array:
        means: Array = self.total / np.where(self.known, self.known, np.nan)
        return means

    @property
    def hours(self) -> Array:
        """For a column from 0 to 1: how long it would have to be 1 for the same total."""
        hours: Array = np.where(self.known, self.total * STEP_SECONDS / HOUR, np.nan)
        return hours


class Digest(NamedTuple):
    """The spread of each column between each two edges."""

    edges: Array
    spreads: dict[str, Spread]

    def over(self, edges: Array) -> Digest:
        """In longer stretches. The new edges are some of the old, with the same first and last."""
        firsts = np.searchsorted(self.edges, edges[:-1])
        return Digest(
            edges,
            {
                name: Spread(
                    low=np.fmin.reduceat(spread.low, firsts),
                    high=np.fmax.reduceat(spread.high, firsts),
                    total=np.add.reduceat(spread.total, firsts),
                    known=np.add.reduceat(spread.known, firsts),
                )
                for name, spread in self.spreads.items()
            },
        )


def digest_of(timeline: Timeline) -> Digest:
    """With one value in each stretch."""
    spreads = {
        name: Spread(low=values, high=values, total=np.nan_to_num(values), known=np.isfinite(values).astype(int))
        for name, values in timeline.columns.items()
    }
    return Digest(timeline.edges, spreads)


def joined(digests: Sequence[Digest]) -> Digest:
    """They follow each other in time, and have the same columns."""
    edges = np.concatenate([*(digest.edges[:-1] for digest in digests), digests[-1].edges[-1:]])
    spreads = {
        name: Spread(*np.concatenate([digest.spreads[name] for digest in digests], axis=1))
        for name in digests[0].spreads
    }
    return Digest(edges, spreads)
