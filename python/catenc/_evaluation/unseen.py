"""The key by which a test row is seen or unseen, and the shares of unseen rows to score at."""

import contextlib
import numbers
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catenc._bins import bin_survey
from catenc._evaluation.candidates import Candidate
from catenc._evaluation.columns import Indices, categories_in, frame_of, holds_dates, sorts_of
from catenc._language import quote, tokens_of, unquote
from catenc._model import Model
from catenc._reports import CatencWarning
from catenc._tables import open_table
from catenc._tally import Tally
from catenc._text import quoted

_NEARLY_UNIQUE = 0.9  # keys a row


@dataclass(frozen=True)
class UnseenKey:
    name: str  # a column, or a derived key such as hour(ts)
    codes: Indices  # of each row
    model: Model  # which gives an unseen key -1

    @classmethod
    def of(cls, frame: pd.DataFrame, term: str) -> "UnseenKey":
        feature = f"label({term})"
        if survey := bin_survey(feature):
            survey.add(open_table(frame), None)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", CatencWarning)
            model = Tally(survey.features() if survey else feature).add(frame).freeze()
        codes = model.transform(frame)[:, 0].astype(np.intp)
        return cls(unquote(term) if len(tokens_of(term)) == 1 else term, codes, model)

    def share_in(self, rows: Any) -> float:
        try:
            keys = frame_of(rows, self.model.inputs)
        except ValueError as error:
            error.add_note("This was in the new rows that give the unseen share.")
            raise
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", CatencWarning)
            return float((self.model.transform(keys) < 0).mean())


def widest_key(frame: pd.DataFrame, candidates: Iterable[Candidate]) -> UnseenKey:
    """The one with the most categories, passing over dates, and those in which hardly any recurs.

    Features say which keys they look up: a time that is read as hour(ts) has 24. Where there are
    none, as in another library's transformer, the keys are the columns that look like categories.
    """
    candidates = list(candidates)
    columns = list(dict.fromkeys(name for own in candidates for name in own.columns))
    opaque = [
        name for name in columns if any(name in c.columns and not c.terms for c in candidates)
    ]
    terms = [term for own in candidates for term in own.terms]
    terms += map(quote, categories_in(sorts_of(frame[opaque])))
    for tried in (terms, list(map(quote, columns))):
        found = []
        for term in dict.fromkeys(tried):
            # A row with a list, or with several words, is neither seen nor unseen.
            with contextlib.suppress(TypeError, ValueError):
                key = UnseenKey.of(frame, term)
                size = int(key.codes.max()) + 1
                is_date = key.name in frame and holds_dates(frame[key.name])
                found.append(((not is_date and size < _NEARLY_UNIQUE * len(frame), size), key))
        if found:
            return max(found, key=lambda own: own[0])[1]
    raise TypeError(
        f"the type of column {quoted(columns[0])} cannot tell seen rows from unseen; name another "
        "as unseen_column"
    )


def shares_of(given: Any, key: UnseenKey) -> list[float] | None:
    if given is None:
        return None
    if isinstance(given, str):
        raise TypeError(f"unseen_share must be a number such as 0.25, or a table, not {given!r}")
    listed = [given] if isinstance(given, numbers.Real) else given
    if (
        not isinstance(listed, list | tuple | np.ndarray)
        or np.ndim(listed) != 1
        or not all(isinstance(share, numbers.Real) for share in listed)
    ):
        return [key.share_in(given)]
    if len(listed) == 0 or not all(0 <= share <= 1 for share in listed):
        raise ValueError(f"unseen_share must hold shares from 0 to 1, such as 0.25, not {given!r}")
    return sorted({float(share) for share in listed})
