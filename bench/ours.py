"""catenc's contenders. The harness finds each function here named `w<N>_catenc[_<formulation>]`.

Those of W1 to W5 take what the peers in bench/peers take, and return the call to time. That of W6
runs the command line.
"""

import warnings
from pathlib import Path

import catenc
import polars as pl
from catenc import Encoder

from bench import program
from bench.data import CSV_FEATURES, Data, Job, M


def w1_catenc(data: Data) -> Job:
    table = data.table("key")
    return lambda: Encoder(["count(key)"]).fit_transform(table)


def w2_catenc(data: Data) -> Job:
    encoder = Encoder(["count(key)"]).fit(data.table("key"))
    warnings.simplefilter("ignore", catenc.CatencWarning)  # so many unseen keys are deliberate
    table = data.table("new").rename_columns(["key"])
    return lambda: encoder.transform(table)


def w3_catenc(data: Data) -> Job:
    table, features = data.table("key"), [f"target(key, m={M:g})"]
    return lambda: Encoder(features).fit_transform(table, data.y, folds=data.fold)


def w4_catenc(data: Data) -> Job:
    table = data.table("key", "t")
    return lambda: catenc.History(["count(key, window=7d)"], time="t").replay(table)


def w5_catenc(frame: pl.DataFrame) -> Job:
    keys = frame.drop("y")
    features = [f"target({column}, m={M:g})" for column in keys.columns]
    model, row = Encoder(features).fit(frame, "y").model_, keys.row(0)
    return lambda: model.encode_row(row)


def w6_catenc(source: Path, output: Path, *options: str) -> program.Cost:
    model = output.with_suffix(".catenc")
    flags = ["--target", "y", "--quiet", *program.feature_flags(CSV_FEATURES), *options]
    _, cost = program.run("fit", source, "-o", model, "--encoded", output, *flags)
    model.unlink()
    return cost
