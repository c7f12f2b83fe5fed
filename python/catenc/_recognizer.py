"""Telling whether a table is the very one that was fitted, without keeping it alive."""

import weakref
from collections.abc import Callable, Mapping
from typing import Any

_SAMPLED_VALUES = 32


def _mark(values: Any) -> object:
    """A list's id passes to another once it is gone, so some of its values are noted too."""
    if not isinstance(values, list | tuple):
        return id(values)
    return id(values), len(values), hash(repr(values[:: len(values) // _SAMPLED_VALUES + 1]))


def recognizer(X: Any) -> Callable[[Any], bool]:
    try:
        reference = weakref.ref(X)
        return lambda other: reference() is other
    except TypeError:
        mark = _mark(X)
    if not isinstance(X, Mapping):
        return lambda other: _mark(other) == mark
    columns = {name: recognizer(column) for name, column in X.items()}
    return lambda other: (
        _mark(other) == mark
        and isinstance(other, Mapping)
        and all(name in other and is_same(other[name]) for name, is_same in columns.items())
    )
