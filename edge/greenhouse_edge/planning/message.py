"""The parts of the `plan` message that describe a chosen plan."""

from greenhouse_edge.actuators.work import consumption
from greenhouse_edge.climate.kinds import KINDS, Output
from greenhouse_edge.climate.numbers import HOUR, MINUTE
from greenhouse_edge.climate.variables import TARGETS
from greenhouse_edge.config import Config
from greenhouse_edge.planning.chooser import Chosen


def described(chosen: Chosen, steered: list[Output], config: Config) -> dict[str, object]:
    levels = {output: chosen.levels[output].astype(float).round(3).tolist() for output in steered}
    now, *later = (dict(zip(TARGETS, row, strict=True)) for row in chosen.sensed.clip(None, 100).round(2).tolist())
    steps = [
        {"minutes": end / MINUTE, "levels": {output: KINDS[output].working(levels[output][step]) for output in steered}}
        | later[step]
        for step, end in enumerate(chosen.steps.ends.tolist())
    ]
    return {"reason": chosen.reason, "steps": steps, **now, **_energy(chosen, config)}


def _energy(chosen: Chosen, config: Config) -> dict[str, float | None]:
    hours = chosen.steps.seconds / HOUR
    full_hours = {
        device.name: float(hours @ chosen.levels[device.output]) if device.output in chosen.levels else None
        for device in config.devices
    }
    taken = consumption(config, full_hours)  # so many hours at so many kilowatts
    return {"heat_kwh": taken["heat_kw"], "power_kwh": taken["power_kw"], "cost": taken["cost_per_hour"]}
