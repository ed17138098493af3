"""Builds an ONNX graph from ordinary arithmetic."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper


class Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Any, name: str | None = None) -> "Value":
        """Lists of integers are axes and indices; all else is float32."""
        array = np.asarray(value, np.int64 if isinstance(value, list | np.integer) else np.float32)
        self.constants.append(numpy_helper.from_array(array, name or f"c{len(self.constants)}"))
        return Value(self, self.constants[-1].name)

    def op(self, kind: str, *inputs: Any, outputs: tuple[str, ...] = (), **attributes: Any) -> "Value":
        """Add a node, and return its last output."""
        names = [(x if isinstance(x, Value) else self.constant(x)).name for x in inputs]
        outputs = outputs or (f"v{len(self.nodes)}",)
        self.nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return Value(self, outputs[-1])


def _operator(kind: str, reflected: bool = False) -> Callable[["Value", Any], "Value"]:
    return lambda self, other: self.graph.op(kind, *((other, self) if reflected else (self, other)))


class Value:
    """A tensor in a graph."""

    __array_ufunc__ = None  # numpy scalars leave the arithmetic to us
    __add__ = __radd__ = _operator("Add")
    __mul__ = __rmul__ = _operator("Mul")
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", reflected=True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", reflected=True)
    __pow__, __rpow__ = _operator("Pow"), _operator("Pow", reflected=True)

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name

    def __abs__(self) -> "Value":
        return self.graph.op("Abs", self)

    def clip(self, low: float, high: float) -> "Value":
        return self.graph.op("Clip", self, low, high)

    def take(self, index: int | list[int], axis: int) -> "Value":
        return self.graph.op("Gather", self, index if isinstance(index, list) else np.int64(index), axis=axis)

    def or_else(self, default: Any) -> "Value":
        """`default` in place of NaN."""
        return self.graph.op("Where", self.graph.op("IsNaN", self), default, self)
