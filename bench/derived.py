"""Races counts by the parts of a time and by bins."""

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
from catenc import Encoder

from bench.harness import flat
from bench.kinds import race

EDGES = [-1.3, -0.8, -0.5, -0.25, 0.0, 0.25, 0.5, 0.8, 1.3]


def run_derived(rows: int, repeat: int) -> None:
    rng = np.random.default_rng(0)
    times = pa.array(rng.integers(16 * 10**14, 17 * 10**14, rows).astype("datetime64[us]"))
    table = pa.table({"ts": times, "text": times.cast(pa.string()), "x": rng.normal(size=rows)})
    frame, connection = pl.DataFrame(table), duckdb.connect()
    connection.from_arrow(table).create("d")

    def race_on(name: str, term: str, expression: pl.Expr, sql: str) -> None:
        counts = f"select {sql} k, count(*) n from d group by k"
        query = f"select n from d join ({counts}) on k = {sql} order by d.rowid"
        jobs = {
            "polars_over": lambda: frame.select(k=expression).select(pl.len().over("k")),
            "duckdb_join": lambda: connection.sql(query).fetchnumpy()["n"],
            "catenc": lambda: Encoder([f"count({term})"]).fit_transform(table),
        }
        race(name, jobs, lambda a, b: np.array_equal(flat(a), flat(b)), repeat)

    race_on("hour timestamps", "hour(ts)", pl.col("ts").dt.hour(), "hour(ts)")
    race_on("month timestamps", "month(ts)", pl.col("ts").dt.month(), "month(ts)")
    parsed = pl.col("text").str.to_datetime("%Y-%m-%d %H:%M:%S%.f")
    race_on("hour text", "hour(text)", parsed.dt.hour(), "hour(text::timestamp)")
    below = pl.lit(pl.Series(EDGES)).search_sorted(pl.col("x"), side="left")
    added = " + ".join(f"(x > {edge})::int" for edge in EDGES)
    race_on("bin floats", f"bin(x, {EDGES})", below, f"({added})")
