"""The steps of a plan: a minute long at first, and an hour at the end.

Each step begins on a multiple of its own length, by the clock. So as time passes a step is only ever split, and a
switching time that one plan has chosen stays where it is in the next.
"""

from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import HOUR, MINUTE

HORIZON_SECONDS = 6 * HOUR  # hot pipes and the floor take hours to give back what they have been given
LONGEST_STEP_SECONDS = 80 * MINUTE
GROWTH = 2.8  # a step is at most this many times shorter than the time until it begins
EXACT_SECONDS = 32 * MINUTE


class Steps(NamedTuple):
    edges: Array
    """In Unix seconds, one more than there are steps."""
    starts: Array
    ends: Array
    seconds: Array
    """These three count from the first edge."""
    exact: int
    """In so many steps, levels are what devices can really do. In later ones they are means, between any stages."""

    @property
    def middles(self) -> Array:
        middles: Array = self.starts + self.seconds / 2
        return middles

    def places_in(self, earlier: Steps) -> Array:
        """For each of these steps, the step of an earlier plan that it lies in, or else the nearest."""
        places: Array = np.searchsorted(earlier.edges[1:-1], self.edges[:-1], side="right")
        return places


def steps_from(time: float, shortest_seconds: int) -> Steps:
    first = round(time / shortest_seconds)
    ticks = [first]
    while (ahead := ticks[-1] - first) * shortest_seconds < HORIZON_SECONDS:
        longest = min(ahead / GROWTH, LONGEST_STEP_SECONDS / shortest_seconds)
        length = 1
        while 2 * length <= longest and ticks[-1] % (2 * length) == 0:
            length *= 2
        ticks.append(ticks[-1] + length)
    edges = np.array(ticks) * shortest_seconds
    from_now = (edges - edges[0]).astype(np.float32)
    starts, ends = from_now[:-1], from_now[1:]
    return Steps(edges, starts, ends, ends - starts, exact=int((starts < EXACT_SECONDS).sum()))
