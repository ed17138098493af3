"""The benchmark's tables, in Markdown."""

from collections.abc import Iterable, Mapping, Sequence
from math import ceil
from statistics import geometric_mean

from tests.benchmarks.control.comparison import Entrant, Result
from tests.benchmarks.control.cost import Amounts
from tests.benchmarks.control.faults import Fault, Outcome
from tests.benchmarks.control.solver_check import Gap

Results = Mapping[str, Mapping[Entrant, Result]]
"""By the name of the house."""

AMOUNT_HEADINGS = {
    "heat_kwh": "Heat, kWh",
    "power_kwh": "Power, kWh",
    "starts": "Starts",
    "light_lost_mj": "Light lost, MJ",
    "warm_celsius_hours": "Warm, °C·h",
    "cold_celsius_hours": "Cold, °C·h",
    "humid_percent_hours": "Humid, %·h",
    "under_average_celsius": "Under average, °C",
}
RATIOS = (
    (Entrant.OURS, Entrant.USUAL),
    (Entrant.OURS, Entrant.TUNED),
    (Entrant.FEEDBACK, Entrant.TUNED),
    (Entrant.OURS, Entrant.FEEDBACK),
)
SHARES_OF_TUNING = (0.25, 0.5, 0.75, 1)


def costs(results: Results) -> None:
    rows = [
        [house, entrant, result.scored.cents, *result.scored]
        for house, entrants in results.items()
        for entrant, result in entrants.items()
    ]
    headings = ["House", "Controller", "Cents", *(AMOUNT_HEADINGS[name] for name in Amounts._fields)]
    _table("The last eight days, for each m² and day", headings, rows)


def ratios(results: Results) -> None:
    by_house = {
        house: [
            *(entrants[one].scored.cents / entrants[other].scored.cents for one, other in RATIOS),
            entrants[Entrant.OURS].first_days.cents / entrants[Entrant.FEEDBACK].first_days.cents,
        ]
        for house, entrants in results.items()
    }
    by_house["geometric mean"] = [geometric_mean(column) for column in zip(*by_house.values(), strict=True)]
    headings = ["House", *(f"{one} ÷ {other}" for one, other in RATIOS), "The same, first three days"]
    _table("One cost divided by another", headings, ([house, *row] for house, row in by_house.items()))


def conduct(results: Results) -> None:
    rows = [
        [
            house,
            entrant,
            found.cpu_ms_a_minute,
            f"{found.share_under_plan:.1%}",
            " ".join([str(found.false_alarm_minutes), *sorted(found.false_alarms)]),
        ]
        for house, entrants in results.items()
        for entrant, result in entrants.items()
        if (found := result.conduct)
    ]
    headings = ["House", "Controller", "CPU, ms a minute", "Scored time under the plan", "Minutes of false alarms"]
    _table("How our controller ran", headings, rows)


def faults(outcomes: Mapping[str, Mapping[Fault, Outcome]]) -> None:
    rows = [
        [house, fault, worst, "no alarm" if minutes is None else minutes]
        for house, by_fault in outcomes.items()
        for fault, (worst, minutes) in by_fault.items()
    ]
    headings = ["House", "Inside sensor", "Furthest outside the band, °C", "Minutes until a sensor alarm"]
    _table("A day with a faulty sensor", headings, rows)


def tuning(trials: Mapping[str, Sequence[float]]) -> None:
    rows = [
        [house, len(cents), cents[0], *(min(cents[: ceil(share * len(cents))]) for share in SHARES_OF_TUNING)]
        for house, cents in trials.items()
    ]
    headings = ["House", "Trials", "Usual", *(f"Best after {share:.0%}" for share in SHARES_OF_TUNING)]
    _table("The rival's cost in cents, as the tuning went on", headings, rows)


def solver(gaps: Mapping[str, tuple[Gap, Gap]]) -> None:
    rows = [[house, *mean, *worst] for house, (mean, worst) in gaps.items()]
    _table("The air's gap from LSODA", ["House", "Mean, °C", "Mean, %", "Worst, °C", "Worst, %"], rows)


def _table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [headings, *([f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for row in cells:
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)), "|")
