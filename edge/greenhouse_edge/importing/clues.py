"""What the values of a file show about a unit that it does not state."""

import numpy as np

from greenhouse_bridge.davis.fields import M_S_PER_MPH
from greenhouse_edge.climate.air import saturation_kpa
from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.units import SPEED, TEMPERATURE
from greenhouse_edge.importing.names import key
from greenhouse_edge.importing.numbers import read_numbers
from greenhouse_edge.importing.sheet import Sheet

# The median of a greenhouse's temperature. In °F the first would be frozen; in °C the second would be dead.
SURELY_CELSIUS, SURELY_FAHRENHEIT = (5, 32), 52


def _named(sheet: Sheet, *keys: str) -> Array | None:
    column = next((i for i, name in enumerate(sheet.names) if key(name) in keys), None)
    return None if column is None else read_numbers(sheet, column, []).values


def by_dew_point(sheet: Sheet) -> str | None:
    """Temperature, humidity and dew point agree in one unit only."""
    for names in (("tempout", "outhum", "dewpt", "dew"), ("intemp", "inhum", "indew")):
        air, humidity, dew = _named(sheet, names[0]), _named(sheet, names[1]), _named(sheet, *names[2:])
        if (
            air is None
            or humidity is None
            or dew is None
            or not (useful := np.isfinite(air + dew) & (humidity < 90)).any()
        ):
            continue
        pressures = {
            unit: saturation_kpa(TEMPERATURE.converted(np.array([dew, air])[:, useful], unit))
            for unit in TEMPERATURE.units
        }
        fits = [u for u, (a, b) in pressures.items() if np.median(np.abs(100 * a / b - humidity[useful])) < 2]
        if len(fits) == 1:
            return fits[0]
    return None


def by_level(values: dict[str, Array]) -> str | None:
    real = {name: values[name][np.abs(values[name]) < 170] for name in ("t_in", "t_out") if name in values}  # no codes
    medians = {name: np.median(column) for name, column in real.items() if len(column)}
    if max(medians.values(), default=0) >= SURELY_FAHRENHEIT:
        return "F"
    return "C" if SURELY_CELSIUS[0] <= medians.get("t_in", np.nan) <= SURELY_CELSIUS[1] else None


def by_steps(sheet: Sheet, wind: Array) -> str | None:
    """A Davis counts whole miles an hour, so the steps of its export give the unit away."""
    gusts = _named(sheet, "hispeed")
    speeds = np.concatenate([wind, [] if gusts is None else gusts])
    speeds = np.unique(speeds[speeds > 0])
    steps = {unit: M_S_PER_MPH / conversion.factor for unit, conversion in SPEED.units.items()}
    fits = [
        unit
        for unit, step in steps.items()
        if (np.abs(speeds - step * np.rint(speeds / step)) < 0.051 + speeds / 1000).all()
    ]
    return fits[0] if len(fits) == 1 else None
