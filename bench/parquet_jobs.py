"""Races fit and transform from Parquet to Parquet, on a table and on ten copies of it.

The copies have the very same vocabulary, so a rise in memory is due to the rows alone. Each
contender is timed as a whole process, with its start; `after_import` gives a peer's without that.
"""

import compileall
import os
import sys
import tempfile
from pathlib import Path

import catenc
import numpy as np
import polars as pl

from bench.data import FOLDS, Array, M, generate_frame
from bench.harness import report, standing
from bench.memory import MIB
from bench.peers.parquet import GROUP_ROWS, TOOLS
from bench.peers.shared import arrow_ids, numpy_count, numpy_out_of_fold
from bench.program import PROGRAM, Cost, feature_flags, measure

KEYS = {"c0": 100, "c1": 1_000, "c2": 10_000, "c3": 100_000}
FEATURES = [f"count({key}, name={key}_n)" for key in KEYS]
FEATURES += [f"target({key}, m={M:g}, name={key}_e)" for key in KEYS]


def expected_values(frame: pl.DataFrame, copies: int, job: str) -> dict[str, Array]:
    """For the rows of one copy. Ten copies have ten times the sums, as if m were a tenth."""
    y, folds, values = frame["y"].to_numpy(), frame["fold"].to_numpy(), {}
    for key in KEYS:
        ids = arrow_ids(frame[key].to_arrow(compat_level=pl.CompatLevel.oldest()))
        m, counts = M / copies, numpy_count(ids)
        values[f"{key}_n"] = counts * float(copies)
        values[f"{key}_e"] = (
            numpy_out_of_fold(ids, y, folds, m)
            if job == "fit"
            else (np.bincount(ids, y).take(ids) + m * y.mean()) / (counts + m)
        )
    return values


def check(name: str, output: Path, frame: pl.DataFrame, copies: int, job: str) -> None:
    ids = pl.read_parquet(output, columns=["id"])["id"].to_numpy()
    assert (np.bincount(ids, minlength=len(frame)) == copies).all(), name
    assert set(frame.columns) <= set(pl.read_parquet_schema(output)), name
    for column, values in expected_values(frame, copies, job).items():
        found = pl.read_parquet(output, columns=[column])[column].to_numpy()
        assert np.allclose(found, values.take(ids), rtol=1e-9, atol=0), (name, column)


def commands(job: str, source: Path, output: Path) -> dict[str, list[str | Path]]:
    model = output.with_suffix(".catenc")
    ours: list[str | Path] = ["transform", model, source, "-o", output]
    if job == "fit":
        ours = ["fit", source, "-o", model, "--encoded", output, *feature_flags(FEATURES)]
        ours += ["--target", "y", "--fold-column", "fold"]
    peer = [sys.executable, "-m", "bench.peers.parquet"]
    return {"catenc": [PROGRAM, *ours, "--quiet"]} | {
        tool: [*peer, tool, job, source, output, *KEYS] for tool in TOOLS
    }


def race(job: str, frame: pl.DataFrame, copies: int, folder: Path, repeat: int) -> float:
    """Returns our peak memory."""
    output = folder / "out.parquet"
    runs: dict[str, list[tuple[Cost, str]]] = {}
    sizes = {}
    for turn in range(repeat):
        for name, command in commands(job, folder / "in.parquet", output).items():
            printed, cost = measure(command)
            runs.setdefault(name, []).append((cost, printed))
            if turn == 0:
                check(name, output, frame, copies, job)
            sizes[name] = round(output.stat().st_size / MIB)
            output.unlink()
    best = {name: min(own) for name, own in runs.items()}
    costs = {
        name: {"seconds": round(cost.seconds, 3), "peak_mib": round(cost.peak_mib)}
        | {"file_mib": sizes[name]}
        | ({"after_import": round(float(printed), 3)} if printed else {})
        for name, (cost, printed) in best.items()
    }
    result = standing({name: cost.seconds for name, (cost, _) in best.items()})
    report(workload=f"parquet {job}", rows=len(frame) * copies, costs=costs, **result)
    return best["catenc"][0].peak_mib


def run_parquet(rows: int, repeat: int) -> None:
    """The longer table is raced once, which keeps the whole under two minutes."""
    os.environ.setdefault("CATENC_PYTHON", sys.executable)
    compileall.compile_dir(Path(catenc.__file__).parent, quiet=1)  # as an installer would
    folds = (pl.int_range(pl.len()) % FOLDS).cast(pl.Int8)
    frame = generate_frame(KEYS, rows).with_columns(fold=folds, id=pl.int_range(pl.len()))
    peaks: dict[str, list[float]] = {"fit": [], "transform": []}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for copies in (1, 10):
            pl.concat([frame] * copies).write_parquet(
                folder / "in.parquet", compression="snappy", row_group_size=GROUP_ROWS
            )
            served = frame.with_columns(**expected_values(frame, copies, "transform"))
            for key in KEYS:
                table = served.select(key, f"{key}_n", f"{key}_e").unique(key)
                table.write_parquet(folder / f"{key}.parquet")
            os.sync()  # or the first contender pays for writing the input to disk
            for job, own in peaks.items():
                own.append(race(job, frame, copies, folder, repeat if copies == 1 else 1))
    ratios = {job: round(large / small, 2) for job, (small, large) in peaks.items()}
    report(workload="parquet scaling", memory_ratio=ratios)
