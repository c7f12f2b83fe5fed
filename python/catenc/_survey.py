"""Having the core choose features."""

import collections
from collections.abc import Sequence
from typing import Any

from catenc import _core
from catenc._batches import Role, batches
from catenc._language import naming_arguments, quote
from catenc._reports import records, warn
from catenc._sources import Table
from catenc._text import aligned, quoted

# How the core's reasons start, for a column that is not worth a feature.
_NEEDLESS = ("it has one value", "hardly any value occurs twice", "it repeats ", "the budget went")


class Choices(list[dict[str, Any]]):
    """For each column and chosen cross: `column`, `use`, `reason` and `features`.

    `use` is "yes", "no", or "ask" for whole numbers that look like ids. Those are left out too, so
    they are printed as "no".
    """

    def __repr__(self) -> str:
        return aligned(
            [
                {
                    "column": own["column"],
                    "use": "yes" if own["use"] == "yes" else "no",
                    "reason": own["reason"],
                }
                for own in self
            ]
        )


def needless(choices: Sequence[dict[str, Any]]) -> list[str]:
    """The columns that were left out for what they hold, and not for their type."""
    return [own["column"] for own in choices if own["reason"].startswith(_NEEDLESS)]


def own_name(table: Table, name: Any) -> Any:
    """The column labelled 2 answers to both "2" and "x2". What is no name comes back as it is."""
    return table.names[table.place(name)] if isinstance(name, str) and name in table else name


def namesake(table: Table, y: Any) -> str | None:
    """The table's column that has the name of this series, or of this frame's only column."""
    name = y.columns[0] if len(getattr(y, "columns", ())) == 1 else getattr(y, "name", None)
    return name if isinstance(name, str) and name in table.names else None


def _is_readable(table: Table, name: str) -> bool:
    try:
        collections.deque(batches(table, [name]), maxlen=0)
    except TypeError:
        return False
    return True


def survey(
    table: Table, names: list[str], are_listed: bool, roles: dict[Role, Any], options: str
) -> tuple[Choices, list[str]]:
    """The core's choices, and its warnings."""
    with naming_arguments():
        handle = _core.survey_create(", ".join(map(quote, names)) if are_listed else None, options)
    for batch in batches(table, names, roles, as_text=True):
        _core.survey_add(handle, batch.handle)
    choices = Choices(records(_core.survey_choose(handle)))
    return choices, [said for choice in choices if (said := choice.pop("warning"))]


def by_name(name: str) -> str:
    return (
        f"column {quoted(name)} has the name of y, so it was left out as the target; drop it from "
        "the table or, if it is something else, rename y"
    )


def _left_out(name: str, reason: str) -> dict[str, Any]:
    return {"column": name, "use": "no", "reason": reason, "features": None}


def _survey_all(
    table: Table, names: list[str], roles: dict[Role, Any], options: str
) -> tuple[Choices, list[str]]:
    target = namesake(table, roles[Role.y])
    others = [name for name in names if name != target] or names
    unreadable = []
    try:
        choices, said = survey(table, others, False, roles, options)
    except TypeError:  # Python's own objects, which never reach the core
        unreadable = [name for name in others if not _is_readable(table, name)]
        if len(unreadable) == len(others):
            raise
        readable = [name for name in others if name not in unreadable]
        choices, said = survey(table, readable, False, roles, options)
    choices += [_left_out(name, "its type cannot be a key") for name in unreadable]
    if target is not None and len(others) < len(names):
        choices.append(_left_out(target, "it has the name of the target"))
        said.append(by_name(target))
    if ids := [choice["column"] for choice in choices if choice["use"] == "ask"]:
        used = [own["column"] for own in choices if own["use"] == "yes" and own["column"] in table]
        said.append(
            f"these columns of whole numbers look like ids, but were left out: {ids}; to encode "
            f"them too, pass columns={used + ids}"
        )
    return choices, said


def choose(
    table: Table, names: list[str], are_listed: bool, roles: dict[Role, Any], options: str
) -> Choices:
    """`table` is read more than once."""
    roles = {role: own_name(table, values) for role, values in roles.items()}
    if are_listed:
        choices, said = survey(table, names, True, roles, options)
    else:
        choices, said = _survey_all(table, names, roles, options)
    for message in said:
        warn(message)
    return choices


def candidates(table: Table, columns: str | Sequence[Any] | None) -> list[str]:
    """The names of the columns to choose from."""
    if columns is None:
        return [name for name, count in collections.Counter(table.names).items() if count == 1]
    given = [columns] if isinstance(columns, str) else columns
    return list(dict.fromkeys(table.names[table.place(str(name))] for name in given))
