"""Finding a frame's columns, and adding new ones."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.types import DoubleType, StructField, StructType

from catenc._sources import absent
from catenc._versions import require

# From batches of input columns to a matrix for each.
Computation = Callable[[Iterator[tuple[pa.Array, ...]]], Iterator[Any]]

require("pyspark.ml")
arrow_udf = functions.arrow_udf  # type: ignore[attr-defined]  # absent from the stubs


def _exact(name: str) -> Column:
    """Unquoted, a dot in a name would reach into a struct."""
    return functions.col("`" + name.replace("`", "``") + "`")


def _folding(frame: DataFrame) -> Callable[[str], str]:
    is_exact = frame.sparkSession.conf.get("spark.sql.caseSensitive") == "true"
    return str if is_exact else str.lower


def columns_of(frame: DataFrame, names: Sequence[str]) -> list[Column]:
    fold = _folding(frame)
    known = set(map(fold, frame.columns))
    for name in names:
        if fold(name) not in known:
            raise absent(name, frame.columns)
    return [_exact(name) for name in names]


def spelling_in(frame: DataFrame, names: Sequence[str], column: str) -> str | None:
    """The one of `names` that Spark takes for `column`."""
    fold = _folding(frame)
    return next((name for name in names if fold(name) == fold(column)), None)


def refuse_clashes(frame: DataFrame, outputs: Sequence[str]) -> None:
    fold = _folding(frame)
    taken = set(map(fold, frame.columns))
    for name in outputs:
        if fold(name) in taken:
            raise ValueError(
                f'the frame already has a column "{name}", which is also the name of an output; '
                "drop it, or give the feature another name="
            )


def by_position(count: int) -> list[str]:
    """Names that need no quoting."""
    return [str(place) for place in range(count)]


def doubles(names: Sequence[str]) -> StructType:
    return StructType([StructField(name, DoubleType()) for name in names])


def with_outputs(
    frame: DataFrame, inputs: Sequence[str], outputs: Sequence[str], compute: Computation
) -> DataFrame:
    """Appends a double column for each output. Only the inputs leave the JVM."""
    columns, places = columns_of(frame, inputs), by_position(len(outputs))

    def call(batches: Iterator[tuple[pa.Array, ...]]) -> Iterator[pa.Array]:
        # Spark gives a lone column outside a tuple.
        for values in compute(own if isinstance(own, tuple) else (own,) for own in batches):
            yield pa.StructArray.from_arrays([pa.array(column) for column in values.T], places)

    # This keeps every row. Straight after a columnar scan, Spark converts each row several times
    # around a Python call, which takes two thirds longer; any filter makes it convert once.
    rows = frame.where(functions.abs(columns[0].isNull().cast("int")) >= 0)
    holder = "_catenc_values"
    fields = [
        functions.col(holder)[place].alias(name)
        for place, name in zip(places, outputs, strict=True)
    ]
    computed = rows.withColumn(holder, arrow_udf(call, doubles(places))(*columns))
    return computed.select("*", *fields).drop(holder)
