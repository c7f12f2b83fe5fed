"""Old releases of the optional libraries. `make test-oldest` runs the real ones."""

import re
import tomllib

import catenc
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from catenc import _columns, _tables
from toolchain import ROOT


class OwnFrame(pd.DataFrame):
    pass


@pytest.fixture
def pretend(monkeypatch):
    _tables._opener_of.cache_clear()
    _columns._reader_of.cache_clear()
    return lambda library, version: monkeypatch.setattr(library, "__version__", version)


def counts(X):
    return catenc.Tally(["count(k)"]).add(X).freeze().transform(X)[:, 0].tolist()


@pytest.mark.parametrize(
    ("library", "old", "needed", "X"),
    [
        (pd, "1.4.4", "1.5", OwnFrame({"k": [1, 1]})),
        (pl, "0.20.31", "1.4", pl.DataFrame({"k": [1, 1]})),
        (pl, "1.3.0", "1.4", {"k": pl.Series([1, 1])}),
        (pl, "1.9.0", "1.34", pl.LazyFrame({"k": [1, 1]})),
        (pa, "9.0.0", "14.0", pa.table({"k": [1, 1]})),
        (pa, "13.0.0", "14.0", {"k": pa.array([1, 1])}),
    ],
)
def test_an_old_library_is_refused_with_the_version_needed(pretend, library, old, needed, X):
    pretend(library, old)
    with pytest.raises(ImportError, match=f"{library.__name__} {needed} or later.* {old}; run"):
        counts(X)
    pretend(library, f"{needed}.0rc1")
    assert counts(X) == [2, 2]


@pytest.mark.parametrize("version", ["1.20.0", ""])
def test_a_frame_needs_less_than_a_query(pretend, version):
    pretend(pl, version)
    assert counts(pl.DataFrame({"k": [1, 1]})) == [2, 2]


@pytest.mark.parametrize("levels", [False, True])
def test_a_null_in_chunks_is_missing(levels):
    """Through NumPy, it would become the last level, or round the ids beside it."""
    chunks = pa.chunked_array([[2**60, None], [], [2**60 + 1, 2**60]], pa.int64())
    assert counts({"k": chunks.dictionary_encode() if levels else chunks}) == [2, 1, 1, 2]


@pytest.mark.parametrize("copies", [1, 1000])
def test_a_null_in_any_frame_is_missing(copies):
    texts, ids = ["a", None, "b", "a"] * copies, [2**60, None, 2**60 + 1, 2**60] * copies
    columns = {
        pd.DataFrame: [
            *(pd.Series(texts, dtype=kind) for kind in (object, "category", "string[pyarrow]")),
            *(pd.array(ids, kind) for kind in ("Int64", pd.ArrowDtype(pa.int64()))),
        ],
        pl.DataFrame: [
            *(pl.Series(texts, dtype=kind) for kind in (pl.String, pl.Categorical, pl.Object)),
            pl.Series(ids),
        ],
        pa.table: [pa.array(texts), pa.array(texts).dictionary_encode(), pa.array(ids)],
    }
    expected = [2 * copies, copies, copies, 2 * copies] * copies
    for frame, own in columns.items():
        for column in own:
            assert counts({"k": column}) == counts(frame({"k": column})) == expected


def test_a_sparse_matrix_that_is_also_a_dict_is_refused():
    with pytest.raises(TypeError, match="sparse input is not supported"):
        counts(scipy.sparse.dok_matrix([[1, 0]]))


def test_the_declared_floors_are_the_ones_that_are_tested():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    pins = project["dependency-groups"]["oldest"]
    for floor in project["project"]["dependencies"]:
        assert any(re.match(floor.replace(">=", "==") + r"\b", pin) for pin in pins), floor
