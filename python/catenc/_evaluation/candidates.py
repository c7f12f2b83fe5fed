"""The sets of features under test, each fitted inside a split's training rows."""

import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

from catenc._bins import with_any_edges
from catenc._encoder import Encoder
from catenc._evaluation.columns import Target
from catenc._evaluation.splits import Split
from catenc._history import History
from catenc._language import feature_text
from catenc._model import Model
from catenc._reports import CatencWarning
from catenc._tally import Tally
from catenc._text import printable

BASELINE = "no feature"


@dataclass
class Candidate:
    """Features that a model holds, and those that need a history. Either may be absent."""

    encoder: Encoder | None = None
    windowed: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # of keys
    reads: list[dict[str, Any]] = field(default_factory=list)  # as a tally's

    def read(self, features: Any) -> None:
        reads = [
            read for read in Tally(with_any_edges(features))._reads if read["column"] is not None
        ]
        self.columns += [read["column"] for read in reads if read["role"] in ("key", "unit")]
        self.reads += reads

    @property
    def inputs(self) -> list[str]:
        """Every column that a fit needs."""
        groups = [self.encoder.groups] if self.encoder and self.encoder.groups else []
        return list(
            dict.fromkeys([*self.columns, *(read["column"] for read in self.reads), *groups])
        )


def usual_sets(columns: list[str]) -> dict[str, Any]:
    def each(kind: str, **options: Any) -> list[str]:
        return [feature_text(kind, column, options) for column in columns]

    return {
        "label": each("label"),
        "count": each("count"),
        "target": each("target"),
        "target + count": each("target", unknown="rare") + each("count", exclude_self=True),
        "auto": "auto",
    }


def is_auto(features: Any) -> bool:
    chosen = features.features if isinstance(features, Encoder) else features
    return isinstance(chosen, str) and chosen == "auto"


def _candidate(features: Any, seed: int, time_column: str | None, columns: list[str]) -> Candidate:
    if is_auto(features):
        encoder = features if isinstance(features, Encoder) else Encoder("auto", random_state=seed)
        columns = list(encoder.columns or columns)
        return Candidate(clone(encoder).set_params(columns=columns), [], columns)
    candidate, plain = Candidate(), []
    if isinstance(features, Encoder):
        candidate.encoder = features
        candidate.read(features.features)
        return candidate
    for feature in [features] if isinstance(features, str) else features:
        try:
            candidate.read([feature])
            plain.append(feature)
        except ValueError as error:
            if "point-in-time" not in str(error):
                raise
            if time_column is None:
                raise ValueError(
                    f"{printable(feature)} needs a split by time; name the time column"
                ) from None
            candidate.columns += History([feature], time_column)._recorded[:-1]
            candidate.windowed.append(feature)
    if not candidate.columns:
        raise ValueError("a set has no features; the baseline with none is always scored")
    candidate.encoder = Encoder(plain, random_state=seed) if plain else None
    return candidate


def named_sets(sets: Any) -> Mapping[Any, Any]:
    return sets if isinstance(sets, Mapping) else {"auto" if is_auto(sets) else "features": sets}


def candidates_of(
    named: Mapping[Any, Any], seed: int, time_column: str | None, columns: list[str]
) -> dict[str, Candidate]:
    if not named or BASELINE in named:
        raise ValueError(f'give at least one set of features, and name none "{BASELINE}"')
    tried = {
        str(name): _candidate(features, seed, time_column, columns)
        for name, features in named.items()
    }
    return {BASELINE: Candidate()} | tried


@dataclass
class Encoding:
    """Makes the training and test matrices of a candidate, and keeps count of the time."""

    frame: pd.DataFrame
    target: Target
    kept: NDArray[np.float64]
    history_options: dict[str, Any]
    groups: NDArray[Any] | None
    target_name: Any  # by which a statistic may name it
    seconds: float = 0

    def matrices(self, candidate: Candidate, split: Split) -> tuple[Any, Any, Model | None]:
        start = time.perf_counter()
        parts, model = [(self.kept[split.train], self.kept[split.test])], None
        # Ids and unseen keys are what is being measured, and the audit reports them.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", CatencWarning)
            if candidate.encoder is not None:
                encoder = clone(candidate.encoder).set_params(
                    sparse_output=False, positive=None, remainder="drop"
                )
                is_multiclass = self.target.kind == "multiclass"
                encoder.set_params(target_type="multiclass" if is_multiclass else "continuous")
                parts.append(self._encode(encoder, candidate, split))
                model = encoder.model_
            if candidate.windowed:
                parts.append(self._replay(candidate.windowed, split))
        train, test = (np.hstack(side) for side in zip(*parts, strict=True))
        self.seconds += time.perf_counter() - start
        return train, test, model

    def _encode(self, encoder: Encoder, candidate: Candidate, split: Split) -> tuple[Any, Any]:
        keys = self.frame[candidate.inputs]
        groups = None if self.groups is None else self.groups[split.train]
        y = pd.Series(self.target.values[split.train], name=self.target_name)
        train = encoder.fit_transform(keys.iloc[split.train], y, groups=groups)
        return train, encoder.transform(keys.iloc[split.test])

    def _replay(self, features: list[str], split: Split) -> tuple[Any, Any]:
        """As in serving, a test row sees the test rows before it, and their labels once known."""
        rows = np.concatenate([split.train, split.test])
        history = History(features, **self.history_options)
        if history._layout.needs_target and self.target.kind == "multiclass":
            raise ValueError("a windowed target needs a binary or numeric target; drop it")
        values = history.replay(self.frame.iloc[rows], self.target.values[rows])
        return values[: len(split.train)], values[len(split.train) :]
