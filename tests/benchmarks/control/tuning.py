"""Tunes the rival for each house, on the very days that are scored, and keeps the best settings in `tuned/`."""

import json
import warnings
from collections.abc import Sequence
from pathlib import Path

from tests.benchmarks.control.cases import SCORED_DAYS, Case
from tests.benchmarks.control.cost import amounts
from tests.benchmarks.control.rival import Rival
from tests.benchmarks.control.settings import Settings, ranges
from tests.benchmarks.control.trial import Trial
from tests.benchmarks.control.weather import made_up

with warnings.catch_warnings(action="ignore"):  # about plots, which we do not make
    import cma

TUNED = Path(__file__).with_name("tuned")
FIRST_SPREAD = 0.2  # of each range
DECIMALS = 3


def tuned(case: Case) -> Settings:
    return Settings(**json.loads((TUNED / f"{case.name}.json").read_text()))


def tune(case: Case, trials: int) -> list[float]:
    """Searches with CMA-ES, from the customary settings. Gives the cost of each trial."""
    trial, tunable = Trial(case, made_up(case)), ranges(case)
    tried: list[dict[str, float]] = []
    costs: list[float] = []

    def cost(shares: Sequence[float]) -> float:
        chosen = {
            name: round(float(low + share * (high - low)), DECIMALS)
            for (name, (low, high)), share in zip(tunable.items(), shares, strict=True)
        }
        tried.append(chosen)
        costs.append(amounts(trial.run(Rival(case, Settings(**chosen))), case.targets, SCORED_DAYS).cents)
        return costs[-1]

    usual = [(getattr(Settings(), name) - low) / (high - low) for name, (low, high) in tunable.items()]
    cost(usual)
    search = cma.CMAEvolutionStrategy(usual, FIRST_SPREAD, {"bounds": [0, 1], "seed": 1, "verbose": -9})
    while len(costs) < trials:
        generation = search.ask()
        search.tell(generation, [cost(shares) for shares in generation])
    best = tried[costs.index(min(costs))]
    (TUNED / f"{case.name}.json").write_text(json.dumps(best, indent=2) + "\n")
    return costs
