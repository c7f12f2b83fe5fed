"""Finding the target among the inputs, where the core has no name or no labels to find it by."""

from collections.abc import Iterator
from typing import Any

from catenc._batches import Role
from catenc._reports import warn
from catenc._sources import Table
from catenc._survey import namesake, own_name, survey
from catenc._tally import Tally
from catenc._text import quoted

IS_THE_TARGET = "is the target, or another spelling of it"  # the core's words


def judge_column(table: Table, name: str, y: Any, options: str = "") -> tuple[bool, list[str]]:
    """Whether the core takes the column for the target, and else its warnings about it.

    A survey with no column to use says why in an error. Any other is left for the fit to report.
    """
    try:
        return False, survey(table, [name], True, {Role.y: y}, options)[1]
    except (TypeError, ValueError) as error:
        return IS_THE_TARGET in str(error), []


def _is_unchecked_key(table: Table, tally: Tally, name: str) -> bool:
    """The core checks the plain keys of the features that read y."""
    with_labels = {read["feature"] for read in tally._reads if read["column"] is None}
    checked = [
        read["feature"] in with_labels and read["read_as"] == "key"
        for read in tally._reads
        if read["role"] in ("key", "unit") and own_name(table, read["column"]) == name
    ]
    return bool(checked) and not any(checked)


def warn_of_named_target(table: Table, tally: Tally, y: Any) -> None:
    """For counts, labels and the like, which the core has no labels to check."""
    name = own_name(table, y) if isinstance(y, str) else namesake(table, y)
    if name is None or not _is_unchecked_key(table, tally, name):
        return
    # A series may keep the name of a column that it was shifted from, so its values decide.
    can_reread = table.rows is not None and not isinstance(y, Iterator)
    if isinstance(y, str) or (can_reread and judge_column(table, name, y)[0]):
        warn(
            f"column {quoted(name)} is the target, so its features give each row its own label; "
            "leave it out of them"
        )
