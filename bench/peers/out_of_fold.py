"""W3: out-of-fold target means."""

from __future__ import annotations

import numpy as np
import pandas as pd
import polars as pl

from bench.data import FOLDS, Array, Data, Job, M
from bench.peers.shared import (
    arrow_ids,
    numpy_out_of_fold,
    polars_ids,
    polars_out_of_fold,
    polars_priors,
    sql_cells,
    sql_job,
)


def w3_pandas_factorize(data: Data) -> Job:
    key = data.key.to_pandas()
    return lambda: numpy_out_of_fold(pd.factorize(key)[0], data.y, data.fold)


def w3_pyarrow_dictionary(data: Data) -> Job:
    return lambda: numpy_out_of_fold(arrow_ids(data.key), data.y, data.fold)


def w3_polars_over(data: Data) -> Job:
    frame = data.polars("key", "y", "fold")
    return lambda: frame.select(polars_out_of_fold("key", polars_priors(frame)))


def w3_polars_categorical(data: Data) -> Job | None:
    frame = data.polars("key")
    return (
        (lambda: numpy_out_of_fold(polars_ids(frame), data.y, data.fold)) if data.is_text else None
    )


def w3_polars_first(data: Data) -> Job:
    query = data.polars("key").lazy().with_row_index("i").select(pl.col("i").first().over("key"))

    def job() -> Array:
        first = query.collect().to_series().to_numpy()
        dense = np.cumsum(first == np.arange(len(first), dtype=np.uint32), dtype=np.int32) - 1
        return numpy_out_of_fold(dense.take(first), data.y, data.fold)

    return job


def w3_duckdb_join(data: Data) -> Job:
    query = f"select e from d join ({sql_cells('key')}) using (key, fold) order by d.rowid"
    return sql_job(data.duckdb("key", "y", "fold"), query)


def w3_sklearn_target(data: Data) -> Job:
    from sklearn.model_selection import PredefinedSplit
    from sklearn.preprocessing import TargetEncoder

    x = data.key.to_numpy(zero_copy_only=False)[:, None]
    encoder = TargetEncoder(smooth=M, target_type="continuous", cv=PredefinedSplit(data.fold))
    return lambda: encoder.fit_transform(x, data.y)


def w3_ce_mestimate(data: Data) -> Job:
    from category_encoders import MEstimateEncoder

    frame = data.table("key").to_pandas()

    def job() -> Array:
        out = np.empty(len(frame))
        for held in (data.fold == f for f in range(FOLDS)):
            fitted = MEstimateEncoder(cols=["key"], m=M).fit(frame[~held], data.y[~held])
            out[held] = fitted.transform(frame[held])["key"]
        return out

    return job
