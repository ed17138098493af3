"""One of the paper's networks in an ordinary torch loop: the study's rival for speed, and its check for correctness."""

import copy

import torch
from torch import nn

from greenhouse_training.study import networks


class Plain(nn.Module):
    def __init__(self, architecture, generator):
        super().__init__()
        self.elman, self.layers = architecture.kind == "Elman", architecture.layers
        self.weights = nn.ParameterList(architecture.initial_weights(generator))

    def forward(self, windows):
        weights = iter(self.weights)
        hidden = windows if self.elman else windows[:, -1]
        for _ in range(self.layers):
            hidden = hidden @ next(weights) + next(weights)
            if self.elman:
                context, states = next(weights), [torch.zeros(len(windows), networks.WIDTH)]
                for step in hidden.unbind(1):
                    states.append(torch.addmm(step, states[-1], context).sigmoid())
                hidden = torch.stack(states[1:], dim=1)
            else:
                hidden = hidden.sigmoid()
        return (hidden[:, -1] if self.elman else hidden) @ next(weights) + next(weights)


def train(architecture, training, validation, seed, epochs):
    generator = torch.Generator().manual_seed(seed)
    network = Plain(architecture, generator)
    optimiser = torch.optim.SGD(network.parameters(), lr=0.01, momentum=0.9)
    best, lowest, waited, ran = None, float("inf"), 0, 0
    while ran < epochs and waited < 10:
        for batch in torch.randperm(len(training[0]), generator=generator).split(networks.BATCH):
            optimiser.zero_grad()
            nn.functional.mse_loss(network(training[0][batch]), training[1][batch]).backward()
            optimiser.step()
        with torch.no_grad():
            error = nn.functional.mse_loss(network(validation[0]), validation[1])
        ran, waited = ran + 1, waited + 1
        if error < lowest * (1 - networks.SMALLEST_GAIN):
            best, lowest, waited = copy.deepcopy(network), error, 0
        if waited == networks.DECAY_PATIENCE:
            optimiser.param_groups[0]["lr"] *= networks.DECAY
    return best, ran
