"""Keeping the target out of the inputs that are evaluated."""

import functools
from typing import Any

from catenc._leaks import IS_THE_TARGET, judge_column
from catenc._sources import Table
from catenc._survey import by_name, namesake
from catenc._text import quoted


class Screen:
    """Judges each column on the whole table, since the warnings of a split's fits are not shown."""

    def __init__(self, table: Table, y: Any, options: str) -> None:
        self._table = table
        self._judge = functools.cache(lambda name: judge_column(table, name, y, options))
        self.said: dict[str, str] = {}  # by column

    def without_target(self, names: list[str], named_as: Any = None) -> list[str]:
        """A column is also taken for the target if the series `named_as` has its name."""
        target = namesake(self._table, named_as)
        for name in names:
            if self._judge(name)[0]:
                self.said[name] = (
                    f"column {quoted(name)} {IS_THE_TARGET}, so it was left out; drop it from the "
                    "table, so that no model reads its labels there"
                )
            elif name == target:
                self.said[name] = by_name(name)
        return [name for name in names if name not in self.said]

    def inspect_measures(self, names: list[str], target: str | None) -> None:
        """A statistic of the target is out of fold only where it names the target's own column."""
        for name in names:
            if name != target and self._judge(name)[0]:
                self.said[name] = (
                    f"column {quoted(name)} {IS_THE_TARGET}, so its statistics have seen each "
                    "training row's label; leave out of=, and they are out of fold"
                )

    def inspect(self, names: list[str]) -> None:
        """For the columns that are scored, some of them because a set of features names them."""
        for name in names:
            is_target, warnings = self._judge(name)
            if is_target:
                self.said[name] = (
                    f"column {quoted(name)} {IS_THE_TARGET}, so the sets that use it score too "
                    "well; leave it out of them"
                )
            elif warnings:
                self.said[name] = warnings[0]
