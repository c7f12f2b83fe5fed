"""Turning counts of bins into the edges that one machine would choose."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame

from catenc import _core
from catenc._bins import BinSurvey, bin_survey
from catenc._tables import open_table
from catenc.spark import _columns
from catenc.spark._tallies import Outcome


def _survey(features: list[str], keys: str, parts: Iterable[Outcome] = ()) -> BinSurvey:
    survey = bin_survey(features, keys)
    assert survey
    for part, fault in parts:
        if part is None:
            raise ValueError(fault)
        _core.survey_absorb(survey.handle, part)
    return survey


def _survey_partition(
    features: list[str], keys: str, names: list[str], weights: Any, batches: Iterable[Any]
) -> Iterator[pa.RecordBatch]:
    survey, part, fault = _survey(features, keys), None, None
    renamed = (batch.rename_columns(names) for batch in batches)
    try:
        for first in itertools.islice(renamed, 1):
            survey.add(open_table(itertools.chain([first], renamed)), weights)
        part = _core.survey_export(survey.handle)
    except (TypeError, ValueError) as error:
        fault = f"partition {TaskContext.get().partitionId()}, {error}"  # type: ignore[union-attr]
    columns = [pa.array([part], pa.binary()), pa.array([fault], pa.string())]
    yield pa.record_batch(columns, ["part", "fault"])


def _merge(features: list[str], keys: str, *parts: Outcome) -> Outcome:
    try:
        return _core.survey_export(_survey(features, keys, parts).handle), None
    except ValueError as error:
        return None, str(error)


def with_edges(features: list[str], frame: DataFrame, keys: str, weights: str | None) -> list[str]:
    """Costs a pass over the binned columns, if there is a count."""
    survey = bin_survey(features, keys)
    if not survey:
        return features
    names = list(dict.fromkeys(filter(None, [*survey.binned, weights])))
    needed = frame.select(_columns.columns_of(frame, names)).toDF(*_columns.by_position(len(names)))
    count = functools.partial(_survey_partition, features, keys, names, weights)
    parts: Any = needed.mapInArrow(count, "part binary, fault string").rdd
    merge = functools.partial(_merge, features, keys)
    parts = parts.map(lambda row: (row.part and bytes(row.part), row.fault))
    whole = parts.treeAggregate(merge(), merge, merge)
    return [_survey(features, keys, [whole]).features()]
