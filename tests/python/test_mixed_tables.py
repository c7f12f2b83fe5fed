"""One step for a mixed table: the remainder, dtype, m, groups, and a model's tables."""

import datetime
import pickle
from pathlib import Path

import catenc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from containers import CONTAINERS, generated
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

pytestmark = pytest.mark.filterwarnings("ignore:30 folds")

TABLE = pa.table(
    {
        "price": [1.5, None, 3.0, 4.0, 5.0, 6.0],
        "shop": list("AABABC"),
        "y": [0, 1, 1, 0, 0, 1],
        "items": [3, 1, 4, None, 5, 9],
        "new": [True, False, True, True, False, False],
    }
)
NUMBERS = np.array(
    [[3, 3, 2, 3, 2, 1], [1.5, np.nan, 3, 4, 5, 6], [3, 1, 4, np.nan, 5, 9], [1, 0, 1, 1, 0, 0]]
).T


def passing(features=("count(shop)",), **options):
    return catenc.Encoder(features, remainder="passthrough", **options)


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_passes_its_columns(container):
    encoder = passing()
    np.testing.assert_array_equal(
        encoder.fit_transform(container(TABLE), "y"), NUMBERS, strict=True
    )
    assert list(encoder.get_feature_names_out()) == ["shop_count", "price", "items", "new"]
    served = TABLE.select(["new", "items", "shop", "price"])
    np.testing.assert_array_equal(encoder.transform(container(served)), NUMBERS, strict=True)
    for library in ("pandas", "polars"):
        frame = encoder.set_output(transform=library).transform(container(served))
        assert list(frame.columns) == ["shop_count", "price", "items", "new"]
        got = [[np.nan if pd.isna(v) else float(v) for v in frame[name]] for name in frame.columns]
        np.testing.assert_array_equal(np.transpose(got), NUMBERS)
    with pytest.warns(catenc.CatencWarning, match='"y" holds the values of y'):
        encoder.fit(container(TABLE), TABLE["y"].to_numpy())
    assert "y" not in encoder.get_feature_names_out()


def test_frames_keep_their_types_and_index():
    frame = TABLE.to_pandas().set_axis([9, 9, 7, 1, 2, 3])
    frame = frame.astype({"items": "Int8"}).assign(
        size=pd.Categorical(list("SMLSML"), ordered=True),
        note=pd.Series(list("abcdef"), frame.index, dtype=object),
        at=pd.date_range("2024-01-01", periods=6, tz="Europe/Paris"),
    )
    encoder = passing(dtype=np.float32).set_output(transform="pandas")
    made = encoder.fit_transform(frame, frame["y"])
    assert made["shop_count"].dtype == np.float32
    pd.testing.assert_frame_equal(made.iloc[:, 1:], frame.drop(columns=["shop", "y"]))
    made.iloc[0, 1] = -1
    assert frame["price"].iloc[0] == 1.5

    other = pl.from_pandas(frame)
    made = encoder.set_output(transform="polars").fit_transform(other, "y")
    assert made[:, 1:].equals(other.drop("shop", "y"))
    assert made[:, 1:].schema == other.drop("shop", "y").schema


def test_text_makes_an_array_of_objects_and_no_sparse_matrix():
    day = datetime.date(2024, 1, 1)
    table = {"shop": ["A", "A"], "zip": ["007", "12"], "n": [1, 2], "day": [day, None]}
    assert passing().fit_transform(table).tolist() == [[2, "007", 1, day], [2, "12", 2, None]]
    with pytest.raises(ValueError, match='"zip" is not numbers'):
        passing(sparse_output=True).fit_transform(table)
    made = passing(sparse_output=True, dtype="float32").fit_transform(TABLE, "y")
    assert made.format == "csr"
    np.testing.assert_array_equal(made.toarray(), NUMBERS.astype(np.float32), strict=True)


def test_no_role_is_passed_through():
    frame = generated(300).assign(ones=1.0)
    frame["said"] = np.where(frame["bought"], "yes", "no")
    encoder = passing(["target(shop)", "count(city, unit=size)"])
    with pytest.warns(catenc.CatencWarning) as said:
        encoder.fit(frame, frame["bought"], frame["user"].tolist(), None, frame["weight"] + 1)
    assert list(encoder.get_feature_names_out()[2:]) == ["amount", "ones"]
    assert [str(own.message).split(",")[0] for own in said] == [
        'column "said" holds the values of y',
        'column "user" holds the values of groups',
        'column "weight" has the name of sample_weight',
    ]
    encoder.fit(frame.drop(columns="said"), "bought", folds="user", sample_weight=np.ones(300))
    assert list(encoder.get_feature_names_out()[2:]) == ["amount", "weight", "ones"]


def test_none_of_several_targets_is_passed_through():
    frame = TABLE.to_pandas()
    names = passing().fit(frame, frame[["y", "price"]]).get_feature_names_out()
    assert list(names) == ["shop_count", "items", "new"]


def test_auto_passes_what_it_does_not_choose():
    frame = generated(300)[["shop", "amount", "bought", "user"]]
    encoder = passing("auto", groups="user").set_output(transform="pandas")
    made = encoder.fit_transform(frame, "bought")
    assert list(made.columns) == [*encoder.model_.outputs, "amount"]


def test_auto_passes_no_text_that_it_leaves_out():
    frame = generated(300)[["shop", "amount", "bought"]].assign(
        shop_name=lambda own: "the " + own["shop"].astype(str),
        country="FR",
        receipt=[f"r{row}" for row in range(300)],
        serial=np.arange(300),
        year=2024,
    )
    encoder = passing("auto")
    assert encoder.fit_transform(frame, "bought").dtype == np.float64
    passed = list(encoder.get_feature_names_out())[len(encoder.model_.outputs) :]
    assert passed == ["amount", "serial", "year"]
    streamed = passing("auto").fit(iter([frame[:100], frame[100:]]), "bought")
    assert list(streamed.get_feature_names_out()) == list(encoder.get_feature_names_out())


def test_an_array_takes_the_names_that_it_is_given():
    array = np.array([["A", 1.5, 0], ["B", 2.5, 1]], dtype=object)
    encoder = passing(["target(x0) # x1", "target(x0, m=1)", "count(x0, name=x0_n)"], m=5)
    assert encoder.fit(array, "x2").transform(array[:1])[0, 3] == 1.5
    names = encoder.get_feature_names_out(["the shop", "price", "y"])
    assert list(names) == ["the shop_target", "the shop_target_m1", "x0_n", "price"]


def test_a_search_reaches_m_and_keeps_groups_together():
    frame = generated(200)[["shop", "user", "amount", "bought"]]
    X, y = frame.drop(columns="bought"), frame["bought"]
    encoder = passing(["target(shop)"], groups="user", m=3)
    expected = catenc.Encoder(["target(shop, m=3)"]).fit_transform(X, y, groups=X["user"])
    np.testing.assert_array_equal(encoder.fit_transform(X, y), np.c_[expected, X["amount"]])
    steps = make_pipeline(encoder, LogisticRegression())
    search = GridSearchCV(steps, {"encoder__m": [1, 100]}, cv=2, scoring="neg_log_loss").fit(X, y)
    assert len(set(search.cv_results_["mean_test_score"])) == 2


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (catenc.Encoder("count(shop)", remainder="keep"), '"drop" or "passthrough"'),
        (catenc.Encoder("count(shop)", dtype=int), "float64 or float32"),
        (catenc.Encoder("count(shop)", groups=[1, 2]), "must name a column"),
        (catenc.Encoder("target(shop)", m=-1), "m must be"),
        (passing(groups="shpo"), 'did you mean "shop"'),
        (passing("count(shop, name=price)").set_output(transform="pandas"), "another name="),
        (catenc.Encoder("label(shop, start=1e8)", dtype="float32"), "past 2"),
        (catenc.Encoder("label(shop, start=1e8)", dtype="float32", sparse_output=True), "past 2"),
    ],
)
def test_bad_parameters(encoder, message):
    with pytest.raises((TypeError, ValueError), match=message):
        encoder.fit_transform(TABLE, "y")


def test_a_released_pickle_has_the_new_defaults():
    old = pickle.loads((Path(__file__).parents[1] / "released/0.1.0/encoder.pickle").read_bytes())
    new = {"remainder": "drop", "dtype": "float64", "m": "auto", "groups": None}
    assert new.items() <= clone(old).get_params().items()
    assert list(old.get_feature_names_out()) == old.model_.outputs


def test_a_history_names_its_windows_as_they_were_written():
    history = catenc.History(["count(k)", "count(k, window=1h)", "count(k, window=24h)"], "t")
    names = ["k_count", "k_count_1h", "k_count_24h"]
    assert history.outputs == pickle.loads(pickle.dumps(history)).outputs == names
    assert catenc.History(history.features, "t").outputs == names


def test_a_table_has_keys_counts_and_values():
    rows = {"count": ["a", "b", None, "a"], "n": [1, 1, 2, 1]}
    model = catenc.Tally(["label(count, missing=nan)", "frequency(count*n)"]).add(rows).freeze()
    expected = {"count": ["a", "b", None], "count_": [2, 1, 1], "count_label": [0, 1, np.nan]}
    np.testing.assert_equal(model.table("count"), expected)
    crossed = model.table("count * n")
    assert (crossed["n"], crossed["count_x_n_frequency"]) == (["1", "1", "2"], [0.5, 0.25, 0.25])
