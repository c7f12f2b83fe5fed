"""The result of `Model.audit`."""

import textwrap
from collections.abc import Iterable
from typing import Any

from catenc._text import aligned, printable

_SHOWN_LEVELS = ("failure", "warning", "note")


class Audit(list[dict[str, Any]]):
    """Every result of an audit, as a list of records. Print it to read it.

    A record has `column`, `feature`, `check`, `level` (ok, note, warning or failure), `value`,
    `expected`, `finding` and `advice`, which is empty where there is nothing to do.
    """

    __module__ = "catenc"

    def __init__(
        self, results: Iterable[dict[str, Any]] = (), shares: Iterable[dict[str, Any]] = ()
    ) -> None:
        super().__init__(results)
        self._shares = list(shares)

    @property
    def passed(self) -> bool:
        """Whether every column is within `max_unseen`."""
        return all(result["level"] != "failure" for result in self)

    @property
    def findings(self) -> list[dict[str, Any]]:
        """The results that are not ok, the worst first."""
        return [result for level in _SHOWN_LEVELS for result in self if result["level"] == level]

    @property
    def table(self) -> Any:
        """The results as a pandas frame."""
        import pandas as pd

        return pd.DataFrame(list(self))

    def __repr__(self) -> str:
        lines = [aligned(self._shares)]
        for found in self.findings:
            subject = printable(found["feature"] or found["column"] or "the model")
            lines += ["", f"{found['level']}: {subject}"]
            for words in (found["finding"], found["advice"] and f"To do: {found['advice']}"):
                lines += textwrap.wrap(words, 100, initial_indent="  ", subsequent_indent="  ")
        return "\n".join(lines).lstrip("\n")
