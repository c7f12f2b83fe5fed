"""Races rows with several keys: the mean count, and out-of-fold target mean, of a row's members."""

import re
from functools import partial
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from catenc import Encoder

from bench.data import FOLDS, Array, Job, M, zipf
from bench.harness import flat, race, report, standing

WORDS, TAGS = 50_000, 2_000

# For each column: our term, and the peers' lists. They are told that the text is ASCII.
MEMBERS = {
    "title": (
        "words(title)",
        pl.col("title").str.to_lowercase().str.extract_all("[a-z0-9]+"),
        "regexp_extract_all(lower(title), '[a-z0-9]+')",
    ),
    "tags": ("each(tags)", pl.col("tags"), "tags"),
    "joined": (
        'each(joined, sep="|")',
        pl.col("joined").str.split("|"),
        "string_split(joined, '|')",
    ),
}


def lists(rng: np.random.Generator, keys: list[str], most: int, rows: int) -> pa.Array:
    offsets = np.concatenate([[0], np.cumsum(rng.integers(1, most + 1, rows))])
    return pa.ListArray.from_arrays(
        offsets, pa.array(keys).take(zipf(rng, len(keys), 1.0, int(offsets[-1])))
    )


def generate(rows: int) -> pa.Table:
    rng = np.random.default_rng(0)
    letters = list("abcdefghijklmnopqrstuvwxyz")
    plain = ["".join(rng.choice(letters, 2 + rng.poisson(4))) for _ in range(WORDS)]
    written = [w.title() if i % 3 else w + "," * (i % 2) for i, w in enumerate(plain)]
    tags = lists(rng, [f"{word}-tag" for word in plain[:TAGS]], 7, rows)
    return pa.table(
        {
            "title": pc.binary_join(lists(rng, written, 15, rows), " "),
            "tags": tags,
            "joined": pc.binary_join(tags, "|"),
            "y": rng.integers(0, 2, rows).astype(float),
            "fold": rng.integers(0, FOLDS, rows),
        }
    )


def priors(y: Array, fold: Array) -> Array:
    sums, counts = np.bincount(fold, y), np.bincount(fold)
    return np.asarray((sums.sum() - sums) / (counts.sum() - counts))


def polars_frames(frame: pl.DataFrame, members: pl.Expr, kind: str, engine: Any) -> Any:
    """Window functions in memory, or joins on the streaming engine."""
    rows = frame.lazy().with_row_index("i")
    long = rows.select("i", "y", "fold", key=members.list.unique()).explode("key")
    mu = priors(frame["y"].to_numpy(), frame["fold"].to_numpy())
    prior = pl.lit(pl.Series(mu)).gather(pl.col("fold"))
    if kind == "count" and engine == "streaming":
        long = long.join(long.group_by("key").agg(value=pl.len()), on="key")
    elif kind == "count":
        long = long.with_columns(value=pl.len().over("key"))
    else:
        cells = long.group_by("key", "fold").agg(n=pl.len(), s=pl.col("y").sum())
        n, s = (pl.col(c).sum().over("key") - pl.col(c) for c in "ns")
        cells = cells.select("key", "fold", value=pl.when(n > 0).then((s + M * prior) / (n + M)))
        long = long.join(cells, on=["key", "fold"])
    means = long.group_by("i").agg(pl.col("value").mean()).collect(engine=engine)
    return in_row_order(means["i"].to_numpy(), means["value"].to_numpy(), mu, frame["fold"])


def polars_codes(frame: pl.DataFrame, members: pl.Expr, kind: str) -> Any:
    """polars only splits and codes the keys, and NumPy does the rest."""
    coded = members.cast(pl.List(pl.Categorical(pl.Categories.random()))).to_physical()
    query = frame.lazy().select(key=coded.list.unique())
    keys = query.collect(engine="streaming")["key"]
    lengths, ids = keys.list.len().to_numpy().astype(np.intp), keys.explode().to_numpy()
    starts = np.cumsum(lengths) - lengths
    if kind == "count":
        return np.add.reduceat(np.bincount(ids)[ids], starts) / lengths
    y, fold = frame["y"].to_numpy(), frame["fold"].to_numpy()
    cells, size, mu = ids * FOLDS + fold.repeat(lengths), (ids.max() + 1) * FOLDS, priors(y, fold)
    n, s = (np.bincount(cells, w, size).reshape(-1, FOLDS) for w in (None, y.repeat(lengths)))
    n, s = n.sum(1, keepdims=True) - n, s.sum(1, keepdims=True) - s
    sums = np.add.reduceat(np.where(n > 0, (s + M * mu) / (n + M), 0).ravel()[cells], starts)
    seen = np.add.reduceat((n > 0).ravel()[cells], starts, dtype=np.intp)
    return np.where(seen > 0, sums / np.maximum(seen, 1), mu[fold])


def duckdb_join(connection: Any, frame: pl.DataFrame, members: str, kind: str) -> Any:
    mu = priors(frame["y"].to_numpy(), frame["fold"].to_numpy())
    long = f"select rowid i, y, fold, unnest(list_distinct({members})) as key from d"
    cells, on = "select key, count(*) as value from long group by key", "key"
    if kind == "target":
        on = "key, fold"
        cells = f"""select key, fold,
            if(n > 0, (s + {M} * {mu.tolist()}[fold + 1]) / (n + {M}), null) as value
            from (select key, fold, sum(count(*)) over w - count(*) n, sum(sum(y)) over w - sum(y) s
            from long group by {on} window w as (partition by key))"""
    means = connection.sql(
        f"""with long as materialized ({long}) select i, coalesce(avg(value), 'nan') as value
        from long join ({cells}) using ({on}) group by i"""
    ).fetchnumpy()
    return in_row_order(means["i"], means["value"], mu, frame["fold"])


def in_row_order(rows: Array, means: Array, mu: Array, fold: pl.Series) -> Array:
    values = np.empty(len(rows))
    values[rows] = means
    return np.where(np.isnan(values), mu[fold.to_numpy()], values)


def ours(table: pa.Table, term: str, kind: str) -> Any:
    if kind == "count":
        return Encoder([f"count({term})"]).fit_transform(table)
    return Encoder([f"target({term}, m={M:g})"]).fit_transform(table, "y", folds="fold")


def run_words(rows: int, repeat: int, only: str) -> None:
    table = generate(rows)
    frame, connection = pl.DataFrame(table), duckdb.connect()
    connection.execute("set enable_progress_bar = false")
    connection.from_arrow(table).create("d")
    for term, expression, sql in MEMBERS.values():
        for kind in ("count", "target"):
            jobs: dict[str, Job] = {
                "polars_memory": partial(polars_frames, frame, expression, kind, "in-memory"),
                "polars_streaming": partial(polars_frames, frame, expression, kind, "streaming"),
                "polars_codes": partial(polars_codes, frame, expression, kind),
                "duckdb_join": partial(duckdb_join, connection, frame, sql, kind),
                "catenc": partial(ours, table, term, kind),
            }
            jobs = {name: job for name, job in jobs.items() if re.search(only, name)}
            best = race(jobs, repeat, flat(ours(table, term, kind)))
            feature = f"{kind}({term})"
            report(workload="words", feature=feature, rows=rows, seconds=best, **standing(best))
