"""The files of a Parquet table: which they are, their order, and what their folders' names say."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Part:
    path: Path
    keys: dict[str, str | None]  # from the folders above it, such as year=2024


def _is_hidden(name: str) -> bool:
    """Writers keep their markers and checksums, and unfinished work, under such names."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _order(path: Path) -> tuple[list[Any], str]:
    """Digits compare as numbers, so that part-2 is before part-10, and month=2 before month=10."""
    pieces = re.split(r"([0-9]+)", path.name)
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], path.name


def _walk(folder: Path, keys: dict[str, str | None], seen: set[Path]) -> Iterator[Part]:
    if folder.resolve() in seen:
        raise ValueError(f"{folder}: a link leads to this folder a second time; remove the link")
    seen.add(folder.resolve())
    entries = sorted(folder.iterdir(), key=_order)
    for entry in entries:
        # Such a table keeps the files of rows that were deleted or replaced.
        is_iceberg = entry.name == "metadata" and entry.is_dir() and any(entry.glob("*.json"))
        if entry.name in ("_delta_log", ".hoodie") or is_iceberg:
            raise ValueError(
                f"{folder}: this is a Delta, Hudi or Iceberg table, whose files are not all "
                "current; export it as plain Parquet"
            )
    for entry in (own for own in entries if not _is_hidden(own.name)):
        name, is_key, value = entry.name.partition("=")
        if entry.is_dir():
            found = {unquote(name): None if value == _NULL else unquote(value)} if is_key else {}
            yield from _walk(entry, keys | found, seen)
        elif entry.suffix != ".crc":
            yield Part(entry, keys)


def find_parts(path: Path) -> list[Part]:
    """Any other file in a folder counts as a part, since to pass over one could lose rows."""
    return list(_walk(path, {}, set())) if path.is_dir() else [Part(path, {})]


def stamp(parts: list[Part]) -> list[tuple[Path, int, int, int]]:
    """What differs once a part has been written to, replaced, added or removed."""
    found = [(part.path, part.path.stat()) for part in parts]
    return [(path, own.st_ino, own.st_size, own.st_mtime_ns) for path, own in found]


def _is_date(text: str) -> bool:
    try:
        return datetime.date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def key_type(values: list[str | None]) -> pa.DataType:
    """Integers and dates get their type only where it prints each name back, so 007 is text."""
    given = [value for value in values if value is not None]
    if given and all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value) for value in given):
        return pa.int64()
    return pa.date32() if given and all(map(_is_date, given)) else pa.string()
