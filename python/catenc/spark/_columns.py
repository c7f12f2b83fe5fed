"""Finding a frame's columns, and adding new ones.

Rows meet Python through `mapInArrow` alone, which is the one such call that Spark 3.5, Spark 4 and
Spark Connect share. It cannot find a column with a dot in its name, so columns cross by position.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.types import (
    ArrayType,
    DataType,
    DoubleType,
    MapType,
    StringType,
    StructField,
    StructType,
)

from catenc._sources import absent
from catenc._versions import require

# From a partition's batches to some rows and a matrix for them, as often as it likes.
Computation = Callable[[Iterable[pa.RecordBatch]], Iterator[tuple[Any, Any]]]

require("pyspark.ml")


def _exact(name: str) -> Column:
    """Unquoted, a dot in a name would reach into a struct."""
    return functions.col("`" + name.replace("`", "``") + "`")


def _folding(frame: DataFrame) -> Callable[[str], str]:
    is_exact = frame.sparkSession.conf.get("spark.sql.caseSensitive") == "true"
    return str if is_exact else str.lower


def places_of(frame: DataFrame, names: Sequence[str]) -> list[int]:
    fold = _folding(frame)
    known: dict[str, list[int]] = {}
    for place, name in enumerate(frame.columns):
        known.setdefault(fold(name), []).append(place)
    for name in names:
        if fold(name) not in known:
            raise absent(name, frame.columns)
        if len(known[fold(name)]) > 1:
            raise ValueError(f'the frame has more than one column "{name}"; drop or rename one')
    return [known[fold(name)][0] for name in names]


def only(frame: DataFrame, names: Sequence[str]) -> DataFrame:
    """Just these columns, named by position."""
    places_of(frame, names)
    return frame.select(*map(_exact, names)).toDF(*by_position(len(names)))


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


def _sent_as(kind: DataType) -> DataType:
    """A type that Spark can send as Arrow, and that casts back to `kind` with nothing lost.

    It refuses a struct that repeats a name, and an interval that counts months.
    """
    if isinstance(kind, StructType):
        names = kind.names if len(set(kind.names)) == len(kind) else by_position(len(kind))
        return StructType(_sent_fields(kind.fields, names))
    if isinstance(kind, ArrayType):
        return ArrayType(_sent_as(kind.elementType), kind.containsNull)
    if isinstance(kind, MapType):
        return MapType(_sent_as(kind.keyType), _sent_as(kind.valueType), kind.valueContainsNull)
    return StringType() if kind.typeName() in ("yearmonthinterval", "interval") else kind


def _sent_fields(fields: list[StructField], names: list[str]) -> list[StructField]:
    return [
        StructField(name, _sent_as(field.dataType), field.nullable, field.metadata)
        for name, field in zip(names, fields, strict=True)
    ]


def _recast(frame: DataFrame, given: list[StructField], wanted: list[StructField]) -> DataFrame:
    places = by_position(len(given))
    frame = frame.toDF(*places)
    for place, old, new in zip(places, given, wanted, strict=True):
        if old.dataType != new.dataType:
            cast = functions.col(place).cast(new.dataType)
            frame = frame.withColumn(place, cast).withMetadata(place, new.metadata)
    return frame.toDF(*(field.name for field in wanted))


def with_outputs(frame: DataFrame, outputs: Sequence[str], compute: Computation) -> DataFrame:
    """Appends a double column for each output. The rest keep their names, types and metadata."""

    def append(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for rows, values in compute(batches):
            columns = [*rows.columns, *map(pa.array, values.T)]
            yield pa.record_batch(columns, by_position(len(columns)))

    fields = [*frame.schema, *(StructField(name, DoubleType()) for name in outputs)]
    sent = _sent_fields(fields, by_position(len(fields)))
    plain = _recast(frame, frame.schema.fields, sent[: len(frame.columns)])
    return _recast(plain.mapInArrow(append, StructType(sent)), sent, fields)
