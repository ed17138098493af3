"""The house model's live record: how far off it has been, when left to run without the sensor.

On each 5-minute mark, a copy of the model is set running for six hours. It is given the weather and the equipment's
levels as they come, but no inside reading.
"""

from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import DAY, HOUR, MINUTE
from greenhouse_edge.climate.variables import STEP_SECONDS, TARGETS
from greenhouse_edge.house.belief import SENSED_ROWS
from greenhouse_edge.house.unknowns import UNKNOWNS
from greenhouse_edge.messages import FrozenModel, ModelError

RUNS = 6 * HOUR // STEP_SECONDS
REPORTED_MINUTES = (30, 60, 360)
MEMORY_MARKS = DAY // STEP_SECONDS
LATELY_MARKS = 2 * HOUR // STEP_SECONDS
FIRST_MARKS_COUNT = 0.25  # it learns fast at first, so its earliest errors say little: they count for so much

type _ByAge[Value] = Annotated[list[Value], Field(min_length=RUNS, max_length=RUNS)]
type _ByTarget[Value] = Annotated[list[_ByAge[Value]], Field(min_length=len(TARGETS), max_length=len(TARGETS))]


class SavedRecord(FrozenModel):
    """Each is [target][age]."""

    errors: _ByTarget[NonNegativeFloat]
    persistence: _ByTarget[NonNegativeFloat]
    counts: _ByTarget[NonNegativeInt]


def _age(minutes: int) -> int:
    return minutes * MINUTE // STEP_SECONDS - 1


class Record:
    """Its arrays are [target, age], where the youngest run is five minutes old when it is first scored."""

    def __init__(self) -> None:
        shape = len(TARGETS), RUNS
        self.runs = np.zeros((len(UNKNOWNS), 0))
        """[unknown, age]"""
        self.misses = np.full(shape, np.nan)
        """The newest mark's reading, less what each run expected."""
        self._first_readings = np.zeros((len(TARGETS), 0))
        self._errors = np.zeros(shape)
        self._lately = np.zeros(shape)
        self._persistence = np.zeros(shape)
        self._counts = np.zeros(shape, int)

    def error(self, name: str, minutes: int) -> float:
        """The mean over the last day or so. Infinite until there is one."""
        place = TARGETS.index(name), _age(minutes)
        return float(self._errors[place]) if self._counts[place] else np.inf

    def error_lately(self, name: str, minutes: int) -> float:
        return float(self._lately[TARGETS.index(name), _age(minutes)])

    def persistence(self, name: str, minutes: int) -> float:
        """The error of saying that nothing will change."""
        return float(self._persistence[TARGETS.index(name), _age(minutes)])

    def interrupt(self) -> None:
        """What follows is no test of the runs that are under way."""
        self.misses = np.full_like(self.misses, np.nan)
        self.runs = self.runs[:, :0]
        self._first_readings = self._first_readings[:, :0]

    def mark(self, reading: Array, belief: Array) -> None:
        """Score each run against a reading, which has NaN for what is missing, and start one more."""
        running = self.runs.shape[1]
        expected = self.runs[SENSED_ROWS]
        expected[TARGETS.index("h_in")].clip(0, 100, out=expected[TARGETS.index("h_in")])
        changes = np.full_like(self.misses, np.nan)
        changes[:, :running] = reading[:, None] - self._first_readings
        self.misses = np.full_like(self.misses, np.nan)
        self.misses[:, :running] = reading[:, None] - expected

        is_scored = np.isfinite(changes)
        self._counts += is_scored
        for means, values, memory in (
            (self._errors, self.misses, MEMORY_MARKS),
            (self._lately, self.misses, LATELY_MARKS),
            (self._persistence, changes, MEMORY_MARKS),
        ):
            remembered = (self._counts * FIRST_MARKS_COUNT).clip(1, memory)
            means += np.where(is_scored, (abs(values) - means) / remembered, 0)

        self.runs = np.column_stack([belief, self.runs[:, : RUNS - 1]])
        self._first_readings = np.column_stack([reading, self._first_readings[:, : RUNS - 1]])

    def report(self) -> list[ModelError]:
        return [
            ModelError.model_validate(
                {"minutes": minutes}
                | {f"{name}_error": round(self.error(name, minutes), 2) for name in TARGETS}
                | {f"{name}_persistence": round(self.persistence(name, minutes), 2) for name in TARGETS}
            )
            for minutes in REPORTED_MINUTES
            if self._counts[:, _age(minutes)].all()
        ]

    def saved(self) -> SavedRecord:
        return SavedRecord(
            errors=self._errors.round(3).tolist(),
            persistence=self._persistence.round(3).tolist(),
            counts=self._counts.tolist(),
        )

    def restore(self, saved: SavedRecord) -> None:
        self._errors[:] = self._lately[:] = saved.errors
        self._persistence[:] = saved.persistence
        self._counts[:] = saved.counts
