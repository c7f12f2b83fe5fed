"""An encoder as a step of a pipeline that skl2onnx converts.

The step gives float32, as skl2onnx's own encoders do and its trees need, unless an input is double.
"""

from typing import Any

import numpy as np
from onnx import TensorProto, helper
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType, guess_proto_type

from catenc._export.onnx import add_model, onnx_lookups
from catenc._export.onnx_graph import Graph
from catenc._export.onnx_keys import Input
from catenc._text import quoted

_OLDEST_OPSET = 13


def _output_type(inputs: list[Any]) -> Any:
    is_wide = any(isinstance(own.type, DoubleTensorType) for own in inputs)
    return DoubleTensorType if is_wide else FloatTensorType


def declare_output(scope: Any, inputs: list[Any]) -> list[Any]:
    return [scope.declare_local_variable("encoded", _output_type(inputs)())]


def set_shape(operator: Any) -> None:
    width = len(operator.raw_operator.get_feature_names_out())
    operator.outputs[0].type = _output_type(operator.inputs)([None, width])


def _places(encoder: Any, inputs: list[Any], wanted: list[str]) -> dict[str, tuple[Any, int]]:
    """Each column's variable, and its place there. As in `transform`, names come first."""
    widths = [own.type.shape[1] if len(own.type.shape) == 2 else 1 for own in inputs]
    if widths == [None]:
        widths = [encoder.n_features_in_]
    places = [
        (own, i) for own, width in zip(inputs, widths, strict=True) for i in range(width or 1)
    ]
    named = {
        own.raw_name: (own, 0) for own, width in zip(inputs, widths, strict=True) if width == 1
    }
    if all(name in named for name in wanted):
        return named
    if len(places) != encoder.n_features_in_:
        lacking = next(name for name in wanted if name not in named)
        raise ValueError(
            f"no input is named {quoted(lacking)}, and there are {len(places)} columns where the "
            f"encoder was fitted on {encoder.n_features_in_}; list it in initial_types"
        )
    if hasattr(encoder, "feature_names_in_"):
        return dict(zip(encoder.feature_names_in_, places, strict=True))
    numbered = zip(map(str, encoder._labels or range(len(places))), places, strict=True)
    return dict(numbered) | {f"x{i}": place for i, place in enumerate(places)}


def _column(graph: Graph, variable: Any, place: int) -> Input:
    if len(variable.type.shape) == 2:
        value = graph.add("Gather", variable.onnx_name, np.array([place], np.int64), axis=1)
    else:
        value = graph.add("Reshape", variable.onnx_name, np.array([-1, 1], np.int64))
    kind = guess_proto_type(variable.type)
    if kind in (TensorProto.STRING, TensorProto.INT64, TensorProto.FLOAT, TensorProto.DOUBLE):
        return Input(value, kind)
    return Input(graph.cast(value, TensorProto.INT64), TensorProto.INT64)


def convert(scope: Any, operator: Any, container: Any) -> None:
    if container.target_opset < _OLDEST_OPSET:
        raise ValueError(f"catenc's encoders need a target_opset of {_OLDEST_OPSET} or later")
    encoder = operator.raw_operator
    model, passed = onnx_lookups(encoder.model_._handle), encoder._passed or []
    graph = Graph(scope.get_unique_variable_name("catenc") + "_n")
    places = _places(encoder, operator.inputs, [*model.inputs, *passed])
    columns = {name: _column(graph, *places[name]) for name in [*model.inputs, *passed]}
    for name in passed:
        if columns[name].type == TensorProto.STRING:
            raise ValueError(
                f"column {quoted(name)} is text, so a matrix of numbers cannot pass it through; "
                "give it a feature, or drop it"
            )
    blocks = [add_model(graph, model, columns, container.target_opset)]
    blocks += [columns[name].value for name in passed]
    kind = guess_proto_type(operator.outputs[0].type)
    graph.add("Concat", *(graph.cast(block, kind) for block in blocks), axis=1)
    graph.nodes[-1].output[0] = operator.outputs[0].full_name
    for node in graph.nodes:
        container.add_node(
            node.op_type,
            list(node.input),
            list(node.output),
            op_domain=node.domain,
            op_version=2 if node.domain else None,
            name=node.name,
            **{own.name: helper.get_attribute_value(own) for own in node.attribute},
        )
