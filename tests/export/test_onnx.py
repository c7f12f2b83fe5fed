"""Each graph runs on onnxruntime, and must give the bits of `transform`."""

import json
import math

import catenc
import lightgbm
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import skl2onnx
from onnxmltools.convert.lightgbm.operator_converters.LightGbm import convert_lightgbm
from random_models import BINS, assert_same_bits, expected, fitted, random_model
from skl2onnx.common import data_types
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

onnxruntime.set_default_logger_severity(4)


def run(graph, columns):
    onnx.checker.check_model(graph, full_check=True)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    kinds = {"string": object, "int64": np.int64, "float": np.float32, "double": np.float64}
    feeds = {
        own.name: np.array(columns[own.name], kinds[own.type[7:-1]]).reshape(-1, own.shape[1])
        for own in session.get_inputs()
    }
    return session.run(None, feeds)[-1]


@pytest.mark.parametrize("seed", range(6))
def test_random_models_give_the_same_bits(seed):
    model, columns = random_model(seed, [BINS, f"bin({BINS}, [1])"])
    columns = {name: [key or "" for key in keys] for name, keys in columns.items()}
    graph = model.to_onnx()
    assert {node.domain for node in graph.graph.node} == {"", "ai.onnx.ml"}
    assert json.loads(graph.metadata_props[0].value) == model.outputs
    assert_same_bits(run(graph, columns), expected(model, columns))
    assert run(graph, dict.fromkeys(columns, ())).shape == (0, len(model.outputs))


def test_integer_inputs():
    train = {"k": [7, 7, -(2**63), "x", "007", 2**63, None], "b": [True] * 6 + [False]}
    features = ["count(k)", "label(k*b)", "count(bin(n, [0, 5]))"]
    model = fitted(features, train | {"n": [-1, 0, 1, 5, 6, 6, 6]}, missing=[-1])
    new = {"k": [7, -1, 8, -(2**63), 2**63 - 1], "b": [1, 0, 2, 1, 1], "n": [-1, 0, 5, 6, 2**62]}
    assert_same_bits(run(model.to_onnx(integers=list(new)), new), expected(model, new))
    with pytest.raises(ValueError, match='did you mean "k"'):
        model.to_onnx(integers=["K"])


def test_a_cross_whose_ids_multiply_past_64_bits():
    chance = np.random.default_rng(0)
    columns = {f"c{i}": chance.integers(0, 300, 400) for i in range(16)}
    model = fitted([f"label({'*'.join(columns)})"], columns)
    columns["c7"][::3] += 1
    assert_same_bits(run(model.to_onnx(integers=list(columns)), columns), expected(model, columns))


def test_columns_may_have_the_graphs_own_names():
    columns = {"features": ["a", "b"], "catenc_0": ["a", "a"], "catenc__1": ["", "c"]}
    model = fitted([f"count({name})" for name in columns], columns)
    assert_same_bits(run(model.to_onnx(), columns), expected(model, columns))


@pytest.mark.parametrize(
    ("feature", "bad", "message"),
    [
        ("count(k, unknown=error)", "new", "unknown=error"),
        ("count(k, unknown=error)", "", "unknown=error"),
        ("onehot(k*j, missing=error)", " ", "missing=error"),
        ("count(bin(k, [1]))", "1,5", "bin cannot read"),
    ],
)
def test_what_stops_a_transform_stops_the_graph(feature, bad, message):
    graph = fitted([feature], {"k": ["1"], "j": ["x"]}).to_onnx()
    assert run(graph, {"k": ["1"], "j": ["x"]}).tolist() == [[1]]
    with pytest.raises(Exception, match=message):
        run(graph, {"k": ["1", bad], "j": ["x", "x"]})


def test_a_check_says_why_the_graph_stopped():
    model = fitted(["count(bin(k, [1]))"], {"k": ["1"]})
    with pytest.raises(ValueError, match=r'check: bin cannot read a value in column "k"; a miss'):
        model.to_onnx(check={"k": ["1", None]})


def test_a_check_reports_none_and_passes_the_empty_text():
    model = fitted(["count(k)"], {"k": ["A", None, None]})
    model.to_onnx(check={"k": ["A", "", " A ", 7.0]})
    with pytest.raises(ValueError, match='for 2 keys; give it "" for a missing key') as raised:
        model.to_onnx(check={"k": ["A", None, None, math.nan]})
    assert 'row 1: where "k" is None, "k_count" is 0.0, not 2.0' in str(raised.value)
    with pytest.raises(ValueError, match='"k" holds a missing key, which an integer input'):
        model.to_onnx(integers=["k"], check={"k": [1, None]})
    with pytest.raises(ValueError, match='where "k" is nan, '):
        model.to_onnx(check=pd.DataFrame({"k": [7, math.nan]}))


def test_what_a_graph_cannot_hold_is_refused(monkeypatch):
    with pytest.raises(ValueError, match=r'"ts_hour_count" cannot be exported to ONNX: hour\(\)'):
        fitted(["count(hour(ts))"], {"ts": ["2024-03-01"]}).to_onnx()
    monkeypatch.setattr("catenc._export.onnx.MOST_BYTES", 100_000)
    with pytest.raises(ValueError, match="2 GiB"):
        fitted(["count(k)"], {"k": ["x" * 200_000]}).to_onnx()


# ---- skl2onnx

TYPES = {"O": data_types.StringTensorType, "i": data_types.Int64TensorType}


def orders(rows, seed):
    chance = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "shop": chance.choice(["A", " A", "B", "C", "", "7.0", "7", f"new{seed}"], rows),
            "sales city": chance.choice(list("pqr"), rows),
            "user": chance.integers(0, 30, rows),
            "floor": chance.choice([1, 2, 1.6, math.nan], rows).astype(np.float32),
            "amount": chance.choice([0.1, 3, 7.5, 20], rows).astype(np.float32),
        }
    )
    return frame, (chance.random(rows) < 0.2 + 0.5 * frame["shop"].isin(["A", "7"])).to_numpy()


def convert(pipeline, frame, floats=data_types.FloatTensorType, **options):
    types = [(name, TYPES.get(frame[name].dtype.kind, floats)([None, 1])) for name in frame]
    graph = skl2onnx.convert_sklearn(pipeline, initial_types=types, **options)
    return run(
        graph,
        dict(
            zip(
                [own.name for own in graph.graph.input], frame.to_dict("list").values(), strict=True
            )
        ),
    )


FEATURES = ['target(shop*"sales city")', "count(user)", "onehot(floor)", "count(shop)"]


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_an_encoder_converts_with_its_remainder(kind):
    (train, y), (new, _) = orders(300, 0), orders(100, 1)
    train, new = (
        own.assign(x=own["amount"]).astype({"floor": kind, "x": kind}) for own in (train, new)
    )
    features = [*FEATURES, "count(bin(x, [0.1, 7.5]))"]
    encoder = catenc.Encoder(features, remainder="passthrough", dtype=kind).fit(train, y)
    floats = data_types.FloatTensorType if kind is np.float32 else data_types.DoubleTensorType
    np.testing.assert_array_equal(
        convert(encoder, new, floats), encoder.transform(new), strict=True
    )


def test_a_binned_float_leaves_no_constant_unread():
    encoder = catenc.Encoder(["count(bin(x, [1]))"]).fit({"x": [0.5, 2]})
    types = [("x", data_types.FloatTensorType([None, 1]))]
    nodes = skl2onnx.convert_sklearn(encoder, initial_types=types).graph.node
    constants = {node.output[0] for node in nodes if node.op_type == "Constant"}
    assert constants <= {name for node in nodes for name in node.input}


@pytest.mark.filterwarnings("ignore:.*are unseen")
def test_a_lightgbm_pipeline_converts():
    skl2onnx.update_registered_converter(
        lightgbm.LGBMClassifier,
        "LightGbmLGBMClassifier",
        calculate_linear_classifier_output_shapes,
        convert_lightgbm,
        options={"nocl": [True, False], "zipmap": [True, False]},
    )
    (train, y), (new, _) = orders(500, 0), orders(200, 1)
    encoder = catenc.Encoder(FEATURES, remainder="passthrough", dtype="float32")
    trees = lightgbm.LGBMClassifier(n_estimators=10, n_jobs=1, verbose=-1)
    pipeline = make_pipeline(encoder, trees).fit(train, y)
    options = {"options": {id(trees): {"zipmap": False}}, "target_opset": {"": 20, "ai.onnx.ml": 3}}
    np.testing.assert_allclose(
        convert(pipeline, new, **options), pipeline.predict_proba(new), atol=3e-7, rtol=0
    )


def test_the_classes_convert_in_a_column_transformer():
    (train, y), (new, _) = orders(300, 0), orders(100, 1)
    steps = [
        ("means", catenc.TargetEncoder(), ["shop", "sales city"]),
        ("codes", catenc.OrdinalEncoder(), ["user"]),
        ("columns", catenc.OneHotEncoder(), ["floor"]),
    ]
    pipeline = make_pipeline(ColumnTransformer(steps, remainder="passthrough"), LinearRegression())
    found = convert(pipeline.fit(train, y), new)
    np.testing.assert_allclose(found[:, 0], pipeline.predict(new), atol=1e-5)


def test_an_array_converts_and_an_old_opset_warns():
    rows = np.array([["A", "p"], ["B", "p"], ["A", "q"]], object)
    encoder = catenc.CountEncoder().fit(rows)
    types = [("X", data_types.StringTensorType([None, 2]))]
    with pytest.warns(catenc.CatencWarning, match="opset 15 cannot trim"):
        graph = skl2onnx.convert_sklearn(encoder, initial_types=types, target_opset=15)
    assert run(graph, {"X": rows}).tolist() == encoder.transform(rows).tolist()
