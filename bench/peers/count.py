"""W1: count the keys, and give each row its count."""

from __future__ import annotations

import pandas as pd
import polars as pl

from bench.data import Data, Job
from bench.peers.shared import (
    arrow_ids,
    numpy_count,
    polars_ids,
    sql_job,
)


def w1_pandas_factorize(data: Data) -> Job:
    key = data.key.to_pandas()
    return lambda: numpy_count(pd.factorize(key)[0])


def w1_pyarrow_dictionary(data: Data) -> Job:
    return lambda: numpy_count(arrow_ids(data.key))


def w1_polars_over(data: Data) -> Job:
    return data.polars("key").lazy().select(pl.len().over("key")).collect


def w1_polars_categorical(data: Data) -> Job | None:
    frame = data.polars("key")
    return (lambda: numpy_count(polars_ids(frame))) if data.is_text else None


def w1_duckdb_join(data: Data) -> Job:
    counts = "select key, count(*) n from d group by key"
    return sql_job(
        data.duckdb("key"), f"select n from d join ({counts}) using (key) order by d.rowid"
    )


def w1_duckdb_window(data: Data) -> Job:
    return sql_job(
        data.duckdb("key"), "select count(*) over (partition by key) from d order by rowid"
    )


def w1_ce_count(data: Data) -> Job:
    from category_encoders import CountEncoder

    frame = data.table("key").to_pandas()
    return lambda: CountEncoder(cols=["key"]).fit_transform(frame)
