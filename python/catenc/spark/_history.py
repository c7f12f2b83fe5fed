"""Point-in-time features on Spark."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.ml import Transformer
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from catenc._history import History
from catenc._reports import Topic, records
from catenc._sources import absent
from catenc._tally import Tally
from catenc.spark import _columns
from catenc.spark._doubts import QuietHistory, warn_of_times
from catenc.spark._params import FeatureParams, parameter

_USUAL_GROUPS = 200  # Spark's own default
_OF_ONE_KEY = {"count", "sum", "mean", "std", "min", "max", "last", "since"}


def _in_utc(kind: pa.DataType) -> pa.DataType:
    """Spark labels the instants that it sends with the session's zone, but takes only UTC back."""

    def within(field: pa.Field) -> pa.Field:
        return field.with_type(_in_utc(field.type))

    if pa.types.is_timestamp(kind) and kind.tz:
        return pa.timestamp(kind.unit, "UTC")
    if pa.types.is_struct(kind):
        return pa.struct(map(within, kind))
    if pa.types.is_map(kind):
        return pa.map_(within(kind.key_field), within(kind.item_field))
    return pa.list_(within(kind.value_field)) if pa.types.is_list(kind) else kind


def _splitting_term(feature: str) -> str:
    """A part of the feature's key: a plain column if it has one, since a function has few keys."""
    terms, depth = [""], 0
    for token in re.findall(r'"[^"]*"|.', feature.partition("(")[2], re.DOTALL):
        if depth == 0 and token in ",)":
            break
        depth += (token == "(") - (token == ")")
        if depth == 0 and token == "*":
            terms.append("")
        else:
            terms[-1] += token
    return min(terms, key=lambda term: term.endswith(")"))


def _check_ties(feature: str, options: dict[str, Any], events: pa.Table, order: str | None) -> None:
    """Ties are broken toward the least value and the greatest. If those agree, so does any way."""
    least, greatest = (QuietHistory([feature], **options) for _ in range(2))
    (measure,) = (
        use["column"] for use in records(least._report(Topic.INPUTS)) if use["role"] == "measure"
    )
    deciding = pa.table([events[order or measure], events[measure]], ["order", "value"])
    events, values = events.select(list(dict.fromkeys(least._recorded))), np.empty((2, len(events)))
    for history, own, way in zip(
        (least, greatest), values, ("descending", "ascending"), strict=True
    ):
        places = pc.sort_indices(
            deciding, [("order", "ascending" if order else way), ("value", way)]
        )
        own[places.to_numpy()] = history.replay(events.take(places))[:, 0]
    if not np.array_equal(values[0], values[1], equal_nan=True):
        cause = f'"{order}" does not part them' if order else "Spark keeps no order"
        raise ValueError(
            f'{feature} meets events of one key and time that differ in "{measure}", and {cause}; '
            "set orderCol to a column that says which came last"
        )


def _replay(
    features: list[str], options: dict[str, Any], order: str | None, events: pa.Table
) -> pa.Table:
    for feature in features:
        if feature.startswith("last("):
            _check_ties(feature, options, events, order)
    if order:
        events = events.take(pc.sort_indices(events[order]))
    values = QuietHistory(features, **options).replay(events)
    columns = [column.cast(_in_utc(column.type)) for column in events.columns]
    columns += map(pa.array, values.T)
    return pa.table(columns, _columns.by_position(len(columns)))


class SparkHistory(
    Transformer, FeatureParams, DefaultParamsReadable["SparkHistory"], DefaultParamsWritable
):
    """Appends the values that `History.replay` would give the whole frame. Rows change order.

    Counts, statistics, `last` and `since` depend on their own key's events alone, so the frame can
    be split by key. A frequency or a target depends on every key's, and is refused.
    """

    __module__ = "catenc.spark"

    timeCol = parameter("timeCol", "the events' times")
    timeUnit = parameter("timeUnit", "s, ms, us or ns, for times that are plain numbers")
    orderCol = parameter("orderCol", "of events with one time, the greatest here is the last")

    def __init__(
        self,
        features: Sequence[str] | None = None,
        *,
        timeCol: str | None = None,
        timeUnit: str | None = None,
        keys: str | None = None,
        orderCol: str | None = None,
    ) -> None:
        super().__init__()
        self.setParams(
            features=features, timeCol=timeCol, timeUnit=timeUnit, keys=keys, orderCol=orderCol
        )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        if dataset.isStreaming:
            raise ValueError(
                "SparkHistory cannot count a streaming frame, since each micro-batch would start "
                "from nothing; keep a catenc.History and replay each batch in foreachBatch"
            )
        options = {
            "time": self._value("timeCol"),
            "time_unit": self._value("timeUnit"),
            "keys": self._value("keys"),
        }
        whole = History(self._features(), **options)
        for name in [*whole._recorded, self._value("orderCol")]:
            if name is not None and name not in dataset.columns:
                raise absent(name, dataset.columns)
        _columns.refuse_clashes(dataset, whole.outputs)
        by_term: dict[str, dict[str, str]] = {}
        for output, feature in zip(whole.outputs, whole.features, strict=True):
            if feature.partition("(")[0] not in _OF_ONE_KEY:
                raise ValueError(
                    f"{feature} needs the total of every key at each time, so it cannot be split "
                    "by key; replay it on one machine with catenc.History"
                )
            by_term.setdefault(_splitting_term(feature), {})[output] = feature
        warn_of_times(dataset, whole.features, options)
        order = [*dataset.columns, *whole.outputs]
        for term, features in by_term.items():
            dataset = self._replay_by(dataset, term, features, options)
        return dataset.select(_columns.columns_of(dataset, order))

    def _replay_by(
        self, frame: DataFrame, term: str, by_output: dict[str, str], options: dict[str, Any]
    ) -> DataFrame:
        """The core picks each row's group, since Spark would part 7 from 7.0 and "A" from " A"."""
        setting = frame.sparkSession.conf.get("spark.sql.shuffle.partitions") or ""
        buckets = int(setting) if setting.isdecimal() else _USUAL_GROUPS  # as for "auto"
        tally = Tally([f"hash({term}, buckets={buckets}, output=index)"], keys=options["keys"])
        (column,) = tally.inputs
        model = tally.add({column: [None]}).freeze()

        def bucket(keys: pa.Array) -> pa.Array:
            return pa.array(model.transform({column: keys})[:, 0])

        # Spark cannot group columns that have dots in their names, so all go by position.
        names, outputs = frame.columns, list(by_output)
        features, order = list(by_output.values()), self._value("orderCol")
        places = _columns.by_position(len(names) + len(outputs))
        plain = frame.toDF(*places[: len(names)])
        schema = StructType([*plain.schema, *_columns.doubles(places[len(names) :])])
        group = _columns.arrow_udf(bucket, "double")(plain[names.index(column)])

        def replay(rows: pa.Table) -> pa.Table:
            return _replay(features, options, order, pa.table(rows.columns[: len(names)], names))

        groups = plain.withColumn("group", group).groupBy("group")
        return groups.applyInArrow(replay, schema).toDF(*names, *outputs)
