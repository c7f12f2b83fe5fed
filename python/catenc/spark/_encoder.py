"""The estimator and its model."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark.ml import Estimator
from pyspark.ml import Model as SparkModel
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
    MLReadable,
    MLWritable,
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
from catenc.spark._params import EncoderParams

_SAVED_PIECE = 8 << 20
_LEAK = (
    "these are the rows that the encoder was fitted on, so their target features have seen their "
    "own labels; use transform_training, or catenc.spark.OutOfFoldPipeline in place of the "
    "outermost Pipeline"
)


def _refuse_row_order(tally: Tally) -> None:
    for feature in tally.features:
        if re.search(r", order=first[,)]", re.sub(r'"[^"]*"', "", feature)):
            raise ValueError(
                f"{feature} depends on the order of the rows, which Spark does not keep; use "
                "order=sorted, count or random, or list the keys"
            )


class SparkEncoder(
    Estimator["SparkEncoderModel"],
    EncoderParams,
    DefaultParamsReadable["SparkEncoder"],
    DefaultParamsWritable,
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
        needed = dataset.select(_columns.columns_of(dataset, names))
        # With no target feature, a column that merely has the default name may be anything.
        label = _columns.spelling_in(dataset, empty.inputs, self._value("labelCol"))
        if label and (empty._needs_target or self.isSet("labelCol")):
            header = open_table({name: [] for name in names})
            warn_of_named_target(header, empty, label)
        tally = _tallies.tally_of(
            needed.toDF(*_columns.by_position(len(names))), empty, names, roles, limit
        )
        data = tally._to_bytes()
        if len(data) > limit:
            raise ValueError(_tallies.too_large("its tally", len(data), limit))
        fitted: SparkEncoderModel = self._copyValues(SparkEncoderModel())
        fitted._adopt(tally, _tallies.pack(data))
        fitted._fit = Fit(dataset)
        return fitted


class SparkEncoderModel(SparkModel, EncoderParams, MLReadable["SparkEncoderModel"], MLWritable):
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
        self._shared: dict[tuple[str, str], Any] = {}  # by application, and shared with copies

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
        copy: Tally = from_bytes(_tallies.unpack(self._packed_tally))
        return copy

    @property
    def row_counts(self) -> Counts:
        """The rows, unseen and missing that `transform` has computed so far, retries included."""
        total: Counts = {}
        for (_, what), shared in self._shared.items():
            if what == "counts":
                _workers.CountsParam().addInPlace(total, shared.value)
        return total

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

    def _share(self, frame: DataFrame, what: str) -> Any:
        context = frame.sparkSession.sparkContext
        place = (context.applicationId, what)
        if place not in self._shared and what == "counts":
            self._shared[place] = context.accumulator({}, _workers.CountsParam())
        elif place not in self._shared:
            packed = (
                self._packed_tally
                if what == "tally"
                else _tallies.pack(_core.model_save(self.model._handle, None))
            )
            self._shared[place] = context.broadcast(_workers.Shipment(packed))
        return self._shared[place]

    def _encode(self, frame: DataFrame, what: str, roles: dict[Role, str]) -> DataFrame:
        if not 0 < self.model._output_count <= _core.MAX_DENSE_OUTPUTS:
            raise ValueError(
                f"the features make {self.model._output_count:,} columns, but Spark needs from 1 "
                "to 100,000; use max_categories, or hash with output=index"
            )
        names = list(dict.fromkeys([*self.model.inputs, *roles.values()]))
        _columns.refuse_clashes(frame, self.outputs)
        shipped, met = self._share(frame, what), self._share(frame, "counts")

        def encode(batches: Iterator[tuple[pa.Array, ...]]) -> Iterator[Any]:
            return _workers.encode(shipped.value, names, roles, met, batches)

        return _columns.with_outputs(frame, names, self.outputs, encode)

    def write(self) -> DefaultParamsWriter:
        return _Writer(self)

    @classmethod
    def read(cls) -> "_Reader":
        return _Reader(cls)  # type: ignore[arg-type]


class _Writer(DefaultParamsWriter):
    """Through Spark, so that any file system that it knows will do."""

    instance: SparkEncoderModel

    def saveImpl(self, path: str) -> None:
        super().saveImpl(path)
        packed = self.instance._packed_tally
        starts = range(0, len(packed), _SAVED_PIECE)
        pieces = pa.table(
            {"start": starts, "piece": [packed[at : at + _SAVED_PIECE] for at in starts]}
        )
        self.sparkSession.createDataFrame(pieces).write.parquet(f"{path}/tally")


class _Reader(DefaultParamsReader[Any]):
    def load(self, path: str) -> SparkEncoderModel:
        fitted: SparkEncoderModel = super().load(path)
        pieces = sorted(self.sparkSession.read.parquet(f"{path}/tally").collect())
        packed = b"".join(row.piece for row in pieces)
        fitted._adopt(from_bytes(_tallies.unpack(packed)), packed)
        return fitted
