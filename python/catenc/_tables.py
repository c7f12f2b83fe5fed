"""The containers that a table may come in. Each yields only the columns that are asked for."""

import functools
import itertools
import operator
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catenc import _core
from catenc._columns import Pieces, column_pieces, is_a, is_class, numpy_pieces, whole
from catenc._frames import ArrowFrame, PolarsFrame, pandas_table
from catenc._order import duckdb_has_order, polars_has_order
from catenc._reports import warn
from catenc._rows import fields_of, is_row
from catenc._scalars import plain_cell
from catenc._sources import Columns, Source, Table
from catenc._versions import require_for


class _Stream(Table):
    """Arrow structs, in a stream or in one array."""

    def __init__(self, stream: _core.Handle, names: list[str], rows: int | None = None) -> None:
        super().__init__(names, rows)
        self._stream = stream

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        yield [(self._stream, {name: self.place(name) for name in names})]


def _stream_table(X: Any) -> Table:
    stream = _core.stream_open(X.__arrow_c_stream__())
    if (names := _core.column_names(stream)) is None:
        raise ValueError(_one_dimensional(X))
    return _Stream(stream, names)


class Parts(Table):
    """Tables that come one after another, such as a CSV file read in chunks."""

    def __init__(self, parts: Iterator[Any]) -> None:
        tables = map(open_table, parts)
        first = next(tables, None)
        if first is None:
            raise ValueError("X is an iterator with nothing left in it; make it again")
        self._tables = itertools.chain(iter([first]), tables)  # iter lets go of it once read
        self._first_names = first.names
        super().__init__(first.names, None, first.positional)
        self.labels, self._has_order = first.labels, first.has_order()
        self.may_go_by_position = first.may_go_by_position
        self._aliases = self._aliases | first._aliases

    def has_order(self) -> bool:
        return self._has_order

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        for table in self._tables:
            unnamed = table.may_go_by_position and not all(name in table for name in names)
            by_position = table.positional or unnamed or self.names != self._first_names
            if by_position and len(table.names) != len(self.names):
                raise ValueError(
                    f"row {self.rows_read}: the part that starts here has {len(table.names)} "
                    f"columns, but the first has {len(self.names)}"
                )
            if by_position:
                table.align(self.names, self.labels)
            yield from table.segments(names)


def _reader_table(reader: Any) -> Table:
    """Exported whole, a batch that strays from the reader's schema would be misread."""
    empty = sys.modules["pyarrow"].Table.from_batches([], reader.schema)
    return Parts(itertools.chain([empty], reader))


class _Dataset(Table):
    """A pyarrow dataset, of which only the columns that are asked for are read."""

    def __init__(self, dataset: Any) -> None:
        super().__init__(dataset.schema.names, None)
        self._dataset = dataset

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        field = sys.modules["pyarrow.dataset"].field
        wanted = {name: field(self.place(name)) for name in names}
        return _scanner_table(self._dataset.scanner(columns=wanted)).segments(names)


def _scanner_table(scanner: Any) -> Table:
    """A scanner gives its batches in the order of their files."""
    return _reader_table(scanner.to_reader())


class _Held(Table):
    """Some of a table's columns, held so that they can be counted and read again."""

    def __init__(self, table: Table, names: Sequence[str]) -> None:
        self._segments, rows = [], 0
        for sources in table.segments(names):
            read = [(*whole(pieces, rows), own) for pieces, own in sources]
            self._segments.append([(arrays, own) for arrays, _, own in read])
            rows = table.rows_read = rows + read[0][1]
        super().__init__(names, rows)

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        wanted = {self.names[self.place(name)] for name in names}
        for held in self._segments:
            sources: list[Source] = []
            for arrays, own in held:
                if not isinstance(own, str):
                    sources.append((iter(arrays), {n: own[n] for n in own if n in wanted}))
                elif own in wanted:
                    sources.append((iter(arrays), own))
            yield sources


def hold(table: Table, names: Sequence[Any]) -> Table:
    """A table that knows its length and can be read again. What is not a name goes beside it."""
    if table.rows is not None:
        return table
    table.check_order(names)
    return _Held(table, list(dict.fromkeys(name for name in names if isinstance(name, str))))


class _Query(Table):
    """A polars LazyFrame, which computes only the columns that are asked for."""

    def __init__(self, query: Any) -> None:
        super().__init__(query.collect_schema().names(), None)
        self._query = query

    def has_order(self) -> bool:
        return polars_has_order(self._query)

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

    def has_order(self) -> bool:
        return duckdb_has_order(self._relation)

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        wanted = ", ".join(f"#{self.place(name) + 1} AS c{i}" for i, name in enumerate(names))
        stream = _stream_table(self._relation.project(wanted))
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
        return plain_cell(value)
    warn("a dict in an object array is keyed by its text; convert it to text yourself")
    return str(value)


def _array_table(array: NDArray[Any]) -> Table:
    if array.dtype.names and array.ndim == 1:
        return _Mapping({name: array[name] for name in array.dtype.names})
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported; convert it to text")
    if array.ndim != 2:
        shape = f"Expected a 2D table, got an array of shape {array.shape}"
        raise ValueError(_one_dimensional(array) if array.ndim == 1 else shape)

    def read(name: str, column: NDArray[Any]) -> Pieces:
        all_dicts = all(isinstance(value, dict) for value in column)
        return numpy_pieces(name, column, plain_cell if all_dicts else _with_stray_dicts)

    return Columns(range(array.shape[1]), len(array), lambda place: array[:, place], True, read)


def _length(column: Any) -> int | None:
    """None for a column that cannot say without being read."""
    is_held = isinstance(column, list | tuple | range) or hasattr(type(column), "__array__")
    length = operator.length_hint(column, -1) if is_held else -1
    return None if length < 0 else length


class _Mapping(Table):
    def __init__(self, columns: Mapping[Any, Any]) -> None:
        self._values = list(columns.values())
        self._are_lists = set(map(type, self._values)) == {list}
        lengths = set(map(len if self._are_lists else _length, self._values))
        super().__init__(list(columns), lengths.pop() if len(lengths) == 1 else None)

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        yield [(column_pieces(name, self._values[self.place(name)]), name) for name in names]

    def column(self, name: str) -> Any:
        return self._values[self.place(name)]

    def listed_rows(self, names: Sequence[str]) -> Iterable[tuple[Any, ...]] | None:
        if not self._are_lists:
            return None
        return zip(*[self._values[self.place(name)] for name in names], strict=True)


def _records_table(records: Sequence[Mapping[Any, Any]]) -> Table:
    """A record that lacks a column which others have is missing there."""
    labels = list(dict.fromkeys(itertools.chain.from_iterable(records)))

    def take(place: int) -> list[Any]:
        return [record.get(labels[place]) for record in records]

    return Columns(labels, len(records), take)


class _NoRows(Table):
    """An empty list of records, which has whatever columns are asked for."""

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        return iter([])

    def column(self, name: str) -> Any:
        return []


def _rows_table(rows: Sequence[Any]) -> Table:
    """Not through numpy, which would turn a mix of numbers and text into text, NaN included."""
    if not rows:
        return _NoRows([], 0)
    if all(isinstance(row, Mapping) for row in rows):
        return _records_table(rows)
    if not all(isinstance(row, list | tuple | np.ndarray) or is_row(row) for row in rows):
        if hasattr(rows[0], "columns"):
            raise TypeError("X is a list of frames; join them, or pass iter(frames)")
        raise ValueError(_one_dimensional(rows))
    width, fields = len(rows[0]), fields_of(rows[0])
    if fields and _names_differ(rows, fields):
        return _records_table(
            [dict(zip(fields_of(row) or fields, row, strict=False)) for row in rows]
        )
    for number, row in enumerate(rows):
        if len(row) != width:
            raise ValueError(f"row {number}: it has {len(row)} values, but row 0 has {width}")

    def take(place: int) -> list[Any]:
        return [row[place] for row in rows]

    table = Columns(fields or range(width), len(rows), take, positional=not fields)
    if fields and not hasattr(rows[0], "_fields"):
        table.may_go_by_position = True
        table.add_aliases([f"x{i}" for i in range(width)], list(map(str, range(width))))
    return table


def _names_differ(rows: Sequence[Any], fields: Sequence[str]) -> bool:
    """A named tuple's names belong to its class, but each of Spark's rows has its own."""
    if getattr(type(rows[0]), "_fields", None) is fields and len(set(map(type, rows))) == 1:
        return False
    return any(own is not None and own != fields for own in map(fields_of, rows))


def _pandas_series_table(series: Any) -> Table:
    table = pandas_table(series.to_frame())
    table.labels = None
    return table


def _polars_series_table(series: Any) -> Table:
    if is_a(series.dtype, "polars", "Struct"):
        return _stream_table(series)
    return Columns([series.name], len(series), lambda _: series, not series.name)


def _narwhals_table(X: Any) -> Table:
    """Through Arrow, a pandas index would come as a column, and a query not at all."""
    native = X.to_native()
    return _other_table(X) if _opener_of(native.__class__) is _other_table else open_table(native)


def _refuse_sparse(X: Any) -> Table:
    raise TypeError("sparse input is not supported; pass a frame or a dense array")


def _other_table(X: Any) -> Table:
    if hasattr(X, "__arrow_c_stream__"):
        return _stream_table(X)
    if hasattr(X, "__arrow_c_array__"):
        array, rows, _ = _core.array_whole(_core.array_import(*X.__arrow_c_array__()), 0)
        if (names := _core.column_names(array)) is not None:
            return _Stream(array, names, rows)
    if isinstance(X, Mapping):
        return _Mapping(X)
    if isinstance(X, list | tuple):
        return _rows_table(X)
    if hasattr(X, "__array__"):
        return _array_table(X if isinstance(X, np.ma.MaskedArray) else np.asarray(X))
    if isinstance(X, Iterator):
        return Parts(X)
    raise TypeError(
        "X must be a frame, an Arrow table or stream, a dict of columns, a list of records or a "
        f"2D array, not {type(X).__name__}"
    )


_OPENERS: list[tuple[Callable[[Any], Table], str, list[str]]] = [
    (pandas_table, "pandas", ["DataFrame"]),
    (PolarsFrame, "polars", ["DataFrame"]),
    (_Query, "polars", ["LazyFrame"]),
    (_Relation, "duckdb", ["DuckDBPyRelation"]),
    (ArrowFrame, "pyarrow", ["Table", "RecordBatch"]),
    (_reader_table, "pyarrow", ["RecordBatchReader"]),
    (_refuse_sparse, "scipy.sparse", ["sparray", "spmatrix"]),  # one kind is also a dict
    (_Mapping, "builtins", ["dict"]),
    (_pandas_series_table, "pandas", ["Series"]),
    (_polars_series_table, "polars", ["Series"]),
    (_Dataset, "pyarrow.dataset", ["Dataset"]),
    (_scanner_table, "pyarrow.dataset", ["Scanner"]),
    (_narwhals_table, "narwhals", ["DataFrame", "LazyFrame", "Series"]),
]


@functools.lru_cache(256)
def _opener_of(kind: type) -> Callable[[Any], Table]:
    require_for(kind)
    found = (opener for opener, library, classes in _OPENERS if is_class(kind, library, *classes))
    return next(found, _other_table)


def open_table(X: Any) -> Table:
    return X if isinstance(X, Table) else _opener_of(X.__class__)(X)
