"""Point-in-time features."""

import enum
import math
import os
from collections.abc import Iterable, Mapping, Sized
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from catenc import _core, _matrices
from catenc._batches import Batch, Role, batches, thread_count
from catenc._columns import is_a
from catenc._language import features_text, options_text
from catenc._model import FilePath, row_values
from catenc._reports import Counts, Report, Topic, counts, facts, warn
from catenc._scalars import plain_value, unreadable
from catenc._tables import hold, open_table
from catenc._turns import Shared

_LARGEST_LABEL = 1e30


class _Purpose(enum.IntEnum):
    """catenc_purpose."""

    RECORD = 0
    REPLAY = 1
    LABELS = 2


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def _as_mapping(events: Any) -> Any:
    """A frame's row, as `iloc` or `itertuples` gives it, by column name. Tables pass through."""
    if hasattr(events, "_asdict"):
        return events._asdict()
    return events.to_dict() if is_a(events, "pandas", "Series") else events


def _plain(row: tuple[Any, ...], names: list[str]) -> tuple[Any, ...]:
    converted = []
    for name, value in zip(names, row, strict=True):
        try:
            converted.append(plain_value(value))
        except TypeError as error:
            raise unreadable(name, error) from None
    return tuple(converted)


class History(Shared):
    """Features of the events before each row, the same in training and in serving.

    A row at time t sees the events in [t - delay - window, t - delay).

    Parameters
    ----------
    features : list of str
        Each is `count`, `frequency` or `target`, and may have `window=` and `delay=`.
    time : str
        The column of the events' times: timestamps, dates, numbers or ISO 8601 text.
    time_unit : {"s", "ms", "us", "ns"}, optional
        The unit of times that are plain numbers.
    label_time : str, optional
        The column that says when each label became known. By default that is its event's time.
    positive : optional
        The class that counts as 1, for a target that is text.
    keys, n_jobs
        As in `Encoder`.

    A call that fails changes nothing. Threads that share a history take turns.

    Examples
    --------
    >>> import catenc
    >>> history = catenc.History(["count(shop, window=5)"], time="t")
    >>> history.replay({"shop": ["A"] * 4, "t": [0, 5, 5, 9]}).ravel().tolist()
    [0.0, 1.0, 1.0, 2.0]
    >>> history.encode_row({"shop": "A", "t": 10})
    [3.0]
    """

    __module__ = "catenc"

    def __init__(
        self,
        features: str | Iterable[str],
        time: str,
        time_unit: str | None = None,
        label_time: str | None = None,
        *,
        positive: Any = None,
        keys: str = "canonical",
        n_jobs: int | None = None,
    ) -> None:
        options = {"time": time, "time_unit": time_unit, "label_time": label_time}
        options |= {"keys": keys, "positive": positive}
        self._adopt(_core.history_create(features_text(features), options_text(options)))
        self.n_jobs = n_jobs

    def _adopt(self, parts: tuple[_core.Handle, list[str], int, bool]) -> Self:
        self._handle, columns, key_count, self._needs_target = parts
        self.n_jobs = None
        self._start_turns()
        self._time, self._label_time = self.facts["time"], self.facts["label_time"]
        self._has_classes = "positive=" in self.facts["options"]
        self._asked, self._recorded = [*columns[:key_count], self._time], [*columns, self._time]
        self._keys_read_time = self._time in columns[:key_count]  # the core then takes it twice
        self._warned: set[str] = set()
        self._outputs = dict(self._report(Topic.OUTPUTS))
        return self

    def _take_back(self) -> None:
        _core.history_end(self._handle, False)

    def _report(self, topic: Topic) -> Report:
        with self._lock:
            return _core.history_report(self._handle, topic)

    def _warn(self) -> None:
        """Each warning comes once, however many calls a stream arrives in."""
        for message in dict(self._report(Topic.WARNINGS))["warning"]:
            if message not in self._warned:
                self._warned.add(message)
                warn(message)

    @property
    def inputs(self) -> list[str]:
        """The columns that `encode` reads: the keys, and then the time. Events also need units."""
        return [*(name for name in self._asked[:-1] if name != self._time), self._time]

    @property
    def outputs(self) -> list[str]:
        """The name of each output column."""
        return list(self._outputs["name"])

    @property
    def features(self) -> list[str]:
        """The features, as they could be written again."""
        return list(self._outputs["feature"])

    @property
    def facts(self) -> dict[str, Any]:
        """The options, the newest recorded time, and how many events are still kept."""
        return facts(self._report(Topic.FACTS))

    @property
    def row_counts(self) -> Counts:
        """For each feature, the rows encoded since it was made or loaded: all, unseen, missing."""
        return counts(self._report(Topic.COUNTERS))

    def replay(self, events: Any, y: Any = None) -> NDArray[Any]:
        """Record events, in any order, and give each the values that it would have been served.

        `y` is a column, or the name of one in `events`.
        """
        if self._needs_target and y is None:
            raise ValueError("a target feature needs y; give an array, a series or a column's name")
        values: NDArray[Any] = self._take(_Purpose.REPLAY, events, y, None)
        return values

    def record(self, events: Any, y: Any = None) -> None:
        """Record a table of events, or one with named values. None may be older than the newest.

        Without `y`, their labels can follow through `record_labels`.
        """
        events = events if type(events) is dict else _as_mapping(events)
        # The quick way takes the label as a double, which is not the name of every class.
        is_plain = y is None or (
            not self._has_classes and isinstance(y, int | float) and abs(y) <= _LARGEST_LABEL
        )
        if not (is_plain and self._is_row(events) and self._label_time not in events):
            self._take(_Purpose.RECORD, events, y, None)
            return
        row, label = row_values(events, self._recorded), math.nan if y is None else y
        with self._lock:
            while (is_quiet := _core.history_record_row(self._handle, row, label)) is None:
                row = _plain(row, self._recorded)
            if not is_quiet:
                self._warn()

    def record_labels(self, events: Any, y: Any, label_time: Any = None) -> None:
        """Label recorded events, however old, given by their keys and their own times.

        `label_time` is a time, a column or a column's name. By default it is the history's
        `label_time` column if `events` has it, and else the newest recorded time.
        """
        self._take(_Purpose.LABELS, events, y, label_time)

    def encode(self, rows: Any) -> NDArray[Any]:
        """The values of rows at their own times: float64, a column an output. Records nothing."""
        table, threads = open_table(rows), thread_count(self.n_jobs)
        table.check_order(gives_rows=True)

        def write(batch: Batch, matrix: Any) -> None:
            with self._lock:
                _core.history_encode(self._handle, batch.handle, threads, matrix)

        return _matrices.dense(batches(table, self._asked), table.rows, len(self.outputs), write)

    def encode_row(self, row: Any) -> list[float]:
        """The same for one row: a mapping by column name, or a sequence in `inputs` order."""
        if self._keys_read_time and not (isinstance(row, Sized) and len(row) == len(self._asked)):
            row = dict(zip(self.inputs, row_values(row, self.inputs), strict=True))
        values = row_values(row, self._asked)
        with self._lock:
            while (encoded := _core.history_encode_row(self._handle, values)) is None:
                values = _plain(values, self._asked)
        return encoded

    def save(self, path: FilePath) -> None:
        """Write the file that `catenc.load` and `catenc history --state` read."""
        with self._lock:
            _core.history_save(self._handle, os.fsencode(path))

    def _is_row(self, events: Any) -> bool:
        if not isinstance(events, Mapping):
            return False
        return _is_scalar(events.get(self._time, next(iter(events.values()), [])))

    def _batches(self, purpose: _Purpose, events: Any, y: Any, when: Any) -> Iterable[Batch]:
        events = _as_mapping(events)
        if self._is_row(events):
            y = events[y] if isinstance(y, str) and y in events else y
            events, y = [events], [y] if y is not None and _is_scalar(y) else y
        table = open_table(events)
        table.check_order(gives_rows=purpose == _Purpose.REPLAY)
        names = list(self._asked if purpose == _Purpose.LABELS else self._recorded)
        if y is None or not self._needs_target:
            return batches(table, names)
        if _is_scalar(y) and not isinstance(y, str):
            raise TypeError(f"y is the one label {y!r}; give one a row, or their column's name")
        if when is None and self._label_time:
            names += [self._label_time] * (self._label_time in table or purpose == _Purpose.REPLAY)
        elif (
            when is not None and _is_scalar(when) and not (isinstance(when, str) and when in table)
        ):
            table = hold(table, [*names, y])
            when = np.full(table.rows or 0, when, object)
        return batches(table, names, {Role.y: y, Role.label_time: when})

    def _take(self, purpose: _Purpose, events: Any, y: Any, label_time: Any) -> Any:
        threads, rows, outputs = thread_count(self.n_jobs), 0, len(self.outputs)
        with self._lock:
            warned = set(self._warned)
            try:
                for batch in self._batches(purpose, events, y, label_time):
                    _core.history_hold(self._handle, batch.handle, purpose, threads)
                    rows += batch.rows
                values = _matrices.empty(rows, outputs) if purpose == _Purpose.REPLAY else None
                _core.history_finish(self._handle, purpose, threads, values)
                self._warn()
            except BaseException:  # even once the events are in, since their values are lost
                self._take_back()
                self._warned = warned
                raise
            _core.history_end(self._handle, True)
        return values

    def __getstate__(self) -> tuple[bytes, int | None]:
        """For skops, as a model's is."""
        with self._lock:
            return _core.history_save(self._handle, None), self.n_jobs

    def __setstate__(self, state: tuple[bytes, int | None] | dict[str, Any]) -> None:
        if isinstance(state, dict):  # a pickle's, which from_bytes has already opened
            self.__dict__.update(state)
        else:
            self._adopt(_core.history_from_bytes(state[0])).n_jobs = state[1]

    def __reduce__(self) -> tuple[Any, ...]:
        from catenc._files import from_bytes

        return from_bytes, (self.__getstate__()[0],), {"n_jobs": self.n_jobs}

    def __repr__(self) -> str:
        newest = self.facts["newest"]
        reach = f"up to {newest}" if newest else "with no events"
        return f"<catenc.History {reach}: {', '.join(self.features)}>"
