"""W2: look up fitted counts for new rows, a tenth of them unseen."""

from __future__ import annotations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.compute as pc

from bench.data import Array, Data, Job
from bench.peers.shared import (
    polars_join,
    sql_job,
)


def w2_pandas_factorize(data: Data) -> Job:
    fitted, new = data.key.to_pandas().value_counts(), data.new.to_pandas()
    counts = np.append(fitted.to_numpy(), 0)

    def job() -> Array:
        ids, keys = pd.factorize(new)
        return counts.take(fitted.index.get_indexer(keys)).take(ids)

    return job


def w2_pyarrow_index_in(data: Data) -> Job:
    keys, counts = pc.value_counts(data.key).flatten()
    return lambda: counts.take(pc.index_in(data.new, keys)).fill_null(0)


def w2_polars_join(data: Data) -> Job:
    fitted = data.polars("key").group_by(new="key").len().lazy()
    return (
        polars_join(data.polars("new").lazy(), fitted, "new")
        .select(pl.col("len").fill_null(0))
        .collect
    )


def w2_polars_enum(data: Data) -> Job | None:
    if not data.is_text:
        return None
    keys, counts = data.polars("key").group_by("key").len()
    ids = (
        data.polars("new")
        .lazy()
        .select(pl.col("new").cast(pl.Enum(keys), strict=False).to_physical())
    )
    return lambda: counts.gather(ids.collect(engine="streaming").to_series()).fill_null(0)


def w2_duckdb_join(data: Data) -> Job:
    connection = data.duckdb("key", "new")
    connection.execute("create table f as select key, count(*) n from d group by key")
    return sql_job(
        connection, "select coalesce(n, 0) from d left join f on d.new = f.key order by d.rowid"
    )


def w2_ce_count(data: Data) -> Job:
    from category_encoders import CountEncoder

    fitted = CountEncoder(cols=["key"], handle_unknown=0).fit(data.table("key").to_pandas())
    new = pd.DataFrame({"key": data.new.to_pandas()})
    return lambda: fitted.transform(new)
