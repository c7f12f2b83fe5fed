"""A column of any type as text, for a CSV file."""

import decimal
import json
import uuid
from collections.abc import Callable, Iterable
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
    return f"{value:f}" if isinstance(value, decimal.Decimal) else str(value)


def _text(value: Any) -> str | None:
    """Lists, structs and maps are JSON, in which each() finds a list's members again."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=_scalar)
    return None if value is None else _scalar(value)


def _periods(ordinals: pa.Array, details: bytes) -> pa.Array:
    """What is stored is a count, such as 648 for January 2024, whose meaning pandas knows."""
    import pandas as pd

    unit = json.loads(details)["freq"]
    counts = ordinals.to_pylist()
    return array_of(
        None if own is None else str(pd.Period(ordinal=own, freq=unit)) for own in counts
    )


def _mended(texts: pa.Array, sign: bytes, mend: Callable[[str], str | None]) -> pa.Array:
    """Respells the values that hold `sign`. Most batches have none, and cost one search."""
    if sign not in bytes(texts.buffers()[2] or b""):
        return texts
    return array_of(mend(own) if own and sign in own.encode() else own for own in texts.to_pylist())


def _endless(text: str) -> str:
    """DuckDB and PostgreSQL store an infinite date or time as the greatest integer."""
    count = int(text.rpartition(" ")[2].rstrip(">"))
    if abs(count) not in (2**31 - 1, 2**63 - 1):
        raise ValueError("it has a time after the year 32767, or as long before the year 0")
    return "infinity" if count > 0 else "-infinity"


def as_text(column: pa.Array, notes: dict[bytes, bytes]) -> pa.Array:
    """`notes` are the field's, which name an extension type that pyarrow has not loaded."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return as_text(column.dictionary_decode(), notes)
    if isinstance(kind, pa.BaseExtensionType):
        if kind.extension_name == "arrow.uuid":
            texts = [own and str(uuid.UUID(bytes=own)) for own in column.storage.to_pylist()]
            return array_of(texts)
        if kind.extension_name == "pandas.period":
            return _periods(column.storage, kind.__arrow_ext_serialize__())
        return as_text(column.storage, {})
    if notes.get(b"ARROW:extension:name") == b"pandas.period":
        return _periods(column, notes[b"ARROW:extension:metadata"])
    if pa.types.is_duration(kind):  # a bare number would have lost its unit
        counts = column.view(pa.int64()).to_pylist()
        texts = [None if count is None else f"{count}{kind.unit}" for count in counts]
        return array_of(texts)
    if pa.types.is_timestamp(kind) and kind.tz:  # which needs no table of zones
        column = column.view(pa.timestamp(kind.unit, "UTC"))
    try:
        spelt = column.cast(pa.large_string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # nested, or bytes that are not UTF-8
        return array_of(map(_text, column.to_pylist()))
    if pa.types.is_floating(kind):  # NaN is missing, but the text nan would be a key
        return _mended(spelt, b"nan", lambda _: None)
    if pa.types.is_decimal(kind):  # such as 0E-18
        return _mended(spelt, b"E", lambda text: _scalar(decimal.Decimal(text)))
    return _mended(spelt, b"<", _endless) if pa.types.is_temporal(kind) else spelt
