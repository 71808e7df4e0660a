"""Writes ONNX nodes as expressions, for what torch cannot trace: text."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx

DOUBLE, INDEX = onnx.TensorProto.DOUBLE, onnx.TensorProto.INT64


@dataclass
class Nodes:
    prefix: str  # of every name made here
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: dict[Any, onnx.TensorProto] = field(default_factory=dict)

    def op(self, kind: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Value:
        """The node's first output. Python's numbers become doubles."""
        made = [f"{self.prefix}{len(self.nodes)}.{at}" for at in range(outputs)]
        names = [x.name if isinstance(x, Value) else self._constant(x) for x in inputs]
        self.nodes.append(onnx.helper.make_node(kind, names, made, **attributes))
        return Value(self, made[0])

    def _constant(self, value: Any) -> str:
        array = np.asarray(float(value) if type(value) is int else value)
        if (key := (array.dtype.kind, repr(array.tolist()))) not in self.constants:
            name = f"{self.prefix}constant{len(self.constants)}"
            self.constants[key] = onnx.numpy_helper.from_array(array, name)
        return self.constants[key].name


@dataclass(frozen=True)
class Value:
    graph: Nodes
    name: str

    def op(self, kind: str, *others: Any, **attributes: Any) -> Value:
        return self.graph.op(kind, self, *others, **attributes)

    def __add__(self, other: Any) -> Value:
        return self.op("Add", other)

    def __sub__(self, other: Any) -> Value:
        return self.op("Sub", other)

    def __mul__(self, other: Any) -> Value:
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> Value:
        return self.op("Div", other)

    def __floordiv__(self, other: Any) -> Value:
        return (self / other).op("Floor")

    def __mod__(self, other: Any) -> Value:
        return self - self // other * other

    def double(self) -> Value:
        return self.op("Cast", to=DOUBLE)

    def among(self, table: np.ndarray, **attributes: Any) -> Value:
        """table[self]"""
        return self.graph.op("Gather", table, self.op("Cast", to=INDEX), **attributes)

    def matches(self, pattern: str) -> Value:
        return self.op("RegexFullMatch", pattern=pattern)

    def cut(self, mark: str, count: int = 2) -> list[Value]:
        """The first pieces of a text between marks. Those that it lacks are empty."""
        pieces = self.op("StringConcat", mark * count).op("StringSplit", delimiter=mark, outputs=2)
        return [pieces.op("Gather", np.int64(at), axis=1) for at in range(count)]

    def require(self, message: str) -> Value:
        """Zeros, if all is true. ONNX cannot raise, but a runtime names the node that fails."""
        return self.op("Not").among(np.zeros(1), name=message)
