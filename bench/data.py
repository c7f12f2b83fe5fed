"""The workloads' settings and their seeded data."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

Array = NDArray[Any]
Job = Callable[[], Any]

M, FOLDS, DAY = 10.0, 5, 86_400
WEEK, SPAN = 7 * DAY, 30 * DAY
SHAPES = {  # key kind, categories, Zipf exponent
    "a": ("hex", 1_000, 1.0),
    "b": ("hex", 1_000_000, 0.9),
    "c": ("uuid", 1_000_000, 0.0),
    "d": ("int", 1_000_000, 0.9),
}
CSV_COLUMNS = {
    f"c{i}": k for i, k in enumerate((10, 100, 10**3, 10**3, 10**4, 10**5, 10**6, 10**6))
}
CSV_FEATURES = [
    feature
    for c in CSV_COLUMNS
    for feature in (f"count({c}, name={c}_n)", f"target({c}, m={M:g}, name={c}_e)")
]
CSV_OUTPUT = [*CSV_COLUMNS, "x", "y", *(f"{c}_{stat}" for c in CSV_COLUMNS for stat in "ne")]


@dataclass(frozen=True)
class Data:
    key: pa.Array
    new: pa.Array  # 10% of its rows are outside the vocabulary of `key`
    y: Array
    fold: Array
    t: Array  # sorted seconds, with ties

    @property
    def is_text(self) -> bool:
        return self.key.type == pa.string()

    def table(self, *names: str) -> pa.Table:
        return pa.table({name: getattr(self, name) for name in names})

    def polars(self, *names: str) -> pl.DataFrame:
        return pl.DataFrame(self.table(*names))

    def duckdb(self, *names: str) -> duckdb.DuckDBPyConnection:
        connection = duckdb.connect()
        connection.execute("set enable_progress_bar = false")
        connection.from_arrow(self.table(*names)).create("d")
        return connection


def vocabulary(rng: np.random.Generator, kind: str, k: int) -> pa.Array:
    if kind == "int":
        return pa.array(rng.choice(2**62, k, replace=False))
    chars = np.frombuffer(b"0123456789abcdef", np.uint8)
    if kind == "hex":
        text = chars[rng.choice(2**32, k, replace=False)[:, None] >> np.arange(0, 32, 4) & 15]
    else:
        text = chars[rng.integers(0, 16, (k, 36), np.uint8)]
        text[:, [8, 13, 18, 23]] = ord("-")
    offsets = np.arange(k + 1, dtype=np.int32) * text.shape[1]
    return pa.StringArray.from_buffers(k, pa.py_buffer(offsets), pa.py_buffer(text))


def zipf(rng: np.random.Generator, k: int, exponent: float, rows: int) -> Array:
    weights = np.arange(1.0, k + 1) ** -exponent
    return rng.permutation(np.repeat(np.arange(k), rng.multinomial(rows, weights / weights.sum())))


def generate(shape: str, rows: int, seed: int = 0) -> Data:
    kind, k, exponent = SHAPES[shape]
    rng = np.random.default_rng(seed)
    keys, ids = vocabulary(rng, kind, 2 * k), zipf(rng, k, exponent, rows)
    new = np.where(rng.random(rows) < 0.1, rng.integers(k, 2 * k, rows), rng.permutation(ids))
    y = (rng.random(rows) < rng.beta(2, 6, k)[ids]).astype(np.float64)
    fold, t = rng.integers(0, FOLDS, rows, np.int8), np.sort(rng.integers(0, SPAN, rows))
    return Data(keys.take(ids), keys.take(new), y, fold, t)


def generate_frame(columns: dict[str, int], rows: int, seed: int = 0) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    keys = {c: vocabulary(rng, "hex", k).take(zipf(rng, k, 0.9, rows)) for c, k in columns.items()}
    x, y = rng.lognormal(3, 1, rows).round(4), (rng.random(rows) < 0.25).astype(np.int8)
    return pl.DataFrame(pa.table({**keys, "x": x, "y": y}))
