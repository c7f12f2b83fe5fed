"""Having the core choose features."""

import collections
from collections.abc import Sequence
from typing import Any

from catenc import _core
from catenc._batches import Role, batches
from catenc._language import quote
from catenc._reports import records, warn
from catenc._sources import Table
from catenc._tables import hold
from catenc._text import aligned


class Choices(list[dict[str, Any]]):
    """For each column and chosen cross: `column`, `use`, `reason` and `features`."""

    def __repr__(self) -> str:
        return aligned([{name: own[name] for name in ("column", "use", "reason")} for own in self])


def _is_readable(table: Table, name: str) -> bool:
    try:
        collections.deque(batches(table, [name]), maxlen=0)
    except TypeError:
        return False
    return True


def _choose(
    table: Table, names: list[str], listed: str | None, roles: Any, options: str
) -> Choices:
    survey = _core.survey_create(listed, options)
    for batch in batches(table, names, roles, as_text=True):
        _core.survey_add(survey, batch.handle)
    return Choices(records(_core.survey_choose(survey)))


def choose(
    table: Table, columns: str | Sequence[Any] | None, roles: dict[Role, Any], options: str
) -> tuple[Choices, Table]:
    """The choices, and a table that can be read again."""
    if columns is not None:
        given = [columns] if isinstance(columns, str) else columns
        names = list(dict.fromkeys(table.names[table.place(str(name))] for name in given))
        table = hold(table, [*names, *roles.values()])
        return _choose(table, names, ", ".join(map(quote, names)), roles, options), table

    names = [name for name, count in collections.Counter(table.names).items() if count == 1]
    table, unreadable = hold(table, names), []
    try:
        choices = _choose(table, names, None, roles, options)
    except TypeError:  # Python's own objects, which never reach the core
        unreadable = [name for name in names if not _is_readable(table, name)]
        if len(unreadable) == len(names):
            raise
        choices = _choose(table, [n for n in names if n not in unreadable], None, roles, options)
    left = {"use": "no", "reason": "its type cannot be a key", "features": None}
    choices += [{"column": name} | left for name in unreadable]
    if ids := [choice["column"] for choice in choices if choice["use"] == "ask"]:
        used = [own["column"] for own in choices if own["use"] == "yes" and own["column"] in table]
        warn(
            f"these columns of whole numbers look like ids, but were left out: {ids}; to encode "
            f"them too, pass columns={used + ids}"
        )
    return choices, table
