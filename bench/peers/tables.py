"""W7, W8 and W10: each column's count and target mean, out of fold (`fit`) or looked up (`lookup`).

A peer gets the rows in its own format, untimed, but held as ours are: as codes if ours are codes,
and as Python objects if ours are. A missing key is a category like any other.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from bench.data import Array, Job, M
from bench.forms import Holding
from bench.peers.shared import numpy_count, numpy_out_of_fold, polars_out_of_fold, polars_priors


def encode(column: pa.Array) -> pa.DictionaryArray:
    return column.dictionary_encode(null_encoding="encode")


@dataclass
class Rows:
    table: pa.Table
    ours: Any  # the table, in the container that catenc gets
    holding: Holding
    y: Array
    fold: Array

    @cached_property
    def arrays(self) -> list[pa.Array]:
        return [column.combine_chunks() for column in self.table.columns]

    @cached_property
    def coded(self) -> list[pa.DictionaryArray]:
        return [encode(array) for array in self.arrays]

    @cached_property
    def series(self) -> list[pd.Series]:
        frame = self.ours if self.holding == "objects" else self.table.to_pandas()
        return [frame[name] for name in frame]

    @cached_property
    def fitted(self) -> list[tuple[Array, Array]]:
        """Each column's counts and means, in the order in which its keys first appear."""
        pairs = []
        for column in self.coded:
            ids = column.indices.to_numpy()
            counts = np.bincount(ids).astype(np.float64)
            pairs.append((counts, (np.bincount(ids, self.y) + M * self.y.mean()) / (counts + M)))
        return pairs


def numpy_fit(rows: Rows, columns: list[Any], number: Callable[[Any], Array]) -> Job:
    def job() -> list[Array]:
        outputs = []
        for ids in map(number, columns):
            outputs += [numpy_count(ids), numpy_out_of_fold(ids, rows.y, rows.fold)]
        return outputs

    return job


def polars_fit(rows: Rows) -> Job:
    frame = pl.DataFrame(rows.table).with_columns(y=rows.y, fold=rows.fold)

    def job() -> pl.DataFrame:
        prior, outputs = polars_priors(frame), {}
        for name in rows.table.column_names:
            outputs[f"{name}_n"] = pl.len().over(name)
            outputs[f"{name}_e"] = polars_out_of_fold(name, prior)
        return frame.lazy().select(**outputs).collect()

    return job


def fit(rows: Rows) -> dict[str, Job]:
    if rows.holding == "codes":
        return {"numpy": numpy_fit(rows, rows.coded, lambda column: column.indices.to_numpy())}
    jobs = {"pandas": numpy_fit(rows, rows.series, lambda column: pd.factorize(column)[0] + 1)}
    if rows.holding == "values":
        jobs["pyarrow"] = numpy_fit(rows, rows.arrays, lambda a: encode(a).indices.to_numpy())
        jobs["polars"] = polars_fit(rows)
    return jobs


def numpy_lookup(rows: Rows, finders: list[Callable[[], Array]]) -> Job:
    fitted = rows.fitted

    def job() -> list[Array]:
        outputs = []
        for find, (counts, means) in zip(finders, fitted, strict=True):
            ids = find()
            outputs += [counts.take(ids), means.take(ids)]
        return outputs

    return job


def codes_lookup(rows: Rows) -> Job:
    """New rows bring levels of their own, so each level is still looked up."""
    columns = list(zip(rows.coded, rows.fitted, strict=True))

    def job() -> list[Array]:
        outputs = []
        for column, pair in columns:
            levels = pc.index_in(column.dictionary, column.dictionary).to_numpy()
            outputs += [values.take(levels).take(column.indices.to_numpy()) for values in pair]
        return outputs

    return job


def pandas_finder(column: pd.Series) -> Callable[[], Array]:
    known = pd.Index(column.drop_duplicates())
    return lambda: known.get_indexer(column)


def arrow_finder(column: pa.Array, coded: pa.DictionaryArray) -> Callable[[], Array]:
    return lambda: pc.index_in(column, coded.dictionary).to_numpy()


def polars_lookup(rows: Rows) -> Job:
    query, names = pl.DataFrame(rows.table).lazy(), rows.table.column_names
    for name, column, (counts, means) in zip(names, rows.coded, rows.fitted, strict=True):
        known = pl.LazyFrame({name: column.dictionary, f"{name}_n": counts, f"{name}_e": means})
        query = query.join(known, on=name, how="left", nulls_equal=True, maintain_order="left")
    return query.drop(names).collect


def lookup(rows: Rows) -> dict[str, Job]:
    if rows.holding == "codes":
        return {"numpy": codes_lookup(rows)}
    jobs = {"pandas": numpy_lookup(rows, list(map(pandas_finder, rows.series)))}
    if rows.holding == "values":
        jobs["pyarrow"] = numpy_lookup(rows, list(map(arrow_finder, rows.arrays, rows.coded)))
        jobs["polars"] = polars_lookup(rows)
    return jobs
