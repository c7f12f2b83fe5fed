"""Checks a Spark cluster against one machine on real tables, also while an executor is killed.

    python -m bench.spark_tables FOLDER

FOLDER is as for bench.real_tables.
"""

import contextlib
import sys
import warnings
from pathlib import Path

import catenc
import numpy as np
import pandas as pd
from catenc.spark import SparkEncoder
from pyspark.sql import DataFrame

from bench.harness import report
from bench.real_tables import TABLES
from bench.spark_cluster import Cluster, cluster

RUNS = [(1, False), (7, False), (64, False), (7, True)]  # partitions, and whether executors die


def features_of(columns: list[str]) -> list[str]:
    forms = ["count({}, exclude_self=true)", "target({}, unknown=rare)", "label({}, order=count)"]
    first, second = columns[:2]
    more = [f"woe({first}*{second}, min_count=3)", f"frequency({first}, unit={second})"]
    return [form.format(column) for column in columns for form in forms] + more


def check_table(running: Cluster, folder: Path, name: str) -> None:
    target, columns = TABLES[name]
    table = pd.read_csv(folder / f"{name}.csv", usecols=[target, *columns.split()])
    table = table.reset_index(names="id")
    train, new = table[table["id"] % 4 > 0], table[table["id"] % 4 == 0]
    alone = catenc.Encoder(features_of(columns.split()))
    expected = {"transform_training": alone.fit_transform(train, target, groups="id")}
    expected["transform"] = alone.transform(new)

    for partitions, kills in RUNS:

        def spread(
            rows: pd.DataFrame, parts: int = partitions, kills: bool = kills
        ) -> contextlib.AbstractContextManager[DataFrame]:
            frame = running.spark.createDataFrame(rows).repartition(parts)
            return running.losing_an_executor(frame) if kills else contextlib.nullcontext(frame)

        with spread(train) as frame:
            fitted = SparkEncoder(alone.features, labelCol=target, rowIdCol="id").fit(frame)
        gaps = {}
        for method, rows in (("transform_training", train), ("transform", new)):
            with spread(rows) as frame:
                encoded = getattr(fitted, method)(frame).toArrow().sort_by("id")
            values = np.column_stack([encoded[output] for output in fitted.outputs])
            np.testing.assert_allclose(values, expected[method], rtol=1e-11, atol=1e-13)
            gaps[method] = float(np.abs(values - expected[method]).max())
        report(table=name, partitions=partitions, executors_killed=3 * kills, largest_gaps=gaps)


if __name__ == "__main__":
    warnings.simplefilter("ignore", catenc.CatencWarning)
    with cluster() as started:
        for table_name in ("amazon", "flights"):
            check_table(started, Path(sys.argv[1]), table_name)
