"""Turning counts of bins into the edges that one machine would choose."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame

from catenc import _core
from catenc._bins import BinSurvey, bin_survey
from catenc._tables import open_table
from catenc.spark._gather import gather


def _survey(features: list[str], keys: str, parts: Iterable[bytes] = ()) -> BinSurvey:
    survey = bin_survey(features, keys)
    assert survey
    for part in parts:
        _core.survey_absorb(survey.handle, part)
    return survey


def with_edges(features: list[str], frame: DataFrame, keys: str, weights: str | None) -> list[str]:
    """Costs a pass over the binned columns, if there is a count."""
    survey = bin_survey(features, keys)
    if not survey:
        return features

    def count(batches: Iterator[pa.RecordBatch]) -> bytes:
        own = _survey(features, keys)
        own.add(open_table(batches), weights)
        return _core.survey_export(own.handle)

    def merge(parts: Iterable[bytes]) -> bytes:
        return _core.survey_export(_survey(features, keys, parts).handle)

    names = list(dict.fromkeys(filter(None, [*survey.binned, weights])))
    return [_survey(features, keys, gather(frame, names, count, merge)).features()]
