"""The parameters that the Spark stages share, and saving them."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.util import DefaultParamsWritable, DefaultParamsWriter

from catenc._language import features_text


def parameter(
    name: str, purpose: str, converter: Callable[[Any], Any] = TypeConverters.toString
) -> Param[Any]:
    return Param(Params._dummy(), name, purpose, converter)


def _feature_list(features: Any) -> list[str]:
    features_text(features)  # which refuses anything but text
    return [features] if isinstance(features, str) else list(features)


class Writer(DefaultParamsWriter):
    def _handleOverwrite(self, path: str) -> None:
        """Spark's own calls the JVM, which Connect hides. Writing no partitions empties it too."""
        nothing = self.sparkSession.createDataFrame([], "part string, value string")
        writer = nothing.write.partitionBy("part").option("partitionOverwriteMode", "static")
        writer.mode("overwrite").text(path)


class FeatureParams(Params, DefaultParamsWritable):
    features = parameter("features", "such as count(shop)", _feature_list)
    keys = parameter("keys", "canonical, or exact to take text as it is written")

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(keys="canonical")

    def setParams(self, **values: Any) -> Any:
        """Set parameters by name. None leaves one as it is."""
        return self._set(**{name: value for name, value in values.items() if value is not None})

    def setFeatures(self, value: Sequence[str]) -> Self:
        return self._set(features=value)

    def getFeatures(self) -> list[str]:
        return list(self.getOrDefault(self.features))

    def setKeys(self, value: str) -> Self:
        return self._set(keys=value)

    def getKeys(self) -> str:
        return str(self.getOrDefault(self.keys))

    def write(self) -> Writer:
        return Writer(self)

    def _value(self, name: str) -> Any:
        return self.getOrDefault(name) if self.isDefined(name) else None

    def _features(self) -> list[str]:
        return self._value("features") or []


class EncoderParams(FeatureParams):
    labelCol = parameter("labelCol", "the column that target features average")
    weightCol = parameter("weightCol", "how much each row counts")
    rowIdCol = parameter("rowIdCol", "folds follow a hash of this id")
    groupCol = parameter("groupCol", "rows with one value here share a fold")
    foldCol = parameter("foldCol", "each distinct value here is a fold")
    numFolds = parameter("numFolds", "the number of folds", TypeConverters.toInt)
    seed = parameter("seed", "of the folds, and of order=random", TypeConverters.toInt)
    targetType = parameter("targetType", "auto, continuous, binary or multiclass")
    positive = parameter("positive", "the class that counts as 1", TypeConverters.identity)
    maxBroadcastBytes = parameter(
        "maxBroadcastBytes", "the largest tally to gather and send out", TypeConverters.toInt
    )

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(labelCol="label", numFolds=5, seed=0, targetType="auto")
        self._setDefault(maxBroadcastBytes=1 << 30)

    def setLabelCol(self, value: str) -> Self:
        return self._set(labelCol=value)

    def getLabelCol(self) -> str:
        return str(self.getOrDefault(self.labelCol))

    def setWeightCol(self, value: str) -> Self:
        return self._set(weightCol=value)

    def getWeightCol(self) -> str:
        return str(self.getOrDefault(self.weightCol))

    def setRowIdCol(self, value: str) -> Self:
        return self._set(rowIdCol=value)

    def getRowIdCol(self) -> str:
        return str(self.getOrDefault(self.rowIdCol))

    def setGroupCol(self, value: str) -> Self:
        return self._set(groupCol=value)

    def getGroupCol(self) -> str:
        return str(self.getOrDefault(self.groupCol))

    def setFoldCol(self, value: str) -> Self:
        return self._set(foldCol=value)

    def getFoldCol(self) -> str:
        return str(self.getOrDefault(self.foldCol))

    def setNumFolds(self, value: int) -> Self:
        return self._set(numFolds=value)

    def getNumFolds(self) -> int:
        return int(self.getOrDefault(self.numFolds))

    def setSeed(self, value: int) -> Self:
        return self._set(seed=value)

    def getSeed(self) -> int:
        return int(self.getOrDefault(self.seed))

    def setTargetType(self, value: str) -> Self:
        return self._set(targetType=value)

    def getTargetType(self) -> str:
        return str(self.getOrDefault(self.targetType))

    def setPositive(self, value: Any) -> Self:
        return self._set(positive=value)

    def getPositive(self) -> Any:
        return self.getOrDefault(self.positive)

    def setMaxBroadcastBytes(self, value: int) -> Self:
        return self._set(maxBroadcastBytes=value)

    def getMaxBroadcastBytes(self) -> int:
        return int(self.getOrDefault(self.maxBroadcastBytes))

    def _roles(self, has_folds: bool) -> dict[str, str]:
        """Columns by the argument of `Tally.add` that they are for."""
        arguments = {"sample_weight": "weightCol"}
        if has_folds:
            arguments |= {
                "y": "labelCol",
                "row_ids": "rowIdCol",
                "groups": "groupCol",
                "folds": "foldCol",
            }
        roles = {
            argument: self._value(name) for argument, name in arguments.items() if self._value(name)
        }
        if len(roles.keys() & {"row_ids", "groups", "folds"}) > 1:
            raise ValueError("folds come from one of rowIdCol, groupCol and foldCol; set only one")
        return roles
