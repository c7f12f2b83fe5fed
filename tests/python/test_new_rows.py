"""What a transform says about its rows, and keys that changed type on the way to it."""

import pickle
import warnings

import catenc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import ColumnTransformer

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"shop": RNG.integers(0, 900, 2000), "city": RNG.choice(list("abc"), 2000)})
Y = RNG.random(2000)
LEAK = "fit_transform"


def said(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call()
    return [str(warning.message) for warning in caught]


def leaks(call):
    return sum(LEAK in message for message in said(call))


@pytest.mark.parametrize("weights", [None, RNG.random(2000) + 0.5, np.full(2000, 2)])
@pytest.mark.parametrize(
    "again",
    [
        lambda X: X,
        lambda X: X[["city", "shop"]].sample(frac=1, random_state=0),
        lambda X: X.astype(str),
        pl.DataFrame,
        lambda X: iter(pa.table(X).to_batches(300)),
        lambda X: X.to_dict("records"),
    ],
)
def test_the_training_rows_are_known_by_what_they_hold(again, weights):
    encoder = catenc.TargetEncoder().fit(FRAME, Y, sample_weight=weights)
    assert leaks(lambda: encoder.transform(again(FRAME))) == 1
    assert leaks(lambda: pickle.loads(pickle.dumps(encoder.model_)).transform(again(FRAME))) == 1


def test_the_training_rows_in_a_column_transformer_or_a_short_list():
    both = ColumnTransformer([("means", catenc.TargetEncoder(), ["shop"])]).fit(FRAME, Y)
    assert leaks(lambda: both.transform(FRAME)) == 1
    tiny = catenc.TargetEncoder().fit({"k": list("aab")}, [0, 1, 1])
    assert leaks(lambda: tiny.transform({"k": list("aba")})) == 1
    assert leaks(lambda: tiny.transform({"k": list("abb")})) == 0


@pytest.mark.parametrize("weights", [None, RNG.random(2000) + 0.5])
def test_rows_that_differ_in_one_key_or_in_number_are_new(weights):
    encoder = catenc.TargetEncoder().fit(FRAME, Y, sample_weight=weights)
    for row in range(20):
        other = FRAME.copy()
        other.loc[row, "shop"] = FRAME.shop[FRAME.shop != FRAME.shop[row]].iloc[row]
        assert leaks(lambda X=other: encoder.transform(X)) == 0
    assert leaks(lambda: encoder.transform(FRAME[1:])) == 0
    assert leaks(lambda: encoder.transform(pd.concat([FRAME, FRAME]))) == 0


def test_counts_of_the_training_rows_leak_nothing():
    assert said(lambda: catenc.CountEncoder().fit(FRAME).transform(FRAME)) == []


@pytest.mark.parametrize(
    ("options", "keys", "warns"),
    [
        ("drop=first", ["a", "new"], True),
        ("drop=first", ["a", None], True),
        ("drop=first", ["a", "b"], False),
        ("drop=none", ["a", "new"], False),
        ("drop=first, unknown=nan", ["a", "new"], False),
        ("drop=first, min_count=2, unknown=rare", ["a", "new"], False),
    ],
)
def test_an_unseen_key_that_reads_as_the_dropped_one(options, keys, warns):
    encoder = catenc.Encoder([f"onehot(c, {options})"]).fit({"c": list("aabbc")})
    messages = said(lambda: encoder.transform({"c": keys}))
    assert ["drop=first" in message for message in messages] == [True] * warns


def test_a_frame_that_comes_back_widened():
    frame = pd.DataFrame({"litres": np.float32(RNG.integers(5, 60, 3000) / 10)})
    frame["member"] = RNG.random(3000) < 0.3
    encoder = catenc.Encoder(["count(litres)", "count(member)", "count(litres*member)"]).fit(frame)
    expected = encoder.transform(frame)
    assert expected.min() > 0
    assert (encoder.transform(frame.astype(float)) == expected).all()
    assert (encoder.transform(frame.to_dict("records")) == expected).all()
    assert encoder.model_.encode_row(frame.to_numpy(float)[0]) == expected[0].tolist()
    assert (encoder.fit(frame.astype(float)).transform(frame) == expected).all()
