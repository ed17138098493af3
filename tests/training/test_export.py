from pathlib import Path

import numpy as np
import pytest
import torch

from greenhouse_edge import config
from greenhouse_edge.forecast.model import SHIPPED_MODEL, Model
from greenhouse_edge.house.nameplates import building
from greenhouse_edge.importing.reader import read_history
from greenhouse_training.learning.export import export, load_network
from greenhouse_training.learning.fitting import Portion, Recipe, fit
from greenhouse_training.learning.network import Network, NetworkShape
from greenhouse_training.learning.samples import measured_samples

torch.set_num_threads(1)


@pytest.fixture(scope="module")
def samples(history_csv):
    return measured_samples(read_history(history_csv))


def assert_same_in_onnx(network, path, samples):
    windows = samples[::9].windows()
    for ours, theirs in zip(network(torch.from_numpy(windows)), Model(path).run(windows), strict=True):
        np.testing.assert_allclose(theirs, ours.detach(), atol=2e-4, rtol=1e-4)
    # A network that ignored the older steps would agree even with a wrong recurrence.
    forgetful = windows.copy()
    forgetful[:, :5] = 0
    assert np.abs(Model(path).run(forgetful)[0] - Model(path).run(windows)[0]).max() > 2e-3


def test_the_shipped_weights_run_the_same_in_torch_and_onnx(samples):
    assert_same_in_onnx(load_network(SHIPPED_MODEL), SHIPPED_MODEL, samples)


@pytest.mark.parametrize(
    ("cell", "physics"), [("elman", None), ("gru", None), ("lstm", None), ("elman", building(config.House()))]
)
def test_a_trained_network_runs_the_same_in_onnx(tmp_path, samples, cell, physics):
    torch.manual_seed(0)
    network = Network(NetworkShape(cell, width=16, head=16, physics=physics))
    fit(network, [Portion(samples, 1)], Recipe(steps=80, batch=64, learning_rate=0.02), np.random.default_rng(0))
    export(network, tmp_path / "m.onnx", {})
    assert_same_in_onnx(load_network(tmp_path / "m.onnx"), tmp_path / "m.onnx", samples)
    assert_same_in_onnx(network, tmp_path / "m.onnx", samples)


def test_a_serial_hybrid_of_the_first_release_still_forecasts():
    """Its physics is in its graph, and its metadata name parameters that no longer exist."""
    released = Path(__file__).parents[1] / "released"
    windows = measured_samples(read_history(released / "simulated-history.csv"))[::100].windows()
    change, _ = Model(released / "serial-hybrid.onnx").run(windows)
    np.testing.assert_allclose(change[:, 0, -1], np.loadtxt(released / "serial-hybrid-changes.txt"), atol=1e-3)
