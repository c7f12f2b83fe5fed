"""Single values of the types that the extension does not read by itself."""

import datetime
import decimal
import enum
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from catenc import _core
from catenc._text import quoted

_EPOCH, _MICROSECOND = datetime.datetime(1970, 1, 1), datetime.timedelta(microseconds=1)
_DECIMAL_DIGITS, _DECIMAL_SCALES = 76, range(-40, 101)
_NARROW_ARROW_FLOATS = {"halffloat": np.float16, "float": np.float32}
TIMESTAMP_FORMATS = {"s": "tss:", "ms": "tsm:", "us": "tsu:", "ns": "tsn:"}
FLOAT_FORMATS = {2: "e", 4: "f", 8: "g"}


def arrow_time_unit(dtype: np.dtype[Any]) -> str:
    """The Arrow unit that a datetime64 of any unit is cast to."""
    unit, _ = np.datetime_data(dtype)
    return unit if unit in TIMESTAMP_FORMATS else "ns" if unit in ("ps", "fs", "as") else "s"


def _numpy_time(value: np.datetime64) -> str | None:
    unit = arrow_time_unit(value.dtype)
    stored = value.astype(f"datetime64[{unit}]").tobytes()
    return None if np.isnat(value) else _core.format_key(TIMESTAMP_FORMATS[unit], stored)


def _decimal(value: decimal.Decimal) -> object:
    sign, digits, exponent = value.as_tuple()
    if not isinstance(exponent, int):
        return None if value.is_nan() else float(value)
    if len(digits) > _DECIMAL_DIGITS or -exponent not in _DECIMAL_SCALES:
        raise TypeError("a decimal that is wider than Arrow's")
    whole = int(decimal.Decimal((sign, digits, 0)))
    stored = whole.to_bytes(32, "little", signed=True)
    return _core.format_key(f"d:{_DECIMAL_DIGITS},{-exponent},256", stored)


def _text(value: str) -> bytes:
    try:
        return str.encode(value, errors="surrogateescape")
    except UnicodeEncodeError:
        return str.encode(value, errors="surrogatepass")


def _instant(value: datetime.date) -> str | None:
    if hasattr(value, "to_datetime64"):  # a pandas Timestamp, which has nanoseconds
        return _numpy_time(value.to_datetime64())
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime(value.year, value.month, value.day)
    offset = value.utcoffset()
    elapsed = value - _EPOCH if value.tzinfo is None else value.replace(tzinfo=None) - _EPOCH
    ticks = (elapsed - offset if offset else elapsed) // _MICROSECOND
    return _core.format_key("tsu:", ticks.to_bytes(8, "little", signed=True))


def _interval(value: Any) -> str:
    """As pandas prints it, but with each end as its key: pandas turns 18 into 18.0 beside a gap."""
    ends = (np.float64(end) if type(end) is float else end for end in (value.left, value.right))
    left, right = map(plain_value, ends)
    return f"{'(['[value.closed_left]}{left}, {right}{')]'[value.closed_right]}"


def plain_value(value: Any) -> object:
    """The value as None, text, a bool, an int or a float; else a TypeError that names its type."""
    pandas, pyarrow = sys.modules.get("pandas"), sys.modules.get("pyarrow")
    if value is None or value is np.ma.masked or (pandas and value is pandas.NA):
        return None
    if isinstance(value, enum.Enum):
        return plain_value(value.value)
    if isinstance(value, datetime.date):
        return _instant(value)
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer) and not isinstance(value, np.timedelta64):
        return format(decimal.Decimal(int(value)), "f")
    if isinstance(value, np.floating) and value.itemsize in FLOAT_FORMATS:
        return _core.format_key(FLOAT_FORMATS[value.itemsize], value.tobytes())
    if isinstance(value, float | np.floating):
        return float(value)
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    if isinstance(value, decimal.Decimal):
        return _decimal(value)
    if isinstance(value, np.datetime64):
        return _numpy_time(value)
    if (uuid := sys.modules.get("uuid")) and isinstance(value, uuid.UUID):
        return str(value)
    if pandas and isinstance(value, pandas.Interval):
        return _interval(value)
    if pyarrow and isinstance(value, pyarrow.Scalar):
        width = _NARROW_ARROW_FLOATS.get(str(value.type)) if value.is_valid else None
        return plain_value(width(value.as_py()) if width else value.as_py())
    raise TypeError(f"a value of type {type(value).__name__}")


def plain_cell(value: Any) -> object:
    """As plain_value, but a list, tuple, set or array becomes a list of plain values."""
    pyarrow = sys.modules.get("pyarrow")
    if isinstance(value, set | frozenset):  # whose own order changes from one process to the next
        return sorted(_plain_items(value), key=ascii)
    if isinstance(value, np.ndarray) and value.ndim == 1:
        return _plain_items(value.tolist() if value.dtype.kind in "iubOUST" else value)
    if isinstance(value, list | tuple) or (
        hasattr(value, "__len__") and hasattr(value, "to_list") and hasattr(value, "dtype")
    ):
        return _plain_items(value)
    if pyarrow and isinstance(value, pyarrow.ListScalar):
        return _plain_items(value.values if value.is_valid else ())
    return plain_value(value)


def _plain_items(items: Iterable[Any]) -> list[object]:
    return [
        item
        if (type(item) is str and item.isascii()) or (type(item) is int and abs(item) < 2**63)
        else plain_value(item)
        for item in items
    ]


def unreadable(column: str, what: object, row: int | None = None) -> TypeError:
    place = "" if row is None else f"row {row}: "
    return TypeError(
        f"{place}column {quoted(column)} holds {what}, which cannot be read; "
        "convert it to text, numbers, dates or timestamps"
    )
