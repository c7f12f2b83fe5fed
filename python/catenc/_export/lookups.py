"""A model as plain lookups. src/report/lookups.h says what the ids mean."""

import dataclasses
import enum
import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catenc import _core
from catenc._reports import Report, Topic, records
from catenc._text import quoted

# Where a one-hot feature's value is not the column that is 1.
UNKNOWN_MARK, MISSING_MARK = -2, -3


class _Topic(enum.IntEnum):
    """lookup_topic."""

    FEATURES = 0
    VOCABULARIES = 1
    KEY_RULE = 2
    MISSING_TEXTS = 3
    STEPS = 4
    KEYS = 5
    VALUES = 6


@dataclasses.dataclass
class Step:
    """A key function. The last two lists are those of `float_edge`, for `bin`."""

    function: str
    numbers: NDArray[np.float64]
    float_limits: NDArray[np.float64]
    twins: NDArray[np.float64]


@dataclasses.dataclass(eq=False)
class Term:
    """The vocabulary of a column, or of functions of one."""

    size: int
    missing_id: int
    column: str
    steps: list[Step]
    ids: dict[str, int]

    @property
    def parts(self) -> list["Term"]:
        return [self]


@dataclasses.dataclass(eq=False)
class Cross:
    size: int
    parts: list[Term]
    tuples: NDArray[np.int64]  # a row for each id


Vocabulary = Term | Cross


@dataclasses.dataclass(eq=False)
class Feature:
    name: str
    vocabulary: Vocabulary
    outputs: list[str]
    values: NDArray[np.float64]  # a row for each id
    marks: dict[int, float] | None  # for one-hot: those in use, with the number that fills a row
    stops_unseen: bool
    stops_unseen_missing: bool
    stops_missing: bool

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(part.column for part in self.vocabulary.parts))

    def complaint(self, rule: str) -> str:
        """What a target says when it meets `rule=error`."""
        met = "a missing key" if rule == "missing" else "a key that the model lacks"
        columns = " * ".join(map(quoted, self.columns))
        return f"catenc: {columns} has {met}, and {quoted(self.name)} has {rule}=error"


@dataclasses.dataclass
class Lookups:
    inputs: list[str]
    vocabularies: list[Vocabulary]  # a cross comes after its parts
    features: list[Feature]
    is_exact: bool
    missing_texts: list[str]


def refusal(name: str, target: str, reason: str) -> ValueError:
    return ValueError(f"feature {quoted(name)} cannot be exported to {target}: {reason}")


def _matrix(report: Report, kind: type) -> NDArray[Any]:
    return np.array([cells for _, cells in report], kind).T


def _is_text(key: str) -> bool:
    """No text in a target can equal a key that is not UTF-8, so such a key is left out."""
    return key.isascii() or key.encode(errors="replace").decode() == key


def _term(model: _core.Handle, index: int, row: dict[str, Any]) -> Term:
    steps = []
    arguments = records(_core.model_lookups(model, _Topic.STEPS, index))
    for (_, function), own in itertools.groupby(arguments, lambda a: (a["step"], a["function"])):
        numbers = np.array([[a["number"], a["float_limit"], a["twin"]] for a in own], np.float64)
        steps.append(Step(function, *numbers.T))
    (_, texts), (_, ids) = _core.model_lookups(model, _Topic.KEYS, index)
    listed = {text: int(id_) for text, id_ in zip(texts, ids, strict=True) if _is_text(text)}
    return Term(int(row["size"]), int(row["missing_id"]), row["column"], steps, listed)


def _vocabularies(model: _core.Handle) -> list[Vocabulary]:
    found: list[Any] = []
    rows = records(_core.model_lookups(model, _Topic.VOCABULARIES, 0))
    for index, (_, own) in enumerate(itertools.groupby(rows, lambda row: row["vocabulary"])):
        parts = list(own)
        if parts[0]["part"] is None:
            found.append(_term(model, index, parts[0]))
        else:
            tuples = _matrix(_core.model_lookups(model, _Topic.KEYS, index), np.int64)
            terms = [found[int(part["part"])] for part in parts]
            found.append(Cross(int(parts[0]["size"]), terms, tuples))
    return found


def _check_steps(feature: Feature, target: str, functions: set[str]) -> None:
    for step in (step for part in feature.vocabulary.parts for step in part.steps):
        if step.function not in functions:
            raise refusal(
                feature.name,
                target,
                f"{step.function}() cannot be computed there; make that key a column, both to fit "
                "and to serve",
            )
        # A target compares doubles, to which so large an integer may have been rounded.
        if step.function == "bin" and any(2**53 <= abs(edge) < np.inf for edge in step.numbers):
            raise refusal(feature.name, target, "an edge is past 2^53; use a larger unit")


def lookups_of(model: _core.Handle, target: str, functions: set[str]) -> Lookups:
    """Refuses a feature that is no lookup, or whose key needs more than these functions."""
    rows = records(_core.model_lookups(model, _Topic.FEATURES, 0))
    for row in rows:
        if row["obstacle"]:
            raise refusal(row["name"], target, row["obstacle"])
    vocabularies = _vocabularies(model)
    names = iter(dict(_core.model_report(model, Topic.OUTPUTS))["name"])
    features = []
    for index, row in enumerate(rows):
        values = _matrix(_core.model_lookups(model, _Topic.VALUES, index), np.float64)
        fills = {UNKNOWN_MARK: row["unknown"], MISSING_MARK: row["missing"]}
        marks = {mark: np.nan if n is None else n for mark, n in fills.items() if mark in values}
        feature = Feature(
            row["name"],
            vocabularies[int(row["vocabulary"])],
            list(itertools.islice(names, int(row["outputs"]))),
            values,
            marks if row["is_onehot"] else None,
            *(bool(row[f"stops_{what}"]) for what in ("unseen", "unseen_missing", "missing")),
        )
        _check_steps(feature, target, functions)
        features.append(feature)
    [(_, missing_texts)] = _core.model_lookups(model, _Topic.MISSING_TEXTS, 0)
    is_exact = bool(records(_core.model_lookups(model, _Topic.KEY_RULE, 0))[0]["is_exact"])
    inputs = _core.model_shape(model)[0]
    return Lookups(inputs, vocabularies, features, is_exact, list(filter(_is_text, missing_texts)))
