"""From scikit-learn's `cv` and `random_state` to the core's folds and seed."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catenc._sources import Table
from catenc._tally import label_codes

_MOST_FOLDS = 100
_NOT_A_PARTITION = (
    "cv must test each row exactly once and train on all the other rows, as KFold does, but {}. "
    "For features that see only the past, as TimeSeriesSplit would give, use catenc.History."
)


def seed_of(random_state: Any) -> int:
    """None is seed 0: a fit is always repeatable."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**32, dtype=np.int64))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    return 0 if random_state is None else random_state


def is_count(cv: Any) -> bool:
    return isinstance(cv, numbers.Integral)


def _as_array(table: Table, values: Any) -> Any:
    """A splitter needs only to tell values apart, so a named column comes as its label codes."""
    if not isinstance(values, str):
        return None if values is None else np.asarray(values)
    return label_codes(table, values)


def _rows_of(indices: Any, rows: int) -> NDArray[np.intp]:
    try:
        return np.arange(rows)[np.asarray(indices) if len(indices) else []]
    except IndexError as error:
        raise ValueError(f"cv has an index that does not fit the {rows} rows: {error}") from None


def folds_of(cv: Any, table: Table, rows: int, y: Any, groups: Any) -> NDArray[np.int8]:
    """Each row's fold under a splitter, or a list of (train, test) pairs."""
    if hasattr(cv, "split") and not isinstance(cv, str):
        cv = cv.split(np.zeros((rows, 1), np.int8), _as_array(table, y), _as_array(table, groups))
    elif isinstance(cv, str) or not isinstance(cv, Iterable):
        raise ValueError(f"cv must be a number, a splitter or (train, test) pairs, not {cv!r}")
    folds = np.full(rows, -1, np.int8)
    for fold, (train, test) in enumerate(cv):
        if fold == _MOST_FOLDS:
            raise ValueError(f"cv has more folds than the limit of {_MOST_FOLDS}; 5 are usual")
        train, test = _rows_of(train, rows), _rows_of(test, rows)
        if (folds[test] >= 0).any():
            raise ValueError(_NOT_A_PARTITION.format("it tests a row twice"))
        if not (np.bincount(np.concatenate([train, test]), minlength=rows) == 1).all():
            raise ValueError(_NOT_A_PARTITION.format(f"split {fold} trains on other rows"))
        folds[test] = fold
    if (folds < 0).any():
        raise ValueError(_NOT_A_PARTITION.format(f"it never tests row {folds.argmin()}"))
    return folds
