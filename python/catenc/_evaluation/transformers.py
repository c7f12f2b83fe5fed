"""A set of features that is any scikit-learn transformer: what it reads, and what it gives.

The user's own object is never fitted. Each split fits a clone on its training rows alone, through
`fit_transform`, so that an encoder which cross-fits does so here too.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline

from catenc._encoder import Encoder
from catenc._estimator import BaseEncoder
from catenc._evaluation.columns import Target
from catenc._history_encoder import HistoryEncoder


def is_transformer(given: Any) -> bool:
    """Anything with a `fit` is meant as one, and `check` says what it lacks."""
    return hasattr(given, "fit")


def check(transformer: Any) -> None:
    if isinstance(transformer, type):
        raise TypeError(
            f"a set is the class {transformer.__name__}; write {transformer.__name__}()"
        )
    if not hasattr(transformer, "transform"):
        raise TypeError(
            f"a set is a {type(transformer).__name__} with no transform; give the steps that "
            "encode, as in pipeline[:-1], and the model as estimator"
        )


def parts_of(transformer: Any) -> Iterator[Any]:
    """Itself, and every estimator inside it."""
    yield transformer
    inner = transformer.get_params(deep=True) if hasattr(transformer, "get_params") else {}
    yield from (part for part in inner.values() if hasattr(part, "get_params"))


@dataclass
class Wants:
    """The columns that a transformer takes from a table."""

    names: list[str] = field(default_factory=list)
    steps: list[Any] = field(default_factory=list)  # catenc's, whose features name the columns
    usual: bool = False  # it encodes all that it is given, so it gets `columns`
    whole: bool = False  # it chooses by a rule, so it gets all there is to choose from

    def add(self, transformer: Any) -> "Wants":
        """Only the steps that meet the table itself can name its columns."""
        if isinstance(transformer, Pipeline):
            return self.add(transformer.steps[0][1])
        if isinstance(transformer, FeatureUnion):
            for _, part in transformer.transformer_list:
                self.add(part)
        elif isinstance(transformer, ColumnTransformer):
            self.whole |= transformer.remainder != "drop"
            for _, _, chosen in transformer.transformers:
                self._add_chosen(chosen)
        elif isinstance(transformer, Encoder) and is_auto(transformer):
            self.names += [*(transformer.columns or ()), *filter(None, [transformer.groups])]
            self.usual |= not transformer.columns
        elif isinstance(transformer, Encoder | HistoryEncoder):
            self.steps.append(transformer)
        elif transformer != "drop":
            self.usual = True
            if isinstance(transformer, BaseEncoder) and getattr(transformer, "unit", None):
                self.names.append(transformer.unit)
        return self

    def _add_chosen(self, chosen: Any) -> None:
        if callable(chosen):
            self.whole = True
            return
        listed = [chosen] if np.ndim(chosen) == 0 else list(chosen)
        if not all(isinstance(name, str) for name in listed):
            raise TypeError(
                f"a ColumnTransformer chooses the columns {chosen!r} by place, but it is not given "
                "the whole table here; list their names"
            )
        self.names += listed


def is_auto(features: Any) -> bool:
    chosen = features.features if isinstance(features, Encoder) else features
    return isinstance(chosen, str) and chosen == "auto"


def clone_for(transformer: Any, target: Target) -> Any:
    """The labels arrive as numbers, so each step that would guess at their meaning is told it."""
    made = clone(transformer, safe=False)
    for part in parts_of(made):
        is_own = isinstance(part, BaseEncoder | HistoryEncoder)
        if is_own and getattr(part, "label", None) is None:
            part.positive = None
        if getattr(part, "target_type", None) in ("auto", "binary", "multiclass"):
            part.target_type = target.kind
    return made


def matrix_of(values: Any, rows: int) -> Any:
    """A transformer's output as numbers, sparse if it came so."""
    if not sparse.issparse(values):
        try:
            is_frame = hasattr(values, "iloc")
            values = (
                values.to_numpy(float, na_value=np.nan) if is_frame else np.asarray(values, float)
            )
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"a transformer must give numbers ({error}); encode or drop the columns that it "
                "passes through"
            ) from None
    if values.shape[:1] != (rows,):
        raise ValueError(f"a transformer must give a row for each of {rows}, not {values.shape}")
    return values.reshape(rows, -1)
