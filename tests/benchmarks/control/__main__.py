"""Compares our controller with a conventional climate computer, in five simulated houses."""

import argparse
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from typing import Any

from tests.benchmarks.control import report
from tests.benchmarks.control.cases import CASES, Case
from tests.benchmarks.control.comparison import Entrant, result
from tests.benchmarks.control.faults import Fault, outcome
from tests.benchmarks.control.plant import compiled
from tests.benchmarks.control.solver_check import LARGEST_MEAN_GAP, gaps
from tests.benchmarks.control.tuning import tune


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="only this house; can be repeated")
    parser.add_argument("--jobs", type=positive, help="how many runs at once (default: one for each core)")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--faults", action="store_true", help="lose or freeze the inside sensor for a day")
    instead.add_argument("--check-solver", action="store_true", help="compare the houses' stepping with LSODA")
    instead.add_argument("--tune", type=positive, metavar="TRIALS", help="tune the rival anew, and save its settings")
    return parser.parse_args()


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def for_each_house(pool: Executor, job: Callable[[Case], Any], cases: list[Case]) -> dict[str, Any]:
    return {case.name: found for case, found in zip(cases, pool.map(job, cases), strict=True)}


def for_each_house_and_variant(
    pool: Executor, job: Callable[[Case, Any], Any], cases: list[Case], variants: Iterable[Any]
) -> dict[str, dict[Any, Any]]:
    runs = {case.name: {variant: pool.submit(job, case, variant) for variant in variants} for case in cases}
    found = {}
    for house, by_variant in runs.items():
        found[house] = {variant: run.result() for variant, run in by_variant.items()}
        print(f"Finished {house}", file=sys.stderr)
    return found


def main() -> None:
    chosen = options()
    cases = [case for name, case in CASES.items() if not chosen.case or name in chosen.case]
    for case in cases:
        compiled(case)  # here, or every worker would compile it
    with ProcessPoolExecutor(chosen.jobs) as pool:
        if chosen.tune:
            report.tuning(for_each_house(pool, partial(tune, trials=chosen.tune), cases))
        elif chosen.faults:
            report.faults(for_each_house_and_variant(pool, outcome, cases, Fault))
        elif chosen.check_solver:
            found = for_each_house(pool, gaps, cases)
            report.solver(found)
            if not all(mean.is_within(LARGEST_MEAN_GAP) for mean, _ in found.values()):
                sys.exit(f"A mean gap is over {LARGEST_MEAN_GAP.celsius} °C or {LARGEST_MEAN_GAP.percent} %.")
        else:
            results = for_each_house_and_variant(pool, result, cases, Entrant)
            report.costs(results)
            report.ratios(results)
            report.conduct(results)


if __name__ == "__main__":
    main()
