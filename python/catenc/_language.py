"""Writing features and options as the text that the core reads."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from catenc._scalars import plain_value


def quote(word: str) -> str:
    return word if word.isidentifier() else '"' + word.replace('"', '""') + '"'


def _value(name: str, value: Any) -> str:
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, list | tuple | np.ndarray):
        return "[" + ", ".join(_value(name, item) for item in value) + "]"
    if isinstance(value, bool | np.bool_ | numbers.Integral | float):
        return str(value).lower()
    try:
        plain = plain_value(value)
    except TypeError as error:
        raise TypeError(f"{name} must be text or a number, not {error}") from None
    return quote(plain.decode() if isinstance(plain, bytes) else str(plain))


def options_text(options: Mapping[str, Any]) -> str:
    """None leaves an option out."""
    return ", ".join(f"{k}={_value(k, value)}" for k, value in options.items() if value is not None)


def feature_text(kind: str, column: str, options: Mapping[str, Any]) -> str:
    return f"{kind}({', '.join(filter(None, [quote(column), options_text(options)]))})"


def features_text(features: str | Iterable[str]) -> str:
    if isinstance(features, str):
        return features
    listed = list(features) if isinstance(features, Iterable) else [features]
    if not all(isinstance(feature, str) for feature in listed):
        raise TypeError(f'features must be a list of texts, such as ["count(shop)"]: {features!r}')
    return "\n".join(listed)
