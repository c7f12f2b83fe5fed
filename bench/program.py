"""Runs the built `catenc` program, and measures it."""

import os
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

PROGRAM = Path(os.environ.get("CATENC_PROGRAM", Path(__file__).parents[1] / "build" / "catenc"))


class Cost(NamedTuple):
    seconds: float
    peak_mib: float


def feature_flags(features: Iterable[str]) -> list[str]:
    return [word for feature in features for word in ("-f", feature)]


def run(*arguments: str | Path) -> tuple[str, Cost]:
    return measure([PROGRAM, *arguments])


def measure(words: list[str | Path]) -> tuple[str, Cost]:
    """A program's standard output and its cost."""
    # A direct child would inherit this process's peak memory; a child of GNU time does not.
    command = ["time", "--format", "%M", *map(str, words)]
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if result.returncode != 0:
        raise RuntimeError(f"{words[0]} {words[1]} failed:\n{result.stderr}")
    return result.stdout, Cost(seconds, int(result.stderr.split()[-1]) / 1024)
