"""The last two weeks of situations, each with what came of it."""

import numpy as np

from greenhouse_edge.climate.arrays import Array, large_zeros
from greenhouse_edge.climate.variables import STEPS_PER_DAY
from greenhouse_edge.forecast.features.definitions import LARGEST_INPUT
from greenhouse_edge.forecast.learning.outputs import ENDS, OUTPUTS, OUTWARDS
from greenhouse_edge.forecast.learning.situation import ForecastSituation

CAPACITY = 14 * STEPS_PER_DAY
INPUT_RESOLUTION = np.float32(LARGEST_INPUT / np.iinfo(np.int8).max)  # a byte for each input is fine enough
LARGEST_SURPRISE = 99  # well inside float16


class ReplayBuffer:
    """A ring of examples that the learners share."""

    def __init__(self, inputs: int) -> None:
        self.added = 0
        self._inputs = large_zeros((CAPACITY, inputs), np.int8)
        self.newest_inputs: Array = np.zeros(inputs)
        """At full resolution."""
        self.network_errors = large_zeros((CAPACITY, OUTPUTS), np.float16)
        """What happened, less the network's forecast, in widths of its interval. So calm and wild hours compare."""
        self.own_errors = large_zeros((CAPACITY, OUTPUTS), np.float16)
        """What happened, less the corrected forecast."""
        self.surprises = large_zeros((CAPACITY, ENDS * OUTPUTS), np.float16)
        """How far it fell below, then rose above, the corrected forecast, in widths of the network's interval."""

    def __len__(self) -> int:
        return min(self.added, CAPACITY)

    @property
    def newest_row(self) -> int:
        return (self.added - 1) % CAPACITY

    def add(self, situation: ForecastSituation, outcome: Array, forecast: Array) -> None:
        self.added += 1
        row = self.newest_row
        error = outcome - forecast
        surprise = OUTWARDS * error / situation.widths
        network_error = (outcome - situation.change) / situation.width
        self.newest_inputs = situation.inputs
        self._inputs[row] = np.rint(situation.inputs / INPUT_RESOLUTION)
        self.network_errors[row] = network_error.clip(-LARGEST_SURPRISE, LARGEST_SURPRISE)
        self.own_errors[row] = error
        self.surprises[row] = surprise.ravel().clip(-LARGEST_SURPRISE, LARGEST_SURPRISE)

    def inputs(self, rows: Array, gain: float = 1.0) -> Array:
        inputs: Array = self._inputs[rows] * (INPUT_RESOLUTION * gain)
        return inputs

    def rows(self, ages: Array) -> Array:
        """Where the situations are that lie so many back. An age beyond the oldest starts again from the newest."""
        rows: Array = (self.newest_row - ages % len(self)) % CAPACITY
        return rows
