"""Races sparse one-hot, hashing and distinct-unit counts, and measures hashing's memory."""

import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
from catenc import CatencWarning, Encoder
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import OneHotEncoder

from bench import program
from bench.data import Job, generate, vocabulary, zipf
from bench.harness import flat, report, standing

BUCKETS, UNITS = 1 << 18, 100_000


def race(name: str, jobs: dict[str, Job], agree: Callable[[Any, Any], bool], repeat: int) -> None:
    best = dict.fromkeys(jobs, float("inf"))
    expected = jobs["catenc"]()
    for _ in range(repeat):
        for contender, job in jobs.items():
            start = time.perf_counter()
            result = job()
            best[contender] = min(best[contender], time.perf_counter() - start)
            if not agree(result, expected):
                raise AssertionError(f"{contender} disagrees on {name}")
    workload, shape = name.split()
    report(workload=workload, shape=shape, rows=expected.shape[0], seconds=best, **standing(best))


def same_sparse(left: Any, right: Any) -> bool:
    return bool(left.shape == right.shape and (left != right).nnz == 0)


def run_kinds(shape: str, rows: int, repeat: int) -> None:
    """Each peer gets its input ready made: an array, a list of dicts, a frame or a table."""
    warnings.simplefilter("ignore", CatencWarning)  # some shapes are ids, on purpose
    key = generate(shape, rows).key
    units = pa.array(zipf(np.random.default_rng(1), UNITS, 0.9, rows))
    table = pa.table({"key": key, "unit": units})

    def ours(feature: str, sparse: bool) -> Job:
        return lambda: Encoder([feature], sparse_output=sparse).fit_transform(table)

    array = key.to_numpy(zero_copy_only=False)[:, None]
    jobs = {"sklearn": lambda: OneHotEncoder().fit_transform(array)}
    race(f"onehot {shape}", jobs | {"catenc": ours("onehot(key)", True)}, same_sparse, repeat)

    records = [{"key": str(value)} for value in key.to_pylist()]
    jobs = {"sklearn": lambda: FeatureHasher(BUCKETS).transform(records)}
    jobs["catenc"] = ours(f"hash(key, buckets={BUCKETS})", True)
    race(f"hash {shape}", jobs, same_sparse, repeat)

    frame, connection = pl.DataFrame(table), duckdb.connect()
    connection.from_arrow(table).create("d")
    distinct = pl.col("unit").n_unique()
    counts = "select key, count(distinct unit) n from d group by key"
    query = f"select n from d join ({counts}) using (key) order by d.rowid"
    jobs = {
        "polars_over": lambda: frame.select(distinct.over("key")),
        "polars_join": lambda: frame.select("key").join(
            frame.group_by("key").agg(distinct), on="key", how="left", maintain_order="left"
        )["unit"],
        "duckdb_join": lambda: connection.sql(query).fetchnumpy()["n"],
        "catenc": ours("count(key, unit=unit)", False),
    }
    race(f"units {shape}", jobs, lambda a, b: np.array_equal(flat(a), flat(b)), repeat)


def run_hash_memory(rows: int) -> None:
    """The command line on one number of rows, with a tenth of them distinct and then all."""
    peaks = {}
    with tempfile.TemporaryDirectory() as folder:
        source, model = Path(folder, "in.csv"), Path(folder, "model")
        for distinct in (rows // 10, rows):
            keys = vocabulary(np.random.default_rng(0), "hex", distinct)
            pl.DataFrame({"key": keys.take(np.arange(rows) % distinct)}).write_csv(source)
            feature = f"hash(key, buckets={BUCKETS}, output=index)"
            flags: list[str | Path] = ["-o", model, "--encoded", Path(folder, "out.csv"), "--quiet"]
            peaks[distinct] = round(program.run("fit", source, "-f", feature, *flags)[1].peak_mib)
    report(workload="hash memory", rows=rows, peak_mib=peaks)
