"""Trains every network of the study, on all cores, and scores it beside the baselines."""

import multiprocessing
import os
import signal
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from greenhouse_edge.climate.arrays import Array
from greenhouse_training.progress import progress_bar
from greenhouse_training.study import networks
from greenhouse_training.study.experiments import (
    EXTENDED,
    HYBRID,
    MAIN,
    PURE,
    REPEATED,
    TARGETS_IN_WINDOW,
    Examples,
    Experiment,
    StudyOptions,
)
from greenhouse_training.study.metrics import metrics
from greenhouse_training.study.networks import DEPTHS, Architecture, NetworkKind, TensorExamples

KINDS: tuple[NetworkKind, ...] = ("Elman", "feed-forward")
BASELINES = ("persistence", "linear")
PAPERS_BEST = Architecture("Elman", layers=2)
RIDGE = 1e-3  # only enough to make the linear baseline solvable when an input is constant
ELMAN_LAYER_COST = 6  # in feed-forward layers, roughly
MOST_WORKERS = 8  # each loads its own torch


@dataclass(frozen=True)
class Trial:
    """One network to train, from every seed."""

    experiment: Experiment
    architecture: Architecture
    data: str
    options: StudyOptions


class ResultKey(NamedTuple):
    """What a result is of. The defaults are those of a baseline."""

    experiment: str
    model: str
    layers: int = 0
    data: str = PURE


@dataclass(frozen=True)
class TrialResult:
    """What a network or a baseline predicted."""

    key: ResultKey
    experiment: Experiment
    epochs: list[int]
    predictions: dict[str, Array]
    """By stage: [seed, sample, target]."""

    def scores(self, stage: str, target: int) -> dict[str, Array]:
        """Each metric, by seed."""
        truth = self.experiment.stages[stage].targets[:, target]
        seeds = [metrics(predicted[:, target], truth) for predicted in self.predictions[stage]]
        return {name: np.array([seed[name] for seed in seeds]) for name in seeds[0]}


type Results = dict[ResultKey, TrialResult]


def papers_best(experiment: str, data: str) -> ResultKey:
    return ResultKey(experiment, PAPERS_BEST.kind, PAPERS_BEST.layers, data)


def trials(experiments: list[Experiment], options: StudyOptions) -> list[Trial]:
    """The slowest first, so that the cores finish together."""
    found = []
    for experiment in experiments:
        if experiment.name == MAIN:
            architectures = [Architecture(kind, layers) for kind in KINDS for layers in DEPTHS]
        else:
            architectures = [PAPERS_BEST]
        found += [Trial(experiment, each, data, options) for each in architectures for data in (PURE, HYBRID)]
        found += [Trial(experiment, PAPERS_BEST, data, options) for data in (REPEATED, EXTENDED)]
    return sorted(found, key=_work, reverse=True)


def _work(trial: Trial) -> int:
    layer_cost = ELMAN_LAYER_COST if trial.architecture.kind == "Elman" else 1
    cost_of_a_sample = 1 + trial.architecture.layers * layer_cost
    measured = len(trial.experiment.stages["training"])
    return cost_of_a_sample * (measured if trial.data == PURE else 2 * measured)


def _tensors(scaled: tuple[Array, Array]) -> TensorExamples:
    return TensorExamples(*map(torch.from_numpy, scaled))


def _run(trial: Trial) -> TrialResult:
    experiment, architecture, seeds = trial.experiment, trial.architecture, trial.options.seeds
    stages = {stage: _tensors(experiment.scaled(examples)) for stage, examples in experiment.stages.items()}
    training = _tensors(experiment.training_set(trial.data))
    weights, epochs = networks.train(architecture, training, stages["validation"], seeds, trial.options.epochs)
    predictions = {}
    for stage, examples in stages.items():
        outputs = architecture.forward(weights, examples.windows_for(seeds))
        predictions[stage] = experiment.target_scaling.undo(outputs.numpy())
    key = ResultKey(experiment.name, architecture.kind, architecture.layers, trial.data)
    return TrialResult(key, experiment, epochs.tolist(), predictions)


def _baselines(experiment: Experiment) -> list[TrialResult]:
    """Persistence, and ridge regression of the change on the whole window."""

    def persistence(examples: Examples) -> Array:
        return examples.windows[:, -1, TARGETS_IN_WINDOW]

    def regressors(examples: Examples) -> Array:
        windows = experiment.input_scaling.apply(examples.windows)
        return np.column_stack([windows.reshape(len(examples), -1), np.ones(len(examples))])

    training = experiment.stages["training"]
    seen = regressors(training)
    changes = training.targets - persistence(training)
    weights = np.linalg.solve(seen.T @ seen + RIDGE * np.eye(seen.shape[1]), seen.T @ changes)

    def linear(examples: Examples) -> Array:
        predicted: Array = persistence(examples) + regressors(examples) @ weights
        return predicted

    results = []
    for name, predict in zip(BASELINES, (persistence, linear), strict=True):
        as_one_seed = {stage: predict(examples)[None] for stage, examples in experiment.stages.items()}
        results.append(TrialResult(ResultKey(experiment.name, name), experiment, epochs=[0], predictions=as_one_seed))
    return results


def _become_worker() -> None:
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle


def run_trials(experiments: list[Experiment], options: StudyOptions) -> Results:
    results = [result for experiment in experiments for result in _baselines(experiment)]
    todo = trials(experiments, options)
    workers = multiprocessing.get_context("spawn").Pool(min(os.process_cpu_count() or 1, MOST_WORKERS), _become_worker)
    with workers, progress_bar("Training networks", len(todo)) as advance:
        for result in workers.imap_unordered(_run, todo):
            results.append(result)
            advance()
    return {result.key: result for result in sorted(results, key=lambda result: result.key)}
