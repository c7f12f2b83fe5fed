"""A list of ONNX nodes, and the few idioms that the export is made of.

A value is the name of a tensor with a row for each row and, unless it says otherwise, one column.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

ML_DOMAIN = "ai.onnx.ml"


class Graph:
    """Its names start with `prefix`, which no name outside it may."""

    def __init__(self, prefix: str, numbers: Iterator[int] | None = None) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._prefix, self._numbers = prefix, numbers or itertools.count()
        self.size = 0  # about the bytes of its nodes

    def inner(self) -> "Graph":
        return Graph(self._prefix, self._numbers)

    def new_name(self) -> str:
        return f"{self._prefix}{next(self._numbers)}"

    def add(self, operator: str, *inputs: Any, label: str = "", **attributes: Any) -> str:
        """An input is a value, or an array to hold as a constant. Gives the first output."""
        names = [own if isinstance(own, str) else self.constant(own) for own in inputs]
        outputs = [self.new_name() for _ in range(2 if operator == "StringSplit" else 1)]
        domain = ML_DOMAIN if operator == "LabelEncoder" else None
        name = f"{label} ({outputs[0]})" if label else outputs[0]
        self.nodes.append(
            helper.make_node(operator, names, outputs, name, None, domain, **attributes)
        )
        self.size += self.nodes[-1].ByteSize()
        return outputs[0]

    def constant(self, values: Any) -> str:
        return self.add("Constant", value=numpy_helper.from_array(np.asarray(values)))

    def text(self, text: str) -> str:
        return self.constant(np.array(text, object))

    def cast(self, value: str, to: int) -> str:
        return self.add("Cast", value, to=to)

    def count(self, flags: str) -> str:
        return self.cast(flags, TensorProto.INT64)

    def matches(self, text: str, pattern: str) -> str:
        return self.add("RegexFullMatch", text, pattern=f"(?s){pattern}")

    def any(self, flags: str) -> str:
        """One boolean for the whole tensor, which may be empty."""
        return self.add(
            "Greater", self.add("ReduceSum", self.count(flags), keepdims=0), np.int64(0)
        )

    def look_up(
        self, value: str, keys: Sequence[Any], ids: Sequence[int], otherwise: int, are_texts: bool
    ) -> str:
        if not keys:  # the operator needs one
            keys, ids = ["" if are_texts else 0], [otherwise]
        listed: dict[str, Any] = {"keys_strings" if are_texts else "keys_int64s": keys}
        return self.add("LabelEncoder", value, **listed, values_int64s=ids, default_int64=otherwise)

    def count_below(self, edges: NDArray[np.float64], number: str) -> str:
        """How many of the rising edges lie below each double, by a binary search."""
        rounds = len(edges).bit_length()
        found = self.count(self.add("Less", number, np.float64(-np.inf)))  # zeros
        if rounds == 0:  # a runtime warns of a constant that nothing reads
            return found
        padded = self.constant(np.concatenate([edges, np.full(2**rounds - len(edges), np.inf)]))
        for stride in (np.int64(2**i) for i in reversed(range(rounds))):
            probe = self.add("Gather", padded, self.add("Add", found, stride - 1))
            is_below = self.count(self.add("Less", probe, number))
            found = self.add("Add", found, self.add("Mul", is_below, stride))
        return found

    def stop_where(self, flags: str, complaint: str, ids: str) -> str:
        """Gives `ids` back, unless a flag is set.

        No operator raises, but the standard makes an index out of range an error, and a runtime
        then shows the node's name. Adding the zero keeps the node from being pruned.
        """
        zero = self.add("Gather", np.zeros(1, np.int64), self.count(flags), label=complaint)
        return self.add("Add", ids, zero)
