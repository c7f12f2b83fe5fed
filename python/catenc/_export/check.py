"""Comparing an export with its model on real rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catenc._export.engines import Columns, shown
from catenc._export.lookups import Lookups
from catenc._memory import in_memory, objects_of
from catenc._sources import Table
from catenc._text import quoted

_MOST_SHOWN = 50


def _differences(
    model: Lookups, columns: Columns, rows: list[int], ours: NDArray[Any], theirs: NDArray[Any]
) -> list[str]:
    """A line for each key that differs, with the first output to show it."""
    differ = (ours.view(np.int64) != theirs.view(np.int64)) & ~(np.isnan(ours) & np.isnan(theirs))
    outputs = [(feature, name) for feature in model.features for name in feature.outputs]
    lines: dict[str, str] = {}
    for row, place in np.argwhere(differ).tolist():
        feature, output = outputs[place]
        key = " and ".join(
            f"{quoted(own)} is {shown(columns[own][row])}" for own in feature.columns
        )
        values = f"{quoted(output)} is {theirs[row, place]}, not {ours[row, place]}"
        lines.setdefault(key, f"row {rows[row]}: where {key}, {values}")
    return list(lines.values())


def compare(
    model: Lookups,
    X: Any,
    transform: Callable[[Table], NDArray[np.float64]],
    run: Callable[[Columns], NDArray[np.float64]],
    target: str,
    remedy: str,
) -> None:
    """Raises a ValueError that lists the differences, if there are any."""
    table = in_memory(X, gives_rows=False)
    ours = transform(table)
    if not len(ours):
        raise ValueError("there are no rows to check; give some like those that will be served")
    whole = {name: objects_of(table.column(name)) for name in model.inputs}
    # A row whose keys have all been met can show nothing new.
    spelt = {name: list(map(repr, values)) for name, values in whole.items()}
    firsts: set[int] = set()
    for names in {tuple(feature.columns) for feature in model.features}:
        keys = list(zip(*(spelt[name] for name in names), strict=True))
        firsts.update(dict(zip(reversed(keys), reversed(range(len(keys))), strict=True)).values())
    rows = sorted(firsts)
    columns = {name: list(values[rows]) for name, values in whole.items()}
    lines = _differences(model, columns, rows, np.ascontiguousarray(ours[rows]), run(columns))
    if lines:
        more = [f"and {len(lines) - _MOST_SHOWN:,} more"] * (len(lines) > _MOST_SHOWN)
        keys_found = "1 key" if len(lines) == 1 else f"{len(lines):,} keys"
        heading = f"{target} does not give the model's values for {keys_found}; {remedy}"
        raise ValueError("\n  ".join([heading, *lines[:_MOST_SHOWN], *more]))
