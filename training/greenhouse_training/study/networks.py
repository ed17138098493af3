"""The paper's networks and its training recipe (section 2.3, equations 12 to 15).

These networks are so small that torch's overhead is nearly all of their cost. So the seeds of one network are stacked
and trained as one, each with its own weights, order of samples, learning rate and stopping time.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from greenhouse_edge.climate.variables import TARGETS
from greenhouse_training.physics.columns import PAPER_INPUTS

NetworkKind = Literal["Elman", "feed-forward"]

# From the paper.
DEPTHS = (1, 2, 3, 5, 7)
LEARNING_RATE = 0.01
MOMENTUM = 0.9
PATIENCE = 10  # epochs without a gain, before a seed stops

# The paper leaves these open.
WIDTH = 16
BATCH = 16
DECAY = 0.5  # of the learning rate, after DECAY_PATIENCE epochs without a gain
DECAY_PATIENCE = 5
SMALLEST_GAIN = 1e-3
SIGMOID_GAIN = 4  # makes up for a sigmoid's slope of a quarter


def layers_in_words(layers: int) -> str:
    return "1 layer" if layers == 1 else f"{layers} layers"


class TensorExamples(NamedTuple):
    """Scaled windows [sample, step, PAPER_INPUTS] and their targets."""

    windows: Tensor
    targets: Tensor

    def windows_for(self, seeds: int) -> Tensor:
        """The same windows for each seed."""
        return self.windows.expand(seeds, *self.windows.shape)


@dataclass(frozen=True)
class Architecture:
    """One of the networks of the paper's table 2."""

    kind: NetworkKind
    layers: int

    def initial_weights(self, generator: torch.Generator) -> list[Tensor]:
        """For each hidden layer its input weights, bias and (Elman) context weights; then the output's two.

        Orthogonal, steep enough for sigmoids, and centred on inputs of 0.5. Under torch's or Glorot's default, deep
        networks often stop at their first plateau.
        """

        def matrix(rows: int, gain: int) -> Tensor:
            return torch.nn.init.orthogonal_(torch.empty(rows, WIDTH), gain, generator)

        weights = []
        for layer in range(self.layers):
            inward = matrix(WIDTH if layer else len(PAPER_INPUTS), SIGMOID_GAIN)
            context = [matrix(WIDTH, gain=1)] if self.kind == "Elman" else []
            bias = -torch.cat([inward, *context]).sum(dim=0, keepdim=True) / 2
            weights += [inward, bias, *context]
        outward = torch.zeros(WIDTH, len(TARGETS))
        return [*weights, outward, torch.full((1, len(TARGETS)), 0.5)]

    def forward(self, weights: list[Tensor], windows: Tensor) -> Tensor:
        """[seed, sample, target] from windows [seed, sample, step, input]. A feed-forward one sees the last step."""
        _, samples, steps, _ = windows.shape
        following = iter(weights)
        # An Elman layer takes all steps at once, as [seed, step × sample, unit].
        hidden = windows.transpose(1, 2).flatten(1, 2) if self.kind == "Elman" else windows[:, :, -1]
        for _ in range(self.layers):
            inward, bias = next(following), next(following)
            driven = torch.baddbmm(bias, hidden, inward)
            hidden = _recur(driven, next(following), steps) if self.kind == "Elman" else driven.sigmoid()
        outward, bias = following
        at_last_step = hidden[:, -samples:]
        return torch.baddbmm(bias, at_last_step, outward)


def _recur(driven: Tensor, context: Tensor, steps: int) -> Tensor:
    first, *later = driven.view(len(driven), steps, -1, WIDTH).unbind(1)
    states = [first.sigmoid()]  # the context layer starts empty
    for step in later:
        states.append(torch.baddbmm(step, states[-1], context).sigmoid())
    return torch.cat(states, dim=1)


def squared_error(outputs: Tensor, targets: Tensor) -> Tensor:
    """Equation 12, averaged over the samples; one value for each seed."""
    return ((outputs - targets) ** 2).sum(dim=-1).mean(dim=-1) / 2


class _Running(NamedTuple):
    """The seeds that have not stopped. Each tensor has a row for each."""

    seeds: Tensor
    weights: Tensor
    """All of a network's, end to end."""
    velocity: Tensor
    rate: Tensor
    lowest_error: Tensor
    epochs_without_gain: Tensor

    def only(self, kept: Tensor) -> _Running:
        return _Running(*(part[kept] for part in self))


def train(
    architecture: Architecture, training: TensorExamples, validation: TensorExamples, seeds: int, epochs: int
) -> tuple[list[Tensor], Tensor]:
    """The stacked weights at each seed's best validation error, and the epochs that each ran."""
    generators = [torch.Generator().manual_seed(seed) for seed in range(seeds)]
    initial = [architecture.initial_weights(generator) for generator in generators]
    shapes = [weight.shape for weight in initial[0]]

    def unpacked(flat: Tensor) -> list[Tensor]:
        parts = flat.split_with_sizes([shape.numel() for shape in shapes], dim=1)
        return [part.view(-1, *shape) for part, shape in zip(parts, shapes, strict=True)]

    def train_one_epoch(running: _Running) -> None:
        size = len(training.windows)
        orders = torch.stack([torch.randperm(size, generator=generators[seed]) for seed in running.seeds])
        batches = torch.split(training.windows[orders], BATCH, dim=1)
        wanted = torch.split(training.targets[orders], BATCH, dim=1)
        tracked = running.weights.detach().requires_grad_()  # the same memory
        for windows, targets in zip(batches, wanted, strict=True):
            error = squared_error(architecture.forward(unpacked(tracked), windows), targets).sum()
            (slope,) = torch.autograd.grad(error, tracked)  # through all ten steps
            running.velocity.mul_(MOMENTUM).add_(slope)
            running.weights.addcmul_(running.rate, running.velocity, value=-1)  # equations 13 to 15

    best = torch.stack([torch.cat([weight.flatten() for weight in weights]) for weights in initial])
    epochs_run = torch.zeros(seeds, dtype=torch.int64)
    running = _Running(
        seeds=torch.arange(seeds),
        weights=best.clone(),
        velocity=torch.zeros_like(best),
        rate=torch.full((seeds, 1), LEARNING_RATE),
        lowest_error=torch.full((seeds,), math.inf),
        epochs_without_gain=torch.zeros(seeds),
    )
    for epoch in range(1, epochs + 1):
        train_one_epoch(running)
        epochs_run[running.seeds] = epoch
        outputs = architecture.forward(unpacked(running.weights), validation.windows_for(len(running.seeds)))
        error = squared_error(outputs, validation.targets)

        gained = error < running.lowest_error * (1 - SMALLEST_GAIN)
        best[running.seeds[gained]] = running.weights[gained]
        running.lowest_error[gained] = error[gained]
        running.epochs_without_gain[gained] = 0
        running.epochs_without_gain[~gained] += 1
        running.rate[running.epochs_without_gain == DECAY_PATIENCE] *= DECAY
        running = running.only(running.epochs_without_gain < PATIENCE)
        if not len(running.seeds):
            break
    return unpacked(best), epochs_run
