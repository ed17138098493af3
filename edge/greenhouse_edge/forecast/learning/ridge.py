"""A linear correction: ridge regression with fading memory, reweighted towards least absolute error."""

import numpy as np

from greenhouse_edge.forecast.arrays import Array
from greenhouse_edge.forecast.learning.memory import Memory
from greenhouse_edge.forecast.learning.situation import OUTPUTS, Situation
from greenhouse_edge.variables import STEPS_PER_DAY

EVERY_STEPS = 36
KEPT = 1 - EVERY_STEPS / (10 * STEPS_PER_DAY)
PENALTY = 250.0
SOFTNESS = 0.3


class Ridge:
    def __init__(self, inputs: int) -> None:
        self._gram = PENALTY * np.eye(inputs, dtype=np.float32)
        self._moments, self._weights = np.zeros((2, inputs, OUTPUTS), np.float32)

    def correction(self, situation: Situation, memory: Memory) -> Array:
        correction: Array = situation.inputs @ self._weights
        return correction

    def learn(self, memory: Memory) -> None:
        if memory.count % EVERY_STEPS:
            return
        rows = memory.rows(np.arange(EVERY_STEPS))
        inputs = memory.inputs[rows]
        predicted = inputs @ self._weights
        error = memory.misses[rows] - predicted
        # The outputs share one Gram matrix, and so one weight a sample; each one's own weight goes into its target.
        spread = np.abs(error).mean(axis=1, keepdims=True) + SOFTNESS
        weighted = (inputs / spread).T
        self._moments = KEPT * self._moments + weighted @ (predicted + spread * error / (np.abs(error) + SOFTNESS))
        self._gram *= KEPT
        self._gram += weighted @ inputs
        self._gram[np.diag_indices_from(self._gram)] += (1 - KEPT) * PENALTY
        self._weights = np.linalg.solve(self._gram, self._moments)
