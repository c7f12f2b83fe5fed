"""Finding a frame's columns, and adding new ones."""

from collections.abc import Callable, Sequence

from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.types import DoubleType, StructField, StructType

from catenc._tables import absent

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


def with_fields(frame: DataFrame, values: Column, outputs: Sequence[str]) -> DataFrame:
    """Appends a struct's fields, which are named by position."""
    holder = "_catenc_values"
    fields = [functions.col(holder)[str(i)].alias(name) for i, name in enumerate(outputs)]
    return frame.withColumn(holder, values).select("*", *fields).drop(holder)
