"""The core's report tables, and its warnings."""

import enum
import inspect
import warnings
from typing import Any

from catenc._text import printable

Counts = dict[str, dict[str, int]]
Report = list[tuple[str, list[Any]]]

_LIBRARIES = ("catenc", "pyspark", "sklearn")


class CatencWarning(UserWarning):
    """Something about the data that is likely to make a feature useless or misleading."""

    __module__ = "catenc"


class Topic(enum.IntEnum):
    """catenc_topic."""

    OUTPUTS = 0
    FEATURES = 1
    FACTS = 2
    WARNINGS = 3
    COUNTERS = 4
    INPUTS = 5


def records(report: Report) -> list[dict[str, Any]]:
    names = [name for name, _ in report]
    rows = zip(*(cells for _, cells in report), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


def counts(report: Report) -> Counts:
    rows = records(report)
    return {row["name"]: {k: int(row[k]) for k in ("rows", "unseen", "missing")} for row in rows}


def facts(report: Report) -> dict[str, Any]:
    rows = ((row["name"], row["value"]) for row in records(report))
    return {name: int(value) if isinstance(value, float) else value for name, value in rows}


def warn(message: str) -> None:
    """Warns at the user's own line, past the frames of the libraries between."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        level, frame = level + 1, frame.f_back
    warnings.warn(printable(message), CatencWarning, stacklevel=level)


def warn_all(report: Report) -> None:
    for message in dict(report)["warning"]:
        warn(message)
