"""The paper's networks and its training recipe (section 2.3, equations 12 to 15).

These networks are so small that torch's overhead is nearly all of their cost. So the seeds of one network are stacked
and trained as one, each with its own weights, order of samples, learning rate and stopping time.
"""

import math
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from greenhouse_training.physics.hybrid import INPUTS

Kind = Literal["Elman", "feed-forward"]
DEPTHS = (1, 2, 3, 5, 7)
LEARNING_RATE, MOMENTUM, PATIENCE = 0.01, 0.9, 10
# The paper leaves these open.
WIDTH, BATCH, DECAY, DECAY_PATIENCE, SMALLEST_GAIN = 16, 16, 0.5, 5, 1e-3


@dataclass(frozen=True)
class Architecture:
    kind: Kind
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
            inward = matrix(WIDTH if layer else INPUTS, 4)
            context = [matrix(WIDTH, 1)] if self.kind == "Elman" else []
            weights += [inward, -torch.cat([inward, *context]).sum(dim=0, keepdim=True) / 2, *context]
        return [*weights, torch.zeros(WIDTH, 2), torch.full((1, 2), 0.5)]

    def forward(self, weights: list[Tensor], windows: Tensor) -> Tensor:
        """[seed, sample, 2] from windows [seed, sample, step, INPUTS]. The feed-forward network sees the last step."""
        seeds, samples, steps, _ = windows.shape
        following = iter(weights)
        hidden = windows.transpose(1, 2).flatten(1, 2) if self.kind == "Elman" else windows[:, :, -1]
        for _ in range(self.layers):
            inward, bias = next(following), next(following)
            driven = torch.baddbmm(bias, hidden, inward)
            if self.kind == "Elman":
                context, (first, *later) = next(following), driven.view(seeds, steps, samples, WIDTH).unbind(1)
                states = [first.sigmoid()]  # the context layer starts empty
                for step in later:
                    states.append(torch.baddbmm(step, states[-1], context).sigmoid())
                hidden = torch.cat(states, dim=1)
            else:
                hidden = driven.sigmoid()
        outward, bias = following
        return torch.baddbmm(bias, hidden[:, -samples:], outward)


def squared_error(outputs: Tensor, targets: Tensor) -> Tensor:
    """Equation 12, averaged over the samples; one value for each seed."""
    return ((outputs - targets) ** 2).sum(dim=-1).mean(dim=-1) / 2


def train(
    architecture: Architecture,
    training: tuple[Tensor, Tensor],
    validation: tuple[Tensor, Tensor],
    seeds: int,
    epochs: int,
) -> tuple[list[Tensor], Tensor]:
    """The stacked weights at each seed's best validation error, and the epochs that each ran."""
    generators = [torch.Generator().manual_seed(seed) for seed in range(seeds)]
    initial = [architecture.initial_weights(generator) for generator in generators]
    shapes = [weight.shape for weight in initial[0]]

    def unpacked(flat: Tensor) -> list[Tensor]:
        parts = flat.split_with_sizes([shape.numel() for shape in shapes], dim=1)
        return [part.view(-1, *shape) for part, shape in zip(parts, shapes, strict=True)]

    flat = torch.stack([torch.cat([weight.flatten() for weight in weights]) for weights in initial])
    best, velocity, rate = flat.clone(), torch.zeros_like(flat), torch.full((seeds, 1), LEARNING_RATE)
    lowest, waited, ran = torch.full((seeds,), math.inf), torch.zeros(seeds), torch.zeros(seeds, dtype=torch.int64)
    size, running = len(training[0]), torch.arange(seeds)
    for epoch in range(1, epochs + 1):
        orders = torch.stack([torch.randperm(size, generator=generators[seed]) for seed in running])
        flat.requires_grad_()
        for batch, wanted in zip(*(torch.split(part[orders], BATCH, dim=1) for part in training), strict=True):
            error = squared_error(architecture.forward(unpacked(flat), batch), wanted).sum()
            velocity.mul_(MOMENTUM).add_(torch.autograd.grad(error, flat)[0])  # through all ten steps
            flat.detach().addcmul_(rate, velocity, value=-1)  # equations 13 to 15
        flat = flat.detach()
        outputs = architecture.forward(unpacked(flat), validation[0].expand(len(running), -1, -1, -1))
        error = squared_error(outputs, validation[1])
        improved = error < lowest * (1 - SMALLEST_GAIN)
        best[running[improved]], ran[running] = flat[improved], epoch
        lowest, waited = error.where(improved, lowest), (waited + 1) * ~improved
        rate[waited == DECAY_PATIENCE] *= DECAY
        going = waited < PATIENCE
        flat, velocity, rate, lowest, waited, running = (
            x[going] for x in (flat, velocity, rate, lowest, waited, running)
        )
        if not len(running):
            break
    return unpacked(best), ran
