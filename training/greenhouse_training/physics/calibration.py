"""Fits a house's parameters to its history, within physical bounds."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.forecast.inputs import column
from greenhouse_edge.house.parameters import HouseParameters
from greenhouse_training.physics import open_loop
from greenhouse_training.physics.columns import T_IN, TARGET_COLUMNS, has_essentials
from greenhouse_training.physics.open_loop import AnyHouse
from greenhouse_training.physics.paper_equations import PaperHouse

PIECE_STEPS = 72  # six hours: long enough for the mass to matter, and short enough to run many side by side
SHORTEST_PIECE_STEPS = 12
FEWEST_STEPS = PIECE_STEPS
ERROR_UNITS = np.array([1.0, 4.0])[:, None, None]  # 1 °C weighs as much as 4 %
PULL_TO_START = 0.02  # keeps a parameter that the data say little about near its starting value
NUDGE = 1e-4  # of a logarithm, for finite differences
# The search ends when a step gains less than this share, or after so many runs.
SMALLEST_GAIN, MOST_RUNS = 1e-4, 40


class Bound(NamedTuple):
    """What is physically plausible for a parameter."""

    low: float
    high: float
    needs: str | None = None
    """An input that must vary, for the parameter to be fitted."""


PAPER_BOUNDS = {
    "absorptance": Bound(0.05, 0.95, needs="radiation"),
    "transmittance": Bound(0.2, 0.98),
    "air_changes_per_hour": Bound(0.05, 60.0),
    "leakage": Bound(1e-6, 1.0),
}
# The rest keep their usual values: six hours of air temperature and humidity cannot tell them from these.
HOUSE_BOUNDS = {
    "surfaces_j_m2_k": Bound(3e3, 3e5),
    "surfaces_w_m2_k": Bound(0.5, 100.0),
    "floor_j_m2_k": Bound(5e4, 2e6),
    "floor_w_m2_k": Bound(0.5, 30.0),
    "sun_to_air": Bound(0.01, 0.9, needs="radiation"),
    "sun_to_crop": Bound(0.01, 0.9, needs="radiation"),
    "sun_to_floor": Bound(0.01, 0.6, needs="radiation"),
    "convection_w_m2_k": Bound(0.5, 15.0),
    "radiation_w_m2_k": Bound(0.2, 6.0),
    "leak_m_s": Bound(5e-5, 0.08),  # high, because it stands in for ventilation that is not logged
    "leak_for_wind": Bound(1e-6, 0.05, needs="wind"),
    "condensation_m_s": Bound(1e-5, 0.01),
    "dark_crop_m_s": Bound(1e-5, 0.02),
    "lit_crop_m_s": Bound(1e-5, 0.05, needs="radiation"),
    "stomata_w_m2": Bound(5.0, 500.0, needs="radiation"),
    "extractors_m_s": Bound(5e-4, 0.2, needs="vent"),
    "shade_blocks": Bound(0.01, 0.95, needs="curtain"),
    "shade_insulates": Bound(0.01, 0.9, needs="curtain"),
    "heating_w_m2": Bound(1.0, 600.0, needs="heating"),
    "heating_minutes": Bound(0.5, 90.0, needs="heating"),
    "other_heat_w_m2": Bound(1.0, 200.0),
}


@dataclass(frozen=True)
class Pieces:
    """Unbroken stretches of up to six hours, side by side. The model runs free through each."""

    values: Array
    """[step, INPUTS, 1, piece]; the third axis is for candidate houses."""
    t_floor: Array
    scored: Array
    """[step, 1, 1, piece]"""

    def varies(self, name: str) -> bool:
        return bool(np.ptp(self.values[:, column(name)]) > 0)

    def misses(self, house: AnyHouse | None) -> Array:
        """[step, target, candidate, piece]. Without a house: of holding each piece's first value."""
        measured = self.values.take(TARGET_COLUMNS, axis=1)
        modelled = open_loop.run(house, self.values, self.t_floor) if house else measured[0]
        return np.where(self.scored, modelled - measured, 0)

    def rmse(self, house: AnyHouse | None) -> Array:
        """In °C and %."""
        rmse: Array = np.sqrt((self.misses(house) ** 2).sum(axis=(0, 2, 3)) / self.scored.sum())
        return rmse


def pieces(grid: Array) -> Pieces | None:
    """None when there are not six hours with t_in, h_in and t_out."""
    measured = has_essentials(grid)
    # A history with a row every 10 minutes is run through each step, and scored on every other.
    has_neighbours = (measured[1:] & measured[:-1]).any()
    usable = measured if has_neighbours else has_essentials(open_loop.bridged(grid))

    stretches = np.flatnonzero(np.diff(usable, prepend=False, append=False)).reshape(-1, 2)
    spans = [
        (start, end) for first, end in stretches for start in range(first, end - SHORTEST_PIECE_STEPS, PIECE_STEPS)
    ]
    starts, ends = np.array(spans, int).reshape(-1, 2).T
    rows = starts + np.arange(PIECE_STEPS + 1)[:, None]  # [step, piece]
    is_in_piece = (rows > starts) & (rows < ends)
    rows = np.minimum(rows, ends - 1)  # a short piece repeats its last row
    scored = is_in_piece & measured[rows]
    if scored.sum() < FEWEST_STEPS:
        return None
    whole = open_loop.filled(grid)
    return Pieces(
        values=whole[rows].transpose(0, 2, 1)[:, :, None],
        t_floor=open_loop.floor_temperature(whole[:, T_IN])[starts],
        scored=scored[:, None, None],
    )


def calibrate[SomeHouse: (HouseParameters, PaperHouse)](house: SomeHouse, measured: Pieces) -> SomeHouse:
    """Robust least squares on the logarithms of the parameters. One run of many houses gives the whole Jacobian."""
    of_this_form = PAPER_BOUNDS if isinstance(house, PaperHouse) else HOUSE_BOUNDS
    bounds = {name: bound for name, bound in of_this_form.items() if not bound.needs or measured.varies(bound.needs)}
    low = np.log([bound.low for bound in bounds.values()])
    high = np.log([bound.high for bound in bounds.values()])
    given = [max(getattr(house, name), bound.low) for name, bound in bounds.items()]  # zero has no logarithm
    start = np.log(given).clip(low + NUDGE, high - NUDGE)
    pull = PULL_TO_START * np.sqrt(measured.scored.sum())

    def residuals(candidates: Array) -> Array:
        """[candidate, residual] for logarithms [candidate, parameter]."""
        parameters = np.exp(candidates.T)[:, :, None]
        houses = house._replace(**dict(zip(bounds, parameters, strict=True)))
        misses = measured.misses(houses) / ERROR_UNITS
        by_candidate = misses.transpose(2, 0, 1, 3).reshape(len(candidates), -1)
        return np.hstack([by_candidate, pull * (candidates - start)])

    def residual(point: Array) -> Array:
        return residuals(point[None]).ravel()

    def jacobian(point: Array) -> Array:
        nudged = point + NUDGE * np.eye(len(point))
        at_point, at_nudged = np.split(residuals(np.vstack([point, nudged])), [1])
        slopes: Array = (at_nudged - at_point).T / NUDGE
        return slopes

    best = least_squares(residual, start, jacobian, (low, high), loss="soft_l1", ftol=SMALLEST_GAIN, max_nfev=MOST_RUNS)
    fitted: dict[str, Any] = dict(zip(bounds, np.exp(best.x).tolist(), strict=True))
    return house._replace(**fitted)
