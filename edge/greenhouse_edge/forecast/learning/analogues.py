"""A correction from the most similar past situations: how the network erred then."""

import math
import random

import numpy as np

from greenhouse_edge.climate.arrays import Array, large_zeros
from greenhouse_edge.forecast.learning.outputs import ENDS, OUTPUTS, OUTWARDS
from greenhouse_edge.forecast.learning.random_numbers import uniform
from greenhouse_edge.forecast.learning.replay_buffer import CAPACITY, ReplayBuffer
from greenhouse_edge.forecast.learning.situation import ForecastSituation

NEIGHBOURS = 48
CLOSEST = 16  # of those, the ones that tell how wide the interval should be
KEY_SIZE = 96  # a random projection to this size keeps distances nearly as they are, in a fifth of the memory and time
FULL_VOICE_STEPS = 600  # with under two days to choose from, the nearest are not near, and the correction is shrunk

FIRST_USUAL_DISTANCE = 100.0
USUAL_DISTANCE_RATE = 0.003  # a memory of about a day
DISTANCE_FLOOR = 50  # keeps small distances from making large ratios

WIDTH_PER_ERROR = 1.35  # from the neighbours' mean errors to the width of a 90 % interval
ERROR_FLOOR = 0.05  # so that a width is never zero

REACH = 0.6  # of the neighbours' mean distance: over this, the kernel falls to 1 / e
SHORTEST_REACH = 1e-3  # with a stuck sensor, all situations are the same
NOISE = 0.4 * np.eye(NEIGHBOURS, dtype=np.float32)  # the variance of an error that is chance, against 1 that is not
TAMED_BEYOND = 4  # widths; a wilder error counts for less than its size


class Analogues:
    """Gaussian-process regression on the nearest neighbours in the replay buffer. Distances are half squares."""

    def __init__(self, likeness: Array) -> None:
        """`likeness` is how much each input counts."""
        self._likeness = likeness
        signs = np.sign(uniform(random.Random(0), len(likeness), KEY_SIZE) - 0.5)
        self._projection = likeness[:, None] * signs / KEY_SIZE**0.5
        self._keys = large_zeros((CAPACITY, KEY_SIZE), np.float32)
        self._half_squares = np.zeros(CAPACITY, np.float32)
        self._usual_distance = FIRST_USUAL_DISTANCE
        self.widths: Array = np.ones((ENDS, OUTPUTS))
        """The interval that our errors in the similar situations call for."""
        self.strangeness = 0.0
        """Positive when even the most similar situations are less alike than usual."""

    def correction(self, situation: ForecastSituation, buffer: ReplayBuffer) -> Array:
        count = len(buffer)
        if count <= 2 * NEIGHBOURS:
            self.widths = situation.widths
            return np.zeros(OUTPUTS)
        # The distance to each past key, less the part that is the same for all of them.
        farness = self._half_squares[:count] - self._keys[:count] @ (situation.inputs @ self._projection)
        nearest = np.argpartition(farness, NEIGHBOURS)[:NEIGHBOURS]

        offsets = (buffer.inputs(nearest) - situation.inputs) * self._likeness
        products = offsets @ offsets.T
        distances = products.diagonal() / 2
        closest = np.argpartition(distances, CLOSEST)[:CLOSEST]
        self._note_distance(float(distances[closest].sum() / CLOSEST))
        self.widths = _widths_for(buffer.own_errors[nearest[closest]])

        errors = TAMED_BEYOND * np.arcsinh(buffer.network_errors[nearest].astype(np.float32) / TAMED_BEYOND)
        correction: Array = _weights(distances, between=distances[:, None] + distances - products) @ errors
        return correction * min(count / FULL_VOICE_STEPS, 1)

    def learn(self, buffer: ReplayBuffer) -> None:
        key = buffer.newest_inputs @ self._projection
        self._keys[buffer.newest_row] = key
        self._half_squares[buffer.newest_row] = key @ key / 2

    def _note_distance(self, distance: float) -> None:
        self._usual_distance += USUAL_DISTANCE_RATE * (distance - self._usual_distance)
        self.strangeness = math.log((distance + DISTANCE_FLOOR) / (self._usual_distance + DISTANCE_FLOOR))


def _widths_for(errors: Array) -> Array:
    """[end, output] from errors [neighbour, output]. An error widens both ends, and its own end most."""
    beyond = np.maximum(OUTWARDS[:, None] * errors, 0).sum(axis=1) / CLOSEST
    below, above = beyond
    widths: Array = WIDTH_PER_ERROR * (below + above + 2 * beyond + ERROR_FLOOR)
    return widths


def _weights(distances: Array, between: Array) -> Array:
    """Neighbours that are close to each other, such as those of one hour, share one vote."""
    reach = REACH * distances.sum() / NEIGHBOURS + SHORTEST_REACH
    return np.linalg.solve(np.exp(-between / reach) + NOISE, np.exp(-distances / reach))
