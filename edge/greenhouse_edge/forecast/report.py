"""How a backtest did against "nothing will change", as a table and as a picture."""

import math
from pathlib import Path

from greenhouse_edge.climate.variables import TABLE, TARGETS
from greenhouse_edge.forecast.evaluation import SCORED_MINUTES, Evaluation
from greenhouse_edge.system.files import replacing


def score_table(evaluation: Evaluation) -> str:
    ours, unchanged = evaluation.mean_errors()
    headings = [f"{TABLE[target].label}, {TABLE[target].quantity.symbol}" for target in TARGETS]
    lines = [
        "Mean error of the forecast, that of assuming no change, and their ratio:",
        " " * 7 + "".join(f"{heading:>29}" for heading in headings),
        f"{'Minutes':>7}" + f"{_columns('forecast', 'no change', 'ratio'):>29}" * len(TARGETS),
    ]
    for minutes, its_own, its_unchanged in zip(SCORED_MINUTES, ours, unchanged, strict=True):
        cells = [_cell(*pair) for pair in zip(its_own, its_unchanged, strict=True)]
        lines.append(f"{minutes:>7}" + "".join(f"{cell:>29}" for cell in cells))
    ratio, coverage = evaluation.error(), evaluation.coverage()
    return "\n".join([*lines, f"Overall ratio: {ratio:.2f}. The 90 % interval held {coverage:.0%} of the outcomes."])


def _cell(ours: float, unchanged: float) -> str:
    if math.isnan(unchanged):
        return "not measured"
    return _columns(f"{ours:.2f}", f"{unchanged:.2f}", f"{ours / unchanged:.2f}" if unchanged else "-")


def _columns(ours: str, unchanged: str, ratio: str) -> str:
    return f"{ours:>8}  {unchanged:>9}  {ratio:>5}"


def draw_score(evaluation: Evaluation, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    ours, unchanged = evaluation.mean_errors()
    for column, (target, axes) in enumerate(zip(TARGETS, figure.subplots(1, len(TARGETS)), strict=True)):
        axes.plot(SCORED_MINUTES, unchanged[:, column], "s--", color="grey", label="Assuming no change")
        axes.plot(SCORED_MINUTES, ours[:, column], "o-", color="seagreen", label="The forecast")
        axes.set(title=TABLE[target].label, xlabel="Minutes ahead", xticks=SCORED_MINUTES, ylim=(0, None))
        axes.set_ylabel(f"Mean error, {TABLE[target].quantity.symbol}")
        axes.legend(frameon=False)
    with replacing(path, keep_old=True) as file:
        figure.savefig(file, format=path.suffix.removeprefix(".").lower(), dpi=120)
