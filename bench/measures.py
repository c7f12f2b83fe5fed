"""Races the statistics of a measure: each is fitted, and given to every row."""

import warnings
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
from catenc import CatencWarning, Encoder

from bench.data import Job, generate
from bench.harness import flat
from bench.kinds import race

IN_SQL = {"sum": "sum", "mean": "avg", "std": "stddev_samp", "max": "max", "median": "median"}


def agree(theirs: Any, ours: Any) -> bool:
    """The peers give no deviation to a key of one row, where catenc gives the pool's."""
    theirs = np.ma.filled(theirs, np.nan) if np.ma.isMaskedArray(theirs) else flat(theirs)
    known = ~np.isnan(flat(theirs))
    return bool(known.any() and np.allclose(flat(theirs)[known], flat(ours)[known], rtol=1e-9))


def contenders(kind: str, table: pa.Table, connection: Any) -> dict[str, Job]:
    frame, value = pl.DataFrame(table), getattr(pl.col("amount"), kind)()
    groups = f"select key, {IN_SQL[kind]}(amount) v from d group by key"
    query = f"select v from d join ({groups}) using (key) order by d.rowid"
    return {
        "polars_over": lambda: frame.select(value.over("key")),
        "polars_join": lambda: frame.select("key").join(
            frame.group_by("key").agg(value), on="key", how="left", maintain_order="left"
        )["amount"],
        "duckdb_join": lambda: connection.sql(query).fetchnumpy()["v"],
        "catenc": lambda: Encoder([f"{kind}(key, of=amount)"]).fit_transform(table),
    }


def run_statistics(shape: str, rows: int, repeat: int) -> None:
    warnings.simplefilter("ignore", CatencWarning)  # some shapes are ids, on purpose
    amounts = np.random.default_rng(1).lognormal(3, 1, rows).round(2)
    table = pa.table({"key": generate(shape, rows).key, "amount": amounts})
    connection = duckdb.connect()
    connection.from_arrow(table).create("d")
    for kind in IN_SQL:
        race(f"{kind} {shape}", contenders(kind, table, connection), agree, repeat)
