"""What a history is given, as rows and batches for the core."""

import enum
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from catenc._batches import Batch, Role, batches
from catenc._columns import is_a
from catenc._rows import fields_of, is_row
from catenc._scalars import plain_value, unreadable
from catenc._sources import Table
from catenc._tables import hold, open_table


class Purpose(enum.IntEnum):
    """catenc_purpose."""

    RECORD = 0
    REPLAY = 1
    LABELS = 2
    RECORD_AND_ASK = 3
    ASK = 4

    @property
    def gives_values(self) -> bool:
        return self in (Purpose.REPLAY, Purpose.ASK)


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def as_mapping(events: Any) -> Any:
    """A frame's row, as `iloc` or `itertuples` gives it, by column name. Tables pass through."""
    if hasattr(events, "_asdict"):
        return events._asdict()
    return events.to_dict() if is_a(events, "pandas", "Series") else events


def named_row(event: Any) -> Any:
    """An event has more values than a history's `inputs`, so no order is promised for them."""
    event = as_mapping(event)
    if isinstance(event, Mapping):
        return event
    if is_row(event) and (fields := fields_of(event)):
        return dict(zip(fields, event, strict=True))
    raise TypeError(
        f"an event must be a dict or a row with names, not {type(event).__name__}; for a table, "
        "use replay"
    )


def plain_row(row: tuple[Any, ...], names: list[str]) -> tuple[Any, ...]:
    converted = []
    for name, value in zip(names, row, strict=True):
        try:
            converted.append(plain_value(value))
        except TypeError as error:
            raise unreadable(name, error) from None
    return tuple(converted)


def _are_ids(events: Any, column: str) -> bool:
    """Whether it is one id or one column of them, rather than a row or a table."""
    if is_a(events, "pandas", "Series"):
        return column not in events.index
    if isinstance(events, list | tuple):
        return not fields_of(events) and all(map(_is_scalar, events[:1]))
    if isinstance(events, np.ndarray):
        return events.ndim == 1 and not events.dtype.names
    if is_a(events, "polars", "Series") or is_a(events, "pyarrow", "Array", "ChunkedArray"):
        return True
    if is_a(events, "pandas", "Index") or is_a(events, "pandas.api.extensions", "ExtensionArray"):
        return True
    try:
        plain_value(events)
    except TypeError:
        return False
    return True


def _stands_for_all(value: Any, table: Table) -> bool:
    if value is None or isinstance(value, Iterator):
        return False
    return _is_scalar(value) and not (isinstance(value, str) and value in table)


@dataclass(frozen=True, slots=True)
class Layout:
    """The columns that a history reads. Each list ends with the time."""

    asked: list[str]
    recorded: list[str]
    label_time: str | None
    arrival_time: str | None
    id: str | None
    needs_target: bool

    def is_one_event(self, events: Any) -> bool:
        if not isinstance(events, Mapping):
            return False
        return _is_scalar(events.get(self.asked[-1], next(iter(events.values()), [])))

    def with_id_column(self, events: Any) -> Any:
        events = list(events) if isinstance(events, range | Set) else events
        return {self.id: events} if self.id and _are_ids(events, self.id) else events

    def _names(self, purpose: Purpose, table: Table) -> list[str]:
        if purpose == Purpose.LABELS and self.id:
            return [self.id, *(time for time in self.asked[-1:] if time in table)]
        if purpose == Purpose.LABELS:
            return list(self.asked)
        names = self.asked if purpose == Purpose.ASK else self.recorded
        needs_arrival = purpose in (Purpose.REPLAY, Purpose.RECORD_AND_ASK)
        if self.arrival_time and (needs_arrival or self.arrival_time in table):
            return [*names, self.arrival_time]
        return list(names)

    def batches(self, purpose: Purpose, events: Any, y: Any, when: Any) -> Iterable[Batch]:
        events = as_mapping(events)
        if is_alone := self.is_one_event(events):
            y = events[y] if isinstance(y, str) and y in events else y
            events, y = [events], [y] if y is not None and _is_scalar(y) else y
        table = open_table(events)
        table.check_order(gives_rows=purpose.gives_values)
        names = self._names(purpose, table)
        if y is None or not self.needs_target:
            return batches(table, names)
        names_column = isinstance(y, str) and table.names != [self.id]  # and else a class
        shares_label = _stands_for_all(y, table) and not names_column
        if shares_label and not (purpose == Purpose.LABELS and self.id):
            raise TypeError(f"y is the one label {y!r}; give one a row, or their column's name")
        if when is None and self.label_time:
            if is_alone and purpose == Purpose.RECORD and self.label_time not in table:
                when = self.asked[-1]
            elif purpose != Purpose.LABELS or self.label_time in table:
                names.append(self.label_time)
        shares_time = _stands_for_all(when, table)
        if shares_label or shares_time:
            table = hold(
                table, [*names, None if shares_label else y, None if shares_time else when]
            )
            y = [y] * (table.rows or 0) if shares_label else y
            when = [when] * (table.rows or 0) if shares_time else when
        return batches(table, names, {Role.y: y, Role.label_time: when})
