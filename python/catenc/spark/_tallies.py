"""Tallying each partition, and merging the tallies in a tree."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame

from catenc._files import from_bytes
from catenc._tally import Tally

FAN_IN = 8

# A compressed tally, or what went wrong. As data, a fault is not retried, and keeps its message.
Outcome = tuple[bytes | None, str | None]


def pack(data: bytes) -> bytes:
    """Most of a partition's cells are zeros."""
    packed = pa.BufferOutputStream()
    with pa.CompressedOutputStream(packed, "lz4") as stream:
        stream.write(data)
    return bytes(packed.getvalue())


def unpack(packed: bytes) -> bytes:
    return bytes(pa.CompressedInputStream(pa.BufferReader(packed), "lz4").read())


def too_large(what: str, size: int, limit: int) -> str:
    return (
        f"the vocabulary is too large to broadcast: {what} takes {size:,} bytes, and "
        f"maxBroadcastBytes is {limit:,}; use hash(column, buckets=...) for the largest columns, "
        "or raise maxBroadcastBytes, spark.driver.maxResultSize and the workers' memory"
    )


def _outcome(make: Callable[[], Tally], limit: int, place: str = "") -> Outcome:
    try:
        data = make()._to_bytes()
    except (TypeError, ValueError) as error:
        return None, f"{place}{error}"
    return (
        (pack(data), None)
        if len(data) <= limit
        else (None, too_large("its tally", len(data), limit))
    )


def _merged(outcomes: Iterable[tuple[int, Outcome]]) -> Tally:
    """In the order of the partitions, so that a retry changes no sum."""
    total = None
    for _, (packed, fault) in sorted(outcomes, key=lambda numbered: numbered[0]):
        if packed is None:
            raise ValueError(fault)
        part: Tally = from_bytes(unpack(packed))
        total = part if total is None else total.merge(part)
    if total is None:
        raise ValueError("the pool is empty: there are no rows to fit; give at least one")
    return total


def _tally_partition(
    empty: bytes,
    names: list[str],
    roles: dict[str, Any],
    limit: int,
    batches: Iterable[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    def count() -> Tally:
        tally: Tally = from_bytes(empty)
        renamed = (batch.rename_columns(names) for batch in batches)
        first = next(renamed, None)
        return tally if first is None else tally.add(itertools.chain([first], renamed), **roles)

    number = TaskContext.get().partitionId()  # type: ignore[union-attr]
    packed, fault = _outcome(count, limit, f"partition {number}, ")
    yield pa.record_batch(
        [
            pa.array([number], pa.int32()),
            pa.array([packed], pa.binary()),
            pa.array([fault], pa.string()),
        ],
        ["number", "tally", "fault"],
    )


def _merge_group(
    limit: int, group: tuple[int, Iterable[tuple[int, Outcome]]]
) -> tuple[int, Outcome]:
    return group[0], _outcome(lambda: _merged(group[1]), limit)


def tally_of(
    frame: DataFrame, empty: Tally, names: list[str], roles: dict[str, str], limit: int
) -> Tally:
    """`frame` has just the columns in `names`. At most FAN_IN tallies reach the driver."""
    count = functools.partial(_tally_partition, empty._to_bytes(), names, roles, limit)
    parts: Any = frame.mapInArrow(count, "number int, tally binary, fault string").rdd
    parts = parts.map(lambda row: (row.number, (row.tally and bytes(row.tally), row.fault)))
    while parts.getNumPartitions() > FAN_IN:
        groups = -(-parts.getNumPartitions() // FAN_IN)
        parts = parts.groupBy(lambda part: part[0] // FAN_IN, groups, lambda group: group)
        parts = parts.map(functools.partial(_merge_group, limit))
    return _merged(parts.collect())
