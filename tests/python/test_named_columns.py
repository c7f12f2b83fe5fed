"""A value is found by its name or its label, wherever that stands; outputs are named to match."""

import collections
import sqlite3

import catenc
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from pyspark.sql import Row
from sklearn.compose import make_column_transformer

pytestmark = pytest.mark.filterwarnings("error::catenc.CatencWarning")

TRIPS = {"origin": ["LYS"] * 3 + ["NCE"], "dest": ["NCE"] * 3 + ["LYS"]}
ENCODER = catenc.CountEncoder().fit(TRIPS)


def database_row(**values):
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    columns = ", ".join(f'? as "{name}"' for name in values)
    return database.execute(f"select {columns}", list(values.values())).fetchone()


def numpy_record(**values):
    return np.array([tuple(values.values())], [(name, "U9") for name in values])[0]


def named_tuple(**values):
    return collections.namedtuple("Trip", values)(**values)


loose_rows = pytest.mark.parametrize("row", [database_row, Row, numpy_record])


@pytest.mark.parametrize("row", [database_row, Row, numpy_record, named_tuple])
def test_a_row_with_names_is_read_by_them(row):
    swapped, wider = row(dest="NCE", origin="LYS"), row(keys="k", dest="LYS", origin="NCE")
    assert ENCODER.model_.encode_row(swapped) == [3, 3]
    assert ENCODER.model_.encode_row(wider) == [1, 1]
    assert ENCODER.transform([swapped, swapped]).tolist() == [[3, 3]] * 2
    mixed = [swapped, row(origin="LYS", dest="NCE"), wider]
    assert ENCODER.model_.transform(mixed).tolist() == [[3, 3], [3, 3], [1, 1]]
    assert catenc.CountEncoder().fit([swapped]).model_.inputs == ["dest", "origin"]
    history = catenc.History(["count(origin)"], "t")
    history.record({"origin": "LYS", "t": 0})
    assert history.encode_row(row(t="5", origin="LYS")) == [1]


@loose_rows
def test_a_name_out_of_place_beside_an_unknown_one_is_refused(row):
    with pytest.raises(ValueError, match='no column "origin"'):
        ENCODER.model_.encode_row(row(dest="NCE", start="LYS"))
    with pytest.raises(ValueError, match='no column "origin"'):
        ENCODER.transform([row(dest="NCE", start="LYS")])


@loose_rows
def test_names_that_say_nothing_leave_it_to_position(row):
    trip = row(origin="LYS", upper="NCE")
    assert ENCODER.model_.encode_row(trip) == [3, 3]
    with pytest.warns(catenc.CatencWarning, match="by position"):
        assert ENCODER.transform([trip]).tolist() == [[3, 3]]
    unnamed = catenc.CountEncoder().fit(pd.DataFrame(TRIPS).to_numpy())
    assert unnamed.model_.encode_row(trip) == [3, 3]
    assert unnamed.transform([trip]).tolist() == [[3, 3]]
    assert unnamed.model_.transform(iter([[trip], [trip]])).tolist() == [[3, 3]] * 2
    assert catenc.Encoder(["count(x1)"]).fit_transform([trip, trip]).tolist() == [[2], [2]]


LABELLED = pd.DataFrame({14: list("aab"), 20: list("baa"), 7: list("ccc")})
COUNTS = [[2, 1, 3], [2, 2, 3], [1, 2, 3]]


def test_integer_labels_are_followed():
    encoder, moved = catenc.CountEncoder().fit(LABELLED), LABELLED[[20, 7, 14]]
    assert encoder.transform(moved).tolist() == COUNTS
    assert encoder.transform(iter([moved[:1], LABELLED[1:]])).tolist() == COUNTS
    twice = (2 * np.array(COUNTS)).tolist()
    assert encoder.partial_fit(moved).transform(LABELLED).tolist() == twice
    assert catenc.CountEncoder().fit(iter([LABELLED, moved])).transform(moved).tolist() == twice
    assert catenc.Encoder(["count(20)"]).fit(LABELLED).transform(moved).tolist() == [[1], [2], [2]]


def test_other_labels_go_by_position_and_warn_only_if_one_has_moved():
    encoder = catenc.CountEncoder().fit(LABELLED)
    for same in (LABELLED.to_numpy(), LABELLED.set_axis([14, 1, 2], axis=1)):
        assert encoder.transform(same).tolist() == COUNTS
    assert catenc.CountEncoder().fit(LABELLED.to_numpy()).transform(
        LABELLED.set_axis([2, 1, 0], axis=1)
    ).tolist() == COUNTS  # fmt: skip
    with pytest.warns(catenc.CatencWarning, match="labelled 20 has changed its place"):
        encoder.transform(LABELLED.set_axis([20, 1, 2], axis=1))


def test_a_pandas_index_is_no_column_through_narwhals():
    frame = nw.from_native(pd.DataFrame(TRIPS, index=pd.Index([9, 4, 7, 1], name="trip")))
    assert catenc.CountEncoder().fit(frame).model_.inputs == list(TRIPS)
    assert catenc.CountEncoder().fit(frame["dest"]).model_.inputs == ["dest"]


@pytest.mark.parametrize("series", [lambda name, values: pd.Series(values, name=name), pl.Series])
def test_a_lone_series_is_a_table_of_one_column(series):
    encoder = catenc.CountEncoder().fit(series("dest", TRIPS["dest"]))
    assert list(encoder.get_feature_names_out()) == ["dest_count"]
    assert encoder.transform(TRIPS).ravel().tolist() == [3, 3, 3, 1]
    unnamed = catenc.CountEncoder().fit(series(None, TRIPS["dest"]))
    assert unnamed.transform([["LYS"]]).tolist() == [[1]]
    with pytest.raises(ValueError, match='no column "dest"'):
        encoder.transform(series("origin", TRIPS["origin"]))


def test_a_column_transformer_may_name_one_column():
    frame = pd.DataFrame(TRIPS, index=list("wxyz"))
    steps = make_column_transformer((catenc.CountEncoder(), "dest")).set_output(transform="pandas")
    encoded = steps.fit_transform(frame)["countencoder__dest_count"]
    assert encoded.to_dict() == {"w": 3, "x": 3, "y": 3, "z": 1}


class OnlyAnArray:
    def __init__(self, batch):
        self.__arrow_c_array__ = batch.__arrow_c_array__


def test_a_table_in_one_arrow_array():
    batch = pa.record_batch(TRIPS).select(["dest", "origin"])
    for table in (OnlyAnArray(batch[2:]), batch.to_struct_array()[2:]):
        assert ENCODER.transform(table).tolist() == [[3, 3], [1, 1]]
    assert catenc.Encoder("auto").fit(OnlyAnArray(batch)).n_features_in_ == 2
    with pytest.raises(ValueError, match="Reshape your data"):
        ENCODER.transform(pa.array(["LYS"]))


def test_a_dataset_is_read_in_the_order_of_its_files(tmp_path):
    table = pa.table({"the.shop": np.arange(600) // 7, "junk": [[1]] * 600, "y": np.arange(600.0)})
    for part in range(6):
        (tmp_path / f"day={part}").mkdir()
        pq.write_table(table[100 * part :][:100], tmp_path / f"day={part}" / "rows", 30)
    dataset = ds.dataset(tmp_path, partitioning="hive")
    encoder = catenc.Encoder(['target("the.shop", m=1)', "count(day)"])
    expected = encoder.fit_transform(dataset.to_table(), "y")
    assert np.array_equal(encoder.fit_transform(dataset, table["y"]), expected)
    assert np.array_equal(encoder.fit_transform(dataset.scanner(), "y"), expected)
    later = dataset.filter(ds.field("day") > 3)
    assert encoder.fit(later, "y").model_.facts["rows"] == 200


@pytest.mark.parametrize(
    "names",
    [
        ["shop", "city"],
        ["x1", "x0"],
        ["size [cm]", '=a "b"*c'],
        ["a,b", "a:b"],
        ["a", "a_onehot_b"],
        ["", "é\n"],
    ],
)
def test_names_given_for_an_array_equal_those_of_a_frame(names):
    rows = [["k_x_x1_z", "x0_"], ["b_count", "p,q"], ["x1_", "p:q"]] * 2

    def encoder(first, second):
        features = [f"onehot({first})", f"count({second})", f"onehot({first}*{second})"]
        features += [f"target({first})", f"hash({second}, buckets=2)", f"onehot({second})"]
        return catenc.Encoder([*features, f"label({first}, name=x0_code)"])

    y = list("uvw") * 2
    quoted = ['"' + name.replace('"', '""') + '"' for name in names]
    named = encoder(*quoted).fit(pd.DataFrame(rows, columns=names), y)
    given = encoder("x0", "x1").fit(rows, y).get_feature_names_out(names)
    assert list(given) == list(named.get_feature_names_out())
