"""What a category costs in a tally and a model, for sizing a cluster."""

import multiprocessing
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import catenc
import numpy as np
import pyarrow as pa

from bench.data import vocabulary
from bench.harness import report
from bench.memory import status_bytes

FEATURES = {"count": ["count(key)"], "count and target": ["count(key)", "target(key, m=10)"]}


def drive(folder: Path) -> tuple[float, int]:
    """Does what Spark's driver does with two tallies. Gives the merge's seconds and the peak."""
    warnings.simplefilter("ignore", catenc.CatencWarning)
    before, start = status_bytes("VmRSS"), time.perf_counter()
    tally = catenc.load(folder / "tally")
    assert isinstance(tally, catenc.Tally)
    other = catenc.load(folder / "tally")
    assert isinstance(other, catenc.Tally)
    tally.merge(other).save(folder / "merged")
    seconds = time.perf_counter() - start
    tally.freeze().save(folder / "model")
    return seconds, status_bytes("VmHWM") - before


def run_tally_sizes(categories: int) -> None:
    """Every key has one row, as most do within a partition."""
    rng = np.random.default_rng(0)
    keys = vocabulary(rng, "hex", categories)
    table = pa.table({"key": keys, "y": rng.integers(0, 2, categories)})
    for name, features in FEATURES.items():
        with tempfile.TemporaryDirectory() as place:
            folder = Path(place)
            catenc.Tally(features).add(table, "y").save(folder / "tally")
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                seconds, peak = fresh.submit(drive, folder).result()
            sizes = {file: (folder / file).stat().st_size for file in ("tally", "model")}
            sizes["compressed tally"] = pa.compress((folder / "tally").read_bytes(), "lz4").size
            sizes["peak memory"] = peak
        report(
            workload="tally sizes",
            features=name,
            bytes_a_category={what: round(size / categories) for what, size in sizes.items()},
            merge_ns_a_category=round(1e9 * seconds / categories),
        )
