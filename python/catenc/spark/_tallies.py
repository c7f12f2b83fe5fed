"""Tallying each partition, and merging the tallies."""

import functools
from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame

from catenc._files import from_bytes
from catenc._tally import Tally
from catenc.spark._gather import gather


def bytes_within(limit: int, tally: Tally) -> bytes:
    data = tally._to_bytes()
    if len(data) > limit:
        raise ValueError(
            f"the vocabulary is too large to broadcast: its tally takes {len(data):,} bytes, and "
            f"maxBroadcastBytes is {limit:,}; use hash(column, buckets=...) for the largest "
            "columns, or raise maxBroadcastBytes, spark.driver.maxResultSize and the workers' "
            "memory"
        )
    return data


def _merged(parts: Iterable[bytes]) -> Tally:
    tallies: Iterator[Tally] = map(from_bytes, parts)
    if (first := next(tallies, None)) is None:
        raise ValueError("the pool is empty: there are no rows to fit; give at least one")
    return functools.reduce(Tally.merge, tallies, first)


def tally_of(
    frame: DataFrame, empty: Tally, names: list[str], roles: dict[str, str], limit: int
) -> Tally:
    """`names` are the columns that the features and the roles read."""
    start = empty._to_bytes()

    def count(batches: Iterator[pa.RecordBatch]) -> bytes:
        return bytes_within(limit, from_bytes(start).add(batches, **roles))

    return _merged(gather(frame, names, count, lambda parts: bytes_within(limit, _merged(parts))))
