"""Parquet to Parquet, as a program: `python -m bench.peers.parquet TOOL JOB IN OUT KEY...`.

`fit` adds each key's count and out-of-fold mean. `transform` looks both up in a table for each
key, KEY.parquet beside the output. A tool imports only itself, and prints the seconds that it took
after that. Both write as catenc does: with Snappy, in row groups of 131,072 rows. polars is let off
all statistics, and DuckDB off keeping the rows in order, which would cost it a sort.
"""

import importlib
import sys
import time
from pathlib import Path

M, GROUP_ROWS = 10.0, 1 << 17


def run_polars(job: str, source: Path, output: Path, keys: list[str]) -> None:
    import polars as pl

    rows = pl.scan_parquet(source)
    s, n = pl.col("s"), pl.col("n")
    if job == "fit":
        sums = [rows.group_by(key, "fold").agg(s=pl.col("y").sum(), n=pl.len()) for key in keys]
        for key, cells in zip(keys, pl.collect_all(sums, engine="streaming"), strict=True):
            prior = (s.sum() - s.sum().over("fold")) / (n.sum() - n.sum().over("fold"))
            mean = (s.sum().over(key) - s + M * prior) / (n.sum().over(key) - n + M)
            values = {f"{key}_n": n.sum().over(key).cast(pl.Float64), f"{key}_e": mean}
            table = cells.select(key, "fold", **values).lazy()
            rows = rows.join(table, on=[key, "fold"], how="left", maintain_order="left")
    else:
        for key in keys:
            table = pl.scan_parquet(output.with_stem(key))
            rows = rows.join(table, on=key, how="left", maintain_order="left")
    rows.sink_parquet(output, compression="snappy", statistics=False, row_group_size=GROUP_ROWS)


def run_duckdb(job: str, source: Path, output: Path, keys: list[str]) -> None:
    import duckdb

    def table(key: str) -> str:
        if job != "fit":
            return f"from '{output.with_stem(key)}'"
        own, fold = f"over (partition by {key})", "over (partition by fold)"
        prior = f"(sum(s) over () - sum(s) {fold}) / (sum(n) over () - sum(n) {fold})"
        return f"""select {key}, fold, sum(n) {own} {key}_n,
                          (sum(s) {own} - s + {M} * {prior}) / (sum(n) {own} - n + {M}) {key}_e
                   from (select {key}, fold, sum(y)::double s, count(*)::double n
                         from '{source}' group by all)"""

    tables = " ".join(f"create table m{key} as {table(key)};" for key in keys)
    joins = " ".join(f"left join m{key} using ({key}{', fold' * (job == 'fit')})" for key in keys)
    duckdb.connect().execute(f"""
        set enable_progress_bar = false; set preserve_insertion_order = false; {tables}
        copy (from '{source}' {joins}) to '{output}'
        (compression snappy, row_group_size {GROUP_ROWS})""")


TOOLS = {"polars": run_polars, "duckdb": run_duckdb}

if __name__ == "__main__":
    tool, job, source, output, *keys = sys.argv[1:]
    importlib.import_module(tool)
    start = time.perf_counter()
    TOOLS[tool](job, Path(source), Path(output), keys)
    print(time.perf_counter() - start)
