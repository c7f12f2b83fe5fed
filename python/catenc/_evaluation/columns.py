"""Any table as a pandas frame that can be cut into rows, with its keys intact."""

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

Indices = NDArray[np.intp]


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
    codes, keys = coded({"x": column}, "x")
    spelt = pd.Series([{"true": "1", "false": "0"}.get(key, key) for key in keys], dtype=object)
    values = pd.to_numeric(spelt, errors="coerce").to_numpy(float)
    return values[codes], (np.isnan(values) & spelt.notna().to_numpy())[codes]


def numbers(column: pd.Series) -> NDArray[np.float64]:
    values, is_text = _as_numbers(column)
    if is_text.any():
        row = int(is_text.argmax())
        raise ValueError(
            f"row {row}: column {column.name!r} is kept as a number, but holds "
            f"{column.iloc[row]!r}; correct it, or encode the column instead"
        )
    return values


def usual_columns(frame: pd.DataFrame) -> list[str]:
    """The columns of text or, in a table with none, those of whole numbers."""
    read = {name: _as_numbers(frame[name]) for name in frame}
    text = [name for name, (_, is_text) in read.items() if is_text.any()]
    whole = [name for name, (values, _) in read.items() if not np.nan_to_num(values % 1).any()]
    if not text and not whole:
        raise ValueError("the table has no column of text or whole numbers; name some in columns")
    return text or whole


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
    return Target("binary", is_positive, f"whether it is {model.facts['positive']!r}")
