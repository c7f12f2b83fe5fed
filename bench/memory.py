"""Peak memory beyond input and output, with each contender in a fresh process."""

import ctypes
import multiprocessing
import pickle
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from bench.data import generate
from bench.harness import contenders, report

MIB = 1 << 20


def status_bytes(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


def measure_here(workload: str, name: str, saved: Path) -> float | None:
    """Memory that set-up left with an allocator is free to the job, ours and the peers' alike."""
    with saved.open("rb") as file:
        job = contenders(workload, f"^{name}$")[name](pickle.load(file))
    if job is None:
        return None
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from here
    before = status_bytes("VmRSS")
    result = job()
    grown = status_bytes("VmHWM") - before
    return round(max(grown - np.asarray(result).nbytes, 0) / MIB)


def run_memory(workload: str, shape: str, rows: int, only: str) -> None:
    peaks = {}
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "data")
        saved.write_bytes(pickle.dumps(generate(shape, rows)))
        for name in contenders(workload, only or "^(?!sklearn|ce_)"):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                peaks[name] = fresh.submit(measure_here, workload, name, saved).result()
    report(workload=workload, shape=shape, rows=rows, extra_mib=peaks)
