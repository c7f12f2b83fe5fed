"""Cutting a table, and the columns that go beside it, into batches for the core."""

import enum
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from catenc import _core
from catenc._columns import OBJECT_ROWS, column_pieces, is_a
from catenc._sources import Source, Table
from catenc._tables import open_table
from catenc._text import quoted

# A batch is one call without the GIL: long enough for threads to pay, short enough for Ctrl-C.
_FEWEST_ROWS, _MOST_CELLS, _MOST_OUTPUT_CELLS = 16_000, 32_000_000, 64_000_000
_MOST_OBJECTS = 4_000_000  # which are copied


class Role(enum.IntEnum):
    """catenc_role. The names are those of the arguments, for messages."""

    y = 0
    sample_weight = 1
    groups = 2
    row_ids = 3
    folds = 4
    label_time = 5


@dataclass(slots=True)
class Batch:
    handle: _core.Handle
    rows: int


def thread_count(n_jobs: int | None) -> int:
    """For None, the CPUs allowed to the process, or the share that joblib gave this worker."""
    if n_jobs is None:
        share = _core.thread_share()
        return min(int(share), 1024) if share.isdecimal() else 0
    if not hasattr(n_jobs, "__index__") or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    if n_jobs >= -1:
        return min(max(n_jobs, 0), 1024)
    return max(_core.usable_cpus() + 1 + n_jobs, 1)


def _uneven(sources: list[Source], cursors: _core.Handle, done: int) -> ValueError:
    names = [own if isinstance(own, str) else next(iter(own)) for _, own in sources]
    lengths = [done + rows for rows in _core.cursors_finish(cursors)]
    other = next(i for i, length in enumerate(lengths) if length != lengths[0])
    return ValueError(
        f"column {quoted(names[other])} has {lengths[other]} rows, but column {quoted(names[0])} "
        f"has {lengths[0]}; give every column the same length"
    )


def names_for_column(argument: str, values: Any, table: Table) -> ValueError | None:
    """For values of the wrong length: the error if they are a list of the table's names."""
    if not isinstance(values, list | tuple) or not 0 < len(values) <= len(table.names):
        return None
    if not all(isinstance(name, str) and name in table for name in values):
        return None
    more = ", and name any other target in a feature's of=" * (argument == "y" and len(values) > 1)
    return ValueError(
        f"{argument} is a list of column names, but must be one column; give one name, as in "
        f"{argument}={values[0]!r}{more}"
    )


def _unpaired(
    name: str, values: Any, table: Table, rows: int, table_rows: int | None
) -> ValueError:
    return names_for_column(name, values, table) or ValueError(
        f"{name} has {rows} rows, but X has {'more' if table_rows is None else table_rows}; "
        "rows pair by position, so give them the same length"
    )


def _side_source(argument: str, name: str, values: Any) -> Source:
    is_frame = is_a(values, "pandas", "DataFrame") or is_a(values, "polars", "DataFrame")
    if not is_frame and not is_a(values, "pyarrow", "Table"):
        return column_pieces(argument, values), name
    table = open_table(values)
    if len(table.names) != 1:
        raise ValueError(f"{argument} must be one column, but has {len(table.names)}")
    ((pieces, own),) = next(table.segments(table.names))
    return pieces, name if isinstance(own, str) else {name: 0}


def _cursors(sources: list[Source], table: Table) -> _core.Handle:
    """Where the rows are all at hand, their chunks are all read at once.

    A stream's are read one by one, since its producer may write the next over the last.
    """
    if table.rows is not None:
        return _core.cursors_open(sources, table.rows + 1, sys.maxsize)
    return _core.cursors_open(sources, 1, 1)


class Cutter:
    """What is worked out once about reading some columns. Threads may share it.

    With `as_text`, the type of a column of objects says only whether it holds text or floats.
    """

    def __init__(
        self,
        names: Sequence[str],
        cells_a_row: int = 1,
        remember: bool = False,
        as_text: bool = False,
    ) -> None:
        self._names = list(dict.fromkeys(names))
        rows = max(_MOST_CELLS // len(self._names), _FEWEST_ROWS)
        rows = min(rows, max(_MOST_OUTPUT_CELLS // max(cells_a_row, 1), 1))
        objects = min(max(_MOST_OBJECTS // len(self._names), _FEWEST_ROWS), OBJECT_ROWS)
        self._settings = rows, objects, remember, as_text

    def cut(
        self,
        table: Table,
        beside: tuple[_core.Handle, ...] = (),
        arguments: Sequence[tuple[str, Any]] = (),
        roles: tuple[tuple[int, str], ...] = (),
    ) -> Iterator[Batch]:
        """`beside` are the cursors of more columns, and `arguments` their names and values."""
        done = 0
        for sources in table.segments(self._names):
            own = _cursors(sources, table)
            while type(cut := _core.cursors_cut(own, beside, roles, done, self._settings)) is tuple:
                handle, rows = cut
                done = table.rows_read = done + rows
                yield Batch(handle, rows)
            if isinstance(cut, int):
                if cut < 0:
                    raise _uneven(sources, own, done)
                raise _unpaired(*arguments[cut], table, done, table.rows)
        for place, cursors in enumerate(beside):
            if rest := _core.cursors_finish(cursors)[0]:
                raise _unpaired(*arguments[place], table, done + rest, done)


def _name_in_batch(role: Role, values: Any, taken: Sequence[str]) -> str:
    if isinstance(values, str):
        return values
    name = role.name
    while name in taken:
        name += "_"
    return name


def head_of(
    table: Table, inputs: Sequence[str], role: Role, values: Any, rows: int
) -> tuple[Batch, str]:
    """About so many of the first rows, and the name that the role's column has among them."""
    cut = batches(table, inputs, {role: values}, cells_a_row=_MOST_OUTPUT_CELLS // rows)
    return next(cut), _name_in_batch(role, values, inputs)


def batches(
    table: Table,
    inputs: Sequence[str],
    roles: Mapping[Role, Any] | None = None,
    *,
    cells_a_row: int = 1,
    remember: bool = False,
    as_text: bool = False,
) -> Iterator[Batch]:
    """Each role's value is a column's name, the column itself, or None."""
    given = {role: values for role, values in (roles or {}).items() if values is not None}
    table.check_order(given.values())
    names = [*inputs, *(values for values in given.values() if isinstance(values, str))]
    beside, assigned = {}, []
    for role, values in given.items():
        name = _name_in_batch(role, values, names)
        # Before the names are read as labels, which may fail for another reason.
        if (error := names_for_column(role.name, values, table)) and table.rows not in (
            None,
            len(values),
        ):
            raise error
        if not isinstance(values, str):
            beside[role.name] = _cursors([_side_source(role.name, name, values)], table)
        assigned.append((int(role), name))
    cutter = Cutter(names, cells_a_row, remember, as_text)
    arguments = [(name, given[Role[name]]) for name in beside]
    return cutter.cut(table, tuple(beside.values()), arguments, tuple(assigned))
