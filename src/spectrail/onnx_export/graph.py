"""Building an ONNX graph from ordinary arithmetic, in double precision."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSET = 17


class NoOnnxFormError(Exception):
    """A step or a model, in these settings, cannot be written as ONNX."""


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def node(self, operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Value:
        """The first output. Inputs that are not values of the graph become its constants."""
        names = [each.name if isinstance(each, Value) else self._constant(each) for each in inputs]
        results = [f"v{len(self.nodes)}_{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(operator, names, results, **attributes))
        return Value(self, results[0])

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.int64 if array.dtype.kind in "iu" else np.float64)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name


@dataclass(frozen=True)
class Value:
    """(rows, columns), unless a comment says otherwise."""

    graph: Graph
    name: str

    def op(self, operator: str, *others: Any, **attributes: Any) -> Value:
        return self.graph.node(operator, self, *others, **attributes)

    def _with(self, operator: str, other: Any) -> Value:
        return self.op(operator, other if isinstance(other, Value) else np.asarray(other, float))

    def __add__(self, other: Any) -> Value:
        return self._with("Add", other)

    def __sub__(self, other: Any) -> Value:
        return self._with("Sub", other)

    def __mul__(self, other: Any) -> Value:
        return self._with("Mul", other)

    def __truediv__(self, other: Any) -> Value:
        return self._with("Div", other)

    def __matmul__(self, other: Any) -> Value:
        return self._with("MatMul", other)

    def columns(self, indices: Any) -> Value:
        return self.op("Gather", np.asarray(indices, np.int64), axis=1)

    def mean(self) -> Value:
        return self.op("ReduceMean", axes=[1])

    def sum(self) -> Value:
        return self.op("ReduceSum", [1])

    def largest(self) -> Value:
        return self.op("ReduceMax", axes=[1])

    def ranked(self, rank: int, axis: int = 1) -> Value:
        """The value at this rank from the lowest; the axis is dropped."""
        return self.op("TopK", [rank + 1], axis=axis, largest=0, outputs=2).op(
            "Gather", rank, axis=axis
        )

    def as_type(self, kind: int) -> Value:
        return self.op("Cast", to=kind)


def side_by_side(values: list[Value]) -> Value:
    return values[0].op("Concat", *values[1:], axis=1)
