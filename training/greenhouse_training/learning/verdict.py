"""How a new model does on days that it has not seen, against persistence and the shipped model."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from rich.console import Console
from rich.table import Table

from greenhouse_edge.files import replacing
from greenhouse_edge.forecast.arrays import Array
from greenhouse_edge.forecast.model import Model
from greenhouse_edge.variables import HORIZON_MINUTES, STEPS_PER_DAY
from greenhouse_training.learning.samples import SMALLEST_ERROR, Samples

UNITS = ("°C", "%")
CLEAR_GAIN = 0.99
BATCH = 4096


def mean_errors(model: Model | None, samples: Samples) -> Array:
    """[horizon, target]. Without a model: of persistence."""
    batches = (samples[start : start + BATCH].windows() for start in range(0, len(samples), BATCH))
    change = np.concatenate([model.run(batch)[0][:, 0] for batch in batches]) if model else 0
    errors: Array = np.nanmean(np.abs(change - samples.changes), axis=0)
    return errors


def conclusion(errors: dict[str, Array]) -> str:
    floored = {name: np.maximum(error, SMALLEST_ERROR) for name, error in errors.items()}
    ratios = {name: np.exp(np.nanmean(np.log(floored["new"] / floored[name]))) for name in ("persistence", "shipped")}
    summary = "The new model's error is {persistence:.2f} of persistence's and {shipped:.2f} of the shipped model's. "
    if max(ratios.values()) < CLEAR_GAIN:
        return summary.format(**ratios) + "It is better than both."
    rival = "the shipped model" if ratios["shipped"] >= CLEAR_GAIN else "persistence"
    return summary.format(**ratios) + f"It is NOT better than {rival}: keep the model you have, or train on more days."


def report(model: Model, test: Samples, out: Path, plot: Path) -> None:
    errors = {name: mean_errors(m, test) for name, m in (("persistence", None), ("shipped", Model()), ("new", model))}
    title = f"Mean absolute error on the last {len(test) / STEPS_PER_DAY:.1f} days, held out"
    table = Table("Minutes", *(f"{name}\n{unit}" for unit in UNITS for name in errors), title=title)
    for row, minutes in enumerate(HORIZON_MINUTES):
        table.add_row(str(minutes), *(f"{error[row, target]:.2f}" for target in (0, 1) for error in errors.values()))

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    figure.suptitle(title)
    for target, axes in enumerate(figure.subplots(1, 2)):
        for name, error in errors.items():
            axes.plot(HORIZON_MINUTES, error[:, target], marker=".", label=name)
        axes.set(xlabel="Minutes ahead", ylabel=("Temperature, °C", "Humidity, %")[target], ylim=(0, None))
        axes.legend()
    with replacing(plot) as draft:
        figure.savefig(draft, format="png", dpi=110)
    console = Console(markup=False, highlight=False)
    console.print(table)
    console.print(conclusion(errors), f"Wrote {out} and {plot}", sep="\n", soft_wrap=True)
