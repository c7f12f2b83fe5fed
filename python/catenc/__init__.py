"""Categorical columns to numbers: counts, label codes, out-of-fold target means and more.

>>> import catenc
>>> encoder = catenc.Encoder(["count(shop)", "frequency(shop)"])
>>> encoder.fit({"shop": ["A", "A", "A", "B"]}).transform({"shop": ["B", "new"]}).tolist()
[[1.0, 0.25], [0.0, 0.0]]
"""

import importlib
from typing import TYPE_CHECKING, Any

from catenc._audit import Audit
from catenc._core import VERSION as __version__
from catenc._core import TooFarAheadError, TooLateError
from catenc._files import load
from catenc._history import History
from catenc._model import Model
from catenc._reports import CatencWarning
from catenc._tally import Tally
from catenc._versions import missing_for_report

if TYPE_CHECKING:
    from catenc._encoder import Encoder
    from catenc._evaluation.evaluate import evaluate as evaluate
    from catenc._evaluation.report import Report as Report
    from catenc._history_encoder import HistoryEncoder
    from catenc._kinds import (
        CountEncoder,
        FrequencyEncoder,
        HashingEncoder,
        OneHotEncoder,
        OrdinalEncoder,
        TargetEncoder,
        WOEEncoder,
    )

__all__ = [
    "Audit",
    "CatencWarning",
    "CountEncoder",
    "Encoder",
    "FrequencyEncoder",
    "HashingEncoder",
    "History",
    "HistoryEncoder",
    "Model",
    "OneHotEncoder",
    "OrdinalEncoder",
    "Tally",
    "TargetEncoder",
    "TooFarAheadError",
    "TooLateError",
    "WOEEncoder",
    "__version__",
    "load",
]


# These need an extra, so `from catenc import *` leaves them out.
_EXTRAS = {"evaluate": "_evaluation.evaluate", "Report": "_evaluation.report"}
_MODULES = _EXTRAS | {"Encoder": "_encoder", "HistoryEncoder": "_history_encoder"}


def __getattr__(name: str) -> Any:
    """Import what needs scikit-learn on first use, so that serving a model never does."""
    if name == "spark":
        return importlib.import_module("catenc.spark")
    if name not in __all__ and name not in _EXTRAS:
        raise AttributeError(f"module 'catenc' has no attribute {name!r}")
    module = _MODULES.get(name, "_kinds")
    return getattr(importlib.import_module(f"catenc.{module}"), name)


def __dir__() -> list[str]:
    """Without the extra, `help` and `inspect.getmembers` would fail on its names."""
    return sorted([*__all__, *(() if missing_for_report() else _EXTRAS)])
