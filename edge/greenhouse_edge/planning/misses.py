"""What the physics is going to miss in the coming hour, as far as the network can tell.

Each mark pairs the network's forecast with the plan's. An hour later it is known how far off the house model was,
given what the equipment really did. That miss is regressed on the two forecasts, starting from no correction at all.
"""

from collections import deque

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.variables import HORIZON_STEPS, STEP_SECONDS
from greenhouse_edge.forecast.learning.mixer import Mixer
from greenhouse_edge.forecast.learning.outputs import BY_HORIZON

UNITS = np.array([0.3, 1.5])  # °C and %: a usual miss of each target
LARGEST_UNITS = 3.0
FADES_BY_SECONDS = 2 * HORIZON_STEPS * STEP_SECONDS
_EDGES = np.append(np.arange(HORIZON_STEPS + 1) * STEP_SECONDS, FADES_BY_SECONDS)


class Misses:
    """A correction to the physics for each horizon and target."""

    def __init__(self) -> None:
        self._mixer = Mixer(prior=[0.0, 0.0])
        self._waiting: deque[tuple[Array, list[Array]]] = deque()
        self._expected = np.zeros(BY_HORIZON)
        self._mark = 0

    def expect(self, mark: int, by_network: Array, by_plan: Array) -> None:
        """Both are changes [horizon, target] from this mark on."""
        parts = np.column_stack([(by_network / UNITS).ravel(), (by_plan / UNITS).ravel()])
        self._expected = self._mixer.mix(parts).reshape(BY_HORIZON).clip(-LARGEST_UNITS, LARGEST_UNITS) * UNITS
        self._mark = mark
        self._waiting.append((parts, []))

    def learn(self, misses: Array) -> None:
        """Call it on each mark, with the record's misses [target, age]."""
        for _, outcomes in self._waiting:
            outcomes.append(misses[:, len(outcomes)] / UNITS)
        while self._waiting and len(self._waiting[0][1]) == HORIZON_STEPS:
            parts, outcomes = self._waiting.popleft()
            measured = np.ravel(outcomes)
            if np.isfinite(measured).all():
                self._mixer.learn(parts, measured)

    def ahead(self, time: float, seconds: Array) -> list[Array]:
        """For each target, what is to be added to the physics so many seconds after this time."""
        since_the_mark, corrections = time - self._mark, []
        for expected in self._expected.T:
            path = np.pad(expected, 1)  # it starts from nothing, and fades to nothing
            already_seen = np.interp(since_the_mark, _EDGES, path)
            still_to_come = np.pad(expected - already_seen, 1, constant_values=(-already_seen, 0))
            corrections.append(np.interp(since_the_mark + seconds, _EDGES, still_to_come))
        return corrections
