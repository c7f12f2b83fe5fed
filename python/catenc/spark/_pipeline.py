"""A pipeline whose later stages train on out-of-fold values."""

import copy
from typing import Any

from pyspark.ml import Estimator, Pipeline, PipelineModel
from pyspark.ml.param import Param
from pyspark.ml.pipeline import PipelineReader
from pyspark.sql import DataFrame

from catenc.spark._fits import fitted_since, moment


def _out_of_fold(stage: Any) -> Any:
    """The stage, with every plain Pipeline inside it replaced. The user's own is not changed."""
    if type(stage) is Pipeline:  # the uid stays, since a grid names its parameters by it
        return OutOfFoldPipeline(stages=stage.getStages())._resetUid(stage.uid)
    if not isinstance(stage, Estimator):
        return stage
    held: dict[Param[Any], Any] = {
        param: inner
        for param, value in stage._paramMap.items()
        if (inner := _out_of_fold(value)) is not value
    }
    if held:  # as by a CrossValidator, whose own copy would also copy every stage that it holds
        stage = copy.copy(stage)
        stage._paramMap = stage._paramMap | held
    return stage


class OutOfFoldPipeline(Pipeline):
    """Use it in place of `Pipeline`, which lets target features see their own rows' labels.

    While fitting, it hands on the `transform_training` of each encoder that it has fitted, however
    deep in other stages. The result is an ordinary `PipelineModel`.
    """

    __module__ = "catenc.spark"

    def _fit(self, dataset: DataFrame) -> PipelineModel:
        stages, fitted = self.getStages(), []
        for place, stage in enumerate(map(_out_of_fold, stages)):
            start = moment()
            model: Any = stage.fit(dataset) if isinstance(stage, Estimator) else stage
            fitted.append(model)
            if any(isinstance(later, Estimator) for later in stages[place + 1 :]):
                with fitted_since(start):
                    dataset = model.transform(dataset)
        return PipelineModel(fitted)

    @classmethod
    def read(cls) -> PipelineReader:
        return _Reader(cls)


class _Reader(PipelineReader):
    def load(self, path: str) -> Pipeline:
        plain = super().load(path)
        return OutOfFoldPipeline(stages=plain.getStages())._resetUid(plain.uid)
