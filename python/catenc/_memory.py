"""Queries and streams as tables whose columns can be handed back in their own types."""

import importlib.util
import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catenc._columns import is_a
from catenc._sources import Source, Table
from catenc._tables import Parts, open_table


def is_arrow_column(column: Any) -> bool:
    return is_a(column, "pyarrow", "Array", "ChunkedArray")


def objects_of(column: Any) -> NDArray[np.object_]:
    """Not through NumPy's own conversion, which makes numbers of times, and text of a mix."""
    if is_arrow_column(column):
        column = column.to_pylist()
    elif is_a(column, "polars", "Series"):
        column = column.to_list()
    elif isinstance(column, np.ma.MaskedArray):
        column = column.tolist()
    return np.fromiter(column, object, len(column))


class _Joined(Table):
    """The parts of an iterator. Their keys are read from each in turn, so no type is widened."""

    def __init__(self, parts: list[Table]) -> None:
        first = Parts(iter(parts))
        super().__init__(first.names, sum(part.rows or 0 for part in parts), first.positional)
        self.labels, self._aliases, self._parts = first.labels, first._aliases, parts

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        parts = Parts(iter(self._parts))
        parts.rename(self.names)
        return parts.segments(names)

    def column(self, name: str) -> Any:
        own = self.names[self.place(name)]
        pieces = [part.column(own) for part in self._parts]
        if all(is_a(piece, "polars", "Series") for piece in pieces):
            frames = [piece.to_frame(own) for piece in pieces]
            return sys.modules["polars"].concat(frames, how="vertical_relaxed").to_series()
        if all(is_a(piece, "pyarrow", "Array", "ChunkedArray") for piece in pieces):
            arrow = sys.modules["pyarrow"]
            tables = [arrow.table({own: piece}) for piece in pieces]
            return arrow.concat_tables(tables, promote_options="permissive").column(0)
        if any(is_a(piece, "pandas.api.extensions", "ExtensionArray") for piece in pieces):
            pandas = sys.modules["pandas"]
            return pandas.concat(map(pandas.Series, pieces)).array
        if all(type(piece) is np.ndarray for piece in pieces):
            return np.concatenate(pieces)
        return list(itertools.chain.from_iterable(pieces))


def _arrow_frame(X: Any) -> Any:
    if importlib.util.find_spec("pyarrow"):
        return importlib.import_module("pyarrow").table(X)
    if importlib.util.find_spec("polars"):
        return importlib.import_module("polars").DataFrame(X)
    raise ImportError(
        "to pass the columns of an Arrow stream through, catenc needs pyarrow or polars; run: pip "
        "install pyarrow"
    )


def in_memory(X: Any, beside: Iterable[Any] = (), gives_rows: bool = True) -> Table:
    """A table that has `column`. The other arguments are those of `Table.check_order`."""
    if is_a(X, "narwhals", "DataFrame", "LazyFrame", "Series"):
        X = X.to_native()
    if is_a(X, "polars", "LazyFrame") or is_a(X, "duckdb", "DuckDBPyRelation"):
        open_table(X).check_order(beside, gives_rows)
    if is_a(X, "polars", "LazyFrame"):
        return open_table(X.collect())
    if is_a(X, "pyarrow.dataset", "Dataset", "Scanner"):
        return open_table(X.to_table())
    if is_a(X, "polars", "Series") and is_a(X.dtype, "polars", "Struct"):
        return open_table(X.struct.unnest())
    if any(is_a(X, library, "DataFrame", "Series") for library in ("pandas", "polars")):
        return open_table(X)
    is_arrow = hasattr(X, "__arrow_c_stream__") or hasattr(X, "__arrow_c_array__")
    if is_arrow and not is_a(X, "pyarrow", "Table", "RecordBatch"):
        return open_table(_arrow_frame(X))
    if isinstance(X, Iterator):
        return _Joined([in_memory(part) for part in X])
    table = open_table(X)
    if table.rows is None:  # a dict, some of whose columns do not know their length
        table = open_table({k: list(v) if isinstance(v, Iterator) else v for k, v in X.items()})
    return table
