"""The parameters that the Spark stages share."""

from collections.abc import Callable
from typing import Any

from pyspark.ml.param import Param, Params, TypeConverters

from catenc._language import features_text


def parameter(
    name: str, purpose: str, converter: Callable[[Any], Any] = TypeConverters.toString
) -> Param[Any]:
    return Param(Params._dummy(), name, purpose, converter)


def _feature_list(features: Any) -> list[str]:
    features_text(features)  # which refuses anything but text
    return [features] if isinstance(features, str) else list(features)


class FeatureParams(Params):
    features = parameter("features", "such as count(shop)", _feature_list)
    keys = parameter("keys", "canonical, or exact to take text as it is written")

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(keys="canonical")

    def setParams(self, **values: Any) -> Any:
        """Set parameters by name. None leaves one as it is."""
        return self._set(**{name: value for name, value in values.items() if value is not None})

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
        "maxBroadcastBytes", "the largest tally to gather and broadcast", TypeConverters.toInt
    )

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(labelCol="label", numFolds=5, seed=0, targetType="auto")
        self._setDefault(maxBroadcastBytes=1 << 30)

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
