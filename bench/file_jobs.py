"""Races the CSV-to-CSV workload, W6, and measures how the command line scales on it."""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from bench.data import CSV_COLUMNS, CSV_OUTPUT, FOLDS, generate_frame
from bench.harness import contenders, is_ours, report, standing
from bench.memory import MIB, status_bytes
from bench.ours import w6_catenc
from bench.peers.shared import arrow_ids, numpy_count, numpy_out_of_fold
from bench.program import Cost, feature_flags, run

BLOCK = 1 << 20


def measure_here(peer: Callable[[Path, Path], None], source: Path, output: Path) -> Cost:
    start = time.perf_counter()
    peer(source, output)
    seconds = time.perf_counter() - start
    return Cost(seconds, status_bytes("VmHWM") / MIB)


def measure_peer(peer: Callable[[Path, Path], None], source: Path, output: Path) -> Cost:
    """In a fresh process. Starting Python and importing the peer are not timed."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(measure_here, peer, source, output).result()


def measure_floor(source: Path, output: Path, output_size: int) -> float:
    """Seconds for one thread merely to read the input and write as many bytes as the output."""
    block = memoryview(bytearray(BLOCK))
    start = time.perf_counter()
    with source.open("rb", buffering=0) as reader, output.open("wb") as writer:
        while reader.readinto(block):
            pass
        for written in range(0, output_size, BLOCK):
            writer.write(block[: output_size - written])
    seconds = time.perf_counter() - start
    output.unlink()
    return seconds


def check_output(name: str, output: Path, frame: pl.DataFrame) -> None:
    encoded = pl.read_csv(output, columns=CSV_OUTPUT[frame.width :], infer_schema=False)
    encoded = encoded.cast(pl.Float64)
    folds = np.arange(len(frame)) % FOLDS
    for column in CSV_COLUMNS:
        ids = arrow_ids(frame[column].to_arrow(compat_level=pl.CompatLevel.oldest()))
        means = numpy_out_of_fold(ids, frame["y"].to_numpy(), folds)
        np.testing.assert_array_equal(encoded[f"{column}_n"], numpy_count(ids), name)
        np.testing.assert_allclose(encoded[f"{column}_e"], means, rtol=1e-9, err_msg=name)


def check_catenc(frame: pl.DataFrame, folder: Path) -> None:
    """Timed runs use seeded folds; this one is given the peers' folds, so that it can agree."""
    source, output = folder / "folds.csv", folder / "folds-out.csv"
    frame.with_columns(fold=pl.int_range(pl.len()) % FOLDS).write_csv(source)
    w6_catenc(source, output, "--fold-column", "fold")
    check_output("catenc", output, frame)
    source.unlink()
    output.unlink()


def rounded(cost: Cost) -> dict[str, float]:
    return {"seconds": round(cost.seconds, 3), "peak_mib": round(cost.peak_mib)}


def run_files(rows: int, repeat: int, only: str) -> None:
    frame, found = generate_frame(CSV_COLUMNS, rows), contenders("W6", only)
    runs: dict[str, list[Cost]] = {name: [] for name in found}
    sizes: dict[str, int] = {}
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.csv"), Path(folder, "out.csv")
        frame.write_csv(source)
        if any(map(is_ours, found)):
            check_catenc(frame, Path(folder))
        os.sync()  # or the first contender pays for writing the input to disk
        for turn in range(repeat):
            for name, job in found.items():
                cost = job(source, output) if is_ours(name) else measure_peer(job, source, output)
                runs[name].append(cost)
                if turn == 0 and not is_ours(name):
                    check_output(name, output, frame)
                sizes[name] = output.stat().st_size
                output.unlink()
        floor = min(measure_floor(source, output, min(sizes.values())) for _ in range(repeat))

    best = {name: min(costs) for name, costs in runs.items()}
    result = standing({name: cost.seconds for name, cost in best.items()})
    if result:
        peer_memory = best[result["fastest_peer"]].peak_mib
        result["share_of_its_memory"] = {
            name: round(best[name].peak_mib / peer_memory, 3) for name in filter(is_ours, best)
        }
    costs = {name: rounded(cost) for name, cost in best.items()}
    report(workload="W6", rows=rows, costs=costs, floor_seconds=round(floor, 3), **result)


def run_history_scaling(rows: int) -> None:
    """A sorted stream of ever new keys, and one ten times as long, under the same window."""
    costs = {}
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.csv"), Path(folder, "out.csv")
        for length in (rows, 10 * rows):
            times = np.arange(length)
            pl.DataFrame({"key": times // 2, "t": times, "y": times % 2}).write_csv(source)
            features = ["count(key, window=1d)", "target(key, window=1d)"]
            flags = ["--time", "t", "--target", "y", "-o", str(output), *feature_flags(features)]
            costs[length] = rounded(run("history", source, *flags)[1])
    report(workload="history scaling", costs=costs)


def run_scaling(rows: int, repeat: int) -> None:
    """W6 on a table and on ten copies of it, which have the very same vocabulary."""
    frame = generate_frame(CSV_COLUMNS, rows)
    best = []
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.csv"), Path(folder, "out.csv")
        for copies in (1, 10):
            pl.concat([frame] * copies).write_csv(source)
            os.sync()
            costs = []
            for _ in range(repeat):
                costs.append(w6_catenc(source, output))
                output.unlink()
            best.append(min(costs))
    small, large = best
    report(
        workload="scaling",
        costs={rows: rounded(small), 10 * rows: rounded(large)},
        time_ratio=round(large.seconds / small.seconds, 2),
        memory_ratio=round(large.peak_mib / small.peak_mib, 2),
    )
