"""What the equipment is doing, by its own reports and never by what it was merely asked for."""

from collections.abc import Mapping, Sequence

from greenhouse_edge.actuators.stages import sizes_of
from greenhouse_edge.climate.kinds import KINDS
from greenhouse_edge.config import Config
from greenhouse_edge.config.equipment import Device, Running

Reported = Mapping[str, float | None]
"""Each device's level, by name."""


def positions(config: Config, reported: Reported) -> dict[str, float | None]:
    """The history's columns for equipment, such as `vent`."""
    found: dict[str, float | None] = {}
    for output, devices in config.fitted.items():
        if variable := KINDS[output].variable:
            found.setdefault(variable, mean_level(devices, reported))
    return {kind.variable: found.get(kind.variable) for kind in KINDS.values() if kind.variable}


def consumption(config: Config, reported: Reported) -> dict[str, float | None]:
    """`heat_kw`, `power_kw` and `cost_per_hour`, as far as the config gives kilowatts and prices."""
    heat: list[float] = []
    power: list[float] = []
    for device in config.devices:
        level = reported[device.name]
        if isinstance(device, Running) and device.kilowatts and level is not None:
            (heat if KINDS[device.output].effect == "heats" else power).append(level * device.kilowatts)
    priced = ((heat, config.prices.heat_kwh), (power, config.prices.power_kwh))
    costs = [sum(kilowatts) * price for kilowatts, price in priced if kilowatts and price is not None]
    totals = {"heat_kw": heat, "power_kw": power, "cost_per_hour": costs}
    return {name: round(sum(parts), 2) if parts else None for name, parts in totals.items()}


def shares_of(devices: Sequence[Device]) -> dict[str, float]:
    """Each device's part in the level of their output, by size."""
    sizes = sizes_of([device for device in devices if isinstance(device, Running)])
    total = sum(sizes.values()) or len(devices)
    return {device.name: sizes.get(device.name, 1) / total for device in devices}


def mean_level(devices: Sequence[Device], reported: Reported) -> float | None:
    """None unless all of them report."""
    mean = 0.0
    for name, share in shares_of(devices).items():
        level = reported[name]
        if level is None:
            return None
        mean += share * level
    return round(mean, 3)
