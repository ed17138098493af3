"""Writes a network as one ONNX file, and reads it back.

The graph is written directly: torch's exporters unroll the recurrence, which runs three to four times slower.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx import TensorProto, ValueInfoProto, helper, numpy_helper

from greenhouse_edge.climate.variables import WINDOW_STEPS
from greenhouse_edge.forecast.features.definitions import EVERY_STEP, FEATURES, LARGEST_INPUT, TARGET_UNITS
from greenhouse_edge.forecast.model import FORMAT_VERSION, UNSEALED, Model, seal
from greenhouse_edge.house.parameters import HouseParameters
from greenhouse_edge.system.files import replacing
from greenhouse_training.learning import serial
from greenhouse_training.learning.graph import Graph, GraphValue
from greenhouse_training.learning.network import CHANGE_SHAPE, MEDIAN, WIDTHS, Network, NetworkShape

IR_VERSION, OPSET = 8, 17  # old enough for every onnxruntime that runs on a Pi


class OnnxCell(NamedTuple):
    """How ONNX computes what one of torch's recurrent cells does."""

    operator: str
    gates: list[int]
    """Where each of ONNX's gates is among torch's."""
    attributes: dict[str, Any]


CELLS = {
    "elman": OnnxCell("RNN", gates=[0], attributes={}),
    "gru": OnnxCell("GRU", gates=[1, 0, 2], attributes={"linear_before_reset": 1}),
    "lstm": OnnxCell("LSTM", gates=[0, 3, 1, 2], attributes={}),
}


def _recurrence(graph: Graph, inputs: GraphValue, weights: Mapping[str, GraphValue], shape: NetworkShape) -> GraphValue:
    """The last layer's state after the last step."""
    cell = CELLS[shape.cell]
    order = [gate * shape.width + unit for gate in cell.gates for unit in range(shape.width)]

    def reordered(name: str, layer: int) -> GraphValue:
        """With the axis that ONNX has for the direction."""
        return graph.op("Unsqueeze", weights[f"recurrent.{name}_l{layer}"].take(order, axis=0), [0])

    sequence = graph.op("Transpose", inputs, perm=[1, 0, 2])
    for layer in range(shape.layers):
        inward = reordered("weight_ih", layer)
        context = reordered("weight_hh", layer)
        bias = graph.op("Concat", reordered("bias_ih", layer), reordered("bias_hh", layer), axis=1)
        states = graph.op(cell.operator, sequence, inward, context, bias, hidden_size=shape.width, **cell.attributes)
        sequence = graph.op("Squeeze", states, [1])
    return sequence.take(-1, axis=0)


def _trace(network: Network) -> Graph:
    """`Network.forward`, node by node."""
    graph = Graph()
    weights = {name: graph.constant(tensor.numpy(), name) for name, tensor in network.state_dict().items()}

    def linear(name: str, inputs: GraphValue) -> GraphValue:
        return graph.op("Gemm", inputs, weights[f"{name}.weight"], weights[f"{name}.bias"], transB=1)

    window = GraphValue(graph, "window")

    def read(step: int, column: int, default: float) -> GraphValue:
        return window.take(step, axis=1).take([column], axis=1).or_else(default)

    scaled = (window - weights["centre"]) * weights["gain"]
    inputs = scaled.or_else(0.0).clip(-LARGEST_INPUT, LARGEST_INPUT)
    steps = graph.op("Slice", inputs, [0], [EVERY_STEP], [2])  # the start, the end and the axis
    context = _recurrence(graph, steps, weights, network.shape)
    newest = inputs.take(-1, axis=1)
    mixed = linear("mix", graph.op("Concat", context, newest, axis=1))
    if house := network.shape.physics:
        mixed = mixed + linear("from_physics", graph.op("Concat", *serial.expected_changes(house, read), axis=1))
    hidden = graph.op("Relu", linear("hidden", graph.op("Relu", mixed)))
    state = graph.op("Concat", hidden, context, axis=1, output="state")

    raw = graph.op("Reshape", linear("out", state), [-1, *CHANGE_SHAPE])
    median = raw.take(MEDIAN, axis=1)
    widths = graph.op("Softplus", raw.take(WIDTHS, axis=1))
    change = graph.op("Concat", median, widths, axis=1)
    units = graph.op("Exp", window.take(-1, axis=1).take(TARGET_UNITS, axis=1))
    graph.op("Mul", change * weights["growth"], graph.op("Unsqueeze", units, [1, 2]), output="change")
    return graph


def _batch_of(name: str, *sizes: int) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *sizes])


def _by_name(shape: NetworkShape) -> dict[str, object]:
    return asdict(shape) | {"physics": shape.physics._asdict() if shape.physics else None}


def export(network: Network, path: Path, provenance: Mapping[str, object]) -> None:
    if not all(tensor.isfinite().all() for tensor in network.state_dict().values()):
        raise ArithmeticError("training diverged, so no model was written")
    graph = _trace(network)
    window = _batch_of("window", WINDOW_STEPS, len(FEATURES))
    change = _batch_of("change", *CHANGE_SHAPE)
    state = _batch_of("state", network.out.in_features)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "greenhouse", [window], [change, state], graph.constants),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="greenhouse-edge",
    )
    metadata = {"features": FEATURES, "network": _by_name(network.shape), "provenance": provenance}
    texts = {key: json.dumps(value) for key, value in metadata.items()}
    helper.set_model_props(model, {"format_version": str(FORMAT_VERSION), **texts, "checksum": UNSEALED.decode()})
    onnx.checker.check_model(model)
    with replacing(path, keep_old=True) as draft:
        draft.write(seal(model.SerializeToString()))


def load_network(path: Path) -> Network:
    """The torch network that a model file was exported from."""
    shape = json.loads(Model(path).metadata["network"])
    if shape.get("physics"):
        shape["physics"] = HouseParameters(**shape["physics"])
    network = Network(NetworkShape(**shape))
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}
    network.load_state_dict({name: torch.tensor(np.array(stored[name])) for name in network.state_dict()})
    return network
