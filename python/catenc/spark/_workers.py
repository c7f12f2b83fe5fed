"""What an executor's Python process runs to encode Arrow batches."""

import warnings
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyspark.accumulators import AccumulatorParam

from catenc import _core
from catenc._batches import Role, batches
from catenc._files import from_bytes
from catenc._model import Model
from catenc._reports import CatencWarning, Counts, Topic, counts
from catenc._tables import open_table
from catenc.spark._tallies import unpack

Frozen = tuple[Model, _core.Handle | None]


def _thaw(packed: bytes) -> Frozen:
    loaded = from_bytes(unpack(packed))
    if isinstance(loaded, Model):
        return loaded, None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CatencWarning)  # the driver has given them
        frozen: Frozen = loaded._freeze(None, wants_training=True)
    return frozen


class Shipment:
    """A packed model, or a tally for training values. It unpickles as both, ready to use.

    A worker process keeps what it has unpickled of a broadcast, and so loads it only once.
    """

    def __init__(self, packed: bytes) -> None:
        self.packed = packed

    def __reduce__(self) -> tuple[Any, ...]:
        return _thaw, (self.packed,)


class CountsParam(AccumulatorParam[Counts]):
    def zero(self, value: Counts) -> Counts:
        return {}

    def addInPlace(self, value1: Counts, value2: Counts) -> Counts:
        for name, more in value2.items():
            so_far = value1.get(name, {})
            value1[name] = {kind: so_far.get(kind, 0) + rows for kind, rows in more.items()}
        return value1


def encode(
    frozen: Frozen,
    names: list[str],
    roles: dict[Role, str],
    met: Any,
    arrivals: Iterator[tuple[pa.Array, ...]],
) -> Iterator[Any]:
    """A matrix for each batch of columns that arrives."""
    model, training = frozen
    encoder = _core.encoder_create(model._handle)
    for columns in arrivals:
        table = open_table(pa.record_batch(list(columns), names))
        parts = batches(table, model.inputs, roles, cells_a_row=model._output_count)
        yield model._encode(encoder, training, parts, table.rows, False, None)
    if training is None:
        met.add(counts(_core.encoder_report(encoder, Topic.COUNTERS)))
