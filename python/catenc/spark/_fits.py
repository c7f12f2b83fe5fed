"""Telling an encoder that the rows it is given are those it was fitted on.

Stages hold other stages in ways of their own, and hand them frames that are made anew each time.
So the encoder asks, wherever it lies, what is being fitted around it.
"""

import contextlib
import contextvars
import itertools
import math
import traceback
import weakref
from collections.abc import Iterator
from typing import Any

from pyspark.ml import Estimator, Pipeline
from pyspark.sql import DataFrame

moment = itertools.count().__next__
_since = contextvars.ContextVar("since", default=math.inf)


@contextlib.contextmanager
def fitted_since(start: int) -> Iterator[None]:
    """Within it, the encoders that were fitted after `start` are given their training rows."""
    token = _since.set(start)
    try:
        yield
    finally:
        _since.reset(token)


def _being_fitted() -> Iterator[Estimator[Any]]:
    """Innermost first. A plain Pipeline has no hook, so only the stack shows that it is at work."""
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code.co_name == "_fit" and isinstance(frame.f_locals.get("self"), Estimator):
            yield frame.f_locals["self"]


class Fit:
    """When an encoder was fitted, on what, and in which pipelines."""

    def __init__(self, dataset: DataFrame) -> None:
        self._moment, self._dataset = moment(), weakref.ref(dataset)
        self._pipelines = weakref.WeakSet(s for s in _being_fitted() if isinstance(s, Pipeline))

    def wants_training_values(self) -> bool:
        return self._moment > _since.get()

    def has_seen(self, dataset: DataFrame) -> bool:
        """Only the innermost fit counts: a validator transforms rows that it has held out."""
        return self._dataset() is dataset or next(_being_fitted(), None) in self._pipelines
