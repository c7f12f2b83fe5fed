"""A pipeline whose later stages train on out-of-fold values."""

from typing import Any

from pyspark.ml import Estimator, Pipeline, PipelineModel
from pyspark.ml.pipeline import PipelineReader
from pyspark.sql import DataFrame

from catenc.spark._encoder import SparkEncoderModel


class OutOfFoldPipeline(Pipeline):
    """Use it in place of `Pipeline`, which lets target features see their own rows' labels.

    While fitting, it hands on each encoder's `transform_training`. The result is an ordinary
    `PipelineModel`.
    """

    __module__ = "catenc.spark"

    def _fit(self, dataset: DataFrame) -> PipelineModel:
        stages, fitted = self.getStages(), []
        for place, stage in enumerate(stages):
            model: Any = stage.fit(dataset) if isinstance(stage, Estimator) else stage
            fitted.append(model)
            if any(isinstance(later, Estimator) for later in stages[place + 1 :]):
                is_new_encoder = isinstance(model, SparkEncoderModel) and model is not stage
                dataset = (model.transform_training if is_new_encoder else model.transform)(dataset)
        return PipelineModel(fitted)

    @classmethod
    def read(cls) -> PipelineReader:
        return _Reader(cls)


class _Reader(PipelineReader):
    def load(self, path: str) -> Pipeline:
        plain = super().load(path)
        return OutOfFoldPipeline(stages=plain.getStages())._resetUid(plain.uid)
