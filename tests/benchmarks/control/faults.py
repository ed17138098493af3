"""Our controller through a day on which the inside sensor is lost, or frozen."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from tests.benchmarks.control import ours
from tests.benchmarks.control.cases import MINUTES_A_DAY, Case
from tests.benchmarks.control.trial import Trial
from tests.benchmarks.control.weather import made_up

ONSET = 4 * MINUTES_A_DAY + 3 * 60  # 03:00 on day five
END = ONSET + MINUTES_A_DAY
INSIDE = ("t_in", "h_in")


class Fault(StrEnum):
    LOST = "lost"
    FROZEN = "frozen"


class Outcome(NamedTuple):
    worst_celsius_outside_band: float
    minutes_to_alarm: int | None


def outcome(case: Case, fault: Fault) -> Outcome:
    instead = dict.fromkeys(INSIDE)

    with ours.started(case, plan=True) as controller:

        def misled(minute: int, reading: dict[str, float]) -> list[float]:
            if minute == ONSET and fault is Fault.FROZEN:
                instead.update({name: reading[name] for name in INSIDE})
            return controller(minute, reading | instead if minute >= ONSET else reading)

        t_in = Trial(case, made_up(case)[:END]).run(misled).t_in[ONSET:]

    outside_band = np.maximum(t_in - case.targets.temperature, case.targets.heat_below - t_in).clip(0)
    alarmed = (
        minutes
        for minutes, alarms in enumerate(controller.alarms[ONSET:])
        if any(name.endswith(INSIDE) for name in alarms)
    )
    return Outcome(float(outside_band.max()), next(alarmed, None))
