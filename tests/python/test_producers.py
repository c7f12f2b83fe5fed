"""What each library really hands over, and the keys that must come of it."""

import collections
import datetime as dt
import decimal
import enum
import sys

import catenc
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from toolchain import run

D = decimal.Decimal
DAY, MOMENT = dt.date(2024, 3, 1), dt.datetime(2024, 3, 1, 9, 30, 0, 250000)
PARIS = dt.timezone(dt.timedelta(hours=1))
LONG = "a text too long to be held inline"
TEXTS = ["b", None, LONG]
INSTANT = ["2024-03-01T09:30:00.25", None]


class Colour(enum.Enum):
    RED = "red"


def keys_in(X):
    encoder = catenc.OrdinalEncoder()
    return encoder.inverse_transform(encoder.fit_transform(X))[:, 0].tolist()


def unaligned(values):
    data = pa.py_buffer(b"\0" + np.array(values, np.int64).tobytes())[1:]
    return pa.Array.from_buffers(pa.int64(), len(values), [None, data], null_count=-1)


def coded(codes, levels, index_type="int8"):
    return pa.DictionaryArray.from_arrays(pa.array(codes, index_type), levels)


PANDAS = [
    *[(pd.Series(TEXTS, dtype=t), TEXTS) for t in (object, "str", "string[python]", "category")],
    (pd.Series(TEXTS, dtype="string[pyarrow]"), TEXTS),
    *[(pd.Series([7, None], dtype=t), ["7", None]) for t in ("Int16", "UInt8", "Float64", "f4")],
    (pd.Series([2**64 - 1, None], dtype="UInt64"), [str(2**64 - 1), None]),
    (pd.Series([2**53 + 1, None], dtype="Int64"), [str(2**53 + 1), None]),
    (pd.Series([0.1, None], dtype="Float32"), ["0.1", None]),
    (pd.Series([0.1, None], dtype="float32").astype("category"), ["0.1", None]),
    (pd.Series([True, None, False], dtype="boolean"), ["true", None, "false"]),
    (pd.Series([True, False]), ["true", "false"]),
    (pd.Series([0, 7], dtype="Sparse[int]"), ["0", "7"]),
    (pd.Series([MOMENT, None]), INSTANT),
    (pd.Series([MOMENT, None]).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"), INSTANT),
    (pd.Series([MOMENT, None]).astype("category"), INSTANT),
    (pd.Series([DAY], dtype="datetime64[s]"), ["2024-03-01"]),
    (pd.Series([D("1.10"), None], dtype=pd.ArrowDtype(pa.decimal128(3, 2))), ["1.1", None]),
    (pd.Series([7, "7", 7.0, "x", np.nan, pd.NA, pd.NaT]), ["7", "7", "7", "x", None, None, None]),
    (pd.Series([None, None]), [None, None]),
    (pd.Series([None, None], dtype="category"), [None, None]),
    (pd.Series(pd.Categorical([299, 0], categories=range(300))), ["299", "0"]),
    (pd.Series(pd.Categorical([39_999], categories=range(40_000))), ["39999"]),
    (pd.Series(pd.Categorical([7, "7", "x"])), ["7", "7", "x"]),
]
POLARS = [
    *[(pl.Series(TEXTS, dtype=t), TEXTS) for t in (pl.String, pl.Categorical, pl.Object)],
    (pl.Series(TEXTS, dtype=pl.Enum(["unused", LONG, "b"])), TEXTS),
    (pl.Series(["299"], dtype=pl.Enum([str(i) for i in range(300)])), ["299"]),
    (pl.Series([b"b", None]), ["b", None]),
    (pl.Series([D("7.00"), D("-0.50")], dtype=pl.Decimal(38, 2)), ["7", "-0.5"]),
    (pl.Series([None, None]), [None, None]),
    (pl.Series([DAY, None]), ["2024-03-01", None]),
    (pl.Series([MOMENT, None]).dt.replace_time_zone("UTC"), INSTANT),
    (pl.concat([pl.Series(["x", "b"]), pl.Series([None, LONG])], rechunk=False)[1:], TEXTS),
]
PYARROW = [
    *[(pa.array(TEXTS, t), TEXTS) for t in (pa.string(), pa.large_string(), pa.string_view())],
    (pa.array([b"ab", None], pa.binary(2)), ["ab", None]),
    (pa.array([True] * 9 + [None, False])[8:], ["true", None, "false"]),
    (pa.array(np.array([0.1], np.float16)), ["0.1"]),
    (pa.array([0.1, None], pa.float32()), ["0.1", None]),
    (pa.array([DAY], pa.date64()), ["2024-03-01"]),
    *[(pa.array([MOMENT, None], pa.timestamp(unit)), INSTANT) for unit in ("ms", "us", "ns")],
    *[(pa.array([D("7.00")], t(5, 2)), ["7"]) for t in (pa.decimal32, pa.decimal256)],
    (pa.nulls(2), [None, None]),
    (unaligned([7, -1]), ["7", "-1"]),
    (coded([2, 1, None, 0], [LONG, None, "b", "unused"]), ["b", None, None, LONG]),
    (coded([1, 0], pa.array(["x", "a", "b"])[1:], "uint64"), ["b", "a"]),
    (pa.chunked_array([coded([0, 1], ["a", "b"]), coded([0, 1], ["c", "a"])]), list("abca")),
]
NUMPY = [
    (np.array([0.1, -0.0, np.nan], np.float32), ["0.1", "0", None]),
    (np.array(["2024-03", "NaT"], "datetime64[M]"), ["2024-03-01", None]),
    (np.array([MOMENT, "NaT"], ">M8[ms]"), INSTANT),
    (np.ma.array([7, 8], mask=[False, True]), ["7", None]),
    (np.ma.array(["a", "b"], mask=[False, True]), ["a", None]),
    (np.array(["é", ""]), ["é", None]),
    (np.array(["b", None], np.dtypes.StringDType(na_object=None)), ["b", None]),
]
OBJECTS = [
    ([10**30, -(2**63), 2**64 - 1], [str(10**30), str(-(2**63)), str(2**64 - 1)]),
    ([None, 0.1, -0.0, float("inf")], [None, "0.1", "0", "inf"]),
    ([D("7.00"), D("1E+3"), D("NaN")], ["7", "1000", None]),
    ([MOMENT.replace(hour=10, tzinfo=PARIS), None], INSTANT),
    ([pd.Timestamp("2024-03-01 00:00:00.000000001")], ["2024-03-01T00:00:00.000000001"]),
    ([Colour.RED, np.str_("a"), bytearray(b"b"), np.True_], ["red", "a", "b", "true"]),
    (["a\0b", "NA", "007", "\udcff"], ["a\0b", "NA", "007", "\udcff"]),
]


def cases(*groups):
    return pytest.mark.parametrize(("column", "keys"), [case for group in groups for case in group])


@cases(PANDAS, POLARS, PYARROW, NUMPY, OBJECTS)
def test_a_column_in_a_dict(column, keys):
    assert keys_in({"a": column}) == keys


@cases(PANDAS)
def test_pandas_frames(column, keys):
    assert keys_in(column.to_frame("a")) == keys
    assert keys_in(column.to_frame("a")[::-1]) == keys[::-1]


@cases(POLARS)
def test_polars_frames(column, keys):
    assert keys_in(column.to_frame("a")) == keys
    encoder = catenc.OrdinalEncoder().fit({"a": keys})
    assert encoder.inverse_transform(encoder.transform(column.to_frame("a")))[:, 0].tolist() == keys


@cases(PYARROW)
def test_pyarrow_tables(column, keys):
    assert keys_in(pa.table({"a": column})) == keys


@cases(PYARROW, NUMPY, OBJECTS)
def test_single_values(column, keys):
    model = catenc.Encoder(["label(a, unknown=error)"]).fit({"a": keys}).model_
    assert [model.encode_row([v]) for v in column] == model.transform({"a": keys}).tolist()


@pytest.mark.parametrize(
    ("expression", "key"),
    [
        (f"'{LONG}'", LONG),
        ("'b'::enum('unused', 'b')", "b"),
        ("7.50::decimal(5, 2)", "7.5"),
        (f"{2**100}::hugeint", str(2**100)),
        (f"{2**64 - 1}::ubigint", str(2**64 - 1)),
        ("null", None),
        ("0.1::float", "0.1"),
        ("date '2024-03-01'", "2024-03-01"),
        ("timestamp '2024-03-01 09:30:00.25'", INSTANT[0]),
    ],
)
def test_duckdb(expression, key):
    assert keys_in(duckdb.sql(f"select {expression} as a")) == [key]


def test_an_offset_and_nulls_that_only_the_parent_struct_has():
    parent = pa.StructArray.from_arrays(
        [pa.array(list("wxyz"))], ["a"], mask=pa.array([False, False, True, False])
    )
    assert keys_in(pa.chunked_array([parent[1:]])) == ["x", None, "z"]


def test_a_reader_whose_batches_stray_from_its_schema():
    batches = [pa.record_batch({"a": keys}) for keys in (pa.array([7, 8], "int8"), ["x"])]
    reader = pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), batches)
    assert keys_in(reader) == ["7", "8", "x"]


def test_unused_levels_stay_unseen():
    frame = pd.DataFrame({"a": pd.Categorical(["x"], categories=["unused", "x"])})
    assert catenc.CountEncoder().fit(frame).model_.categories("a") == ["x"]


def test_arrays_with_field_names_and_named_tuples():
    assert keys_in(np.array([(7,), (8,)], [("a", "i2")])) == ["7", "8"]
    Row = collections.namedtuple("Row", ["id", "shop"])
    values = catenc.Encoder(["count(shop)"]).fit_transform([Row(1, "A"), Row(2, "A")])
    assert values.tolist() == [[2], [2]]


def test_a_record_without_the_column_is_missing_there():
    assert keys_in([{}, {"a": 7}]) == [None, "7"]


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"junk": [object(), [1]], "when": pd.period_range("2024", periods=2), "a": 7}),
        pl.DataFrame({"junk": [[1], [2]], "a": 7}),
        pa.table({"junk": [[1], [2]], "a": [7, 7]}),
        pl.LazyFrame({"junk": ["x", "y"], "a": 7}).cast({"junk": int}),
        duckdb.sql("select ('x' || range)::int as junk, 7 as a from range(2)"),
        {"junk": object(), "short": [1], "a": [7, 7]},
        [{"junk": object(), "a": 7}, {"a": 7}],
    ],
)
def test_other_columns_are_never_read(X):
    assert catenc.Encoder(["count(a)"]).fit_transform(X).tolist() == [[2], [2]]


def test_arrow_data_is_not_copied():
    numbers = np.array([1, 1, 2])
    batch = pa.record_batch({"a": numbers})

    def parts():
        yield batch
        numbers[:] = 2  # fit_transform still holds the first part, and hash reads it again
        yield batch

    values = catenc.HashingEncoder(1000, output="index").fit_transform(parts())
    assert len(np.unique(values)) == 1


def test_pandas_without_pyarrow():
    script = """if True:
        import sys
        sys.modules["pyarrow"] = None
        import catenc, pandas as pd
        for dtype in ["str", "string", object, "category", "Int64", "Float32", float]:
            frame = pd.DataFrame({"a": pd.Series([7, None, 7], dtype=object).astype(dtype)})
            encoder = catenc.CountEncoder().set_output(transform="pandas")
            print(encoder.fit_transform(frame)["a_count"].tolist(), encoder.model_.categories("a"))
    """
    assert run(sys.executable, "-c", script) == "[2.0, 1.0, 2.0] ['7', None]\n" * 7
