"""`greenhouse train`: a model for one house, from its history and simulated houses."""

from pathlib import Path

import numpy as np
import torch

from greenhouse_edge.errors import UserError, log
from greenhouse_edge.files import check_output
from greenhouse_edge.history.csv_file import read_history
from greenhouse_edge.variables import HORIZON_STEPS, STEPS_PER_DAY
from greenhouse_training.learning.export import export
from greenhouse_training.learning.fitting import Recipe, fit
from greenhouse_training.learning.network import Network, Shape
from greenhouse_training.learning.samples import measured_samples, simulated_samples
from greenhouse_training.physics.synthetic import random_houses, simulate
from greenhouse_training.progress import progress_bar

HOUSES, DAYS = 100, 8


def train(history: Path, out: Path, seed: int, steps: int) -> None:
    check_output(out, history)
    samples = measured_samples(read_history(history))
    if len(samples) < STEPS_PER_DAY:
        raise UserError(f"{history} has {len(samples)} usable windows; training needs a day of 5-minute rows or more")
    cut = int(0.85 * len(samples))
    training, validation = samples[: cut - HORIZON_STEPS].reweighted(), samples[cut:].reweighted()
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    simulated = simulated_samples(simulate(random_houses(rng, HOUSES), HOUSES, DAYS, rng))
    network = Network(Shape())
    with progress_bar("Training", steps) as advance:
        fit(network, [(training, 0.25), (simulated, 0.75)], Recipe(steps), rng, validation, advance)
    export(network, out, {"measured": history.name, "seed": seed, "steps": steps})
    log.info("wrote %s", out)
