"""Any table as a pandas frame that can be cut into rows, with its keys intact."""

import contextlib
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from catenc._history import History
from catenc._language import feature_text
from catenc._memory import objects_of
from catenc._reports import CatencWarning
from catenc._sources import Table
from catenc._tables import hold, open_table
from catenc._tally import Tally
from catenc._text import quoted

Indices = NDArray[np.intp]

_SAMPLED_ROWS = 1000
_DAY, _MONTH = (
    r"(?:[0-2]?\d|3[01])",
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?",
)
_DATES = (
    rf"[12]\d{{3}}[-/.]{_DAY}[-/.]{_DAY}",
    rf"{_DAY}[-/.]{_DAY}[-/.][12]\d{{3}}",
    rf"{_DAY}/{_DAY}/\d\d",  # with other marks, that is as likely a version or a part number
    rf"(?:{_DAY}[- /]{_MONTH}|{_MONTH} {_DAY},?)[- /]\d\d(?:\d\d)?",
)
_CLOCK = r"[0-2]?\d:[0-5]\d(?::[0-6]\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[-+]\d\d:?(?:\d\d)?)?"
_DATE = re.compile(rf"(?:{'|'.join(_DATES)})(?:(?:t|,? ){_CLOCK})?", re.IGNORECASE)
_TIME = re.compile(rf"{_DATE.pattern}|{_CLOCK}", re.IGNORECASE)


def coded(table: Any, name: str, keys: str = "canonical") -> tuple[Indices, list[Any]]:
    """A column's keys in sorted order, and each row's place among them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CatencWarning)
        model = Tally([feature_text("label", name, {})], keys=keys).add(table).freeze()
    return model.transform(table)[:, 0].astype(np.intp), model.categories(name)


def _categorical(table: Table, name: str) -> Any:
    try:
        codes, keys = coded(table, name, "exact")
    except TypeError as error:  # lists are kept as they are, and any other type is refused later
        try:
            return objects_of(table.column(name))
        except NotImplementedError:
            raise error from None
    if keys[-1] is None:
        keys.pop()
    known = np.where(codes < len(keys), codes, -1)
    return pd.Categorical.from_codes(known, pd.Index(keys, dtype=object))


def frame_of(X: Any, names: Iterable[str]) -> pd.DataFrame:
    """Not through the container's own conversion, which can round ids that have gaps."""
    wanted, table = list(dict.fromkeys(names)), open_table(X)
    if isinstance(X, pd.DataFrame):
        return pd.DataFrame({n: X.iloc[:, table.place(n)].reset_index(drop=True) for n in wanted})
    table = hold(table, wanted)
    return pd.DataFrame({name: _categorical(table, name) for name in wanted})


def beside(values: Any, frame: pd.DataFrame, argument: str) -> pd.Series:
    """An argument that is a column, or the name of one."""
    if isinstance(values, str):
        return frame[values]
    column = frame_of({argument: values}, [argument])[argument]
    if len(column) != len(frame):
        raise ValueError(f"{argument} has {len(column)} rows, but its table has {len(frame)}")
    return column


def _as_numbers(column: pd.Series) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The numbers, and which rows hold something else."""
    if pd.api.types.is_numeric_dtype(column.dtype):
        return column.to_numpy(float, na_value=np.nan), np.zeros(len(column), bool)
    codes, keys = coded({str(column.name): column}, str(column.name))
    spelt = pd.Series([{"true": "1", "false": "0"}.get(key, key) for key in keys], dtype=object)
    values = pd.to_numeric(spelt, errors="coerce").to_numpy(float)
    return values[codes], (np.isnan(values) & spelt.notna().to_numpy())[codes]


def numbers(column: pd.Series) -> NDArray[np.float64]:
    values, is_text = _as_numbers(column)
    if is_text.any():
        row = int(is_text.argmax())
        raise ValueError(
            f"row {row}: column {quoted(column.name)} is kept as a number, but holds "
            f"{quoted(column.iloc[row])}; correct it, or encode the column instead"
        )
    return values


def _is_written_as(column: pd.Series, form: re.Pattern[str]) -> bool:
    """But for a few strays."""
    if pd.api.types.is_numeric_dtype(column.dtype):
        return False
    written = column.iloc[:: len(column) // _SAMPLED_ROWS + 1].dropna().astype(str)
    fits = [bool(form.fullmatch(text.strip())) for text in written if text.strip()]
    return sum(fits) > 0.9 * len(fits)


def holds_dates(column: pd.Series) -> bool:
    """With or without a time of day, by their type or as people write them."""
    return column.dtype.kind == "M" or _is_written_as(column, _DATE)


def holds_times(column: pd.Series) -> bool:
    """Dates, times of day, periods or durations."""
    is_typed = column.dtype.kind in "Mm" or isinstance(column.dtype, pd.PeriodDtype)
    return is_typed or _is_written_as(column, _TIME)


def _sort_of(column: pd.Series) -> str:
    """Numbers with a word or two for "missing" are still numbers, as they are to `auto`."""
    if holds_times(column):
        return "dates"
    # Only a user makes a categorical of numbers. Those that are read from text hold text.
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype.kind in "iuf":
        return "categories"
    try:
        values, is_text = _as_numbers(column)
    except TypeError:
        return "no keys"
    known = np.unique(values[~np.isnan(values)])
    if is_text.any() and (len(known) < 10 or column[is_text].astype(str).nunique() > 2):
        return "categories"
    if len(known) == 0:
        return "no keys"
    return "numbers" if np.nan_to_num(known % 1).any() else "whole numbers"


def sorts_of(frame: pd.DataFrame) -> dict[str, str]:
    """What each column holds: categories, dates, numbers, or no keys.

    Whole numbers are the categories of a table that has no others.
    """
    sorts = {name: _sort_of(frame[name]) for name in frame}
    whole = "numbers" if "categories" in sorts.values() else "categories"
    return {name: whole if sort == "whole numbers" else sort for name, sort in sorts.items()}


def categories_in(sorts: dict[str, str]) -> list[str]:
    return [name for name, sort in sorts.items() if sort == "categories"]


def with_plain_types(frame: pd.DataFrame, keys: Iterable[str]) -> pd.DataFrame:
    """What `frame_of` made of a table that was not pandas', as other libraries expect to meet it.

    Numbers become floats, unless they are among the `keys` or too large to stay exact.
    """
    keys = set(keys)

    def plain(name: str) -> Any:
        with contextlib.suppress(TypeError):  # of lists
            values, is_text = _as_numbers(frame[name])
            if not (name in keys or is_text.any() or (np.abs(values) >= 2**53).any()):
                return values
        return frame[name].astype(object)

    return pd.DataFrame({name: plain(name) for name in frame}, frame.index)


def time_ranks(times: pd.Series) -> Indices:
    """How many rows are earlier than each, by the same rule as any history's."""
    name = str(times.name)
    history = History([feature_text("count", name + "_", {})], name)
    table = {name: times, name + "_": np.zeros(len(times), np.int8)}
    return history.replay(table)[:, 0].astype(np.intp)


@dataclass(frozen=True)
class Target:
    kind: str  # binary, multiclass or continuous
    values: NDArray[Any]  # classes are numbered from 0
    description: str


def target_of(y: pd.Series, target_type: str, positive: Any, wants_classes: bool) -> Target:
    """The core judges the labels. Two numbers are classes, as are any for a classifier."""
    name = str(y.name)
    table = {name: y}
    codes, keys = coded(table, name)
    if target_type == "auto" and positive is None and (wants_classes or len(keys) == 2):
        target_type = "binary" if len(keys) <= 2 else "multiclass"
    tally = Tally(
        [feature_text("target", name, {"m": 0})], target_type=target_type, positive=positive
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CatencWarning)
        model = tally.add(table, name).freeze()
    if len(keys) < 2:
        raise ValueError("the target has only one value, so there is nothing to predict")
    if model.facts["target"] == "numeric":
        return Target("continuous", numbers(y), "a number")
    if model.facts["target"] == "multiclass":
        return Target("multiclass", codes, f"one of {len(keys)} classes")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CatencWarning)  # each row's own label is what is wanted
        is_positive = model.transform(table)[:, 0].round().astype(np.intp)
    return Target("binary", is_positive, f"whether it is {quoted(model.facts['positive'])}")
