"""Reading any catenc file."""

import os
from pathlib import Path
from typing import Any

from catenc import _core
from catenc._history import History
from catenc._model import FilePath, Model
from catenc._tally import Tally
from catenc._text import quoted

_HEADER_BYTES = 12
_MAGIC = b"\x89CATENC\n"


def from_bytes(data: bytes) -> Any:
    """Pickles of 0.1.0 name this function, so it must keep its name and its module."""
    if data[len(_MAGIC) : _HEADER_BYTES] == b"TALY":
        return Tally.__new__(Tally)._adopt(_core.tally_from_bytes(data))
    if data[len(_MAGIC) : _HEADER_BYTES] == b"HIST":
        return History.__new__(History)._adopt(_core.history_from_bytes(data))
    return Model(_core.model_from_bytes(data))


def load(path: FilePath) -> Any:
    """Read a `Model`, a `Tally` or a `History`, whichever front end wrote it.

    This imports neither scikit-learn nor pandas.
    """
    with Path(os.fsdecode(path)).open("rb") as file:
        data = file.read(_HEADER_BYTES)
        data += file.read() if data.startswith(_MAGIC) else b""
    try:
        return from_bytes(data)
    except ValueError as error:
        raise ValueError(f"{quoted(os.fsdecode(path))}: {error}") from None
