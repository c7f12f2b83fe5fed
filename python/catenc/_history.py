"""Point-in-time features."""

import math
import operator
import os
from collections.abc import Iterable, Sized
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from catenc import _core, _matrices
from catenc._batches import Batch, batches, thread_count
from catenc._events import Layout, Purpose, as_mapping, named_row, plain_row
from catenc._language import features_text, length_text, options_in, options_text
from catenc._model import FilePath, row_values
from catenc._reports import Counts, Report, Topic, counts, facts, warn
from catenc._tables import open_table
from catenc._text import printable
from catenc._turns import Shared

_LARGEST_LABEL = 1e30
_NO_POSITION = -1


class History(Shared):
    """Features of the events before each row, the same in training and in serving.

    A row at time t sees the events in [t - delay - window, t - delay).

    A call that fails changes nothing. Threads that share a history take turns.

    Parameters
    ----------
    features : list of str
        Each is `count`, `frequency`, `target` or `since`, or with `of=`, `sum`, `mean`, `std`,
        `min`, `max` or `last`. It may have `delay=`, and a `window=` or a list of them.
    time : str
        The column of the events' times: timestamps, dates, numbers or ISO 8601 text.
    time_unit : {"s", "ms", "us", "ns"}, optional
        The unit of times that are plain numbers.
    label_time : str, optional
        The column that says when each label became known. By default that is its event's time.
    positive : optional
        The class that counts as 1, for a target that is text.
    lateness : str, number or timedelta, optional
        How much older than the newest an event may be.
    late : {"error", "drop"}
        A later event raises `TooLateError`, or is counted in `facts` and left out.
    arrival_time : str, optional
        The column that says when each event came. In a replay, a row sees only those before it.
    ties : {"none", "arrival"}
        With "arrival", a row sees the events of its own time that were recorded before it.
    id : str, optional
        The column of the events' ids. Each is recorded once, and its label can be replaced.
    unlabelled : float, optional
        The label that an event counts with until its own is known.
    max_jump : str, number or timedelta, optional
        An event further past the newest raises `TooFarAheadError`.
    keys, n_jobs
        As in `Encoder`.

    Examples
    --------
    >>> import catenc
    >>> history = catenc.History(["count(shop, window=5)"], time="t")
    >>> history.replay({"shop": ["A"] * 4, "t": [0, 5, 5, 9]}).ravel().tolist()
    [0.0, 1.0, 1.0, 2.0]
    >>> history.encode_row({"shop": "A", "t": 10})
    [3.0]
    >>> history.serve({"shop": "A", "t": 11})
    [1.0]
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
        lateness: Any = None,
        late: str = "error",
        arrival_time: str | None = None,
        ties: str = "none",
        id: str | None = None,
        unlabelled: float | None = None,
        max_jump: Any = None,
    ) -> None:
        options = {
            "time": time,
            "time_unit": time_unit,
            "label_time": label_time,
            "keys": keys,
            "positive": positive,
            "lateness": length_text("lateness", lateness),
            "late": late,
            "arrival_time": arrival_time,
            "ties": ties,
            "id": id,
            "unlabelled": int(unlabelled)
            if isinstance(unlabelled, bool | np.bool_)
            else unlabelled,
            "max_jump": length_text("max_jump", max_jump),
        }
        self._adopt(_core.history_create(features_text(features), options_text(options)))
        self.n_jobs = n_jobs

    def _adopt(self, parts: tuple[_core.Handle, list[str], int, bool]) -> Self:
        self._handle, columns, key_count, needs_target = parts
        self.n_jobs = None
        self._start_turns()
        options = options_in(self.facts["options"])
        self._time, self._has_classes = options["time"], "positive" in options
        self._asked, self._recorded = [*columns[:key_count], self._time], [*columns, self._time]
        self._layout = Layout(
            self._asked,
            self._recorded,
            options.get("label_time"),
            options.get("arrival_time"),
            options.get("id"),
            needs_target,
        )
        self._keys_read_time = self._time in columns[:key_count]  # the core then takes it twice
        self._position = _core.history_position(self._handle)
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
        """The columns that `encode` reads: the keys, and then the time.

        Events also need any units, measures and id.
        """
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
        """The options, the newest recorded time, and the events kept, late and repeated."""
        return facts(self._report(Topic.FACTS))

    @property
    def row_counts(self) -> Counts:
        """For each feature, the rows encoded since it was made or loaded: all, unseen, missing."""
        return counts(self._report(Topic.COUNTERS))

    @property
    def position(self) -> int | None:
        """The place in the stream that was last given to `save`, or read from the file."""
        return None if self._position == _NO_POSITION else self._position

    def replay(self, events: Any, y: Any = None, *, at: Any = None) -> NDArray[Any]:
        """Record events, in any order, and give each the values that it would have been served.

        `y` is a column, or the name of one in `events`. With `at`, a table of keys and times, the
        values are for its rows instead.
        """
        if self._layout.needs_target and y is None:
            raise ValueError("a target feature needs y; give an array, a series or a column's name")
        purpose = Purpose.REPLAY if at is None else Purpose.RECORD_AND_ASK
        values: NDArray[Any] = self._take(purpose, events, y, at=at)
        return values

    def serve(self, event: Any) -> list[float]:
        """Encode one event with named values, and record it, in one step.

        A repeated id records nothing. The label can follow through `record_labels`.
        """
        row = row_values(event if type(event) is dict else named_row(event), self._recorded)
        with self._lock:
            while (served := _core.history_serve(self._handle, row)) is None:
                row = plain_row(row, self._recorded)
            values, is_quiet = served
            if not is_quiet:
                self._warn()
        return values

    def record(self, events: Any, y: Any = None) -> None:
        """Record a table of events, or one with named values.

        None may be older than the newest by more than the lateness. Without `y`, their labels can
        follow through `record_labels`.
        """
        events = events if type(events) is dict else as_mapping(events)
        # The quick way takes the label as a double, which is not the name of every class.
        is_plain = self._layout.is_one_event(events) and (
            y is None
            or (
                not self._has_classes
                and isinstance(y, int | float)
                and abs(y) <= _LARGEST_LABEL
                and self._layout.label_time not in events
            )
        )
        if not is_plain:
            self._take(Purpose.RECORD, events, y)
            return
        row, label = row_values(events, self._recorded), math.nan if y is None else y
        with self._lock:
            while (is_quiet := _core.history_record_row(self._handle, row, label)) is None:
                row = plain_row(row, self._recorded)
            if not is_quiet:
                self._warn()

    def record_labels(self, events: Any, y: Any, label_time: Any = None) -> None:
        """Label recorded events, given by their keys and their own times.

        With `id`, they are given by that: one id, a list of them, or a table with that column.
        A label then replaces the event's earlier one, and one `y` may stand for them all.

        `label_time` is a time, a column or a column's name. By default it is the history's
        `label_time` column if `events` has it, and else the newest recorded time.
        """
        self._take(Purpose.LABELS, self._layout.with_id_column(events), y, label_time)

    def forget(self, /, **key: Any) -> None:
        """Remove a key's events, sums and ids from every feature that reads its column.

        Write `forget(card="c7")`, or for any name, `forget(**{"card no.": "c7"})`.
        """
        if len(key) != 1:
            raise TypeError('forget takes one column and its key, as in forget(card="c7")')
        ((column, value),) = key.items()
        with self._lock:
            while _core.history_forget(self._handle, column, value) is None:
                (value,) = plain_row((value,), [column])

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
                values = plain_row(values, self._asked)
        return encoded

    def save(self, path: FilePath, *, position: int | None = None) -> None:
        """Write the file that `catenc.load` and `catenc history --state` read.

        `position` is kept with the state: the place in your stream to carry on from. Without
        it, the file keeps the last position only if nothing has been recorded since.
        """
        if position is not None and not hasattr(position, "__index__"):
            raise TypeError(f"position must be one whole number, such as an offset: {position!r}")
        if position is not None and not 0 <= operator.index(position) < 2**63:
            raise ValueError(f"position must be a whole number from 0 to 2^63 - 1, not {position}")
        with self._lock:
            if position is not None:
                _core.history_position(self._handle, position)
            _core.history_save(self._handle, os.fsencode(path))
            self._position = self._position if position is None else int(position)

    def _take(
        self, purpose: Purpose, events: Any, y: Any, label_time: Any = None, at: Any = None
    ) -> Any:
        threads = thread_count(self.n_jobs)

        def hold(purpose: Purpose, table: Any, y: Any) -> int:
            rows = 0
            for batch in self._layout.batches(purpose, table, y, label_time):
                _core.history_hold(self._handle, batch.handle, purpose, threads)
                rows += batch.rows
            return rows

        with self._lock:
            warned = set(self._warned)
            try:
                rows = hold(purpose, events, y)
                if at is not None:
                    purpose, rows = Purpose.ASK, hold(Purpose.ASK, at, None)
                values = _matrices.empty(rows, len(self.outputs)) if purpose.gives_values else None
                _core.history_finish(self._handle, purpose, threads, values)
                self._warn()
            except BaseException:  # even once the events are in, since their values are lost
                self._take_back()
                self._warned = warned
                raise
            _core.history_end(self._handle, True)
        return values

    def __getstate__(self) -> tuple[bytes, int | None]:
        with self._lock:
            return _core.history_save(self._handle, None), self.n_jobs

    def __setstate__(self, state: tuple[bytes, int | None] | dict[str, Any]) -> None:
        if isinstance(state, dict):  # a pickle of 0.1.0, which from_bytes has already opened
            self.__dict__.update(state)
        else:
            self._adopt(_core.history_from_bytes(state[0])).n_jobs = state[1]

    def __repr__(self) -> str:
        newest = self.facts["newest"]
        reach = f"up to {newest}" if newest else "with no events"
        return printable(f"<catenc.History {reach}: {', '.join(self.features)}>")
