"""Summing up each partition as bytes, and merging the summaries.

Only an RDD tells how many partitions a frame has, so the plan is the same for any number: partition
p is merged into share p mod SHARES on an executor, and the driver merges the shares. Both go in
numerical order, so neither a retry nor the layout of the shuffle changes a sum.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, functions

from catenc.spark._columns import only

SHARES = 8

# Spark cuts batches by rows, 10,000 at a time, and a batch must stay under 2 GiB.
_PIECE_BYTES = 16 << 10
_PIECES_A_BATCH = 1024
_PIECES = "number int, start long, piece binary, is_fault boolean"
_ARROW_PIECES = pa.schema(
    {"number": pa.int32(), "start": pa.int64(), "piece": pa.binary(), "is_fault": pa.bool_()}
)

Summarise = Callable[[Iterator[pa.RecordBatch]], bytes]
Merge = Callable[[Iterator[bytes]], bytes]


def pack(data: bytes) -> bytes:
    """Most of a partition's cells are zeros."""
    packed = pa.BufferOutputStream()
    with pa.CompressedOutputStream(packed, "lz4") as stream:
        stream.write(data)
    return bytes(packed.getvalue())


def unpack(packed: bytes) -> bytes:
    return bytes(pa.CompressedInputStream(pa.BufferReader(packed), "lz4").read())


def _pieces(number: int, make: Callable[[], bytes], place: str = "") -> Iterator[pa.RecordBatch]:
    """As data, a fault is not retried, and keeps its message."""
    try:
        data, is_fault = make(), False
    except (TypeError, ValueError) as error:
        data, is_fault = f"{place}{error}".encode(errors="replace"), True
    rows = (
        {"number": number, "start": at, "piece": data[at : at + _PIECE_BYTES], "is_fault": is_fault}
        for at in range(0, len(data), _PIECE_BYTES)
    )
    while some := list(itertools.islice(rows, _PIECES_A_BATCH)):
        yield pa.RecordBatch.from_pylist(some, _ARROW_PIECES)


def _wholes(rows: Iterable[Any]) -> Iterator[bytes]:
    for _, own in itertools.groupby(rows, operator.itemgetter("number")):
        pieces = list(own)
        data = b"".join(row["piece"] for row in pieces)
        if pieces[0]["is_fault"]:
            raise ValueError(data.decode())
        yield data


def gather(
    frame: DataFrame, names: list[str], summarise: Summarise, merge: Merge
) -> Iterator[bytes]:
    """At most SHARES summaries of the named columns. A partition with no rows has none."""

    def packed(batches: Iterable[pa.RecordBatch]) -> bytes:
        return pack(summarise(pa.record_batch(batch.columns, names) for batch in batches))

    def of_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        number, rest = TaskContext.get().partitionId(), iter(batches)  # type: ignore[union-attr]
        if (first := next(rest, None)) is not None:
            rows = itertools.chain([first], rest)
            yield from _pieces(number, functools.partial(packed, rows), f"partition {number}, ")

    def merged(rows: Iterable[Any]) -> bytes:
        parts = _wholes(rows)
        first = list(itertools.islice(parts, 2))
        if len(first) == 1:
            return first[0]
        return pack(merge(map(unpack, itertools.chain(first, parts))))

    def of_shares(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rows = (row for batch in batches for row in batch.to_pylist())
        for share, own in itertools.groupby(rows, lambda row: row["number"] % SHARES):
            yield from _pieces(share, functools.partial(merged, own))

    share = functions.col("number") % SHARES
    parts = only(frame, names).mapInArrow(of_partition, _PIECES)
    dealt = parts.repartition(share).sortWithinPartitions(share, "number", "start")
    return map(unpack, _wholes(sorted(dealt.mapInArrow(of_shares, _PIECES).collect())))
