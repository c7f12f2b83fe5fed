"""Rows that are sequences, some of which also name their values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from catenc._columns import is_a
from catenc._sources import absent, have_moved, repeated


def is_row(value: Any) -> bool:
    if isinstance(value, np.void):
        return value.dtype.names is not None
    return isinstance(value, Sequence | np.ndarray) and not isinstance(
        value, str | bytes | bytearray
    )


def fields_of(row: Any) -> Sequence[str] | None:
    """The names in a named tuple, a row of Spark or of a database, or a NumPy record."""
    if type(row) in (tuple, list, np.ndarray):
        return None
    if isinstance(row, np.void):
        return row.dtype.names
    fields = getattr(row, "__fields__", None) or getattr(row, "_fields", None)
    return row.keys() if fields is None and hasattr(type(row), "keys") else fields


def row_values(row: Any, inputs: list[str]) -> tuple[Any, ...]:
    """One row's values in the order of `inputs`."""
    if type(row) is dict and all(name in row for name in inputs):
        return tuple([row[name] for name in inputs])
    if hasattr(row, "_asdict"):
        row = row._asdict()
    if isinstance(row, Mapping) or is_a(row, "pandas", "Series"):
        named = {str(name): value for name, value in row.items()}
        for name in inputs:
            if name not in named:
                raise absent(name, list(named))
        return tuple(named[name] for name in inputs)
    if not is_row(row):
        raise TypeError(f"a row must be a dict or a sequence, not {type(row).__name__}")
    # A query names a computed column by its text, so names that say nothing leave it to position.
    fields = list(fields_of(row) or ())
    if fields and (len(fields) != len(inputs) or have_moved(inputs, fields)):
        return tuple(row[_place(name, fields)] for name in inputs)
    if len(row) != len(inputs):
        raise ValueError(f"the row has {len(row)} values; give one for each of {inputs}")
    return tuple(row)


def _place(name: str, fields: list[str]) -> int:
    if (count := fields.count(name)) != 1:
        raise repeated(name) if count else absent(name, fields)
    return fields.index(name)
