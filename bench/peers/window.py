"""W4: the count of the same key in [t - 7 days, t)."""

from __future__ import annotations

import pandas as pd
import polars as pl

from bench.data import SPAN, WEEK, Data, Job
from bench.peers.shared import (
    arrow_ids,
    numpy_window,
    sql_job,
)


def w4_pandas_searchsorted(data: Data) -> Job:
    key = data.key.to_pandas()
    return lambda: numpy_window(pd.factorize(key)[0], data.t)


def w4_pyarrow_searchsorted(data: Data) -> Job:
    return lambda: numpy_window(arrow_ids(data.key), data.t)


def w4_polars_rolling(data: Data) -> Job:
    frame = data.polars("key", "t").with_columns(one=pl.lit(1, pl.Int32))
    count = pl.col("one").rolling_sum_by("t", f"{WEEK}i", closed="left")
    return frame.lazy().select(count.over("key").fill_null(0)).collect


def w4_polars_searchsorted(data: Data) -> Job:
    line = pl.col("i").first().over("key").cast(pl.Int64) * (SPAN + WEEK) + pl.col("t")
    ordered = data.polars("key", "t").lazy().with_row_index("i").select("i", line=line).sort("line")
    x = pl.col("line")
    query = ordered.select("i", n=x.search_sorted(x, "left") - x.search_sorted(x - WEEK, "left"))

    def job() -> pl.Series:
        i, n = query.collect()
        return pl.zeros(len(i), n.dtype, eager=True).scatter(i, n)

    return job


def w4_duckdb_window(data: Data) -> Job:
    frame = f"partition by key order by t range between {WEEK} preceding and 1 preceding"
    return sql_job(data.duckdb("key", "t"), f"select count(*) over ({frame}) from d order by rowid")
