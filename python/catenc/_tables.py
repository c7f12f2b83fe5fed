"""The containers that a table may come in. Each yields only the columns that are asked for."""

import difflib
import itertools
import operator
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catenc import _core
from catenc._columns import Chunks, column_chunks, is_a, stream_chunks
from catenc._reports import warn
from catenc._scalars import plain_value


@dataclass
class Source:
    """Arrays that hold one column (as child -1) or several (as their children)."""

    chunks: Chunks
    children: dict[str, int]


def absent(name: str, names: Sequence[str]) -> ValueError:
    folded = {known.casefold(): known for known in names}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1)
    listed = ", ".join(f'"{known}"' for known in names[:8]) + (", ..." if len(names) > 8 else "")
    remedy = f'did you mean "{folded[nearest[0]]}"?' if nearest else f"the columns are {listed}"
    return ValueError(f'there is no column "{name}"; {remedy if names else "the table has none"}')


class Table:
    """Named columns. `rows` is None for a stream, which can be read only once.

    A table with no names of its own is `positional`: its columns are x0, x1, ... until `rename`.
    """

    def __init__(self, labels: Sequence[Any], rows: int | None, positional: bool = False) -> None:
        self.rows = rows
        self.positional = positional
        self._aliases = {str(label): place for place, label in enumerate(labels)}
        self.rename([f"x{i}" if positional else str(label) for i, label in enumerate(labels)])

    def rename(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self._places = {name: place for place, name in enumerate(names)}

    def __contains__(self, name: str) -> bool:
        return name in self._places or name in self._aliases

    def place(self, name: str) -> int:
        if name not in self:
            raise absent(name, self.names)
        if len(self._places) < len(self.names) and self.names.count(name) > 1:
            raise ValueError(f'more than one column is named "{name}"; rename or drop one')
        return self._places[name] if name in self._places else self._aliases[name]

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        """For each run of rows, the sources that hold these columns side by side."""
        raise NotImplementedError


class _Columns(Table):
    """A table whose columns can be taken one at a time."""

    def __init__(
        self,
        labels: Sequence[Any],
        rows: int | None,
        take: Callable[[str, int], Chunks],
        positional: bool = False,
    ) -> None:
        super().__init__(labels, rows, positional)
        self._take = take

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        yield [Source(self._take(name, self.place(name)), {name: -1}) for name in names]


class _Stream(Table):
    def __init__(self, X: Any) -> None:
        self._stream = _core.stream_open(X.__arrow_c_stream__())
        names = _core.stream_names(self._stream)
        if names is None:
            raise ValueError(_one_dimensional(X))
        rows = X.num_rows if is_a(X, "pyarrow", "Table", "RecordBatch") else None
        super().__init__(names, rows)

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        yield [Source(stream_chunks(self._stream), {name: self.place(name) for name in names})]


class _Parts(Table):
    """Tables that come one after another, such as a CSV file read in chunks."""

    def __init__(self, parts: Iterator[Any]) -> None:
        tables = map(open_table, parts)
        first = next(tables, None)
        if first is None:
            raise ValueError("X is an iterator with nothing left in it; make it again")
        self._tables = itertools.chain(iter([first]), tables)  # iter lets go of it once read
        self._first_names, self._done = first.names, 0
        super().__init__(first.names, None, first.positional)

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        for table in self._tables:
            by_position = table.positional or self.names != self._first_names
            if by_position and len(table.names) != len(self.names):
                raise ValueError(
                    f"row {self._done}: the part that starts here has {len(table.names)} columns, "
                    f"but the first has {len(self.names)}"
                )
            if by_position:
                table.rename(self.names)
            for sources in table.segments(names):
                yield [
                    Source(self._placed(source.chunks, self._done, place == 0), source.children)
                    for place, source in enumerate(sources)
                ]

    def _placed(self, chunks: Chunks, first_row: int, counts: bool) -> Chunks:
        """Makes an error count its row from the start of the first part, as the core's do."""
        try:
            for array in chunks:
                self._done += _core.array_length(array) if counts else 0
                yield array
        except TypeError as error:
            if not (row := re.match(r"row (\d+)", str(error))):
                raise
            raise TypeError(f"row {first_row + int(row[1])}{str(error)[row.end() :]}") from None


class _Held(Table):
    """Some of a table's columns, held so that they can be counted and read again."""

    def __init__(self, table: Table, names: Sequence[str]) -> None:
        self._segments = [
            [(list(source.chunks), source.children) for source in sources]
            for sources in table.segments(names)
        ]
        rows = sum(_core.array_length(a) for sources in self._segments for a in sources[0][0])
        super().__init__(names, rows)

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        for name in names:
            self.place(name)
        for sources in self._segments:
            wanted = (
                (chunks, {n: held[n] for n in names if n in held}) for chunks, held in sources
            )
            yield [Source(iter(chunks), children) for chunks, children in wanted if children]


def hold(table: Table, names: Sequence[Any]) -> Table:
    """A table that knows its length and can be read again. Whatever is not a name is ignored."""
    if table.rows is not None and not isinstance(table, _Stream):
        return table
    return _Held(table, list(dict.fromkeys(name for name in names if isinstance(name, str))))


class _Query(Table):
    """A polars LazyFrame, which computes only the columns that are asked for."""

    def __init__(self, query: Any) -> None:
        super().__init__(query.collect_schema().names(), None)
        self._query = query

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        import polars

        wanted = polars.nth([self.place(name) for name in names])
        for frame in self._query.select(wanted).collect_batches():
            table = open_table(frame)
            table.rename(names)
            yield from table.segments(names)


class _Relation(Table):
    """A DuckDB relation, which computes only the columns that are asked for."""

    def __init__(self, relation: Any) -> None:
        super().__init__(relation.columns, None)
        self._relation = relation

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        wanted = ", ".join(f"#{self.place(name) + 1} AS c{i}" for i, name in enumerate(names))
        stream = _Stream(self._relation.project(wanted))
        stream.rename(names)
        return stream.segments(names)


def _one_dimensional(X: object) -> str:
    return (
        f"Expected a 2D table, got a 1D {type(X).__name__} instead. Reshape your data: pass "
        'frame[["shop"]] rather than frame["shop"], {"shop": values}, or array.reshape(-1, 1)'
    )


def _with_stray_dicts(value: Any) -> object:
    """scikit-learn requires an encoder of strings to accept a dict among an array's objects."""
    if not isinstance(value, dict):
        return plain_value(value)
    warn("a dict in an object array is keyed by its text; convert it to text yourself")
    return str(value)


def _array_table(array: NDArray[Any]) -> Table:
    if array.dtype.names and array.ndim == 1:
        return _mapping_table({name: array[name] for name in array.dtype.names})
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported; convert it to text")
    if array.ndim != 2:
        shape = f"Expected a 2D table, got an array of shape {array.shape}"
        raise ValueError(_one_dimensional(array) if array.ndim == 1 else shape)

    def take(name: str, place: int) -> Chunks:
        column = array[:, place]
        all_dicts = all(isinstance(value, dict) for value in column)
        return column_chunks(name, column, plain_value if all_dicts else _with_stray_dicts)

    return _Columns(range(array.shape[1]), len(array), take, positional=True)


def _length(column: Any) -> int | None:
    """None for a column that cannot say without being read."""
    is_held = isinstance(column, list | tuple | range) or hasattr(type(column), "__array__")
    length = operator.length_hint(column, -1) if is_held else -1
    return None if length < 0 else length


def _mapping_table(columns: Mapping[Any, Any]) -> Table:
    values = list(columns.values())
    lengths = set(map(_length, values))
    rows = lengths.pop() if len(lengths) == 1 else None
    return _Columns(list(columns), rows, lambda name, place: column_chunks(name, values[place]))


def _records_table(records: Sequence[Mapping[Any, Any]]) -> Table:
    """A record that lacks a column which others have is missing there."""
    labels = list(dict.fromkeys(itertools.chain.from_iterable(records)))

    def take(name: str, place: int) -> Chunks:
        return column_chunks(name, [record.get(labels[place]) for record in records])

    return _Columns(labels, len(records), take)


class _NoRows(Table):
    """An empty list of records, which has whatever columns are asked for."""

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        return iter([])


def _rows_table(rows: Sequence[Any]) -> Table:
    """Not through numpy, which would turn a mix of numbers and text into text, NaN included."""
    if not rows:
        return _NoRows([], 0)
    if all(isinstance(row, Mapping) for row in rows):
        return _records_table(rows)
    if not all(isinstance(row, list | tuple | np.ndarray) for row in rows):
        if hasattr(rows[0], "columns"):
            raise TypeError("X is a list of frames; join them, or pass iter(frames)")
        raise ValueError(_one_dimensional(rows))
    width = len(rows[0])
    for number, row in enumerate(rows):
        if len(row) != width:
            raise ValueError(f"row {number}: it has {len(row)} values, but row 0 has {width}")
    fields = getattr(rows[0], "_fields", None)

    def take(name: str, place: int) -> Chunks:
        return column_chunks(name, [row[place] for row in rows])

    return _Columns(fields or range(width), len(rows), take, positional=not fields)


def open_table(X: Any) -> Table:
    if isinstance(X, Table):
        return X
    if is_a(X, "pandas", "DataFrame"):
        positional = not any(isinstance(label, str) for label in X.columns)
        return _Columns(
            list(X.columns), len(X), lambda name, i: column_chunks(name, X.iloc[:, i]), positional
        )
    if is_a(X, "polars", "DataFrame"):
        return _Columns(X.columns, len(X), lambda name, i: column_chunks(name, X.to_series(i)))
    if is_a(X, "polars", "LazyFrame"):
        return _Query(X)
    if is_a(X, "duckdb", "DuckDBPyRelation"):
        return _Relation(X)
    if is_a(X, "pyarrow", "RecordBatchReader"):
        # Exported whole, a batch that strays from the reader's schema would be misread.
        empty = sys.modules["pyarrow"].Table.from_batches([], X.schema)
        return _Parts(itertools.chain([empty], X))
    if is_a(X, "pandas", "Series"):
        raise ValueError(_one_dimensional(X))
    if is_a(X, "scipy.sparse", "sparray", "spmatrix"):
        raise TypeError("sparse input is not supported; pass a frame or a dense array")
    if hasattr(X, "__arrow_c_stream__"):
        return _Stream(X)
    if isinstance(X, Mapping):
        return _mapping_table(X)
    if isinstance(X, list | tuple):
        return _rows_table(X)
    if hasattr(X, "__array__"):
        return _array_table(X if isinstance(X, np.ma.MaskedArray) else np.asarray(X))
    if isinstance(X, Iterator):
        return _Parts(X)
    raise TypeError(
        "X must be a frame, an Arrow table or stream, a dict of columns, a list of records or a "
        f"2D array, not {type(X).__name__}"
    )
