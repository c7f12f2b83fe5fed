"""Runs a benchmark several times, and reports the median of each of its figures."""

import contextlib
import io
import json
from collections.abc import Callable, Sequence
from statistics import median_low, mode
from typing import Any

from bench.harness import report


def typical(values: Sequence[Any]) -> Any:
    """Of results that have one shape: the median of each number, and the commonest of each name."""
    first = values[0]
    if isinstance(first, dict):
        return {key: typical([value[key] for value in values]) for key in first}
    if isinstance(first, list):
        return [typical(items) for items in zip(*values, strict=True)]
    return median_low(values) if isinstance(first, int | float) else mode(values)


def report_medians(benchmark: Callable[[], None], runs: int) -> None:
    results = []
    for _ in range(runs):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            benchmark()
        results.append([json.loads(line) for line in printed.getvalue().splitlines()])
    for fields in typical(results):
        report(**fields, median_of=runs)
