"""catenc's contenders. The harness finds each function here named `w<N>_catenc[_<formulation>]`.

Those of W1 to W5 take what the peers in bench/peers take, and return the call to time. That of W6
runs the command line.
"""

from pathlib import Path

from bench import program
from bench.data import CSV_COLUMNS, M


def w6_catenc(source: Path, output: Path, *options: str) -> program.Cost:
    features = [
        feature
        for column in CSV_COLUMNS
        for feature in (
            f"count({column}, name={column}_n)",
            f"target({column}, m={M:g}, name={column}_e)",
        )
    ]
    model = output.with_suffix(".catenc")
    flags = ["--target", "y", "--quiet", *program.feature_flags(features), *options]
    _, cost = program.run("fit", source, "-o", model, "--encoded", output, *flags)
    model.unlink()
    return cost
