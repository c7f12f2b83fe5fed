"""The frames of pandas, polars and pyarrow.

A frame may be one row, so opening it costs about a microsecond for each column that is read.
Nothing about a frame is assumed from an earlier one.
"""

import functools
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from catenc import _core
from catenc._columns import column_pieces, polars_pieces
from catenc._sources import Columns, Source, Table, places_of


class _PandasLabels:
    """pandas holds labels in Arrow, and to make texts of them takes longer than a small frame does.

    So the last are kept, and compared by value. One assignment replaces them, for threads' sake.
    """

    _last: tuple[Any, list[Any]] = (None, [])

    @classmethod
    def of(cls, index: Any) -> list[Any]:
        if getattr(index.dtype, "storage", None) != "pyarrow":
            return list(index.tolist())
        held, (known, labels) = index.array.__arrow_array__(), cls._last
        if held is not known and (known is None or not held.equals(known) or held.null_count):
            labels = index.tolist() if held.null_count else held.to_pylist()
        cls._last = held, labels
        return labels


def pandas_table(frame: Any) -> Table:
    """Every public way to a column's array builds a Series, at many times the cost of a row."""
    labels, array_at = _PandasLabels.of(frame.columns), frame._get_column_array
    positional = not any(isinstance(label, str) for label in labels)
    return Columns(
        labels, len(frame), lambda name, place: column_pieces(name, array_at(place)), positional
    )


class PolarsFrame(Table):
    """polars finds columns by name itself, so the others are listed only when that fails."""

    def __init__(self, frame: Any) -> None:
        self._frame, self._is_renamed = frame, False
        self.rows = self._rows = frame.height

    @functools.cached_property
    def names(self) -> list[str]:  # type: ignore[override]
        return list(self._frame.columns)

    @functools.cached_property
    def _aliases(self) -> dict[str, int]:  # type: ignore[override]
        return places_of(self._frame.columns)

    @functools.cached_property
    def _places(self) -> dict[str, int]:  # type: ignore[override]
        return self._aliases

    def rename(self, names: Sequence[str]) -> None:
        self._is_renamed = list(names) != self.names or self._is_renamed
        super().rename(names)

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        # The frame inside gives its columns without wrapping each, which takes longer than a row.
        inner, rows = self._frame._df, self._rows
        try:
            chosen = None if self._is_renamed else inner.select(names)
        except sys.modules["polars"].exceptions.ColumnNotFoundError:
            chosen = None
        if chosen is not None:
            kinds, columns = chosen.dtype_strings(), chosen.get_columns()
        else:
            every, places = inner.dtype_strings(), list(map(self.place, names))
            kinds, columns = [every[i] for i in places], map(inner.to_series, places)
        yield [
            (polars_pieces(name, kind, column, rows), name)
            for name, kind, column in zip(names, kinds, columns, strict=True)
        ]


class ArrowFrame(Table):
    """A pyarrow table or record batch."""

    def __init__(self, frame: Any) -> None:
        super().__init__(frame.schema.names, frame.num_rows)
        self._frame = frame

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        frame, children = self._frame, {name: self.place(name) for name in names}
        if len(children) < len(self.names):
            frame, children = frame.select(list(children.values())), places_of(list(children))
        yield [(_core.stream_open(frame.__arrow_c_stream__()), children)]
