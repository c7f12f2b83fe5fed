"""Pieces that several of the peers' formulations use."""

from __future__ import annotations

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa

from bench.data import FOLDS, SPAN, WEEK, Array, Job, M


def arrow_ids(key: pa.Array) -> Array:
    return key.dictionary_encode().indices.to_numpy()


def polars_ids(frame: pl.DataFrame) -> Array:
    ids = pl.col("key").cast(pl.Categorical(pl.Categories.random())).to_physical()
    return frame.lazy().select(ids).collect(engine="streaming").to_series().to_numpy()


def numpy_count(ids: Array) -> Array:
    return np.bincount(ids).take(ids)


def numpy_out_of_fold(ids: Array, y: Array, fold: Array, m: float = M) -> Array:
    cell, size = ids * np.intp(FOLDS) + fold, (int(ids.max()) + 1) * FOLDS
    s, n = (
        np.bincount(cell, w, size).reshape(-1, FOLDS).astype(float, copy=False) for w in (y, None)
    )
    others = 1 - np.eye(FOLDS)
    s, n = s @ others, n @ others
    return ((s + m * s.sum(0) / n.sum(0)) / (n + m)).take(cell)


def numpy_window(ids: Array, t: Array) -> Array:
    bits = len(ids).bit_length()
    packed = np.sort(ids.astype(np.int64) << bits | np.arange(len(ids)))  # a fast stable argsort
    order = packed & ((1 << bits) - 1)
    line = (packed >> bits) * (SPAN + WEEK) + t.take(order)
    out = np.empty(len(ids), np.int64)
    out[order] = np.searchsorted(line, line) - np.searchsorted(line, line - WEEK)
    return out


def polars_priors(frame: pl.DataFrame) -> pl.Expr:
    by_fold = frame.group_by("fold").agg(s=pl.col("y").sum(), n=pl.len()).sort("fold")
    s, n = by_fold["s"], by_fold["n"]
    return pl.lit((s.sum() - s) / (n.sum() - n)).gather(pl.col("fold"))


def polars_out_of_fold(key: str, prior: pl.Expr) -> pl.Expr:
    s, n = pl.col("y").sum(), pl.len()
    return (s.over(key) - s.over(key, "fold") + M * prior) / (n.over(key) - n.over(key, "fold") + M)


def polars_cells(frame: pl.LazyFrame, key: str, prior: pl.Expr) -> pl.LazyFrame:
    s, n = pl.col("s"), pl.col("n")
    cells = frame.group_by(key, "fold").agg(s=pl.col("y").sum(), n=pl.len())
    total = n.sum().over(key)
    return cells.select(
        key, "fold", n=total, e=(s.sum().over(key) - s + M * prior) / (total - n + M)
    )


def polars_join(left: pl.LazyFrame, right: pl.LazyFrame, *on: str) -> pl.LazyFrame:
    return left.join(right, on=on, how="left", maintain_order="left")


SQL_PRIORS = """select fold, (sum(sum(y)) over () - sum(y)) / (sum(count(*)) over () - count(*)) mu
                from d group by fold"""


def sql_cells(key: str) -> str:
    w = f"(partition by {key})"
    return f"""select {key}, fold, (sum(n) over {w})::bigint total,
                      (sum(s) over {w} - s + {M} * mu) / (sum(n) over {w} - n + {M}) e
               from (select {key}, fold, sum(y)::double s, count(*)::double n from d group by all)
               join ({SQL_PRIORS}) using (fold)"""


def sql_job(connection: duckdb.DuckDBPyConnection, query: str) -> Job:
    return lambda: connection.sql(query).to_arrow_table().column(0)
