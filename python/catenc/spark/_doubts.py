"""A history's warnings about times, given on the driver.

An executor's warnings reach only its log, and rest on one group's times, which may fit a doubt by
chance. The core judges here too; this module only picks the times, reading as few as it can.
"""

import contextlib
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, functions
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import DateType, TimestampNTZType, TimestampType

from catenc._history import History
from catenc._reports import Topic, records, warn
from catenc.spark._columns import only

_FIRST_ROWS = 1_000
_MOST_TIMES = 100_000  # more days than two centuries have
_MIDNIGHTS = pa.array(np.arange(3).astype("datetime64[D]"))  # the fewest that raise every doubt


class QuietHistory(History):
    def _warn(self) -> None:
        pass


def _doubts(features: list[str], options: dict[str, Any], times: Any) -> list[str]:
    history = QuietHistory(features, **options)
    uses, zeros = records(history._report(Topic.INPUTS)), np.zeros(len(times))
    dated = [use["column"] for use in uses if use["read_as"] == "time"]
    events: dict[str, Any] = dict.fromkeys(history._recorded, zeros)
    events |= dict.fromkeys(dated, zeros.astype("datetime64[s]")) | {options["time"]: times}
    with contextlib.suppress(TypeError, ValueError):  # bad times are for the replay to report
        history.record(events)
    return dict(history._report(Topic.WARNINGS))["warning"]


def _collected(times: DataFrame) -> pa.Array:
    """Instants come as numbers, since Spark would give them in the driver's zone, unmarked."""
    kind = times.schema[0].dataType
    if isinstance(kind, TimestampType):
        micros = times.select(functions.unix_micros("time")).collect()
        return pa.array([time for (time,) in micros], pa.timestamp("us", "UTC"))
    return pa.array([time for (time,) in times.collect()], to_arrow_type(kind))


def warn_of_times(frame: DataFrame, features: list[str], options: dict[str, Any]) -> None:
    """A doubt needs every time to fit it, so the first rows can end one, but never prove it."""
    times = only(frame, [options["time"]]).toDF("time").dropna()
    is_typed = isinstance(times.schema[0].dataType, DateType | TimestampType | TimestampNTZType)
    if is_typed and not _doubts(features, options, _MIDNIGHTS):
        return
    first = _collected(times.limit(_FIRST_ROWS))
    if len(first) == _FIRST_ROWS:
        if len(first.unique()) >= len(_MIDNIGHTS) and not _doubts(features, options, first):
            return
        first = _collected(times.distinct().limit(_MOST_TIMES))
    for message in _doubts(features, options, first):
        warn(message)
