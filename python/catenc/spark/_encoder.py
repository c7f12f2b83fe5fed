"""The estimator and its model."""

import functools
from collections.abc import Sequence
from typing import Any

from pyspark.ml import Estimator
from pyspark.ml import Model as SparkModel
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    MLReadable,
)
from pyspark.sql import DataFrame

from catenc import _core
from catenc._batches import Role
from catenc._files import from_bytes
from catenc._leaks import warn_of_named_target
from catenc._model import FilePath, Model
from catenc._reports import Counts, warn
from catenc._tables import open_table
from catenc._tally import Tally
from catenc.spark import _columns, _tallies, _workers
from catenc.spark._bins import with_edges
from catenc.spark._fits import Fit
from catenc.spark._gather import pack, unpack
from catenc.spark._params import EncoderParams, Writer

_SAVED_PIECE = 1 << 20
_LEAK = (
    "these are the rows that the encoder was fitted on, so their target features have seen their "
    "own labels; use transform_training, or catenc.spark.OutOfFoldPipeline in place of the "
    "outermost Pipeline"
)


def _refuse_row_order(tally: Tally) -> None:
    for read in tally._reads:
        if read["order"]:
            raise ValueError(
                f'feature "{read["feature"]}" depends on the order of the rows, which Spark does '
                "not keep; use order=sorted, count or random, or list the keys"
            )


class SparkEncoder(
    Estimator["SparkEncoderModel"],
    EncoderParams,
    DefaultParamsReadable["SparkEncoder"],
):
    """Fits catenc's features on a Spark frame, and gives the model that one machine would.

    For `transform_training`, set one of `rowIdCol`, `groupCol` and `foldCol`, so that no retry or
    repartition can change a row's fold. `explainParams()` describes every parameter.
    """

    __module__ = "catenc.spark"

    def __init__(
        self,
        features: Sequence[str] | None = None,
        *,
        labelCol: str | None = None,
        weightCol: str | None = None,
        rowIdCol: str | None = None,
        groupCol: str | None = None,
        foldCol: str | None = None,
        numFolds: int | None = None,
        seed: int | None = None,
        targetType: str | None = None,
        positive: str | float | None = None,
        keys: str | None = None,
        maxBroadcastBytes: int | None = None,
    ) -> None:
        given = {
            name: value for name, value in locals().items() if name not in ("self", "__class__")
        }
        super().__init__()
        self.setParams(**given)

    def _fit(self, dataset: DataFrame) -> "SparkEncoderModel":
        if dataset.isStreaming:
            raise ValueError(
                "a streaming frame has no end to fit to; fit on stored rows, and give the stream "
                "to the fitted model's transform"
            )
        if self._features() == ["auto"]:
            raise ValueError(
                'choose features on a sample with catenc.Encoder("auto"), and pass its features_'
            )
        features = with_edges(
            self._features(), dataset, self._value("keys"), self._value("weightCol")
        )
        reads = Tally(features, keys=self._value("keys"))._reads
        measures = [
            r["column"] for r in reads if r["column"] and r["role"] in ("measure", "target")
        ]
        empty = Tally(
            features,
            target=_columns.spelling_in(dataset, measures, self._value("labelCol")),
            cv=self._value("numFolds"),
            random_state=self._value("seed"),
            target_type=self._value("targetType"),
            positive=self._value("positive"),
            keys=self._value("keys"),
        )
        _refuse_row_order(empty)
        roles, limit = self._roles(empty._takes_target), self._value("maxBroadcastBytes")
        has_label = _columns.spelling_in(dataset, dataset.columns, self._value("labelCol"))
        if not (empty._needs_target or has_label):
            roles.pop("y", None)
        names = list(dict.fromkeys([*empty.inputs, *roles.values()]))
        _columns.places_of(dataset, names)
        # With no target feature, a column that merely has the default name may be anything.
        label = _columns.spelling_in(dataset, empty.inputs, self._value("labelCol"))
        if label and (empty._needs_target or self.isSet("labelCol")):
            header = open_table({name: [] for name in names})
            warn_of_named_target(header, empty, label)
        tally = _tallies.tally_of(dataset, empty, names, roles, limit)
        packed = pack(_tallies.bytes_within(limit, tally))
        fitted: SparkEncoderModel = self._copyValues(SparkEncoderModel())
        fitted._adopt(tally, packed)
        fitted._fit = Fit(dataset)
        return fitted


class SparkEncoderModel(SparkModel, EncoderParams, MLReadable["SparkEncoderModel"]):
    """Appends a double column for each of `outputs`.

    Attributes
    ----------
    model : catenc.Model
        The ordinary model, for serving from Python.
    """

    __module__ = "catenc.spark"

    def __init__(self) -> None:
        super().__init__()
        self._fit: Fit | None = None
        # Copies of the model share these two.
        self._shipments: dict[str, _workers.Shipment] = {}
        self._counter = _workers.RowCounter()

    def _adopt(self, tally: Tally, packed: bytes) -> None:
        self.model: Model = tally.freeze()
        self._packed_tally, self._needs_folds = packed, tally._needs_folds

    @property
    def outputs(self) -> list[str]:
        """The new columns, as `VectorAssembler` takes them."""
        return self.model.outputs

    @property
    def tally(self) -> Tally:
        """A copy of the sums, to merge with those of other days."""
        copy: Tally = from_bytes(unpack(self._packed_tally))
        return copy

    @property
    def row_counts(self) -> Counts:
        """The rows, unseen and missing that `transform` has computed so far, retries included.

        Spark Connect sends no such counts back, so there this raises `RuntimeError`.
        """
        return self._counter.total()

    def export(self, path: FilePath) -> None:
        """Write the model file that C, the command line and `catenc.load` read, on the driver."""
        self.model.save(path)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        if self._fit and self._fit.wants_training_values():
            return self.transform_training(dataset)
        if self._fit and self._needs_folds and self._fit.has_seen(dataset):
            warn(_LEAK)
        return self._encode(dataset, "model", {})

    def transform_training(self, dataset: DataFrame) -> DataFrame:
        """Encode the rows that were fitted. A row's target features come from the other folds."""
        roles = {
            Role[name]: column
            for name, column in self._roles(self._needs_folds).items()
            if name != "y"
        }
        if self._needs_folds and not roles.keys() - {Role.sample_weight}:
            raise ValueError(
                "out-of-fold values need folds that a repartition cannot change; fit with one of "
                "rowIdCol, groupCol and foldCol"
            )
        return self._encode(dataset, "tally", roles)

    def _shipment(self, what: str) -> _workers.Shipment:
        if what not in self._shipments:
            self._shipments[what] = (
                _workers.Shipment(self._packed_tally)
                if what == "tally"
                else _workers.Shipment.of(self.model)
            )
        return self._shipments[what]

    def _encode(self, frame: DataFrame, what: str, roles: dict[Role, str]) -> DataFrame:
        if not 0 < self.model._output_count <= _core.MAX_DENSE_OUTPUTS:
            raise ValueError(
                f"the features make {self.model._output_count:,} columns, but Spark needs from 1 "
                "to 100,000; use max_categories, or hash with output=index"
            )
        names = list(dict.fromkeys([*self.model.inputs, *roles.values()]))
        _columns.refuse_clashes(frame, self.outputs)
        places = dict(zip(names, _columns.places_of(frame, names), strict=True))
        met = self._counter.accumulator_for(frame) if what == "model" else None
        encode = functools.partial(_workers.encode, self._shipment(what), places, roles, met)
        return _columns.with_outputs(frame, self.outputs, encode)

    def write(self) -> Writer:
        return _Writer(self)

    @classmethod
    def read(cls) -> "_Reader":
        return _Reader(cls)  # type: ignore[arg-type]


class _Writer(Writer):
    """Through Spark, so that any file system that it knows will do."""

    instance: SparkEncoderModel

    def saveImpl(self, path: str) -> None:
        super().saveImpl(path)
        packed = self.instance._packed_tally
        starts = range(0, len(packed), _SAVED_PIECE)
        pieces = [(at, bytearray(packed[at : at + _SAVED_PIECE])) for at in starts]
        frame = self.sparkSession.createDataFrame(pieces, "start long, piece binary")
        frame.write.parquet(f"{path}/tally")


class _Reader(DefaultParamsReader[Any]):
    def load(self, path: str) -> SparkEncoderModel:
        fitted: SparkEncoderModel = super().load(path)
        pieces = sorted(self.sparkSession.read.parquet(f"{path}/tally").collect())
        packed = b"".join(row.piece for row in pieces)
        fitted._adopt(from_bytes(unpack(packed)), packed)
        return fitted
