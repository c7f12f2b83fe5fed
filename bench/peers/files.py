"""W6: CSV to CSV, adding counts and out-of-fold means. The fold is the row number mod 5."""

from __future__ import annotations

from pathlib import Path

import duckdb
import polars as pl

from bench.data import CSV_COLUMNS, CSV_OUTPUT, FOLDS
from bench.peers.shared import (
    polars_cells,
    polars_join,
    polars_out_of_fold,
    polars_priors,
    sql_cells,
)


def polars_scan(source: Path) -> pl.LazyFrame:
    schema = {**dict.fromkeys(CSV_COLUMNS, pl.String), "x": pl.Float64, "y": pl.Int8}
    frame = pl.scan_csv(source, schema=schema).with_row_index("fold")
    return frame.with_columns((pl.col("fold") % FOLDS).cast(pl.Int8))


def w6_polars_over(source: Path, output: Path) -> None:
    frame = polars_scan(source).collect()
    prior = polars_priors(frame)
    for c in CSV_COLUMNS:
        frame = frame.with_columns(
            **{f"{c}_n": pl.len().over(c), f"{c}_e": polars_out_of_fold(c, prior)}
        )
    frame.select(CSV_OUTPUT).write_csv(output)


def w6_polars_join(source: Path, output: Path) -> None:
    frame = polars_scan(source).collect()
    prior, out = polars_priors(frame), frame.lazy()
    for c in CSV_COLUMNS:
        cells = polars_cells(frame.lazy(), c, prior).collect(engine="streaming")
        out = polars_join(out, cells.rename({"n": f"{c}_n", "e": f"{c}_e"}).lazy(), c, "fold")
    out.select(CSV_OUTPUT).sink_csv(output)


def w6_duckdb_join(source: Path, output: Path) -> None:
    types = {**dict.fromkeys(CSV_COLUMNS, "varchar"), "x": "double", "y": "tinyint"}
    joins = " ".join(f"left join m{c} using ({c}, fold)" for c in CSV_COLUMNS)
    maps = " ".join(f"create table m{c} as {sql_cells(c)};" for c in CSV_COLUMNS)
    stats = ", ".join(f"m{c}.total {c}_n, m{c}.e {c}_e" for c in CSV_COLUMNS)
    duckdb.connect().execute(f"""
        set enable_progress_bar = false;
        create table raw as from read_csv('{source}', header = true, columns = {types});
        create view d as select *, rowid i, (rowid % {FOLDS})::tinyint fold from raw;
        {maps}
        copy (select d.* exclude (i, fold), {stats} from d {joins} order by i) to '{output}'""")
