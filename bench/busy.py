"""Default threads against n_jobs=1, while another process keeps one core busy."""

import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
from catenc import CatencWarning, Encoder

from bench.data import FOLDS, Job, M, vocabulary, zipf
from bench.harness import report

ROWS = (100, 1_000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000)
KEYS = (1_000, 200_000)
FEATURES = ["count(key)", f"target(key, m={M:g})"]
ROUNDS, ROUND_SECONDS = 5, 0.02

# It also ends by itself if its parent is killed.
SPIN = """
import os
parent = os.getppid()
print(flush=True)
while os.getppid() == parent:
    sum(range(100_000))
"""


@contextmanager
def busy_core() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", SPIN], stdout=subprocess.PIPE) as spinner:
        try:
            assert spinner.stdout
            spinner.stdout.readline()
            yield
        finally:
            spinner.kill()


def mean_seconds(job: Job) -> float:
    """A mean, since the best time would hide the calls that wait for a thread."""
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < ROUND_SECONDS or not calls:
        job()
        calls += 1
    return elapsed / calls


def compare(default: Job, alone: Job) -> dict[str, float]:
    if not np.array_equal(default(), alone()):
        raise AssertionError("the number of threads changed a value")
    rounds = [(mean_seconds(default), mean_seconds(alone)) for _ in range(ROUNDS)]
    threaded, single = map(statistics.median, zip(*rounds, strict=True))
    return {"one_thread_ms": round(1e3 * single, 3), "times_as_slow": round(threaded / single, 2)}


def run_busy(rows: int, keys: pa.Array) -> None:
    rng = np.random.default_rng(0)
    table = pa.table({"key": keys.take(zipf(rng, len(keys), 0.9, rows))})
    y, fold = (rng.random(rows) < 0.25).astype(float), rng.integers(0, FOLDS, rows, np.int8)

    def jobs(encoder: Encoder) -> tuple[Job, Job]:
        return lambda: encoder.fit_transform(table, y, folds=fold), lambda: encoder.transform(table)

    fits, lookups = zip(jobs(Encoder(FEATURES)), jobs(Encoder(FEATURES, n_jobs=1)), strict=True)
    report(workload="busy", rows=rows, keys=len(keys), fit=compare(*fits), lookup=compare(*lookups))


def main() -> None:
    warnings.simplefilter("ignore", CatencWarning)  # in few rows, many keys look like ids
    with busy_core():
        for count in KEYS:
            keys = vocabulary(np.random.default_rng(0), "hex", count)
            for rows in ROWS:
                run_busy(rows, keys)


if __name__ == "__main__":
    main()
