"""catenc on Apache Spark. Executors run the same core as every other front end."""

import importlib.util

if not all(map(importlib.util.find_spec, ("pandas", "pyarrow", "pyspark"))):
    raise ImportError('catenc.spark needs PySpark; run: pip install "catenc[spark]"')

from catenc.spark._encoder import SparkEncoder, SparkEncoderModel
from catenc.spark._history import SparkHistory
from catenc.spark._pipeline import OutOfFoldPipeline

__all__ = ["OutOfFoldPipeline", "SparkEncoder", "SparkEncoderModel", "SparkHistory"]
