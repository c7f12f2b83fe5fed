"""The mistakes in `evaluate`'s arguments that can be told before any row is read."""

import numbers
from typing import Any


def _shown(given: Any) -> str:
    return repr(given) if isinstance(given, str | numbers.Real) else f"a {type(given).__name__}"


def check_names(**given: Any) -> None:
    for argument, name in given.items():
        if not isinstance(name, str | None):
            raise TypeError(f"{argument} must be the name of a column of X, not {_shown(name)}")


def check_splits(n_splits: Any, groups: Any, time: Any, test: Any) -> None:
    if not isinstance(n_splits, numbers.Integral):
        raise TypeError(
            f"n_splits must be a whole number, not {_shown(n_splits)}; choose how rows are split "
            "with groups, time or test"
        )
    if int(n_splits) < 2:
        raise ValueError(f"there must be 2 splits or more, not {n_splits}")
    if sum(way is not None for way in (groups, time, test)) > 1:
        raise ValueError("rows are split by one of groups, time and test; give only one")
    if test is not None and not (isinstance(test, tuple) and len(test) == 2):
        raise TypeError("test must be (X_test, y_test); give rows with no labels as unseen_share")


def check_options(estimator: Any, hold_out: str, frequent: int) -> None:
    if estimator is not None and not hasattr(estimator, "fit"):
        raise TypeError(
            f"estimator must be a model such as LogisticRegression(), not {_shown(estimator)}"
        )
    if hold_out not in ("rare", "any"):
        raise ValueError(f'hold_out must be "rare" or "any", not {hold_out!r}')
    if frequent < 1:
        raise ValueError(f"frequent must be 1 or more, not {frequent}")
