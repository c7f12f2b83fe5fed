"""What every container is opened as."""

import difflib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from catenc._columns import Pieces, column_pieces
from catenc._reports import warn
from catenc._text import quoted

# One column and its name, or structs and the child that has each name.
Source = tuple[Pieces, str | dict[str, int]]

_NO_ORDER = "X is a query whose rows have no fixed order, as after a join or a grouping, so "
_UNPAIRED = _NO_ORDER + (
    "y and any other column given beside it may pair with the wrong rows; keep them in the query "
    "and pass their names, or sort it by a unique id"
)
_UNMATCHED = _NO_ORDER + (
    "the rows that come back may match no other run of it, nor any column given beside it; "
    "collect it and pass that frame, or sort it by a unique id"
)


def absent(name: str, names: Sequence[str]) -> ValueError:
    folded = {known.casefold(): known for known in names}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1)
    listed = ", ".join(quoted(known) for known in names[:8]) + (", ..." if len(names) > 8 else "")
    remedy = (
        f"did you mean {quoted(folded[nearest[0]])}?" if nearest else f"the columns are {listed}"
    )
    return ValueError(
        f"there is no column {quoted(name)}; {remedy if names else 'the table has none'}"
    )


def repeated(name: str) -> ValueError:
    return ValueError(f"more than one column is named {quoted(name)}; rename or drop one")


def have_moved(before: Sequence[str], now: Sequence[str]) -> bool:
    """Of two lists of one length: whether a name in both has changed its place."""
    known = set(before)
    return any(new != old and new in known for old, new in zip(before, now, strict=True))


def places_of(names: Sequence[str]) -> dict[str, int]:
    return {name: place for place, name in enumerate(names)}


class Table:
    """Named columns. `rows` is None for a stream, which can be read only once.

    A table with no names of its own is `positional`: its columns are x0, x1, ... until `rename`.
    """

    positional = False
    labels: list[str] | None = None  # a positional frame's own, such as 14 and 20
    may_go_by_position = False  # as rows that are sequences may, whatever their names
    rows_read = 0  # kept by whoever reads the segments, for errors
    _is_checked = False

    def __init__(self, labels: Sequence[Any], rows: int | None, positional: bool = False) -> None:
        self.rows = rows
        self.positional = positional
        self.names = list(map(str, labels))
        self._places = self._aliases = places_of(self.names)
        if positional:
            self.rename([f"x{i}" for i in range(len(labels))])

    def rename(self, names: Sequence[str]) -> None:
        self.names, self._places = list(names), places_of(names)

    def add_aliases(self, *lists: Sequence[str]) -> None:
        """Other names for the columns, in order. Their own come first."""
        for names in lists:
            self._aliases = places_of(names) | self._aliases

    def align(self, names: Sequence[str], labels: list[str] | None) -> None:
        """Takes the names of an earlier table of this width: by `labels`, if both have the same."""
        own = self.labels
        if own and labels and own != labels and have_moved(labels, own):
            if len(places := places_of(labels)) == len(own) and places.keys() == set(own):
                names = [names[places[label]] for label in own]
            else:
                moved = next(
                    new
                    for old, new in zip(labels, own, strict=True)
                    if old != new and new in places
                )
                warn(
                    f"the column labelled {moved} has changed its place, and other labels differ; "
                    "columns are taken by position, so check their order, or give them names"
                )
        self.rename(names)

    def has_order(self) -> bool:
        """False for a query whose rows may come in another order each time that it is run."""
        return True

    def check_order(self, beside: Iterable[Any] = (), gives_rows: bool = False) -> None:
        """Warns once if order matters and there is none. Names and None in `beside` are safe."""
        pairs = any(not isinstance(column, str | None) for column in beside)
        if not (pairs or gives_rows) or self._is_checked:
            return
        self._is_checked = True
        if not self.has_order():
            warn(_UNPAIRED if pairs and not gives_rows else _UNMATCHED)

    def __contains__(self, name: str) -> bool:
        return name in self._places or name in self._aliases

    def place(self, name: str) -> int:
        place = self._places.get(name)
        if place is None and (place := self._aliases.get(name)) is None:
            raise absent(name, self.names)
        if len(self._places) < len(self.names) and self.names.count(name) > 1:
            raise repeated(name)
        return place

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        """For each run of rows, the sources that hold these columns side by side."""
        raise NotImplementedError

    def column(self, name: str) -> Any:
        """As its container holds it. A stream has none to give: see `in_memory`."""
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
        take: Callable[[int], Any],
        positional: bool = False,
        read: Callable[[str, Any], Pieces] = column_pieces,
    ) -> None:
        super().__init__(labels, rows, positional)
        self._take, self._read = take, read

    def column(self, name: str) -> Any:
        return self._take(self.place(name))

    def segments(self, names: Sequence[str]) -> Iterator[list[Source]]:
        yield [(self._read(name, self._take(self.place(name))), name) for name in names]
