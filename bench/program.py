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
    """The program's standard output and its cost."""
    # A direct child would inherit this process's peak memory; a child of GNU time does not.
    command = ["time", "--format", "%M", str(PROGRAM), *map(str, arguments)]
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if result.returncode != 0:
        raise RuntimeError(f"catenc {arguments[0]} failed:\n{result.stderr}")
    return result.stdout, Cost(seconds, int(result.stderr.split()[-1]) / 1024)
