"""Writing features and options as the text that the core reads."""

import contextlib
import datetime
import numbers
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np

from catenc._scalars import plain_value

_TOKENS = re.compile(r"""e?(?:"[^"]*")+|#[^\r\n]*|[^\x00-\x20()\[\],*="'#;]+|[^\x00-\x20]""")


def quote(word: str) -> str:
    return word if word.isidentifier() else '"' + word.replace('"', '""') + '"'


def unquote(word: str) -> str:
    if word.startswith('e"'):
        escaped = unquote(word[1:]).encode(errors="surrogateescape")
        plain = re.sub(rb"\\x(..)", lambda found: bytes([int(found[1], 16)]), escaped)
        return plain.decode(errors="surrogateescape")
    return word[1:-1].replace('""', '"') if word[0] == '"' else word


def tokens_of(text: str) -> list[str]:
    return [token for token in _TOKENS.findall(text) if token[0] != "#"]


def terms_in(features: str) -> list[str]:
    """The parts of each feature's key: shop and hour(ts), in target(shop*hour(ts), m=5)."""
    terms: list[str] = []
    depth, in_key = 0, False
    for token in tokens_of(features):
        if (depth, token) == (0, "(") or (depth == 1 and in_key and token == "*"):
            terms.append("")
            in_key = True
        elif depth == 1 and token in (",", ")"):
            in_key = False
        elif in_key:
            terms[-1] += ", " if token == "," else token
        depth += (token == "(") - (token == ")")
    return terms


def options_in(text: str) -> dict[str, str]:
    """The first word of each option's value, from the text that the core prints."""
    tokens = tokens_of(text)
    return {tokens[i - 1]: unquote(tokens[i + 1]) for i, mark in enumerate(tokens) if mark == "="}


def _key(name: str, value: Any) -> str:
    try:
        plain = plain_value(value)
    except TypeError as error:
        raise TypeError(f"{name} must be text or a number, not {error}") from None
    if isinstance(plain, float):  # as the core spells it, since keys=exact would keep a 2.0
        plain = plain_value(np.float64(plain))
    if plain is None:
        raise ValueError(f"{name} cannot hold a missing value; the option missing= covers those")
    if isinstance(plain, bool):
        return str(plain).lower()
    return quote(plain.decode() if isinstance(plain, bytes) else str(plain))


def _value(name: str, value: Any) -> str:
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes | Mapping | Set):
        return "[" + ", ".join(_key(name, item) for item in value) + "]"
    if isinstance(value, numbers.Integral | float | np.floating):
        return str(value).lower()
    return _key(name, value)


def length_text(name: str, length: Any) -> Any:
    """A timedelta as seconds. Anything else is left for the core to read."""
    if hasattr(length, "to_timedelta64"):  # pandas', which has nanoseconds
        length = length.to_timedelta64()
    if isinstance(length, datetime.timedelta):
        seconds, nanoseconds = length.days * 86400 + length.seconds, length.microseconds * 1000
    elif not isinstance(length, np.timedelta64):
        return length
    elif np.isnat(length) or np.datetime_data(length.dtype)[0] in ("Y", "M", "generic"):
        raise ValueError(f'{name} must be a fixed length of time, such as "30d", not {length!r}')
    else:
        whole, rest = divmod(length, np.timedelta64(1, "s"))
        seconds, nanoseconds = int(whole), int(rest // np.timedelta64(1, "ns"))
    return f"{seconds}.{nanoseconds:09}".rstrip("0").rstrip(".") + "s"


def options_text(options: Mapping[str, Any]) -> str:
    """None leaves an option out."""
    return ", ".join(f"{k}={_value(k, value)}" for k, value in options.items() if value is not None)


@contextlib.contextmanager
def naming_arguments() -> Iterator[None]:
    """Has an error about one of the core's options name the argument that it came from."""
    try:
        yield
    except ValueError as error:
        option, _, rest = str(error).partition(" ")
        if argument := {"folds": "cv", "seed": "random_state"}.get(option):
            error.args = (f"{argument} {rest.replace(f'(given {option}=', f'(given {argument}=')}",)
        raise


def feature_text(kind: str, column: str, options: Mapping[str, Any]) -> str:
    return f"{kind}({', '.join(filter(None, [quote(column), options_text(options)]))})"


def features_text(features: str | Iterable[str]) -> str:
    if isinstance(features, str):
        return features
    listed = list(features) if isinstance(features, Iterable) else [features]
    if not all(isinstance(feature, str) for feature in listed):
        raise TypeError(f'features must be a list of texts, such as ["count(shop)"]: {features!r}')
    return "\n".join(listed)
