"""The columns that no feature reads: choosing them, and joining them to the encoded ones."""

import collections
import decimal
import math
import numbers
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils._set_output import _get_output_config, check_library_installed

from catenc._batches import Role
from catenc._columns import is_a
from catenc._leaks import judge_column
from catenc._memory import in_memory, is_arrow_column, objects_of
from catenc._reports import warn
from catenc._sources import Table
from catenc._text import quoted

_FIRST_ROWS = 256  # which rule out nearly every column that is not a role's


def _number(value: Any) -> float:
    if isinstance(value, numbers.Real | decimal.Decimal | np.bool_):
        return float(value)
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return math.nan
    raise TypeError


def _numbers(column: Any) -> NDArray[Any] | None:
    """With NaN for a gap, or None if the column holds anything else."""
    if isinstance(column, np.ma.MaskedArray) or not hasattr(column, "__array__"):
        values: NDArray[Any] = objects_of(column)
    else:
        values = np.asarray(column)
    if values.dtype.kind != "O":
        return values if values.dtype.kind in "biuf" and values.ndim == 1 else None
    try:
        return np.fromiter(map(_number, values), np.float64, len(values))
    except TypeError:
        return None


# ---- Choosing


def _flat(values: Any) -> Any:
    """As a column that can be sliced by position, or None if it is not one."""
    values = values.array if is_a(values, "pandas", "Series") else values
    return values if hasattr(values, "__len__") and hasattr(values, "__getitem__") else None


def _columns_of(given: Any) -> list[tuple[Any, Any]]:
    """A role's columns, each with any name. A later step may have several targets."""
    if given is None or isinstance(given, str):
        return []
    if hasattr(given, "columns"):
        table = in_memory(given)
        return [(None if table.positional else own, table.column(own)) for own in table.names]
    if getattr(given, "ndim", 1) == 2:
        return [(None, column) for column in given.T] if isinstance(given, np.ndarray) else []
    return [(getattr(given, "name", None), _flat(given))]


def _are_equal(one: Any, other: Any) -> bool:
    first, second = _numbers(one), _numbers(other)
    if first is None or second is None:
        return list(map(str, objects_of(one))) == list(map(str, objects_of(other)))
    if np.float32 in (first.dtype, second.dtype):
        first, second = first.astype(np.float32), second.astype(np.float32)
    return np.array_equal(first, second, equal_nan=True)


def _may_pair_off(one: Any, other: Any) -> bool:
    pairs = set(zip(map(str, objects_of(one)), map(str, objects_of(other)), strict=False))
    sides = {len({pair[side] for pair in pairs}) for side in (0, 1)}
    return sides == {len(pairs)} and 2 * len(pairs) <= len(one)


def _holds(table: Table, name: str, role: Role, values: Any) -> bool:
    """Whether the column is the role's. The core also knows a target by another spelling."""
    column = _flat(table.column(name))
    if column is None or len(column) != len(values):
        return False
    heads = column[:_FIRST_ROWS], values[:_FIRST_ROWS]
    if _are_equal(*heads) and _are_equal(column, values):
        return True
    return role is Role.y and _may_pair_off(*heads) and judge_column(table, name, values)[0]


def _doubt(name: str, role: Role, by_values: bool) -> str:
    if by_values:
        return (
            f"column {quoted(name)} holds the values of {role.name}, so it is not passed through; "
            f"drop it from the table, or give {role.name}={quoted(name)}"
        )
    return (
        f"column {quoted(name)} has the name of {role.name}, so it is not passed through; drop it "
        f"from the table or, if it is something else, rename {role.name}"
    )


def not_numbers(table: Table, names: Sequence[str]) -> list[str]:
    return [name for name in names if _numbers(table.column(name)) is None]


def remainder_of(
    table: Table, read: Sequence[str | None], roles: dict[Role, Any], said: Sequence[str]
) -> list[str]:
    """Warns of a column that has only a role's name or only its values, unless it is in `said`."""
    named = [name for name in (*read, *roles.values()) if isinstance(name, str)]
    taken = {table.names[table.place(name)] for name in named}
    names = [name for name in table.names if name not in taken]
    collections.deque(map(table.place, names), maxlen=0)  # which refuses a repeated name
    beside = [(role, *own) for role, given in roles.items() for own in _columns_of(given)]
    for role, twin, values in beside:
        is_constant = (
            values is not None and role is not Role.y and _are_equal(values[1:], values[:-1])
        )
        if values is None or is_constant:  # weights of 1 tell nothing of a column of ones
            same = set()
        else:
            same = {name for name in names if _holds(table, name, role, values)}
        for name in names:
            if (name in same) != (name == twin) and name not in said and not is_constant:
                warn(_doubt(name, role, name in same))
        names = [name for name in names if name not in same and name != twin]
    return names


# ---- Joining


def _for_pandas(pandas: Any, column: Any, is_typed: bool) -> Any:
    if is_arrow_column(column) or is_a(column, "polars", "Series"):
        try:
            return column.to_pandas()
        except ImportError:  # polars converts through pyarrow
            column = column.to_numpy()
    if isinstance(column, list | tuple | range):
        return pandas.Series(column)
    series = pandas.Series(
        column, dtype=getattr(column, "dtype", None) if is_typed else None, copy=True
    )
    return (series if is_typed else series.infer_objects()).reset_index(drop=True)


def _for_polars(polars: Any, name: str, column: Any) -> Any:
    if is_a(column, "pandas.api.extensions", "ExtensionArray"):
        column = sys.modules["pandas"].Series(column)
    if is_a(column, "pandas", "Series"):
        try:
            return polars.from_pandas(column).alias(name)
        except ImportError:
            column = column.to_numpy(object, na_value=None)
    if isinstance(column, np.ndarray) and (column.dtype == object or np.ma.is_masked(column)):
        column = [None if isinstance(v, float) and math.isnan(v) else v for v in column.tolist()]
    return polars.Series(name, column, strict=False)


def _frame(library: str, values: Any, X: Any, columns: dict[str, Any]) -> Any:
    """scikit-learn names its columns."""
    module = check_library_installed(library)
    if library == "polars":
        own = [_for_polars(module, f"passed {i}", c) for i, c in enumerate(columns.values())]
        return module.DataFrame([*(module.Series(str(i), c) for i, c in enumerate(values.T)), *own])
    is_pandas = isinstance(X, module.DataFrame | module.Series)
    own = [_for_pandas(module, column, is_pandas) for column in columns.values()]
    frame = module.concat([module.DataFrame(values, copy=False), *own], axis=1, ignore_index=True)
    if is_pandas:
        frame.index = X.index
    return frame


def with_remainder(encoder: Any, values: Any, X: Any, table: Table, names: list[str]) -> Any:
    """A frame keeps each column's type. An array holds objects if any column is not numbers."""
    columns, rows = {name: table.column(name) for name in names}, values.shape[0]
    for name, column in columns.items():
        if len(column) != rows:
            raise ValueError(
                f"column {quoted(name)} has {len(column)} rows, but the features' have {rows}; "
                "give every column the same length"
            )
    library = _get_output_config("transform", encoder)["dense"]
    if library in ("pandas", "polars") and not encoder.sparse_output:
        return _frame(library, values, X, columns)
    read = {name: _numbers(column) for name, column in columns.items()}
    others = [name for name in names if read[name] is None]
    if others and encoder.sparse_output:
        raise ValueError(
            f"column {quoted(others[0])} is not numbers, so a sparse matrix cannot pass it "
            "through; give it a feature, drop it, or turn sparse_output off"
        )
    start = 0 if encoder.sparse_output else values.shape[1]
    joined = np.empty((rows, start + len(names)), object if others else values.dtype, order="F")
    for place, name in enumerate(names, start):
        joined[:, place] = objects_of(columns[name]) if read[name] is None else read[name]
    if encoder.sparse_output:
        import scipy.sparse

        return scipy.sparse.hstack([values, scipy.sparse.csr_matrix(joined)], "csr")
    joined[:, :start] = values
    return joined
