"""What the house model keeps over a restart."""

from typing import Self

import numpy as np
from pydantic import model_validator

from greenhouse_edge.climate.kinds import Output
from greenhouse_edge.house.filter import Filter
from greenhouse_edge.house.frozen import Standstill
from greenhouse_edge.house.record import SavedRecord
from greenhouse_edge.house.trials import Suspicion
from greenhouse_edge.house.unknowns import DOUBT, ROW
from greenhouse_edge.house.weather import SavedWeather
from greenhouse_edge.messages import Fraction, FrozenModel

ROOT_DIGITS = 4
LEAST_VARIANCE = 1e-8  # in units of the first doubt; it keeps a rounded covariance from being singular


class SavedUnknown(FrozenModel):
    mean: float
    root: list[float]
    """Its row of the covariance's Cholesky factor, in units of the first doubts. That stays valid when rounded."""


class SavedFilter(FrozenModel):
    unknowns: dict[str, SavedUnknown]
    """By name, so that a later release can have others."""
    liveliness: dict[str, float]

    @model_validator(mode="after")
    def _is_a_triangle(self) -> Self:
        if any(len(unknown.root) != row + 1 for row, unknown in enumerate(self.unknowns.values())):
            raise ValueError("the rows of the covariance do not fit together")
        return self


class SavedModel(FrozenModel):
    time: float
    heard_at: float
    is_following: bool
    learned_seconds: float
    devices: dict[Output, list[str]]
    levels: dict[Output, Fraction]
    seconds_at: dict[Output, dict[str, float]]
    filter: SavedFilter
    weather: SavedWeather
    record: SavedRecord
    frozen: dict[str, Standstill]
    suspicions: dict[str, Suspicion]
    worst_miss: float


def saved_filter(filter: Filter) -> SavedFilter:
    variances, directions = np.linalg.eigh(filter.covariance / np.outer(DOUBT, DOUBT))
    definite = (directions * variances.clip(LEAST_VARIANCE)) @ directions.T
    root = np.linalg.cholesky(definite).round(ROOT_DIGITS)
    unknowns = {name: SavedUnknown(mean=filter.mean[row], root=root[row, : row + 1]) for name, row in ROW.items()}
    return SavedFilter(unknowns=unknowns, liveliness=filter.liveliness)


def restore_filter(filter: Filter, saved: SavedFilter) -> None:
    kept = {name: unknown for name, unknown in saved.unknowns.items() if name in ROW}
    rows = [ROW[name] for name in kept]
    root = np.zeros((len(kept), len(saved.unknowns)))
    for row, unknown in zip(root, kept.values(), strict=True):
        row[: len(unknown.root)] = unknown.root
    root *= DOUBT[rows, None]
    filter.mean[rows] = [unknown.mean for unknown in kept.values()]
    filter.covariance[np.ix_(rows, rows)] = root @ root.T
    filter.liveliness |= saved.liveliness
