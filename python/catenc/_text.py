"""Users' text, made safe to show, and tables as text for a terminal.

A name reaches a repr, an error, a warning or a page only through `printable` or `quoted`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from catenc import _core


def printable(text: str) -> str:
    """Escapes what a terminal would obey or could not show, as the core does in its messages."""
    try:
        return _core.printable(text.encode(errors="surrogateescape"))
    except UnicodeEncodeError:  # half of a surrogate pair, which stands for no byte
        return _core.printable(text.encode(errors="backslashreplace"))


def quoted(name: object) -> str:
    """A name, for a message."""
    return f'"{printable(str(name))}"'


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.4g}"
    return "" if value is None else printable(str(value))


def aligned(records: Sequence[Mapping[str, Any]]) -> str:
    """Numbers to the right and text to the left, under the first record's names."""
    columns = []
    for name in records[0] if records else ():
        cells = [printable(name), *(_cell(record[name]) for record in records)]
        is_text = any(isinstance(record[name], str) for record in records)
        width = max(map(len, cells))
        columns.append([cell.ljust(width) if is_text else cell.rjust(width) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))
