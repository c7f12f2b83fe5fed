"""W6's features on a Spark cluster: fit and transform, from Parquet to a sink."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import polars as pl
import pyarrow as pa
from catenc.spark import SparkEncoder, SparkEncoderModel
from catenc.spark._columns import with_outputs
from pyspark.ml.feature import StringIndexer, TargetEncoder
from pyspark.sql import DataFrame, Observation, Window, functions

from bench.data import CSV_COLUMNS, CSV_FEATURES, FOLDS, Array, M, generate_frame
from bench.harness import report
from bench.spark_cluster import cluster

COLUMNS = list(CSV_COLUMNS)
OUTPUTS = [f"{column}_{stat}" for column in COLUMNS for stat in "ne"]
PARTITIONS, WARM_UP_ROWS, GIVE_UP_RATIO = 4, 100_000, 5

Contender = Callable[[DataFrame], DataFrame]


def fit(frame: DataFrame) -> SparkEncoderModel:
    return SparkEncoder(CSV_FEATURES, labelCol="y", foldCol="fold").fit(frame)


def empty_passes(frame: DataFrame) -> DataFrame:
    """Moves the rows between the JVM and Python just as catenc does, and computes nothing."""

    def swallow(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield pa.record_batch({"rows": [sum(batch.num_rows for batch in batches)]})

    def zeros(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[pa.RecordBatch, Array]]:
        return ((rows, np.zeros((len(rows), len(OUTPUTS)), order="F")) for rows in batches)

    frame.select(*COLUMNS, "y", "fold").mapInArrow(swallow, "rows long").collect()
    return with_outputs(frame, OUTPUTS, zeros)


def sql_plain(frame: DataFrame) -> DataFrame:
    (prior,), encoded = frame.agg(functions.avg("y")).collect()[0], frame
    for column in COLUMNS:
        n, s = functions.count("*").cast("double"), functions.sum("y")
        means = frame.groupBy(column).agg(
            n.alias(f"{column}_n"), ((s + M * prior) / (n + M)).alias(f"{column}_e")
        )
        encoded = encoded.join(means, column, "left")
    return encoded


def sql_out_of_fold(frame: DataFrame) -> DataFrame:
    sums = [functions.count("*").cast("double").alias("n"), functions.sum("y").alias("s")]
    folds = sorted(frame.groupBy("fold").agg(*sums).collect())
    rows, total = sum(own.n for own in folds), sum(own.s for own in folds)
    priors = functions.lit([(total - own.s) / (rows - own.n) for own in folds])
    encoded = frame
    for column in COLUMNS:
        n, s = (functions.sum(name).over(Window.partitionBy(column)) for name in "ns")
        others = s - functions.col("s") + M * priors[functions.col("fold")]
        mean = (others / (n - functions.col("n") + M)).alias(f"{column}_e")
        cells = frame.groupBy(column, "fold").agg(*sums)
        means = cells.select(column, "fold", n.alias(f"{column}_n"), mean)
        encoded = encoded.join(means, [column, "fold"], "left")
    return encoded


def spark_ml(frame: DataFrame) -> DataFrame:
    """It has no counts, so it makes only the means."""
    codes = [f"{column}_code" for column in COLUMNS]
    indexed = StringIndexer(inputCols=COLUMNS, outputCols=codes).fit(frame).transform(frame)
    means = TargetEncoder(inputCols=codes, outputCols=OUTPUTS[1::2], labelCol="y", smoothing=M)
    return means.fit(indexed).transform(indexed)


CONTENDERS: dict[str, Contender] = {
    "empty_passes": empty_passes,
    "catenc": lambda frame: fit(frame).transform(frame.select("*")),
    "catenc_out_of_fold": lambda frame: fit(frame).transform_training(frame),
    "sql_plain": sql_plain,
    "sql_out_of_fold": sql_out_of_fold,
}


def timed(contender: Contender, frame: DataFrame) -> tuple[float, dict[str, float]]:
    """Seconds, and a sum of each output that tells one row from another."""
    start, sums = time.perf_counter(), Observation()
    encoded = contender(frame)
    made = [name for name in OUTPUTS if name in encoded.columns]
    checks = [functions.sum(encoded[name] * encoded["x"]).alias(name) for name in made]
    encoded.observe(sums, *checks).write.format("noop").mode("overwrite").save()
    return time.perf_counter() - start, sums.get


def check(name: str, sums: dict[str, float], ours: dict[str, float]) -> None:
    np.testing.assert_allclose(list(sums.values()), [ours[n] for n in sums], 1e-9, err_msg=name)


def race_spark_ml(frame: DataFrame, patience: float, ours: dict[str, float]) -> float | None:
    """None if it is still running when the time is up. The cluster is then of no more use."""
    outcome: list[tuple[float, dict[str, float]]] = []
    runner = threading.Thread(target=lambda: outcome.append(timed(spark_ml, frame)), daemon=True)
    runner.start()
    runner.join(patience)
    if runner.is_alive():
        return None
    ((seconds, sums),) = outcome
    check("spark_ml", sums, ours)
    return round(seconds, 1)


def run_spark(rows: int, repeat: int) -> None:
    table = generate_frame(CSV_COLUMNS, rows).with_columns(fold=pl.int_range(pl.len()) % FOLDS)
    with tempfile.TemporaryDirectory() as folder, cluster("5g") as running:
        for number, part in enumerate(table.iter_slices(-(-rows // PARTITIONS))):
            part.write_parquet(f"{folder}/all/{number}.parquet", mkdir=True)
        table.head(WARM_UP_ROWS).write_parquet(f"{folder}/few.parquet")
        read = running.spark.read.parquet
        for contender in CONTENDERS.values():
            timed(contender, read(f"{folder}/few.parquet"))

        frame, sums = read(f"{folder}/all"), {}
        seconds: dict[str, float] = {}
        for turn in range(repeat):
            for name, contender in CONTENDERS.items():
                if turn == 0 or not name.startswith("sql"):
                    took, sums[name] = timed(contender, frame)
                    seconds[name] = round(min(took, seconds.get(name, took)), 1)
        check("sql_plain", sums["sql_plain"], sums["catenc"])
        check("sql_out_of_fold", sums["sql_out_of_fold"], sums["catenc_out_of_fold"])
        report(workload="spark", rows=rows, seconds=seconds)
        patience = round(GIVE_UP_RATIO * seconds["catenc"], 1)
        finished = race_spark_ml(frame, patience, sums["catenc"])
        report(workload="spark", rows=rows, spark_ml=finished or f"stopped after {patience} s")
