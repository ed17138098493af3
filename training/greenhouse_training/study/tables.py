"""The study's tables."""

from dataclasses import dataclass

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_training.physics.calibration import HOUSE_BOUNDS, PAPER_BOUNDS, pieces
from greenhouse_training.study.experiments import EXTENDED, HYBRID, MAIN, PURE, REPEATED, Experiment, only
from greenhouse_training.study.networks import DEPTHS, layers_in_words
from greenhouse_training.study.published import TABLES
from greenhouse_training.study.trials import BASELINES, ResultKey, Results, papers_best
from greenhouse_training.target_names import EACH_TARGET, TARGET_NAMES, TARGET_SYMBOLS

type TableCell = str | float | Array
"""An array holds a value for each seed."""


@dataclass(frozen=True)
class ReportTable:
    """One table of the report."""

    name: str
    """Of its CSV file."""
    title: str
    header: list[str]
    rows: list[list[TableCell]]


def papers_table(number: int, results: Results) -> ReportTable:
    paper = TABLES[number]
    unit = TARGET_SYMBOLS[paper.target]
    ours = ["MAPE, %", f"MSE, ({unit})²", "R²", "1 − SSE/SST", f"RMSE, {unit}", f"MAE, {unit}", "Epochs"]
    theirs = ["Paper's MAPE", "Paper's MSE", "Paper's R²"]
    unpublished = [""] * len(theirs)

    def measured(key: ResultKey) -> list[TableCell]:
        return [*results[key].scores(paper.stage, paper.target).values(), np.array(results[key].epochs)]

    rows: list[list[TableCell]] = []
    for layers, *published in zip(DEPTHS, paper.mape, paper.mse, paper.r2, strict=True):
        key = ResultKey(MAIN, paper.kind, layers, HYBRID)
        rows.append([f"hybrid, {layers_in_words(layers)}", *measured(key), *published])
    for layers in DEPTHS:
        key = ResultKey(MAIN, paper.kind, layers, PURE)
        rows.append([f"pure, {layers_in_words(layers)}", *measured(key), *unpublished])
    for baseline in BASELINES:
        rows.append([baseline, *measured(ResultKey(MAIN, baseline)), *unpublished])
    title = f"Table {number}. Inside {TARGET_NAMES[paper.target]}, {paper.kind} networks, {paper.stage} stage"
    return ReportTable(f"table_{number:02}", title, ["Model", *ours, *theirs], rows)


def hybrid_table(experiments: list[str], results: Results) -> ReportTable:
    data_sets = (PURE, REPEATED, HYBRID, EXTENDED)
    rows: list[list[TableCell]] = []
    for experiment in experiments:
        keys = [papers_best(experiment, data) for data in data_sets]
        keys += [ResultKey(experiment, baseline) for baseline in BASELINES]
        for target in EACH_TARGET:
            errors = [results[key].scores("test", target)["RMSE"] for key in keys]
            rows.append([experiment, f"{TARGET_NAMES[target]}, {TARGET_SYMBOLS[target]}", *errors])
    title = "The two-layer Elman network with and without synthetic data"
    return ReportTable("hybrid_against_pure", title, ["Data", "Test RMSE of", *data_sets, *BASELINES], rows)


def physics_fit_table(main: Experiment, grid: Array) -> ReportTable:
    parts = {"Training": pieces(only(grid, main.training_rows)), "Held out": pieces(only(grid, ~main.training_rows))}
    forms = {"paper's form": main.houses[HYBRID], "extended form": main.houses[EXTENDED], "holding the start": None}
    rows = []
    for name, house in forms.items():
        row: list[TableCell] = [name]
        for part in parts.values():
            row.extend(part.rmse(house) if part else [np.nan for _ in EACH_TARGET])
        rows.append(row)
    header = ["Model", *(f"{part}, {unit}" for part in parts for unit in TARGET_SYMBOLS)]
    return ReportTable("physics_fit", "RMSE of the physics model running free for up to six hours", header, rows)


def physics_parameters_table(main: Experiment) -> ReportTable:
    rows: list[list[TableCell]] = []
    for name, bound in PAPER_BOUNDS.items():
        rows.append([name, getattr(main.houses[HYBRID], name), "", bound.low, bound.high])
    for name, bound in HOUSE_BOUNDS.items():
        rows.append([name, "", getattr(main.houses[EXTENDED], name), bound.low, bound.high])
    header = ["Name", "Paper's form", "Extended form", "Lowest", "Highest"]
    return ReportTable("physics_parameters", "Parameters", header, rows)
