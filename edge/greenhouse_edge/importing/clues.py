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
LOWEST_CODE = 170  # no air is so hot, even in °F
NEARLY_SATURATED = 90  # %; above it, the dew point is the temperature in any unit
SAME_HUMIDITY = 2  # %; an export rounds all three values
ROUNDING, DAVIS_INEXACTNESS = 0.051, 0.001  # it writes one decimal, and converts with factors of a few digits


def _named(sheet: Sheet, *keys: str) -> Array | None:
    column = next((i for i, name in enumerate(sheet.names) if key(name) in keys), None)
    return None if column is None else read_numbers(sheet, column, []).values


def by_dew_point(sheet: Sheet) -> str | None:
    """Temperature, humidity and dew point agree in one unit only."""
    for air_key, humidity_key, dew_keys in (("tempout", "outhum", ("dewpt", "dew")), ("intemp", "inhum", ("indew",))):
        air, humidity, dew = _named(sheet, air_key), _named(sheet, humidity_key), _named(sheet, *dew_keys)
        if air is None or humidity is None or dew is None:
            continue
        useful = np.isfinite(air + dew) & (humidity < NEARLY_SATURATED)
        fits = [
            unit
            for unit in TEMPERATURE.units
            if useful.any() and np.median(np.abs(_humidity(air, dew, unit) - humidity)[useful]) < SAME_HUMIDITY
        ]
        if len(fits) == 1:
            return fits[0]
    return None


def _humidity(air: Array, dew_point: Array, unit: str) -> Array:
    present, most = saturation_kpa(TEMPERATURE.converted(np.array([dew_point, air]), unit))
    return np.asarray(100 * present / most)


def by_level(values: dict[str, Array]) -> str | None:
    real = {name: values[name][np.abs(values[name]) < LOWEST_CODE] for name in ("t_in", "t_out") if name in values}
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
        if (np.abs(speeds - step * np.rint(speeds / step)) < ROUNDING + DAVIS_INEXACTNESS * speeds).all()
    ]
    return fits[0] if len(fits) == 1 else None
