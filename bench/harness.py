"""Finds the contenders, and races those of the in-memory workloads, W1 to W5.

A contender `w<N>_<tool>_<formulation>` does its untimed set-up (conversion to its native format,
fitting) and returns the call to time, or None where it does not apply. Contenders are interleaved,
the best time is kept, and all must agree.
"""

import json
import re
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

from bench import ours
from bench.data import SHAPES, Array, Data, Job, generate, generate_frame
from bench.peers import count, files, latency, lookup, out_of_fold, window

MODULES = (count, lookup, out_of_fold, window, latency, files, ours)
INPUTS = {"W1": ["key"], "W2": ["new"], "W3": ["key", "y", "fold"], "W4": ["key", "t"]}
SLOW_PEERS, SLOW_ROWS = ("sklearn", "ce"), 1_000_000


def contenders(workload: str, only: str) -> dict[str, Callable[..., Any]]:
    prefix = f"{workload.lower()}_"
    found = {
        name.removeprefix(prefix): function
        for module in MODULES
        for name, function in vars(module).items()
        if name.startswith(prefix)
    }
    return {name: function for name, function in found.items() if re.search(only, name)}


def report(**fields: Any) -> None:
    print(json.dumps(fields), flush=True)


def is_ours(name: str) -> bool:
    return name.startswith("catenc")


def standing(seconds: dict[str, float]) -> dict[str, Any]:
    """The fastest peer, and how many times as fast each of our contenders is."""
    peers = [name for name in seconds if not is_ours(name)]
    if not peers:
        return {}
    fastest = min(peers, key=seconds.__getitem__)
    ratios = {name: round(seconds[fastest] / seconds[name], 2) for name in filter(is_ours, seconds)}
    return {"fastest_peer": fastest, "times_as_fast": ratios}


def flat(result: Any) -> Array:
    """Row after row. A list of arrays holds columns, which are joined only after the timing."""
    if isinstance(result, list) and isinstance(result[0], np.ndarray):
        result = np.column_stack(result)
    return np.asarray(result, dtype=np.float64).ravel()


def race(
    jobs: dict[str, Job], repeat: int, expected: Array, calls: int = 1, tolerance: float = 0
) -> dict[str, float]:
    """Best seconds a call. A peer over 2 s and 2x behind the leading peer is not repeated."""
    best: dict[str, float] = {}
    for _ in range(repeat):
        for name, job in jobs.items():
            if name in best and not is_ours(name):
                leader = best[standing(best)["fastest_peer"]]
                if best[name] > max(2.0, 2 * leader):
                    continue
            start = time.perf_counter()
            for _ in range(calls):
                result = job()
            seconds = (time.perf_counter() - start) / calls
            if name not in best and not np.allclose(
                flat(result), expected, rtol=1e-9, atol=tolerance
            ):
                raise AssertionError(f"{name} disagrees with the reference")
            best[name] = min(seconds, best.get(name, seconds))
            del result
    return best


def floor_seconds(workload: str, data: Data, repeat: int) -> float:
    """For one thread merely to read the input, and to fill an output that it has filled before."""
    buffers = [
        np.frombuffer(buffer, np.uint8)
        for column in data.table(*INPUTS[workload]).columns
        for buffer in column.chunk(0).buffers()
        if buffer
    ]
    output = np.ones(len(data.key))

    def read_and_write() -> None:
        for buffer in buffers:
            buffer.max()
        output.fill(2)

    return min(timeit.repeat(read_and_write, number=1, repeat=repeat))


def run_columns(workload: str, shape: str, rows: int, repeat: int, only: str) -> None:
    found = contenders(workload, only)
    if SHAPES[shape][0] == "int":  # category_encoders 2.8.1 gives wrong values for these keys
        found = {name: prepare for name, prepare in found.items() if not name.startswith("ce_")}
    slow = {name: prepare for name, prepare in found.items() if name.split("_")[0] in SLOW_PEERS}
    fast = {name: prepare for name, prepare in found.items() if name not in slow}
    if slow:
        slow |= {name: prepare for name, prepare in found.items() if is_ours(name)}
    (reference,) = contenders(workload, "^pyarrow").values()
    for group, size in ((fast, rows), (slow, min(rows, SLOW_ROWS))):
        if group:
            data = generate(shape, size)
            jobs = {name: job for name, prepare in group.items() if (job := prepare(data))}
            best = race(jobs, repeat, flat(reference(data)()))
            result = standing(best) | {"floor_seconds": floor_seconds(workload, data, repeat)}
            report(workload=workload, shape=shape, rows=size, seconds=best, **result)


def run_latency(repeat: int, only: str) -> None:
    for categories, calls in ((1_000, 10), (100_000, 1)):
        frame = generate_frame({f"c{i}": categories for i in range(10)}, 200_000).drop("x")
        jobs = {name: prepare(frame) for name, prepare in contenders("W5", only).items()}
        best = race(jobs, repeat, flat(latency.w5_python_dict(frame)()), calls)
        copying = timeit.Timer("list(row)", globals={"row": frame.drop("y").row(0)})
        result = standing(best) | {"floor_seconds": min(copying.repeat(repeat, 1000)) / 1000}
        report(workload="W5", categories=categories, seconds=best, **result)
