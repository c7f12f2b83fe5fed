"""From a column to the text that a lookup table lists, as an SQL expression."""

import functools
import math
from collections.abc import Callable

from catenc._export.dialects import Dialect, name
from catenc._export.lookups import Lookups, Step, Term
from catenc._text import quoted

FUNCTIONS = {"bin", "prefix", "hour", "weekday", "day", "month", "year"}
_RESPELT = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false", "-0": "0"}


def source_column(column: str) -> str:
    return f"s.{name(column)}"


def _text_key(dialect: Dialect, value: str, is_exact: bool) -> str:
    """The key rule but for `_RESPELT`, which the tables list."""
    if is_exact:
        return dialect.text(value)
    text = dialect.trimmed(value)
    whole = f"rtrim(rtrim({text}, '0'), '.')"
    return f"CASE WHEN {dialect.has_zero_fraction(text)} THEN {whole} ELSE {text} END"


def _key(dialect: Dialect, value: str, is_exact: bool) -> str:
    typed = "".join(f"WHEN {test} THEN {key} " for test, key in dialect.typed_keys(value))
    return f"CASE {typed}ELSE {_text_key(dialect, value, is_exact)} END"


def _respelt(key: str, is_exact: bool) -> str:
    if is_exact:
        return key
    cases = "".join(f"WHEN '{spelt}' THEN '{meant}' " for spelt, meant in _RESPELT.items())
    return f"CASE {key} {cases}ELSE {key} END"


def _bin(dialect: Dialect, number: str, step: Step, low: int, high: int) -> str:
    """A binary search among the bins from `low` to `high`."""
    if low == high:
        return str(low)
    middle = (low + high) // 2
    is_above = f"{number} > {dialect.constant(float(step.numbers[middle]))}"
    if not math.isnan(twin := float(step.twins[middle])):
        is_above += f" AND {number} <> {dialect.constant(twin)}"
    above, below = (
        _bin(dialect, number, step, *half) for half in ((middle + 1, high), (low, middle))
    )
    return f"CASE WHEN {is_above} THEN {above} ELSE {below} END"


def _stages(dialect: Dialect, step: Step, column: str) -> list[Callable[[str], str]]:
    complaint = f"catenc: {step.function} cannot read a value in column {quoted(column)}"
    if step.function == "prefix":
        return [lambda text: dialect.prefix(text, int(step.numbers[0]), complaint)]
    if step.function != "bin":
        return [lambda value: dialect.time_part(step.function, value, complaint)]

    def search(number: str) -> str:
        found = _bin(dialect, number, step, 0, len(step.numbers))
        return f"CASE WHEN {number} IS NOT NULL THEN {found} END"

    return [lambda value: dialect.as_double(value, complaint), search]


def listed_key(dialect: Dialect, model: Lookups, term: Term) -> str:
    """Never NULL, so that it can be joined on. See `listed_text`."""
    column, is_exact = source_column(term.column), model.is_exact
    key = _key(dialect, column, is_exact)
    gaps = ", ".join(map(dialect.string, filter(dialect.holds, model.missing_texts)))

    # A prefix is cut from a key, and the other functions read a value.
    is_keyed = not term.steps or term.steps[0].function == "prefix"
    first = key if is_keyed else column
    if gaps and term.steps:  # without steps, the table lists them
        first = f"CASE WHEN {_respelt(key, is_exact)} IN ({gaps}) THEN NULL ELSE {first} END"
    stages: list[Callable[[str], str]] = []
    for step in term.steps:
        if step.function == "prefix":
            stages.append(functools.partial(_respelt, is_exact=is_exact))
        stages += _stages(dialect, step, term.column)
        is_ruled = not is_exact and step.function == "prefix"
        stages.append(functools.partial(_text_key, dialect, is_exact=not is_ruled))
    key_text = dialect.chain(first, stages)
    return f"coalesce('=' || {key_text}, '')" if is_exact else f"coalesce({key_text}, '')"


def listed_text(model: Lookups, text: str | None) -> str:
    """A missing key is the empty text. Under keys=exact that is a key too, so keys get a mark."""
    return "" if text is None else "=" * model.is_exact + text
