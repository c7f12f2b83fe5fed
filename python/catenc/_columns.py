"""One column, from whatever holds it, as a series of Arrow arrays. Arrow data is never copied."""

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
    plain_value,
    unreadable,
)

Chunks = Iterator[_core.Handle]
Convert = Callable[[Any], object]

_OBJECT_ROWS = 1 << 17  # objects are copied as text, so many at a time
_INTEGER_FORMATS = {1: "c", 2: "s", 4: "i", 8: "l"}


def is_a(value: object, library: str, *classes: str) -> bool:
    """Like isinstance, without importing a library that the user has not."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, c) for c in classes))


def stream_chunks(stream: _core.Handle) -> Chunks:
    while (array := _core.stream_next(stream)) is not None:
        yield array


def _object_array(name: str, values: Any, first_row: int | None, convert: Convert) -> _core.Handle:
    failed_at: list[int] = []
    try:
        return _core.array_of_objects(tuple(values), convert, failed_at)
    except TypeError as error:
        row = first_row + failed_at[0] if failed_at and first_row is not None else None
        raise unreadable(name, error, row) from None


def _float_type(values: Iterable[Any]) -> type | None:
    """The one type of float that all the values but None have, if there is one."""
    first = type(next((value for value in values if value is not None), None))
    is_float = first in (float, np.float16, np.float32, np.float64)
    return first if is_float and set(map(type, values)) <= {first, type(None)} else None


def _object_chunks(name: str, values: Any, convert: Convert) -> Chunks:
    for first in range(0, len(values), _OBJECT_ROWS):
        part = values[first : first + _OBJECT_ROWS]
        part = part.tolist() if isinstance(part, np.ndarray) else part
        # As numbers, floats need no printing, and the core can tell when they are rounded ids.
        if float_type := _float_type(part):
            yield _buffer_array(name, np.array(part, float_type))
        else:
            yield _object_array(name, part, first, convert)


def _bits(flags: NDArray[Any]) -> NDArray[np.uint8]:
    return np.packbits(flags, bitorder="little")


def _buffer_array(
    name: str,
    values: NDArray[Any],
    missing: NDArray[np.bool_] | None = None,
    levels: _core.Handle | None = None,
) -> _core.Handle:
    kind, rows = values.dtype.kind, len(values)
    if kind == "M":
        unit = arrow_time_unit(values.dtype)
        values = values.astype(f"datetime64[{unit}]", copy=False)
        missing = np.isnat(values) if missing is None else missing | np.isnat(values)
        arrow_format = TIMESTAMP_FORMATS[unit]
    elif kind == "f":
        values = values if values.itemsize in FLOAT_FORMATS else values.astype(np.float64)
        arrow_format = FLOAT_FORMATS[values.itemsize]
    elif kind in "iub":
        arrow_format = _INTEGER_FORMATS[values.itemsize]
        arrow_format = {"i": arrow_format, "u": arrow_format.upper(), "b": "b"}[kind]
    else:
        raise unreadable(name, f"the type {values.dtype}")
    valid = _bits(~missing) if missing is not None and missing.any() else None
    if kind == "b":
        return _core.array_of_buffer("b", 1, rows, _bits(values), valid, None)
    stored = np.ascontiguousarray(values, values.dtype.newbyteorder("=")).view(np.uint8)
    return _core.array_of_buffer(arrow_format, 8 * values.itemsize, rows, stored, valid, levels)


def _numpy_chunks(name: str, values: NDArray[Any], convert: Convert) -> Chunks:
    if values.ndim == 2 and values.shape[1] == 1:
        values = values.reshape(-1) if type(values) is not np.matrix else np.ravel(values)
    if values.ndim != 1:
        raise ValueError(f'column "{name}" must be one-dimensional, but has shape {values.shape}')
    if values.dtype.kind in "OUST":
        return _object_chunks(name, values, convert)
    missing = np.ma.getmaskarray(values) if hasattr(values, "mask") else None
    return iter([_buffer_array(name, np.asarray(values), missing)])


def _levels(name: str, categories: Any) -> _core.Handle:
    """All of a categorical's levels in one array."""
    try:
        chunks = list(column_chunks(name, categories))
    except TypeError:
        chunks = []  # an error that is raised again below, without a level's number for a row
    return chunks[0] if len(chunks) == 1 else _object_array(name, categories, None, plain_value)


def _pandas_chunks(name: str, array: Any) -> Chunks:
    pandas = sys.modules["pandas"]
    dtype = array.dtype
    if isinstance(array, pandas.Categorical):
        levels = _levels(name, array.categories)
        return iter([_buffer_array(name, array.codes, array.codes < 0, levels)])
    if isinstance(array, pandas.arrays.ArrowExtensionArray):
        return column_chunks(name, array.__arrow_array__())
    if isinstance(dtype, pandas.DatetimeTZDtype):
        array = array.tz_convert(None)
    elif isinstance(dtype, pandas.PeriodDtype | pandas.IntervalDtype):
        raise unreadable(name, f"the type {dtype}")
    elif is_a(array, "pandas.arrays", "IntegerArray", "FloatingArray", "BooleanArray"):
        values = array.to_numpy(dtype.numpy_dtype, na_value=False)
        return iter([_buffer_array(name, values, array.isna())])
    return _numpy_chunks(name, np.asarray(array), plain_value)


def column_chunks(name: str, values: Any, convert: Convert = plain_value) -> Chunks:
    if isinstance(values, np.ndarray):
        return _numpy_chunks(name, values, convert)
    if isinstance(values, list | tuple | range):
        return _object_chunks(name, values, convert)
    if is_a(values, "pandas", "Series", "Index"):
        return _pandas_chunks(name, values.array)
    if is_a(values, "pandas.api.extensions", "ExtensionArray"):
        return _pandas_chunks(name, values)
    if is_a(values, "polars", "Series") and values.dtype == sys.modules["polars"].Object:
        return _object_chunks(name, values.to_list(), convert)
    if hasattr(values, "__arrow_c_stream__"):
        return stream_chunks(_core.stream_open(values.__arrow_c_stream__()))
    if hasattr(values, "__arrow_c_array__"):
        return iter([_core.array_import(*values.__arrow_c_array__())])
    if hasattr(values, "__array__") and not np.isscalar(values):
        return _numpy_chunks(name, np.asarray(values), convert)
    if isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | Set):
        return _object_chunks(name, list(values), convert)
    raise TypeError(
        f'column "{name}" must be a list, an array or a series, not {type(values).__name__}; '
        "for one row, use encode_row or a list of records"
    )
