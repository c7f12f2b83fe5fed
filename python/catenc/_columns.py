"""One column, from whatever holds it, in pieces for the extension. Arrow data is never copied.

Every call pays for this module once a column, however few its rows, so each kind of container has a
reader of its own, which is found by its class.
"""

import datetime
import functools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catenc import _core
from catenc._scalars import (
    FLOAT_FORMATS,
    TIMESTAMP_FORMATS,
    arrow_time_unit,
    plain_cell,
    unreadable,
)
from catenc._text import quoted
from catenc._versions import require_for

# An array, a column of objects or an Arrow stream; or else a series of arrays and objects.
Pieces = _core.Handle | Iterator[_core.Handle]
Convert = Callable[[Any], object]

OBJECT_ROWS = 250_000  # objects are copied, so many at a time
_FEWEST_CODED_ROWS = 2_000  # for fewer, picking a categorical's levels costs more than it saves
_LEVEL_COST = 16  # to make a level's text takes about as long as to handle so many codes
_NOT_A_TIME = np.iinfo(np.int64).min
_FORMATS = {np.dtype(f"f{width}"): letter for width, letter in FLOAT_FORMATS.items()}
for _width, _letter in {1: "c", 2: "s", 4: "i", 8: "l"}.items():
    _FORMATS |= {np.dtype(f"i{_width}"): _letter, np.dtype(f"u{_width}"): _letter.upper()}


def is_class(kind: type, library: str, *classes: str) -> bool:
    """Like issubclass, without importing a library that the user has not."""
    module = sys.modules.get(library)
    return module is not None and issubclass(kind, tuple(getattr(module, c) for c in classes))


def is_a(value: object, library: str, *classes: str) -> bool:
    return is_class(value.__class__, library, *classes)


def whole(pieces: Pieces, first_row: int) -> tuple[list[_core.Handle], int]:
    """Arrays that can be read again, and their rows. An error counts from `first_row`."""
    arrays, rows = [], 0
    for piece in pieces if isinstance(pieces, Iterator) else [pieces]:
        array, length, _ = _core.array_whole(piece, first_row + rows)
        arrays.append(array)
        rows += length
    return arrays, rows


# ---- Python and NumPy


list_pieces = functools.partial(_core.objects_open, (plain_cell, unreadable, datetime.date))


def _converted(name: str, values: Any, convert: Convert) -> _core.Handle:
    return _core.objects_open((convert, unreadable, datetime.date), name, values)


def _objects_in_slices(
    name: str, values: Any, convert: Convert = plain_cell
) -> Iterator[_core.Handle]:
    """For a sequence whose objects do not exist until they are asked for."""
    for first in range(0, len(values), OBJECT_ROWS):
        part = values[first : first + OBJECT_ROWS]
        part = part.tolist() if isinstance(part, np.ndarray) else list(part)
        yield _converted(name, part, convert)


def _bits(flags: NDArray[Any]) -> NDArray[np.uint8]:
    return np.packbits(flags, bitorder="little")


def _buffer(name: str, values: NDArray[Any], missing: NDArray[Any] | None = None) -> _core.Handle:
    dtype = values.dtype
    if (arrow_format := _FORMATS.get(dtype)) is None:
        if dtype.kind == "M":
            unit = arrow_time_unit(dtype)
            values = values.astype(f"datetime64[{unit}]", copy=False).view(np.int64)
            gaps = values == _NOT_A_TIME
            missing = gaps if missing is None else missing | gaps
            arrow_format = TIMESTAMP_FORMATS[unit]
        elif dtype.kind in "iuf":
            native = dtype.newbyteorder("=")
            return _buffer(name, values.astype(native if native in _FORMATS else float), missing)
        elif dtype.kind != "b":
            raise unreadable(name, f"the type {dtype}")
    valid = ~_bits(missing) if missing is not None and np.count_nonzero(missing) else None
    if arrow_format is None:
        return _core.array_of_buffer("b", 1, len(values), _bits(values), valid)
    stored = np.ascontiguousarray(values)
    return _core.array_of_buffer(arrow_format, 8 * stored.itemsize, len(stored), stored, valid)


def numpy_pieces(name: str, values: NDArray[Any], convert: Convert = plain_cell) -> Pieces:
    if values.ndim != 1:
        if values.ndim != 2 or values.shape[1] != 1:
            raise ValueError(
                f"column {quoted(name)} must be one-dimensional, but has shape {values.shape}"
            )
        values = values.reshape(-1) if type(values) is not np.matrix else np.ravel(values)
    kind = values.dtype.kind
    if type(values) is np.ndarray and kind not in "UST":
        return _converted(name, values, convert) if kind == "O" else _buffer(name, values)
    if kind in "OUST":
        return _objects_in_slices(name, values, convert)
    missing = np.ma.getmaskarray(values) if hasattr(values, "mask") else None
    return _buffer(name, np.asarray(values), missing)


def _as_numpy(name: str, values: Any) -> Pieces:
    return numpy_pieces(name, np.asarray(values))


# ---- pandas


def _levels(name: str, categories: Any) -> _core.Handle:
    """All of a categorical's levels in one chunk. An error has no row to name."""
    pieces = column_pieces(name, categories)
    if isinstance(pieces, _core.Handle):
        levels, _, chunks = _core.array_whole(pieces, -1)
        if chunks == 1:
            return levels
    return _core.array_whole(list_pieces(name, list(categories)), -1)[0]


def _pandas_categorical(name: str, array: Any) -> Pieces:
    """The core reads a code outside the levels, as pandas' -1 is, as missing."""
    codes, levels = array.codes, array.categories
    if len(levels) > 2 * len(codes) + 100 and levels.dtype == object:  # copy only the rows' own
        codes, levels = np.where(codes < 0, -1, np.arange(len(codes))), levels.to_numpy()[codes]
    return _core.array_set_levels(_buffer(name, codes), _levels(name, levels))


def _pandas_arrow(name: str, array: Any) -> Pieces:
    return _other(name, array.__arrow_array__())


def _pandas_masked(name: str, array: Any) -> Pieces:
    return _buffer(name, array._data, array._mask)  # to_numpy would copy, and fill each gap


def _pandas_times(name: str, array: Any) -> Pieces:
    return _as_numpy(name, array if array.tz is None else array.tz_convert(None))


def _pandas_refused(name: str, array: Any) -> Pieces:
    raise unreadable(name, f"the type {array.dtype}")


def _pandas_series(name: str, series: Any) -> Pieces:
    return column_pieces(name, series.array)


# ---- polars


def _whole_stream(series: Any) -> _core.Handle:
    return _core.array_whole(_core.stream_open(series.__arrow_c_stream__()), -1)[0]


def _polars_categorical(name: str, column: Any) -> Pieces:
    """polars exports a Categorical by hashing every row, and an Enum with all of its levels.

    The codes themselves are free. Their levels may be shared with any number of other columns, so
    each is taken from a row that has it.
    """
    polars = sys.modules["polars"]
    if column.len() < _FEWEST_CODED_ROWS:
        return list_pieces(name, column.to_list())
    series = polars.Series._from_pyseries(column)
    codes = series.to_physical()
    if (count := (codes.max() or 0) + 1) > _LEVEL_COST * len(series):
        return _other(name, series.cast(polars.String))
    array, rows = _whole_stream(codes), np.full(count + 1, -1, np.int64)
    _core.array_find_codes(array, rows)
    rows = rows[:count]
    used = np.flatnonzero(rows >= 0)
    if _LEVEL_COST * (count - len(used)) > len(series):  # leave out the others' levels
        renumbered = np.zeros(count, np.uint32)
        renumbered[used] = np.arange(len(used))
        array, rows = _whole_stream(polars.Series(renumbered).gather(codes)), rows[used]
    levels = series.gather(np.maximum(rows, 0)).cast(polars.String).rechunk()
    return _core.array_set_levels(array, _levels(name, levels))


def polars_pieces(name: str, kind: str, column: Any) -> Pieces:
    """`column` is polars' inner series, and `kind` the short name of its type."""
    if kind == "object":
        return list_pieces(name, column.to_list())
    if kind in ("cat", "enum"):
        return _polars_categorical(name, column)
    return _core.stream_open(column.__arrow_c_stream__(None))


def _polars_series(name: str, series: Any) -> Pieces:
    (kind,) = series.to_frame()._df.dtype_strings()
    return polars_pieces(name, kind, series._s)


# ---- Any column


def _other(name: str, values: Any) -> Pieces:
    if hasattr(values, "__arrow_c_stream__"):
        return _core.stream_open(values.__arrow_c_stream__())
    if hasattr(values, "__arrow_c_array__"):
        return _core.array_import(*values.__arrow_c_array__())
    if is_a(values, "pyarrow", "ChunkedArray"):  # no stream before pyarrow 16; NumPy loses nulls
        require_for(type(values))
        return (_core.array_import(*chunk.__arrow_c_array__()) for chunk in values.chunks)
    if hasattr(values, "__array__") and not np.isscalar(values):
        return _as_numpy(name, values)
    if isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | Set):
        return list_pieces(name, list(values))
    raise TypeError(
        f"column {quoted(name)} must be a list, an array or a series, not {type(values).__name__}; "
        "for one row, use encode_row or a list of records"
    )


_READERS: list[tuple[Callable[[str, Any], Pieces], str, list[str]]] = [
    (numpy_pieces, "numpy", ["ndarray"]),
    (list_pieces, "builtins", ["list"]),
    (_objects_in_slices, "builtins", ["tuple", "range"]),
    (_pandas_series, "pandas", ["Series", "Index"]),
    (_pandas_categorical, "pandas", ["Categorical"]),
    (_pandas_arrow, "pandas.arrays", ["ArrowExtensionArray"]),
    (_pandas_masked, "pandas.arrays", ["IntegerArray", "FloatingArray", "BooleanArray"]),
    (_pandas_times, "pandas.arrays", ["DatetimeArray"]),
    (_pandas_refused, "pandas.arrays", ["PeriodArray"]),
    (_as_numpy, "pandas.api.extensions", ["ExtensionArray"]),
    (_polars_series, "polars", ["Series"]),
]


@functools.lru_cache(256)
def _reader_of(kind: type) -> Callable[[str, Any], Pieces]:
    require_for(kind)
    found = (read for read, library, classes in _READERS if is_class(kind, library, *classes))
    return next(found, _other)


def column_pieces(name: str, values: Any) -> Pieces:
    return _reader_of(values.__class__)(name, values)
