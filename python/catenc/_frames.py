"""The frames of pandas, polars and pyarrow.

A frame may be one row, so opening it costs about a microsecond for each column that is read.
Nothing about a frame is assumed from an earlier one.
"""

import functools
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from catenc import _core
from catenc._columns import polars_pieces
from catenc._sources import Columns, Source, Table, places_of

# The types whose values keep their keys as polars makes Python objects of them.
_PLAIN_KINDS = {"str", "cat", "enum", "bool", "f64"}
_PLAIN_KINDS |= {f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64)}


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
    table = Columns(labels, len(frame), array_at, positional)
    if positional:
        table.labels = list(map(str, labels))
    return table


class PolarsFrame(Table):
    """polars finds columns by name itself, so the others are listed only when that fails."""

    def __init__(self, frame: Any) -> None:
        self._frame, self.rows, self._is_renamed = frame, frame.height, False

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

    def _chosen(self, names: Sequence[str]) -> Any:
        """As polars' inner frame, which gives its columns without the cost of wrapping each."""
        if not self._is_renamed:
            try:
                return self._frame._df.select(names)
            except sys.modules["polars"].exceptions.ColumnNotFoundError:
                pass
        columns = [self._frame.to_series(self.place(name)).alias(name) for name in names]
        return sys.modules["polars"].DataFrame(columns)._df

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        chosen = self._chosen(names)
        columns = zip(names, chosen.dtype_strings(), chosen.get_columns(), strict=True)
        yield [(polars_pieces(name, kind, column), name) for name, kind, column in columns]

    def column(self, name: str) -> Any:
        return self._frame.to_series(self.place(name))

    def listed_rows(self, names: Sequence[str]) -> Iterable[tuple[Any, ...]] | None:
        chosen = self._chosen(names)
        return chosen.row_tuples() if _PLAIN_KINDS.issuperset(chosen.dtype_strings()) else None


class ArrowFrame(Table):
    """A pyarrow table or record batch."""

    def __init__(self, frame: Any) -> None:
        super().__init__(frame.schema.names, frame.num_rows)
        self._frame = frame

    def column(self, name: str) -> Any:
        return self._frame.column(self.place(name))

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        frame, children = self._frame, {name: self.place(name) for name in names}
        if len(children) < len(self.names):
            frame, children = frame.select(list(children.values())), places_of(list(children))
        yield [(_core.stream_open(frame.__arrow_c_stream__()), children)]
