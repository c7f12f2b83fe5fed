"""A table in every container that catenc reads, and what the tests of them share."""

import pickle

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from hypothesis import settings

QUICK = settings(max_examples=25, derandomize=True, deadline=None, database=None)


class Stream:
    """Any other library's table, which offers nothing but the Arrow stream."""

    def __init__(self, source):
        self.__arrow_c_stream__ = source.__arrow_c_stream__


def _objects(table):
    return pd.DataFrame({k: pd.Series(v, dtype=object) for k, v in table.to_pydict().items()})


def _reader(table):
    return pa.RecordBatchReader.from_batches(table.schema, iter(table.to_batches(3)))


# Each takes a pyarrow table.
CONTAINERS = {
    "pyarrow table": lambda table: table,
    "pyarrow reader": _reader,
    "arrow stream": lambda table: Stream(_reader(table)),
    "pandas objects": _objects,
    "pandas arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas categorical": lambda table: _objects(table).astype("category"),
    "polars": pl.from_arrow,
    "polars lazy": lambda table: pl.from_arrow(table).lazy(),
    "duckdb": duckdb.from_arrow,
    "dict of lists": lambda table: table.to_pydict(),
    "dict of chunked arrays": lambda table: {name: table[name] for name in table.column_names},
    "dict of generators": lambda table: {k: iter(v) for k, v in table.to_pydict().items()},
    "records": lambda table: table.to_pylist(),
    "iterator of frames": lambda table: map(pl.from_arrow, table.to_batches(4)),
}


def generated(rows, seed=0):
    """Skewed shops, a few cities with gaps, integer users, and a target of each type."""
    random = np.random.default_rng(seed)
    shop = random.zipf(1.6, rows) % 40
    return pd.DataFrame(
        {
            "shop": [f"shop {number}" for number in shop],
            "city": random.choice(np.array(["Lyon", "Nice", "Zürich", None]), rows),
            "user": random.integers(-5, 25, rows),
            "bought": (random.random(rows) < 0.2 + shop % 3 / 4).astype(int),
            "amount": random.normal(50 + shop, 20),
            "size": random.choice(["S", "M", "L"], rows),
            "weight": random.integers(0, 4, rows),
        }
    )


def assert_same_bits(actual, expected):
    assert actual.dtype == np.float64
    np.testing.assert_array_equal(actual, expected, strict=True)


def file_of(model):
    """A pickle holds the file's bytes, so equal pickles mean equal files."""
    return pickle.dumps(model)
