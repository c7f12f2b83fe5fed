"""The ways in which long columns are read and cut, against keys that are read one at a time."""

import datetime as dt
import decimal
import sys
import zoneinfo

import catenc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from catenc._batches import Role, batches
from catenc._tables import open_table
from containers import assert_same_bits, file_of

pytestmark = pytest.mark.filterwarnings("ignore::catenc.CatencWarning")

ROWS = 6000
REPEATED_HOUR = dt.datetime(2024, 10, 27, 2, 30, tzinfo=zoneinfo.ZoneInfo("Europe/Paris"))
# Each makes a new object for a number, and gives different numbers different keys.
MAKERS = {
    "text": lambda n: f"{n}x".ljust(n % 45, "y"),
    "long text": lambda n: f"{n}x" * (1 if n % 97 else 5000),
    "accents": lambda n: f"{n}é東😀"[: 4 + n % 3] + "x",
    "surrogates": lambda n: f"{n}\udcff",
    "bytes": lambda n: b"%dx" % n,
    "ints": lambda n: n * 10**15 - 10**17,
    "ints of any size": lambda n: n * 10**17,
    "floats": lambda n: n / 4,
    "float32": lambda n: np.float32(n / 10),
    "int16": lambda n: np.int16(-n),
    "uint64": lambda n: np.uint64(2**64 - 1 - n),
    "dates": lambda n: dt.date(2024, 1, 1) + dt.timedelta(n),
    "times": lambda n: dt.datetime(2024, 1, 1) + dt.timedelta(hours=n),
    "a repeated hour": lambda n: REPEATED_HOUR.replace(microsecond=n // 2, fold=n % 2),
    "mixed": lambda n: [int, float, str, decimal.Decimal, np.int64][n % 5](n + 1000),
}


def drawn(keys=300, seed=0):
    """-1 is a gap."""
    random = np.random.default_rng(seed)
    return np.where(random.random(ROWS) < 0.1, -1, random.integers(0, keys, ROWS))


def counted(numbers):
    return np.bincount(numbers + 1)[numbers + 1].astype(float)[:, None]


@pytest.mark.parametrize("gap", [None, float("nan"), pd.NA])
@pytest.mark.parametrize("recur", [False, True])
@pytest.mark.parametrize("kind", MAKERS)
def test_objects(kind, recur, gap):
    numbers, make = drawn(), MAKERS[kind]
    make = [make(n) for n in range(300)].__getitem__ if recur else make
    values = [gap if n < 0 else make(n) for n in numbers.tolist()]
    encoder = catenc.Encoder(["count(a)", "hash(a, buckets=100000, output=index)"])
    expected = encoder.fit_transform({"a": values})
    assert_same_bits(expected[:, :1], counted(numbers))
    assert [encoder.model_.encode_row([v]) for v in values[:300]] == expected[:300].tolist()
    strided = np.empty((ROWS, 2), object)
    strided[::-1, 1] = values
    assert_same_bits(encoder.transform({"a": strided[::-1, 1]}), expected)


def test_many_recurring_objects_are_let_go():
    words = [f"word {n}" for n in range(5000)]
    before = sys.getrefcount(words[7])
    assert (catenc.CountEncoder().fit_transform({"a": words * 9}) == 9).all()
    after = sys.getrefcount(words[7])
    assert after == before


@pytest.mark.parametrize("recur", [False, True])
def test_a_bad_object_far_down_is_named_by_its_row(recur):
    values = ["x"] * 260_000 if recur else [f"x{n}" for n in range(260_000)]
    values[255_555] = object()
    with pytest.raises(TypeError, match='row 255555: column "a" holds'):
        catenc.CountEncoder().fit({"a": values})


def test_a_list_that_shrinks_while_it_is_read():
    class Emptying(int):
        def __int__(self):
            values.clear()
            return 7

    values = ["x", Emptying(), *map(str, range(100))]
    with pytest.raises(IndexError):
        catenc.CountEncoder().fit({"a": values})


def test_auto_judges_recurring_numbers_by_their_values():
    amounts = [0.5, 1, 2.25, 3]
    X = {"amount": [amounts[n % 4] for n in drawn()], "shop": ["AB"[n % 2] for n in drawn(seed=1)]}
    uses = {own["column"]: own["use"] for own in catenc.Encoder("auto").fit(X).choices_}
    assert uses == {"amount": "no", "shop": "yes"}


@pytest.mark.parametrize("keys", [1, 200, 3000])
@pytest.mark.parametrize("others", [0, 50, 20_000, 120_000])
@pytest.mark.parametrize("is_enum", [False, True])
def test_polars_categoricals_among_the_levels_of_others(is_enum, others, keys):
    numbers = drawn(keys)
    texts = pl.Series("a", [None if n < 0 else f"key {n}" for n in numbers])
    levels = pl.concat([pl.int_range(others, eager=True).cast(str), texts.drop_nulls().unique()])
    dtype = pl.Enum(levels) if is_enum else pl.Categorical(pl.Categories.random())
    held = levels.cast(dtype)
    column = texts.cast(dtype)
    chunked = pl.concat([held[:3], column[:2500], column[2500:]], rechunk=False)[len(held[:3]) :]
    expected = catenc.CountEncoder().fit({"a": texts}).model_
    for X in (column.to_frame(), {"a": chunked}):
        encoder = catenc.CountEncoder()
        assert_same_bits(encoder.fit_transform(X), counted(numbers))
        assert file_of(encoder.model_) == file_of(expected)


def test_a_polars_categorical_of_nothing_but_gaps():
    X = pl.DataFrame({"a": pl.Series([None] * ROWS, dtype=pl.Categorical)})
    assert catenc.CountEncoder().fit(X).model_.categories("a") == [None]


def test_a_few_rows_of_a_pandas_categorical_with_many_levels():
    levels = pd.Index([f"key {n}" for n in range(1000)], dtype=object)
    X = {"a": pd.Categorical.from_codes([999, -1, 5, 5], levels)}
    encoder = catenc.CountEncoder()
    assert encoder.fit_transform(X).tolist() == [[1], [1], [2], [2]]
    assert encoder.model_.categories("a") == ["key 5", "key 999", None]


def lengths(X, y=None):
    table = open_table(X)
    return [batch.rows for batch in batches(table, table.names, {Role.y: y})]


def test_chunks_at_hand_make_one_batch():
    table = pa.Table.from_batches(pa.table({"a": np.arange(100_000).astype(str)}).to_batches(100))
    y = pa.chunked_array(np.array_split(np.ones(100_000), 7))
    for X in (table, table.to_pandas(), pl.from_arrow(table, rechunk=False)):
        assert lengths(X, y) == [100_000]
    assert lengths({f"c{i}": np.zeros(1_000_000, np.int8) for i in range(26)}) == [1_000_000]


def test_parts_that_reuse_one_buffer_are_each_read_in_time():
    def parts():
        buffer = np.empty(3, int)
        for key in range(5):
            buffer[:] = key
            yield {"a": buffer}

    assert catenc.CountEncoder().fit(parts()).model_.categories("a") == list("01234")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_each_frame_is_read_by_its_own_columns(frame):
    encoder = catenc.Encoder(["count(a)", "count(b)"]).fit(frame({"a": [1, 1, 2], "b": [1, 2, 2]}))
    for columns in (
        {"a": [1], "b": [1]},
        {"b": [1], "a": [1]},
        {"b": ["1"], "a": [1.0]},
        {"c": [2], "a": ["1"], "b": [1]},
    ):
        assert encoder.transform(frame(columns)).tolist() == [[2, 1]]
    assert encoder.transform(frame({"b": [2], "a": [1]})).tolist() == [[2, 2]]
    with pytest.raises(ValueError, match='no column "b"; did you mean "B"'):
        encoder.transform(frame({"a": [1], "B": [1]}))


def test_a_frame_that_is_changed_in_place():
    X = pd.DataFrame({"a": [1, 1], "b": [2, 3]})
    model = catenc.Encoder(["count(a)"]).fit(X).model_
    assert model.transform(X).tolist() == [[2], [2]]
    X.columns = ["b", "a"]
    assert model.transform(X).tolist() == [[0], [0]]


@pytest.mark.parametrize("frame", [dict, pl.DataFrame])
def test_a_few_rows_are_as_among_many(frame):
    columns = {
        "text": ["a", None, " 7.0", "new"],
        "whole": [7, None, -1, 5],
        "real": [0.1, float("nan"), 7.0, 5.5],
        "flag": [True, None, False, True],
        "*": ["x", "y", None, "z"],
    }
    model = catenc.CountEncoder().fit({k: v[:3] + v[:1] for k, v in columns.items()}).model_
    expected, counts = model.transform(pa.table(columns), return_counts=True)
    values, own_counts = model.transform(frame(columns), return_counts=True)
    assert_same_bits(values, expected)
    assert values.flags.f_contiguous
    assert own_counts == counts
    assert model.row_counts["text_count"]["rows"] == 0


@pytest.mark.parametrize("dtype", [pl.Float32, pl.Datetime("ns"), pl.Date, pl.UInt64])
def test_a_polars_row_keeps_its_types_keys(dtype):
    X = pl.DataFrame(
        {"a": pl.Series([1.1]).cast(dtype if dtype == pl.Float32 else int).cast(dtype)}
    )
    assert catenc.CountEncoder().fit(X).transform(X).tolist() == [[1]]


@pytest.mark.parametrize("recur", [False, True])
@pytest.mark.parametrize("kind", ["dates", "times", "seconds"])
def test_a_historys_times_as_objects(kind, recur):
    numbers, make = drawn() + 1, MAKERS.get(kind, lambda n: 10**9 + n)
    make = [make(n) for n in range(301)].__getitem__ if recur else make
    events = {"k": ["a"] * ROWS, "t": [make(n) for n in numbers.tolist()]}
    earlier = np.searchsorted(np.sort(numbers), numbers).astype(float)
    assert_same_bits(catenc.History(["count(k)"], "t").replay(events)[:, 0], earlier)
