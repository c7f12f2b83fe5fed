"""Getting a model to an executor's Python process, encoding there, and getting counts back."""

import hashlib
import uuid
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.accumulators import Accumulator, AccumulatorParam
from pyspark.sql import DataFrame

from catenc import _core
from catenc._batches import Role, batches
from catenc._files import from_bytes
from catenc._model import Model
from catenc._reports import CatencWarning, Counts, Topic, counts
from catenc._tables import open_table
from catenc.spark._gather import pack, unpack

Frozen = tuple[Model, _core.Handle | None]

_loaded: dict[bytes, Frozen] = {}  # the last shipment that this process opened, by its digest


def _thaw(packed: bytes) -> Frozen:
    loaded = from_bytes(unpack(packed))
    if isinstance(loaded, Model):
        return loaded, None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CatencWarning)  # the driver has given them
        frozen: Frozen = loaded._freeze(None, wants_training=True)
    return frozen


class Shipment:
    """A packed model, or a tally for training values, which travels inside the job's function.

    Every task unpickles the bytes, but Spark reuses its Python processes, and each of those keeps
    the last that it loaded. Keeping more would let a search over many fits fill its memory.
    """

    def __init__(self, packed: bytes) -> None:
        self.packed, self._digest = packed, hashlib.sha256(packed).digest()

    @classmethod
    def of(cls, model: Model) -> "Shipment":
        return cls(pack(_core.model_save(model._handle, None)))

    def open(self) -> Frozen:
        if self._digest not in _loaded:
            _loaded.clear()
            _loaded[self._digest] = _thaw(self.packed)
        return _loaded[self._digest]


class CountsParam(AccumulatorParam[Counts]):
    def zero(self, value: Counts) -> Counts:
        return {}

    def addInPlace(self, value1: Counts, value2: Counts) -> Counts:
        for name, more in value2.items():
            so_far = value1.get(name, {})
            value1[name] = {kind: so_far.get(kind, 0) + rows for kind, rows in more.items()}
        return value1


class RowCounter:
    """An accumulator, made with no SparkContext. Its id is random, to miss those that one gives."""

    def __init__(self) -> None:
        self._accumulator: Accumulator[Counts] = Accumulator(uuid.uuid4().int, {}, CountsParam())
        self._is_complete = True

    def accumulator_for(self, frame: DataFrame) -> Accumulator[Counts] | None:
        if type(frame).__module__.startswith("pyspark.sql.connect."):
            self._is_complete = False
            return None
        return self._accumulator

    def total(self) -> Counts:
        if not self._is_complete:
            raise RuntimeError(
                "Spark Connect sends no counts back from the workers; count a sample here, with "
                "fitted.model.transform(sample.toArrow(), return_counts=True)"
            )
        return CountsParam().addInPlace({}, self._accumulator.value)


def encode(
    shipment: Shipment,
    places: dict[str, int],
    roles: dict[Role, str],
    met: Accumulator[Counts] | None,
    arrivals: Iterable[pa.RecordBatch],
) -> Iterator[tuple[pa.RecordBatch, Any]]:
    """Each batch that arrives, with its matrix. `places` says where the model's columns lie."""
    model, training = shipment.open()
    encoder = _core.encoder_create(model._handle)
    for rows in arrivals:
        table = open_table(pa.record_batch([rows[at] for at in places.values()], list(places)))
        parts = batches(table, model.inputs, roles, cells_a_row=model._output_count)
        yield rows, model._encode(encoder, training, parts, table.rows, False, None)
    if met is not None:
        met.add(counts(_core.encoder_report(encoder, Topic.COUNTERS)))
