"""What every container is opened as."""

import difflib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from catenc._columns import Pieces

# One column and its name, or structs and the child that has each name.
Source = tuple[Pieces, str | dict[str, int]]


def absent(name: str, names: Sequence[str]) -> ValueError:
    folded = {known.casefold(): known for known in names}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1)
    listed = ", ".join(f'"{known}"' for known in names[:8]) + (", ..." if len(names) > 8 else "")
    remedy = f'did you mean "{folded[nearest[0]]}"?' if nearest else f"the columns are {listed}"
    return ValueError(f'there is no column "{name}"; {remedy if names else "the table has none"}')


def places_of(names: Sequence[str]) -> dict[str, int]:
    return {name: place for place, name in enumerate(names)}


class Table:
    """Named columns. `rows` is None for a stream, which can be read only once.

    A table with no names of its own is `positional`: its columns are x0, x1, ... until `rename`.
    """

    positional = False
    rows_read = 0  # kept by whoever reads the segments, for errors

    def __init__(self, labels: Sequence[Any], rows: int | None, positional: bool = False) -> None:
        self.rows = rows
        self.positional = positional
        self.names = list(map(str, labels))
        self._places = self._aliases = places_of(self.names)
        if positional:
            self.rename([f"x{i}" for i in range(len(labels))])

    def rename(self, names: Sequence[str]) -> None:
        self.names, self._places = list(names), places_of(names)

    def __contains__(self, name: str) -> bool:
        return name in self._places or name in self._aliases

    def place(self, name: str) -> int:
        place = self._places.get(name)
        if place is None and (place := self._aliases.get(name)) is None:
            raise absent(name, self.names)
        if len(self._places) < len(self.names) and self.names.count(name) > 1:
            raise ValueError(f'more than one column is named "{name}"; rename or drop one')
        return place

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        """For each run of rows, the sources that hold these columns side by side."""
        raise NotImplementedError

    def listed_rows(self, names: Sequence[str]) -> Iterable[tuple[Any, ...]] | None:
        """These columns a row at a time, if they can be had so at next to no cost."""
        return None


class Columns(Table):
    """A table whose columns can be taken one at a time."""

    def __init__(
        self,
        labels: Sequence[Any],
        rows: int | None,
        take: Callable[[str, int], Pieces],
        positional: bool = False,
    ) -> None:
        super().__init__(labels, rows, positional)
        self._take = take

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        yield [(self._take(name, self.place(name)), name) for name in names]
