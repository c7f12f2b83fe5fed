"""A column of any type as text, for a CSV file."""

import json
import uuid
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa


def array_of(texts: Iterable[str | None]) -> pa.Array:
    """As pa.array, which would import pandas to ask whether it had been given a series."""
    values = [None if text is None else text.encode(errors="backslashreplace") for text in texts]
    ends = np.cumsum([0, *(len(value or b"") for value in values)], dtype=np.int64)
    valid = np.packbits(np.array([value is not None for value in values], bool), bitorder="little")
    buffers = [valid, ends, b"".join(filter(None, values))]
    return pa.Array.from_buffers(pa.large_string(), len(values), list(map(pa.py_buffer, buffers)))


def _scalar(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def _text(value: Any) -> str | None:
    """Lists, structs and maps are JSON, in which each() finds a list's members again."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=_scalar)
    return None if value is None else _scalar(value)


def as_text(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return as_text(column.dictionary_decode())
    if isinstance(kind, pa.BaseExtensionType):
        if kind.extension_name == "arrow.uuid":
            texts = [own and str(uuid.UUID(bytes=own)) for own in column.storage.to_pylist()]
            return array_of(texts)
        return as_text(column.storage)
    if pa.types.is_duration(kind):  # a bare number would have lost its unit
        counts = column.view(pa.int64()).to_pylist()
        texts = [None if count is None else f"{count}{kind.unit}" for count in counts]
        return array_of(texts)
    if pa.types.is_timestamp(kind) and kind.tz:  # which needs no table of zones
        column = column.view(pa.timestamp(kind.unit, "UTC"))
    try:
        return column.cast(pa.large_string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # nested, or bytes that are not UTF-8
        return array_of(map(_text, column.to_pylist()))
