"""The matrices of one set in one split. Nothing is fitted on a test row."""

import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from catenc._encoder import Encoder
from catenc._estimator import BaseEncoder
from catenc._evaluation.candidates import Candidate
from catenc._evaluation.columns import Target
from catenc._evaluation.splits import Split
from catenc._evaluation.transformers import clone_for, matrix_of
from catenc._history import History
from catenc._history_encoder import HistoryEncoder
from catenc._model import Model
from catenc._reports import CatencWarning


@dataclass
class Encoding:
    """Makes the training and test matrices of a candidate, and keeps count of the time."""

    frame: pd.DataFrame
    typed: pd.DataFrame  # the same rows, for the transformers of other libraries
    target: Target
    kept: NDArray[np.float64]
    history_options: dict[str, Any]
    groups: NDArray[Any] | None
    target_name: Any  # by which a statistic may name it
    takes_sparse: bool
    seconds: float = 0

    def matrices(self, candidate: Candidate, split: Split) -> tuple[Any, Any, Model | None]:
        start = time.perf_counter()
        parts, model = [(self.kept[split.train], self.kept[split.test])], None
        # Ids and unseen keys are what is being measured, and the audit reports them.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", CatencWarning)
            if candidate.transformer is not None:
                transformer = clone_for(candidate.transformer, self.target)
                parts.append(self._encode(transformer, candidate.inputs, split))
                model = transformer.model_ if isinstance(transformer, BaseEncoder) else None
            if candidate.windowed:
                parts.append(self._replay(candidate.windowed, split))
        train, test = (self._joined(side) for side in zip(*parts, strict=True))
        self.seconds += time.perf_counter() - start
        return train, test, model

    def _joined(self, parts: tuple[Any, ...]) -> Any:
        if self.takes_sparse and any(map(sparse.issparse, parts)):
            return sparse.hstack([sparse.csr_matrix(part) for part in parts], "csr")
        return np.hstack([part.toarray() if sparse.issparse(part) else part for part in parts])

    def _encode(self, transformer: Any, inputs: list[str], split: Split) -> tuple[Any, Any]:
        is_own = isinstance(transformer, BaseEncoder | HistoryEncoder)
        table, options = (self.frame if is_own else self.typed)[inputs], {}
        if isinstance(transformer, BaseEncoder) and self.groups is not None:
            options["groups"] = self.groups[split.train]
        if isinstance(transformer, Encoder):
            transformer.set_params(sparse_output=False, remainder="drop")
        if isinstance(transformer, HistoryEncoder) and transformer.label not in [None, *inputs]:
            table = table.assign(**{str(transformer.label): self.target.values})  # it is the target
            transformer.positive = None
        rows = table.iloc[split.train]
        y = pd.Series(self.target.values[split.train], rows.index, name=self.target_name)
        if hasattr(transformer, "fit_transform"):
            train = transformer.fit_transform(rows, y, **options)
        else:
            train = transformer.fit(rows, y).transform(rows)
        test = transformer.transform(table.iloc[split.test])
        return matrix_of(train, len(split.train)), matrix_of(test, len(split.test))

    def _replay(self, features: list[str], split: Split) -> tuple[Any, Any]:
        """As in serving, a test row sees the test rows before it, and their labels once known."""
        rows = np.concatenate([split.train, split.test])
        history = History(features, **self.history_options)
        if history._layout.needs_target and self.target.kind == "multiclass":
            raise ValueError("a windowed target needs a binary or numeric target; drop it")
        values = history.replay(self.frame.iloc[rows], self.target.values[rows])
        return values[: len(split.train)], values[len(split.train) :]
