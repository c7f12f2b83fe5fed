"""A history as a step of a pipeline."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from catenc._core import TooLateError
from catenc._estimator import checked_names, note_columns
from catenc._events import Purpose
from catenc._history import History
from catenc._memory import in_memory
from catenc._reports import warn
from catenc._sources import Table
from catenc._text import quoted


class _Clock(History):
    """Has the core compare times of any type, with no lateness and no ids to excuse an old one."""

    def __init__(self, time_unit: str | None) -> None:
        # With ties=, as with any option for streams, an old event has an error of its own.
        super().__init__("count(key)", "time", time_unit, ties="arrival")

    def _warn(self) -> None:
        pass

    def advance(self, times: Any) -> None:
        self.replay({"key": np.zeros(len(times), np.int8), "time": times})


class HistoryEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Point-in-time features, as a scikit-learn transformer.

    Each row gets the values of the events before it, so split the rows with `TimeSeriesSplit`.

    Parameters
    ----------
    features, time
        As in `History`.
    label : str, optional
        The column of X that holds the labels for `target` features; by default they are `y`. Where
        `transform` finds it in X, those labels count as they become known.
    time_unit, label_time, positive, keys, n_jobs
    lateness, late, arrival_time, ties, id, unlabelled, max_jump
        As in `History`.

    Attributes
    ----------
    history_ : History
        Holds the fitted events, and is ready to serve.

    Examples
    --------
    >>> import catenc
    >>> encoder = catenc.HistoryEncoder(["count(shop, window=5)"], time="t")
    >>> encoder.fit_transform({"shop": ["A", "A"], "t": [0, 4]}).ravel().tolist()
    [0.0, 1.0]
    >>> encoder.transform({"shop": ["A", "A"], "t": [5, 7]}).ravel().tolist()
    [2.0, 2.0]
    """

    __module__ = "catenc"

    def __init__(
        self,
        features: str | Sequence[str],
        time: str,
        *,
        label: str | None = None,
        time_unit: str | None = None,
        label_time: str | None = None,
        positive: Any = None,
        keys: str = "canonical",
        n_jobs: int | None = None,
        lateness: Any = None,
        late: str = "error",
        arrival_time: str | None = None,
        ties: str = "none",
        id: str | None = None,
        unlabelled: float | None = None,
        max_jump: Any = None,
    ) -> None:
        self.features = features
        self.time = time
        self.label = label
        self.time_unit = time_unit
        self.label_time = label_time
        self.positive = positive
        self.keys = keys
        self.n_jobs = n_jobs
        self.lateness = lateness
        self.late = late
        self.arrival_time = arrival_time
        self.ties = ties
        self.id = id
        self.unlabelled = unlabelled
        self.max_jump = max_jump

    def fit(self, X: Any, y: Any = None) -> Self:
        """Record the rows of X. To encode these same rows use `fit_transform`, not `transform`."""
        self._fit(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and give each row the values that it would have been served."""
        return self._fit(X, y)

    def transform(self, X: Any) -> Any:
        """Replay X after the fitted events, on a copy: its rows see those, and each other."""
        check_is_fitted(self)
        table = in_memory(X)
        history = copy.copy(self.history_)
        history.n_jobs, history._warned = self.n_jobs, set(self.history_._warned)
        if not table.rows:
            return history.encode(table)
        self._refuse_the_past(table)
        if self.label is not None and self.label in table:
            return history.replay(table, self.label)
        never = np.full(table.rows, np.nan)
        return history._take(Purpose.REPLAY, table, never, label_time=never)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The output columns' names."""
        check_is_fitted(self)
        if input_features is not None:
            checked_names(self, input_features)
        return np.array(self.history_.outputs, dtype=object)

    def _fit(self, X: Any, y: Any) -> NDArray[Any]:
        if not isinstance(self.label, str | None):
            raise TypeError(
                f"label must name a column of X, not be a {type(self.label).__name__}; give the "
                "values themselves to fit, as y"
            )
        history = History(**{k: v for k, v in self.get_params().items() if k != "label"})
        table = in_memory(X, [y])
        if not table.rows:
            raise ValueError("there are no rows to fit; give at least one")
        labels = y if self.label is None else self.label
        if isinstance(labels, str):
            _warn_of_leak(history, labels)
        values = history.replay(table, labels)
        clock = _Clock(self.time_unit)
        clock.advance(table.column(self.arrival_time or self.time))
        note_columns(self, table)
        self._end, self.history_ = clock.facts["newest"], history
        return values

    def _refuse_the_past(self, table: Table) -> None:
        """Rows of the fit's last time pass, since a split may fall among them."""
        column = self.arrival_time or self.time
        clock, times = _Clock(self.time_unit), table.column(column)
        try:
            clock.advance([self._end])
            clock.advance(times)
        except TooLateError:
            raise ValueError(
                f"X has rows from before the end of the fit, at {self._end} in column "
                f"{quoted(column)}; sort the rows by that column and split them with "
                "TimeSeriesSplit or, to encode the training rows, use fit_transform"
            ) from None
        except (TypeError, ValueError):  # the replay reports a bad time, under its column's name
            pass

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "history_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags


def _warn_of_leak(history: History, label: str) -> None:
    """The core has no label to check against unless some feature is a target."""
    layout = history._layout
    if label in history.inputs:
        warn(
            f"column {quoted(label)} is the label, so as a key it gives each row its own; leave it "
            "out"
        )
    elif label in layout.recorded and layout.label_time and not layout.needs_target:
        warn(
            f"column {quoted(label)} is the label, but of= and unit= read it before its label "
            "time; use a target feature, which waits for that"
        )
