"""Cutting a table, and the columns that go beside it, into batches for the core."""

import enum
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from catenc import _core
from catenc._columns import column_chunks, is_a
from catenc._tables import Source, Table, open_table

# A batch is one call without the GIL: long enough for threads to pay, short enough for Ctrl-C.
_FEWEST_ROWS, _MOST_CELLS = 16_000, 16_000_000


class Role(enum.IntEnum):
    """catenc_role. The names are those of the arguments, for messages."""

    y = 0
    sample_weight = 1
    groups = 2
    row_ids = 3
    folds = 4
    label_time = 5


@dataclass(frozen=True)
class Batch:
    handle: _core.Handle
    rows: int


def thread_count(n_jobs: int | None) -> int:
    """For None, the CPUs allowed to the process, or the share that joblib gave this worker."""
    if n_jobs is None:
        share = os.environ.get("OMP_NUM_THREADS", "")
        return min(int(share), 1024) if share.isdecimal() else 0
    if not hasattr(n_jobs, "__index__") or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    if n_jobs >= -1:
        return min(max(n_jobs, 0), 1024)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max((allowed or 1) + 1 + n_jobs, 1)


class _Cursor:
    """A place in a source's rows."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._offset = self._length = 0
        self.name = next(iter(source.children))

    def available(self) -> int:
        while self._offset == self._length:
            array = next(self._source.chunks, None)
            if array is None:
                return 0
            self._array, self._offset, self._length = array, 0, _core.array_length(array)
        return self._length - self._offset

    def take(self, rows: int) -> list[tuple[str, _core.Handle, int, int]]:
        offset, self._offset = self._offset, self._offset + rows
        return [(name, self._array, child, offset) for name, child in self._source.children.items()]

    def skip_rest(self) -> int:
        skipped = 0
        while rows := self.available():
            skipped += rows
            self.take(rows)
        return skipped


def _uneven(own: Sequence[_Cursor], done: int) -> ValueError:
    lengths = [done + cursor.skip_rest() for cursor in own]
    other = next(i for i, length in enumerate(lengths) if length != lengths[0])
    return ValueError(
        f'column "{own[other].name}" has {lengths[other]} rows, but column "{own[0].name}" has '
        f"{lengths[0]}; give every column the same length"
    )


def _unpaired(name: str, rows: int, table_rows: int | None) -> ValueError:
    return ValueError(
        f"{name} has {rows} rows, but X has {'more' if table_rows is None else table_rows}; "
        "rows pair by position, so give them the same length"
    )


def _side_source(argument: str, name: str, values: Any) -> Source:
    is_frame = is_a(values, "pandas", "DataFrame") or is_a(values, "polars", "DataFrame")
    if not is_frame and not is_a(values, "pyarrow", "Table"):
        return Source(column_chunks(argument, values), {name: -1})
    table = open_table(values)
    if len(table.names) != 1:
        raise ValueError(f"{argument} must be one column, but has {len(table.names)}")
    (source,) = next(table.segments(table.names))
    return Source(source.chunks, {name: source.children[table.names[0]]})


def batches(
    table: Table,
    inputs: Sequence[str],
    roles: Mapping[Role, Any] | None = None,
    *,
    cells_a_row: int = 1,
    remember: bool = False,
) -> Iterator[Batch]:
    """Each role's value is a column's name, the column itself, or None."""
    given = {role: values for role, values in (roles or {}).items() if values is not None}
    names = list(dict.fromkeys([*inputs, *(v for v in given.values() if isinstance(v, str))]))
    beside, assigned = {}, []
    for role, values in given.items():
        name = values if isinstance(values, str) else role.name
        if not isinstance(values, str):
            while name in names:
                name += "_"
            beside[role.name] = _Cursor(_side_source(role.name, name, values))
        assigned.append((int(role), name))

    longest = max(_MOST_CELLS // len(names), _FEWEST_ROWS)
    longest = min(longest, max(_MOST_CELLS // max(cells_a_row, 1), 1))
    done = 0
    for sources in table.segments(names):
        own = [_Cursor(source) for source in sources]
        cursors = [*own, *beside.values()]
        while any(cursor.available() for cursor in own):
            if not all(cursor.available() for cursor in own):
                raise _uneven(own, done)
            for argument, cursor in beside.items():
                if not cursor.available():
                    raise _unpaired(argument, done, table.rows)
            rows = min(longest, *(cursor.available() for cursor in cursors))
            columns = tuple(column for cursor in cursors for column in cursor.take(rows))
            yield Batch(_core.batch_create(done, rows, columns, tuple(assigned), remember), rows)
            done += rows
    for argument, cursor in beside.items():
        if cursor.available():
            raise _unpaired(argument, done + cursor.skip_rest(), done)
