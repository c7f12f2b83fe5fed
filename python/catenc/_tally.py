"""Growing, mergeable statistics."""

import functools
import itertools
import numbers
import os
from collections.abc import Iterable, Iterator
from typing import Any, Self

from catenc import _core
from catenc._batches import Batch, Role, batches, thread_count
from catenc._language import feature_text, features_text, naming_arguments, options_text
from catenc._model import FilePath, Model
from catenc._reports import Topic, records, warn_all
from catenc._sources import Table
from catenc._tables import open_table
from catenc._text import printable
from catenc._turns import Shared


class Tally(Shared):
    """The counts and sums behind a model. Parts can be tallied apart, saved, and merged.

    Examples
    --------
    >>> import catenc
    >>> monday = catenc.Tally(["count(shop)"]).add({"shop": ["A", "B"]})
    >>> tuesday = catenc.Tally(["count(shop)"]).add({"shop": ["A"]})
    >>> monday.merge(tuesday).freeze().encode_row(["A"])
    [2.0]

    The options are `Encoder`'s, and `cv` is a number of folds. `target` is the name of y's column,
    for features that name it by `of=`. A call that fails changes nothing. Threads that share a
    tally take turns.
    """

    __module__ = "catenc"
    _is_adding = False

    def __init__(
        self,
        features: str | Iterable[str],
        *,
        cv: int = 5,
        random_state: int = 0,
        target_type: str = "auto",
        positive: Any = None,
        keys: str = "canonical",
        m: float | str = "auto",
        target: str | None = None,
    ) -> None:
        for name, number in (("cv", cv), ("random_state", random_state)):
            if not isinstance(number, numbers.Integral):
                raise TypeError(f"{name} must be a whole number, not {number!r}")
        options = {"folds": cv, "seed": random_state, "keys": keys}
        options |= {"target_type": target_type, "positive": positive, "m": m, "target": target}
        with naming_arguments():
            self._adopt(_core.tally_create(features_text(features), options_text(options)))

    def _adopt(self, parts: tuple[_core.Handle, list[str], bool]) -> Self:
        self._handle, self._inputs, self._needs_target = parts
        self._start_turns()
        return self

    def _take_back(self) -> None:
        self._is_adding = False
        _core.tally_end(self._handle, False)

    @functools.cached_property
    def _reads(self) -> list[dict[str, Any]]:
        """For each column that a feature reads: the cells that CATENC_INPUTS lists."""
        with self._lock:
            return records(_core.tally_report(self._handle, Topic.INPUTS))

    @functools.cached_property
    def _served(self) -> list[str]:
        return list(dict.fromkeys(read["column"] for read in self._reads if read["role"] == "key"))

    @functools.cached_property
    def _needs_folds(self) -> bool:
        """A second target does, though it needs no y."""
        return self._needs_target or any(read["role"] == "target" for read in self._reads)

    @functools.cached_property
    def _takes_target(self) -> bool:
        """The core compares a measure with y, to warn if they are the same."""
        return self._needs_folds or any(read["role"] == "measure" for read in self._reads)

    @property
    def inputs(self) -> list[str]:
        """The columns that the features read."""
        return list(self._inputs)

    @property
    def features(self) -> list[str]:
        """The features, as they could be written again."""
        with self._lock:
            return dict(_core.tally_report(self._handle, Topic.FEATURES))["feature"]

    def add(
        self,
        X: Any,
        y: Any = None,
        *,
        groups: Any = None,
        row_ids: Any = None,
        folds: Any = None,
        sample_weight: Any = None,
        n_jobs: int | None = None,
    ) -> Self:
        """Count more rows. Each argument after X is a column, or the name of one in X."""
        roles = {Role.y: y, Role.groups: groups, Role.row_ids: row_ids, Role.folds: folds}
        parts = self._batches(X, roles | {Role.sample_weight: sample_weight})
        first_two = list(itertools.islice(parts, 2))
        threads = thread_count(n_jobs)
        with self._lock:
            if self._is_adding:
                raise ValueError("the tally is still reading a stream; add to it after that")
            if len(first_two) == 1:  # which the core adds whole or not at all
                _core.tally_add(self._handle, first_two[0].handle, threads)
                return self
            try:
                self._is_adding = True
                _core.tally_begin(self._handle)
                for batch in itertools.chain(first_two, parts):
                    _core.tally_add(self._handle, batch.handle, threads)
                _core.tally_end(self._handle, True)
            finally:
                self._take_back()
        return self

    def merge(self, other: "Tally") -> Self:
        """Add another tally of the same features and options, as if its rows had followed."""
        if not isinstance(other, Tally):
            raise TypeError(f"only a Tally can be merged, not {type(other).__name__}")
        first, second = sorted([self._lock, other._lock], key=id)  # one order, so no deadlock
        with first, second:
            _core.tally_merge(self._handle, other._handle)
        return self

    def freeze(self, n_jobs: int | None = None) -> Model:
        """The model of the rows so far."""
        return self._freeze(n_jobs, wants_training=False)[0]

    def save(self, path: FilePath) -> None:
        """Write the file that `catenc.load` and `catenc merge` read."""
        with self._lock:
            _core.tally_save(self._handle, os.fsencode(path))

    def _batches(self, X: Any, roles: dict[Role, Any], remember: bool = False) -> Iterator[Batch]:
        if not self._takes_target:
            roles = {Role.sample_weight: roles.get(Role.sample_weight)}
        elif not self._needs_target:
            if getattr(roles.get(Role.y), "shape", ())[1:] not in ((), (1,)):
                roles = roles | {Role.y: None}  # several targets, for a later step of a pipeline
        elif roles.get(Role.y) is None:
            raise ValueError(
                "a target feature requires y to be passed, but the target y is None; "
                "give an array, a series or a column's name"
            )
        return batches(open_table(X), self._inputs, roles, remember=remember)

    def _to_bytes(self) -> bytes:
        with self._lock:
            return _core.tally_save(self._handle, None)

    def _freeze(
        self, n_jobs: int | None, wants_training: bool
    ) -> tuple[Model, _core.Handle | None]:
        threads = thread_count(n_jobs)
        with self._lock:
            handle, training = _core.tally_freeze(self._handle, threads, wants_training)
        warn_all(_core.model_report(handle, Topic.WARNINGS))
        return Model(handle), training

    def __copy__(self) -> "Tally":
        with self._lock:
            return Tally.__new__(Tally)._adopt(_core.tally_copy(self._handle))

    def __getstate__(self) -> bytes:
        return self._to_bytes()

    def __setstate__(self, state: bytes) -> None:
        self._adopt(_core.tally_from_bytes(state))

    def __repr__(self) -> str:
        return printable(f"<catenc.Tally of {', '.join(self._inputs)}>")


def label_codes(table: Table, column: str) -> Any:
    """A column's keys as codes in sorted order, by the same key rule as any feature's."""
    tally = Tally([feature_text("label", column, {})]).add(table)
    model = Model(_core.tally_freeze(tally._handle, 0, False)[0])
    return model.transform(table)[:, 0].astype(int)
