"""A model as an ONNX graph of standard operators: each key goes to an id, and that to its row."""

import functools
import json
from collections.abc import Iterable

import numpy as np
import onnx
from onnx import TensorProto, helper

from catenc import _core
from catenc._export.lookups import Feature, Lookups, Term, Vocabulary, lookups_of
from catenc._export.onnx_graph import ML_DOMAIN, Graph
from catenc._export.onnx_keys import FUNCTIONS, TEXT_OPSET, Input, Keys
from catenc._reports import warn
from catenc._sources import absent
from catenc._text import quoted

MOST_BYTES = 2**31 - 2**20  # of a protocol buffer, less room for all but the nodes
_IR_VERSION = 9  # the oldest that has TEXT_OPSET, so that older runtimes load the file


def onnx_lookups(model: _core.Handle) -> Lookups:
    lookups = lookups_of(model, "ONNX", FUNCTIONS)
    outputs = sum(len(feature.outputs) for feature in lookups.features)
    if not 0 < outputs <= _core.MAX_DENSE_OUTPUTS:
        raise ValueError(
            f"the model has {outputs:,} outputs, and a graph's dense matrix needs from 1 to "
            f"{_core.MAX_DENSE_OUTPUTS:,}; change max_categories= or drop= on a one-hot feature"
        )
    _check_size(sum(feature.values.nbytes for feature in lookups.features))
    return lookups


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise ValueError(
            "the graph would pass the 2 GiB that an ONNX file can hold; split the features between "
            "models, or serve this one from SQL, Python or C"
        )


def _values(graph: Graph, feature: Feature, ids: str, is_missing: str) -> str:
    size, width = feature.vocabulary.size, len(feature.outputs)
    stops = [
        (feature.stops_missing, "missing", None),
        (feature.stops_unseen, "unknown", size),
        (feature.stops_unseen_missing, "unknown", size + 1),
    ]
    for applies, rule, id_ in stops:
        if applies:
            meets = is_missing if id_ is None else graph.add("Equal", ids, np.int64(id_))
            ids = graph.stop_where(meets, feature.complaint(rule), ids)
    if feature.marks is None:
        rows = graph.add("Gather", feature.values, ids)
        return graph.add("Reshape", rows, np.array([0, width], np.int64))
    codes = graph.add("Gather", feature.values[:, 0].astype(np.int64), ids)
    columns = np.arange(width, dtype=np.int64).reshape(1, width)
    values = graph.cast(graph.add("Equal", codes, columns), TensorProto.DOUBLE)
    for mark, number in feature.marks.items():
        is_marked = graph.add("Equal", codes, np.int64(mark))
        values = graph.add("Where", is_marked, np.float64(number), values)
    return values


def add_model(graph: Graph, model: Lookups, inputs: dict[str, Input], opset: int) -> str:
    """Gives the matrix of doubles, with a column for each output."""
    keys = Keys(graph, model, inputs, opset >= TEXT_OPSET)
    if keys.texts and opset < TEXT_OPSET:
        warn(
            f"opset {opset} cannot trim text or read 7.0 as 7, so in {quoted(keys.texts[0])} such "
            f"a key will be unseen; convert with target_opset={{'': {TEXT_OPSET}, "
            f"'{ML_DOMAIN}': 3}}, or tidy the keys first"
        )
    ids: dict[Vocabulary, str] = {}
    is_missing: dict[Vocabulary, str] = {}
    for own in model.vocabularies:
        if isinstance(own, Term):
            ids[own] = keys.of_term(own)
            is_missing[own] = graph.add("Equal", ids[own], np.int64(own.missing_id))
        else:
            either = functools.partial(graph.add, "Or")
            is_missing[own] = functools.reduce(either, [is_missing[part] for part in own.parts])
            ids[own] = keys.of_cross(own, [ids[part] for part in own.parts], is_missing[own])
        _check_size(graph.size)
    blocks = [
        _values(graph, own, ids[own.vocabulary], is_missing[own.vocabulary])
        for own in model.features
        if own.outputs
    ]
    _check_size(graph.size)
    return graph.add("Concat", *blocks, axis=1)


def _unused(name: str, taken: list[str]) -> str:
    while any(other.startswith(name) for other in taken):
        name += "_"
    return name


def onnx_model(model: Lookups, integers: Iterable[str]) -> onnx.ModelProto:
    types = dict.fromkeys(model.inputs, TensorProto.STRING)
    for name in [integers] if isinstance(integers, str) else integers:
        if name not in types:
            raise absent(name, model.inputs)
        types[name] = TensorProto.INT64
    if "" in types:
        raise ValueError("an ONNX input needs a name; name the column that has none, and fit again")
    graph, output = Graph(_unused("catenc_", model.inputs)), "features"
    while output in types:
        output += "_"
    add_model(graph, model, {name: Input(name, own) for name, own in types.items()}, TEXT_OPSET)
    graph.nodes[-1].output[0] = output
    names = [name for feature in model.features for name in feature.outputs]
    whole = helper.make_graph(
        graph.nodes,
        "catenc",
        [helper.make_tensor_value_info(name, own, ["rows", 1]) for name, own in types.items()],
        [helper.make_tensor_value_info(output, TensorProto.DOUBLE, ["rows", len(names)])],
    )
    made = helper.make_model(
        whole,
        opset_imports=[helper.make_opsetid("", TEXT_OPSET), helper.make_opsetid(ML_DOMAIN, 2)],
        ir_version=_IR_VERSION,
        producer_name="catenc",
        producer_version=_core.VERSION,
    )
    helper.set_model_props(made, {"outputs": json.dumps(names)})
    return made
