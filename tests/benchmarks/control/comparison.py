"""The four controllers that are compared, and what each achieves in one house."""

from enum import StrEnum
from statistics import fmean
from typing import NamedTuple

from tests.benchmarks.control import ours
from tests.benchmarks.control.cases import FIRST_DAYS, MINUTES, SCORED_DAYS, Case
from tests.benchmarks.control.cost import Amounts, amounts
from tests.benchmarks.control.rival import Rival
from tests.benchmarks.control.settings import Settings
from tests.benchmarks.control.trial import Trial
from tests.benchmarks.control.tuning import tuned
from tests.benchmarks.control.weather import made_up


class Entrant(StrEnum):
    OURS = "ours"
    FEEDBACK = "feedback alone"
    TUNED = "rival, tuned"
    USUAL = "rival, usual"


class Conduct(NamedTuple):
    """What only our controller has. No fault is made, so every alarm about one is false."""

    cpu_ms_a_minute: float
    share_under_plan: float
    false_alarm_minutes: int
    false_alarms: set[str]


class Result(NamedTuple):
    scored: Amounts
    first_days: Amounts
    conduct: Conduct | None


def result(case: Case, entrant: Entrant) -> Result:
    trial = Trial(case, made_up(case))
    if entrant in (Entrant.TUNED, Entrant.USUAL):
        trace = trial.run(Rival(case, tuned(case) if entrant is Entrant.TUNED else Settings()))
        conduct = None
    else:
        with ours.started(case, plan=entrant is Entrant.OURS) as controller:
            trace = trial.run(controller)
        conduct = Conduct(
            cpu_ms_a_minute=1000 * controller.cpu_seconds / MINUTES,
            share_under_plan=fmean(mode == "plan" for mode in controller.modes[SCORED_DAYS]),
            false_alarm_minutes=sum(map(bool, controller.alarms)),
            false_alarms=set().union(*controller.alarms),
        )
    return Result(amounts(trace, case.targets, SCORED_DAYS), amounts(trace, case.targets, FIRST_DAYS), conduct)
