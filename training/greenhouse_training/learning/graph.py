"""Builds an ONNX graph from ordinary arithmetic."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper


class Graph:
    """The nodes and constants so far."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Any, name: str | None = None) -> GraphValue:
        """Lists of integers are axes and indices; all else is float32."""
        array = np.asarray(value, np.int64 if isinstance(value, list | np.integer) else np.float32)
        name = name or f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return GraphValue(self, name)

    def op(self, kind: str, *inputs: Any, output: str | None = None, **attributes: Any) -> GraphValue:
        """Add a node. An input that is not yet in the graph becomes a constant."""
        values = [given if isinstance(given, GraphValue) else self.constant(given) for given in inputs]
        output = output or f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, [value.name for value in values], [output], **attributes))
        return GraphValue(self, output)


def _operator(kind: str, reflected: bool = False) -> Callable[[GraphValue, Any], GraphValue]:
    def apply(value: GraphValue, other: Any) -> GraphValue:
        return value.graph.op(kind, other, value) if reflected else value.graph.op(kind, value, other)

    return apply


class GraphValue:
    """A tensor in a graph."""

    __array_ufunc__ = None  # numpy scalars leave the arithmetic to us
    __add__ = __radd__ = _operator("Add")
    __mul__ = __rmul__ = _operator("Mul")
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", reflected=True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", reflected=True)
    __pow__, __rpow__ = _operator("Pow"), _operator("Pow", reflected=True)

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph = graph
        self.name = name

    def __abs__(self) -> GraphValue:
        return self.graph.op("Abs", self)

    def clip(self, low: float, high: float) -> GraphValue:
        return self.graph.op("Clip", self, low, high)

    def take(self, index: int | list[int], axis: int) -> GraphValue:
        return self.graph.op("Gather", self, index if isinstance(index, list) else np.int64(index), axis=axis)

    def or_else(self, default: Any) -> GraphValue:
        """`default` in place of NaN."""
        return self.graph.op("Where", self.graph.op("IsNaN", self), default, self)
