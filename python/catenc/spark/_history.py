"""Point-in-time features on Spark."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.ml import Transformer
from pyspark.ml.util import DefaultParamsReadable
from pyspark.sql import DataFrame

from catenc._history import History
from catenc._model import Model
from catenc._reports import Topic, records
from catenc._tally import Tally
from catenc.spark import _columns, _workers
from catenc.spark._doubts import QuietHistory, warn_of_times
from catenc.spark._params import FeatureParams, parameter

_USUAL_GROUPS = 200  # Spark's own default


def _splitting_term(reads: list[dict[str, Any]]) -> str:
    """A part of a feature's key: a plain column if it has one, since a function has few keys."""
    parts = [read for read in reads if read["role"] == "key"]
    term: str = min(parts, key=lambda part: part["term"].endswith(")"))["term"]
    return term


def _grouping(frame: DataFrame, terms: Iterable[str], keys: str) -> Model:
    """The core picks each row's group, since Spark would part 7 from 7.0 and "A" from " A"."""
    setting = frame.sparkSession.conf.get("spark.sql.shuffle.partitions") or ""
    buckets = int(setting) if setting.isdecimal() else _USUAL_GROUPS  # as for "auto"
    features = [
        f"hash({term}, buckets={buckets}, output=index, name=group{place})"
        for place, term in enumerate(terms)
    ]
    tally = Tally(features, keys=keys)
    return tally.add({column: [None] for column in tally.inputs}).freeze()


def _groups(batches: Iterable[pa.RecordBatch], place: int) -> Iterator[list[pa.RecordBatch]]:
    """The batches of each group, from rows that are sorted by the column at `place`."""

    def runs() -> Iterator[pa.RecordBatch]:
        for batch in batches:
            _, starts = np.unique(batch[place].to_numpy(), return_index=True)
            yield from (batch[a:b] for a, b in itertools.pairwise([*starts, len(batch)]))

    return (list(own) for _, own in itertools.groupby(runs(), lambda run: run[place][0].as_py()))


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
) -> Any:
    """A row of values for each event, in the order that they are given."""
    history = QuietHistory(features, **options)
    ordered = {read["feature"] for read in records(history._report(Topic.INPUTS)) if read["order"]}
    for output, feature in zip(history.outputs, history.features, strict=True):
        if output in ordered:
            _check_ties(feature, options, events, order)
    if not order:
        return history.replay(events)
    places = pc.sort_indices(events[order])
    values = np.empty((len(events), len(features)), order="F")
    values[places.to_numpy()] = history.replay(events.take(places))
    return values


def _replay_groups(
    features: list[str],
    options: dict[str, Any],
    order: str | None,
    places: dict[str, int],
    group_place: int,
    batches: Iterable[pa.RecordBatch],
) -> Iterator[tuple[pa.RecordBatch, Any]]:
    for group in _groups(batches, group_place):
        events = pa.Table.from_batches(group).select(list(places.values()))
        values = _replay(features, options, order, events.rename_columns(list(places)))
        ends = np.cumsum([len(rows) for rows in group])
        yield from zip(group, np.split(values, ends[:-1]), strict=True)


class SparkHistory(Transformer, FeatureParams, DefaultParamsReadable["SparkHistory"]):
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

    def setTimeCol(self, value: str) -> Self:
        return self._set(timeCol=value)

    def getTimeCol(self) -> str:
        return str(self.getOrDefault(self.timeCol))

    def setTimeUnit(self, value: str) -> Self:
        return self._set(timeUnit=value)

    def getTimeUnit(self) -> str:
        return str(self.getOrDefault(self.timeUnit))

    def setOrderCol(self, value: str) -> Self:
        return self._set(orderCol=value)

    def getOrderCol(self) -> str:
        return str(self.getOrDefault(self.orderCol))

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
        order = self._value("orderCol")
        names = [name for name in [*whole._recorded, order] if name is not None]
        places = dict(zip(names, _columns.places_of(dataset, names), strict=True))
        _columns.refuse_clashes(dataset, whole.outputs)
        reads = records(whole._report(Topic.INPUTS))
        by_term: dict[str, dict[str, str]] = {}
        for output, feature in zip(whole.outputs, whole.features, strict=True):
            own = [read for read in reads if read["feature"] == output]
            if own[0]["all_keys"]:
                raise ValueError(
                    f"{feature} needs the total of every key at each time, so it cannot be split "
                    "by key; replay it on one machine with catenc.History"
                )
            by_term.setdefault(_splitting_term(own), {})[output] = feature
        if any(read["lengths"] for read in reads):
            warn_of_times(dataset, whole.features, options)

        # The frame gains a column of groups for each term, and then each term's outputs. All go by
        # position until the end, since the frame's own names may repeat, or be any that we choose.
        width, grouping = len(dataset.columns), _grouping(dataset, by_term, options["keys"])
        labels = _columns.by_position(width + len(by_term) + len(whole.outputs))
        unused = iter(labels[width:])
        keys = {name: places[name] for name in grouping.inputs}
        deal = functools.partial(_workers.encode, _workers.Shipment.of(grouping), keys, {}, None)
        groups = [next(unused) for _ in by_term]
        made: dict[str, str] = {}
        frame = _columns.with_outputs(dataset.toDF(*labels[:width]), groups, deal)
        for group, features in zip(groups, by_term.values(), strict=True):
            made |= {output: next(unused) for output in features}
            replay = functools.partial(
                _replay_groups, list(features.values()), options, order, places, int(group)
            )
            dealt = frame.repartition(group).sortWithinPartitions(group)
            frame = _columns.with_outputs(dealt, [made[output] for output in features], replay)
        kept = frame.select(*labels[:width], *(made[output] for output in whole.outputs))
        return kept.toDF(*dataset.columns, *whole.outputs)
