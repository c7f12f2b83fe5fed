"""UUIDs, 128-bit integers, booleans in bytes and intervals have the keys of their text."""

import random
import uuid

import catenc
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

pytestmark = pytest.mark.filterwarnings("ignore:.*looks like an id")

BITS = random.Random(0).getrandbits
WIDE = [
    0,
    7,
    2**63 - 1,
    2**63,
    2**64 - 1,
    2**64,
    2**64 + 7,
    2**127 - 1,
    *(BITS(127) for _ in range(300)),
]
SIGNED, UNSIGNED = [*WIDE, -1, -(2**63) - 1, -(2**127)], [*WIDE, 2**127, 2**128 - 2, 2**128 - 1]
IDS = [uuid.UUID(int=number) for number in UNSIGNED]
ARROW_IDS = pa.array([*(own.bytes for own in IDS), None], pa.uuid())


def lossless(values, kind):
    database = duckdb.connect(config={"arrow_lossless_conversion": True})
    texts = pa.table({"a": [*map(str, values), None]})
    return pa.table(database.from_arrow(texts).project(f"a::{kind} as a"))["a"]


def assert_keys(column, texts):
    """Each row is found under its text, and under no other row's."""
    encoder = catenc.OrdinalEncoder(order="first", missing=-5)
    expected = encoder.fit_transform({"a": texts})
    keys = encoder.model_.categories("a")
    assert np.array_equal(encoder.transform({"a": column}), expected)
    assert np.array_equal(encoder.fit_transform({"a": column}), expected)
    assert encoder.model_.categories("a") == keys


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (lambda: [*IDS, None], IDS),
        (lambda: pd.Series([*IDS, None], dtype="category"), IDS),
        (lambda: ARROW_IDS, IDS),
        (lambda: pa.chunked_array([ARROW_IDS[:5], ARROW_IDS[5:]]), IDS),
        (lambda: pa.DictionaryArray.from_arrays(list(range(len(ARROW_IDS))), ARROW_IDS), IDS),
        (lambda: pd.Series(ARROW_IDS, dtype=pd.ArrowDtype(pa.uuid())), IDS),
        (lambda: list(ARROW_IDS), IDS),
        (lambda: lossless(IDS, "uuid"), IDS),
        (lambda: pl.Series([*SIGNED, None], dtype=pl.Int128), SIGNED),
        (lambda: pl.Series([*UNSIGNED, None], dtype=pl.UInt128), UNSIGNED),
        (lambda: lossless(SIGNED, "hugeint"), SIGNED),
        (lambda: lossless(UNSIGNED, "uhugeint"), UNSIGNED),
    ],
)
def test_an_id_is_its_text(column, values):
    assert_keys(column(), [*map(str, values), None])


def test_an_id_in_one_row():
    model = catenc.CountEncoder().fit({"a": ARROW_IDS}).model_
    assert model.encode_row([IDS[9]]) == model.encode_row([ARROW_IDS[9]]) == [1]


@pytest.mark.parametrize("repeats", [1, 400])
def test_any_byte_but_zero_is_true(repeats):
    flags = pa.ExtensionArray.from_storage(
        pa.bool8(), pa.array([0, 1, -1, None, 7] * repeats, "i1")
    )
    texts = ["false", "true", "true", None, "true"] * repeats
    assert_keys(flags, texts)
    assert_keys(pa.chunked_array([flags[:2], flags[2:]]), texts)
    encoder = catenc.TargetEncoder(m=0).fit({"a": list("abb")}, flags[:3])
    assert encoder.transform({"a": list("ab")}).tolist() == [[0], [1]]


def test_auto_takes_them_as_keys():
    flags = pa.ExtensionArray.from_storage(pa.bool8(), pa.array([0, 1] * 50, "i1"))
    table = pa.table({"user": ARROW_IDS.take([9, 10, 11, 12] * 25), "member": flags})
    assert catenc.Encoder("auto").fit(table).model_.inputs == ["user", "member"]


def test_bins_have_one_key_in_every_form():
    bins = pd.Series(pd.cut([5, np.nan, 30, 7], [0, 18, 65]))
    records = [row["a"] for row in bins.to_frame("a").to_dict("records")]
    for column in (bins, bins.to_numpy(), records, bins.astype("interval[float64]")):
        assert_keys(column, ["(0, 18]", None, "(18, 65]", "(0, 18]"])
    assert_keys(pd.cut([0.2, 9], [0.1, 2.5, np.inf], right=False), ["[0.1, 2.5)", "[2.5, inf)"])
    days = pd.to_datetime(["2024-01-01", "2024-02-01"])
    assert_keys(pd.cut(days[1:], days), ["(2024-01-01, 2024-02-01]"])
