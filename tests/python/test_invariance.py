"""One result, whatever holds the rows and however they are cut."""

import datetime
import itertools

import catenc
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from catenc import _batches
from containers import CONTAINERS, QUICK, assert_same_bits, file_of, generated
from hypothesis import given
from hypothesis import strategies as st

pytestmark = pytest.mark.filterwarnings("ignore::catenc.CatencWarning")

FEATURES = [
    "count(a, exclude_self=true)",
    "frequency(b)",
    "label(a, order=first)",
    "target(a*b)",
    "target(b, m=2, unknown=rare)",
    "onehot(b, max_categories=3)",
    "hash(a, buckets=4)",
]
# pandas mistakes texts for one another when they differ only after a zero character.
LETTERS = st.characters(codec="utf-8", exclude_characters="\0")
KEYS = {
    pa.string(): st.text(LETTERS, max_size=20) | st.sampled_from(["7", "7.0", " 7", "TRUE", ""]),
    pa.int64(): st.integers(-(2**63), 2**63 - 1),
    pa.uint64(): st.integers(0, 2**64 - 1),
    pa.float64(): st.floats(),
    pa.bool_(): st.booleans(),
    pa.date32(): st.dates(),
    pa.timestamp("us"): st.datetimes(datetime.datetime(1700, 1, 1), datetime.datetime(2200, 1, 1)),
    pa.decimal128(12, 3): st.decimals(-(10**8), 10**8, places=3),
}


@st.composite
def tables(draw):
    rows = draw(st.integers(5, 24))

    def column(values, arrow_type):
        return pa.array(draw(st.lists(values, min_size=rows, max_size=rows)), arrow_type)

    def keys():
        arrow_type = draw(st.sampled_from(list(KEYS)))
        levels = draw(st.lists(KEYS[arrow_type], min_size=1, max_size=5))
        return column(st.sampled_from([*levels, None]), arrow_type)

    return pa.table({"a": keys(), "b": keys(), "y": column(st.floats(-1e6, 1e6), pa.float64())})


def fitted(X, y="y", **options):
    encoder = catenc.Encoder(FEATURES, **options)
    values = encoder.fit_transform(X, y)
    return encoder.model_, values


def cut(column, places):
    edges = [0, *sorted(min(place, len(column)) for place in places), len(column)]
    return [column[start:end] for start, end in itertools.pairwise(edges)]


cuts = st.lists(st.integers(0, 24), max_size=4)


@pytest.mark.parametrize("container", CONTAINERS)
@QUICK
@given(tables())
def test_containers(container, table):
    make = CONTAINERS[container]
    expected_model, expected = fitted(table)
    model, values = fitted(make(table))
    assert_same_bits(values, expected)
    assert file_of(model) == file_of(expected_model)
    assert_same_bits(model.transform(make(table)), model.transform(table))


@QUICK
@given(tables())
def test_arrays_and_lists_of_rows(table):
    rows = [(row["a"], row["b"]) for row in table.to_pylist()]
    y = table["y"].to_numpy()
    expected = catenc.TargetEncoder().fit_transform(table.select(["a", "b"]), y)
    objects = np.array(rows, dtype=object)
    for X in (rows, objects, np.asfortranarray(objects), iter(cut(objects, [2, 3]))):
        assert_same_bits(catenc.TargetEncoder().fit_transform(X, y), expected)


@QUICK
@given(tables(), cuts, cuts, cuts)
def test_columns_chunked_each_in_its_own_way(table, a, b, y):
    def chunked(name, places):
        return pa.chunked_array(cut(table[name].combine_chunks(), places))

    X = {"a": chunked("a", a), "b": chunked("b", b)}
    assert_same_bits(fitted(X, chunked("y", y))[1], fitted(table)[1])


@QUICK
@given(tables(), cuts)
def test_partial_fits_give_the_file_of_one_fit(table, places):
    encoder = catenc.Encoder(FEATURES)
    for part in cut(table, places):
        encoder.partial_fit(part, "y")
    assert file_of(encoder.model_) == file_of(fitted(table)[0])


@QUICK
@given(tables(), st.integers(0, 24), st.integers(0, 24))
def test_slices(table, start, end):
    model, _ = fitted(table[:5])
    expected = model.transform(table)[start:end]
    for container in ("pyarrow table", "polars", "pandas arrow", "pandas categorical", "records"):
        assert_same_bits(model.transform(CONTAINERS[container](table)[start:end]), expected)


@QUICK
@given(tables(), st.sampled_from(["canonical", "exact"]))
def test_a_row_alone_is_as_in_a_batch(table, keys):
    model, _ = fitted(table[:5], keys=keys)
    expected = model.transform(table)
    for rows in (
        table.to_pylist(),
        [[row["a"], row["b"]] for row in table.to_pylist()],
        list(zip(table["a"], table["b"], strict=True)),
        list(CONTAINERS["pandas objects"](table).itertuples()),
    ):
        assert_same_bits(np.array([model.encode_row(row) for row in rows]), expected)


@QUICK
@given(st.lists(st.integers(0, 127), min_size=1, max_size=20))
def test_whole_numbers_of_any_type_are_one_key(numbers):
    model = catenc.Encoder(["label(a, unknown=error)"]).fit({"a": numbers}).model_
    expected = model.transform({"a": numbers})
    columns = [np.array(numbers, code) for code in [*"bhilBHILefdgUSTO", ">i4", ">f8"]]
    columns += [pd.Series(numbers, dtype=name) for name in ("Int8", "UInt64", "Float32")]
    columns += [[f" {number}.00" for number in numbers], np.repeat(numbers, 2)[::2]]
    for column in columns:
        assert_same_bits(model.transform({"a": column}), expected)
        assert [model.encode_row([value]) for value in column] == expected.tolist()


@pytest.mark.parametrize("sparse_output", [False, True])
def test_batch_lengths_and_threads(monkeypatch, sparse_output):
    frame = generated(40_000).astype({"shop": object}).rename(columns={"shop": "a", "city": "b"})
    expected_model, expected = fitted(frame, frame["amount"], n_jobs=1)
    assert_same_bits(fitted(frame, frame["amount"], n_jobs=3)[1], expected)
    monkeypatch.setattr(_batches, "_FEWEST_ROWS", 7001)
    monkeypatch.setattr(_batches, "_MOST_CELLS", 7001)
    monkeypatch.setattr(_batches, "OBJECT_ROWS", 5000)
    model, values = fitted(frame, frame["amount"], sparse_output=sparse_output)
    assert_same_bits(values.toarray() if sparse_output else values, expected)
    assert file_of(model) == file_of(expected_model)
