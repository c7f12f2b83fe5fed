"""Scoring any slice of the test rows with any scorer, and how far to trust the score."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import sklearn
from numpy.typing import NDArray
from scipy import stats
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, get_scorer_names, log_loss, make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags

from catenc._evaluation.columns import Indices, Target
from catenc._text import quoted

CLUSTERS = 16
FEWEST_ROWS = 20
_RESPONSES = ("predict", "predict_proba", "decision_function")


def default_estimator(target: Target, seed: int) -> Any:
    is_numeric = target.kind == "continuous"
    trees = HistGradientBoostingRegressor if is_numeric else HistGradientBoostingClassifier
    return trees(random_state=seed)


def linear_estimator(target: Target) -> Any:
    model = Ridge() if target.kind == "continuous" else LogisticRegression(max_iter=1000)
    return make_pipeline(SimpleImputer(), StandardScaler(), model)


def _auc(predictions: Any, rows: Any, y: Any) -> float:
    """scikit-learn's roc_auc without its checks, which would be most of a jackknife's time."""
    if hasattr(predictions, "decision_function"):
        leanings = predictions.decision_function(rows)
    else:
        leanings = predictions.predict_proba(rows)[:, 1]
    _, places, ties = np.unique(
        np.asarray_chkfinite(leanings), return_inverse=True, return_counts=True
    )
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[places]
    positives = int(y.sum())
    pairs_in_order = ranks[y == 1].sum() - positives * (positives + 1) / 2
    return float(pairs_in_order / (positives * (len(y) - positives)))


def scorer_of(scoring: Any, target: Target) -> tuple[str, Callable[..., float]]:
    usual = {"binary": "roc_auc", "multiclass": "neg_log_loss", "continuous": "r2"}[target.kind]
    scoring = usual if scoring is None else scoring
    name = scoring if isinstance(scoring, str) else getattr(scoring, "__name__", "score")
    if not callable(scoring) and scoring not in get_scorer_names():
        raise ValueError(
            f"there is no scorer {quoted(scoring)}; give one of scikit-learn's, such as {usual}"
        )
    scorer = _auc if scoring == usual == "roc_auc" else get_scorer(scoring)
    if scoring == "neg_log_loss":  # told the classes, since a slice may lack some
        options = {"response_method": "predict_proba", "labels": np.unique(target.values)}
        scorer = make_scorer(log_loss, greater_is_better=False, **options)

    def score(predictions: Any, rows: Any, y: Any) -> float:
        try:
            return float(scorer(predictions, rows, y))
        except (AttributeError, TypeError, ValueError) as error:
            remedy = "wrap a metric in make_scorer" if callable(scoring) else "choose another"
            reason = str(error).rstrip(".").replace(Predictions.__name__, "it")
            raise ValueError(
                f"the scorer {quoted(name)} cannot score this estimator on a {target.kind} target "
                f"({reason}); {remedy}"
            ) from error

    return name, score


class Predictions(BaseEstimator):  # type: ignore[misc]
    """Stands in for a fitted estimator before a scorer. Its X is a column of test row numbers."""

    def fit(self, estimator: Any, target: Target, train: Any, y: Any, test: Any) -> Self:
        self.is_numeric_ = target.kind == "continuous"
        if train.shape[1] == 0:
            estimator = DummyRegressor() if self.is_numeric_ else DummyClassifier()
        fitted = clone(estimator).fit(train, y)
        names = [name for name in _RESPONSES if hasattr(fitted, name)]
        self.responses_ = {name: getattr(fitted, name)(test) for name in names}
        if not self.is_numeric_:
            self.classes_ = np.unique(target.values)
        if not self.is_numeric_ and "predict_proba" in names:
            every_class = np.zeros((test.shape[0], len(self.classes_)))
            every_class[:, fitted.classes_] = self.responses_["predict_proba"][
                :, : len(fitted.classes_)
            ]
            self.responses_["predict_proba"] = every_class
        return self

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("responses_", ()):
            raise AttributeError(name)

        def respond(rows: Any) -> Any:
            return self.responses_[name][np.ravel(rows)]

        respond.__name__ = name
        return respond

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.is_numeric_ else "classifier"
        return tags


@dataclass(frozen=True)
class Part:
    """A slice of one split's test rows."""

    split: int
    rows: Indices  # among those test rows
    y: NDArray[Any]
    clusters: Indices  # rows that may err together have the same one


@dataclass(frozen=True)
class Estimate:
    """A score, and what it would be without each cluster of rows: a jackknife."""

    value: float
    replicates: NDArray[np.float64]

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.replicates - other.replicates)

    def margin(self, confidence: float = 0.95) -> float:
        known = self.replicates[np.isfinite(self.replicates)]
        if len(known) < 3:
            return np.nan
        error = np.sqrt((len(known) - 1) * known.var())
        return float(error * stats.t.ppf((1 + confidence) / 2, len(known) - 1))


def _varies(y: NDArray[Any]) -> bool:
    return len(y) > 1 and bool((y != y[0]).any())


def why_unscored(parts: Sequence[Part], target: Target) -> str:
    rows = sum(len(part.rows) for part in parts)
    if rows < FEWEST_ROWS:
        return f"too few rows (under {FEWEST_ROWS})" if rows else "no rows"
    if not any(_varies(part.y) for part in parts):
        return "only one target value" if target.kind == "continuous" else "only one class"
    return ""


def estimate(
    scorer: Callable[..., float], predictions: Sequence[Predictions], parts: Sequence[Part]
) -> Estimate:
    """Each split is scored apart, since their models' outputs are on scales of their own."""
    scored = [part for part in parts if _varies(part.y)]

    def without(cluster: int) -> float:
        scores, weights = [], []
        for part in scored:
            is_kept = part.clusters != cluster
            if _varies(part.y[is_kept]):
                rows = part.rows[is_kept, None]
                scores.append(scorer(predictions[part.split], rows, part.y[is_kept]))
                weights.append(len(rows))
        return float(np.average(scores, weights=weights)) if scores else np.nan

    clusters = np.unique(np.concatenate([part.clusters for part in scored]))
    with warnings.catch_warnings(), sklearn.config_context(skip_parameter_validation=True):
        warnings.simplefilter("ignore", UserWarning)  # of classes that a slice lacks
        return Estimate(without(-1), np.array([without(cluster) for cluster in clusters]))
