"""The model object, and tallies."""

import collections
import copy
import pickle
import sys
import types

import catenc
import numpy as np
import pandas as pd
import pytest
from containers import assert_same_bits, file_of, generated
from toolchain import run

FRAME = generated(200)
FEATURES = ["count(shop, unit=user)", "target(shop*city, m=3)", "label(city, order=first)"]


@pytest.fixture
def model():
    table = {"shop": ["B", "A", "A"], "city": [None, "Nice", "Nice"]}
    return catenc.Encoder(["count(shop)", "count(shop*city)"]).fit(table).model_


def test_what_a_model_says_of_itself(model):
    assert model.inputs == ["shop", "city"]
    assert model.outputs == ["shop_count", "shop_x_city_count"]
    assert model.categories("shop") == ["A", "B"]
    assert model.categories("shop*city") == [("A", "Nice"), ("B", None)]
    assert model.facts["rows"] == 3
    assert [row["categories"] for row in model.summary()] == [2, 2]
    with pytest.raises(ValueError, match='did you mean "shop"'):
        model.categories("shops")


def test_forms_of_a_row(model):
    record = {"city": "Nice", "other": object(), "shop": "A"}
    named = [record, types.MappingProxyType(record), pd.Series(record)]
    ordered = [kind(["A", "Nice"]) for kind in (list, tuple, np.array, collections.deque)]
    assert [model.encode_row(row) for row in named + ordered] == [[2, 2]] * 7


def test_a_row_of_many_columns():
    model = catenc.CountEncoder().fit(np.arange(100)[None]).model_
    assert model.encode_row([*np.arange(99), "new"]) == [1] * 99 + [0]


def test_unseen_and_missing_rows_are_counted(model):
    rows = [{"shop": shop, "city": "Nice"} for shop in ("A", "new", "new", None)]
    expected = {"rows": 4, "unseen": 2, "missing": 1}
    for _ in range(2):
        assert model.transform(rows, return_counts=True)[1]["shop_count"] == expected
    for row in rows:
        model.encode_row(row)
    assert model.row_counts["shop_count"] == expected


def test_a_change_of_id_format_warns_once():
    encoder = catenc.CountEncoder().fit({"id": list(range(10)) * 10})
    with pytest.warns(catenc.CatencWarning, match='"id"') as caught:
        encoder.transform(iter([{"id": [f"id-{i}" for i in range(50)]}] * 3))
    assert len(caught) == 1


@pytest.mark.parametrize("kind", [list, np.array])
def test_fit_warns_of_rounded_ids(kind):
    with pytest.warns(catenc.CatencWarning, match="rounded"):
        catenc.CountEncoder().fit({"id": kind([None, 2.0**60])})


def test_loading_and_serving_import_no_heavy_library(model, tmp_path):
    model.save(tmp_path / "model")
    script = """if True:
        import pickle, sys, catenc
        model = pickle.loads(pickle.dumps(catenc.load("model")))
        print(model.encode_row(["A", None]), model.transform({"shop": ["B"], "city": [""]}))
        print({"sklearn", "pandas", "scipy", "pyarrow", "polars"} & set(sys.modules))
    """
    assert run(sys.executable, "-c", script, cwd=tmp_path) == "[2.0, 0.0] [[1. 1.]]\nset()\n"


def test_merged_tallies_equal_one_fit(tmp_path):
    catenc.Tally(FEATURES).add(FRAME[:50], "bought").save(tmp_path / "first")
    rest = pickle.loads(pickle.dumps(catenc.Tally(FEATURES).add(FRAME[50:], "bought")))
    merged = catenc.load(tmp_path / "first").merge(rest).merge(catenc.Tally(FEATURES)).freeze()
    whole = catenc.Encoder(FEATURES).fit(FRAME, "bought").model_
    assert_same_bits(merged.transform(FRAME), whole.transform(FRAME))


def test_a_tally_merges_with_its_copy_which_stays_apart():
    tally = catenc.Tally(["count(a)"]).add({"a": [7]})
    other = copy.copy(tally)
    assert tally.merge(other).freeze().encode_row([7]) == [2]
    assert other.freeze().encode_row([7]) == [1]
    with pytest.raises(ValueError, match="into itself"):
        tally.merge(tally)


@pytest.mark.parametrize(
    "other", [catenc.Tally(["count(shop)"]), catenc.Tally(FEATURES, keys="exact")]
)
def test_unlike_tallies_do_not_merge(other):
    tally = catenc.Tally(FEATURES).add(FRAME, "bought")
    before = file_of(tally)
    with pytest.raises(ValueError, match=r"feature|option"):
        tally.merge(other)
    assert file_of(tally) == before
