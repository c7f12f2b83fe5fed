"""Finding the target among the inputs, where the core has no name or no labels to find it by."""

import re
from collections.abc import Iterator
from typing import Any

from catenc._batches import Role
from catenc._reports import warn
from catenc._sources import Table
from catenc._survey import namesake, own_name, survey
from catenc._tally import Tally

IS_THE_TARGET = "is the target, or another spelling of it"  # the core's words


def judge_column(table: Table, name: str, y: Any, options: str = "") -> tuple[bool, list[str]]:
    """Whether the core takes the column for the target, and else its warnings about it.

    A survey with no column to use says why in an error. Any other is left for the fit to report.
    """
    try:
        return False, survey(table, [name], True, {Role.y: y}, options)[1]
    except (TypeError, ValueError) as error:
        return IS_THE_TARGET in str(error), []


def _may_name(table: Table, features: str, name: str) -> bool:
    """To parse the features costs more than a small fit can spare, so their text is searched."""
    spellings = (name, own_name(table, name))
    words = "|".join(re.escape(own.replace('"', '""')) for own in spellings)
    return re.search(rf"(?<!\w)(?:{words})(?!\w)", features) is not None


def _inputs_without_labels(features: str, keys: str) -> set[str]:
    tallies = [Tally(feature, keys=keys) for feature in Tally(features, keys=keys).features]
    with_labels = {name for tally in tallies if tally._needs_target for name in tally.inputs}
    return {name for tally in tallies for name in tally.inputs} - with_labels


def warn_of_named_target(table: Table, features: str, y: Any, keys: str) -> None:
    """For counts, labels and the like. The core checks the keys of target features by itself."""
    name = own_name(table, y) if isinstance(y, str) else namesake(table, y)
    if name is None or not _may_name(table, features, y if isinstance(y, str) else name):
        return
    if name not in {own_name(table, own) for own in _inputs_without_labels(features, keys)}:
        return
    # A series may keep the name of a column that it was shifted from, so its values decide.
    can_reread = table.rows is not None and not isinstance(y, Iterator)
    if isinstance(y, str) or (can_reread and judge_column(table, name, y)[0]):
        warn(
            f'column "{name}" is the target, so its features give each row its own label; '
            "leave it out of them"
        )
