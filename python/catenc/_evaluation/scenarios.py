"""Cutting the tested rows into mixes and slices, and scoring each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from catenc._evaluation import splits
from catenc._evaluation.columns import Indices, Target
from catenc._evaluation.findings import Scenario
from catenc._evaluation.scores import CLUSTERS, Estimate, Part, Predictions, estimate, why_unscored

SLICES = ("all", "seen", "frequent", "rare", "unseen")
_USUAL_SHARES = (0.0, 0.25, 0.5)


@dataclass(frozen=True)
class TestedRows:
    """One split's test rows."""

    y: Indices
    trained: Indices  # how many training rows have each one's key
    clusters: Indices
    shuffled: Indices


def tested_rows(
    split: splits.Split, keys: Indices, y: Indices, groups: Indices | None, seed: int
) -> TestedRows:
    """The rows of a group, or of an unseen category, are right or wrong together."""
    rng = np.random.default_rng(seed)  # so that a category has one cluster in every split
    trained = np.bincount(keys[split.train], minlength=keys.max() + 1)[keys[split.test]]
    cluster_of = rng.permutation(len(keys)) % CLUSTERS
    units = np.where(trained == 0, keys[split.test], split.test)
    clusters = cluster_of[units if groups is None else groups[split.test]]
    return TestedRows(y[split.test], trained, clusters, rng.permutation(len(split.test)))


def shares_to_score(asked: Sequence[float] | None, tests: Sequence[TestedRows]) -> list[float]:
    """NaN is the splits' own mix. Others go beside it if there are the rows to make them from."""
    if asked is not None:
        return list(asked)
    fewest = min(min((test.trained == 0).sum(), (test.trained > 0).sum()) for test in tests)
    return [np.nan, *(_USUAL_SHARES if fewest >= splits.FEWEST_ROWS else ())]


@dataclass
class Scoring:
    tests: Sequence[TestedRows]
    predictions: dict[str, list[Predictions]]  # by set, then by split
    scorer: Callable[..., float]
    target: Target
    frequent: int
    # Many mixes have the very same seen rows, or unseen ones.
    _known: dict[tuple[bytes, ...], dict[str, Estimate]] = field(default_factory=dict)

    def scenario(self, share: float) -> Scenario:
        parts: dict[str, list[Part]] = {name: [] for name in SLICES}
        for number, test in enumerate(self.tests):
            rows = np.arange(len(test.y))
            if not np.isnan(share):
                rows = splits.with_share(test.trained == 0, share, test.shuffled)
            n = test.trained[rows]
            members = (n >= 0, n > 0, n >= self.frequent, (n > 0) & (n < self.frequent), n == 0)
            for name, is_member in zip(SLICES, members, strict=True):
                own = rows[is_member]
                parts[name].append(Part(number, own, test.y[own], test.clusters[own]))
        counts = {name: sum(len(part.rows) for part in own) for name, own in parts.items()}
        reasons = {name: why_unscored(own, self.target) for name, own in parts.items()}
        scores = {name: self._scores(own) for name, own in parts.items() if not reasons[name]}
        return Scenario(share, counts["unseen"] / counts["all"], counts, reasons, scores)

    def _scores(self, parts: list[Part]) -> dict[str, Estimate]:
        rows = tuple(part.rows.tobytes() for part in parts)
        if rows not in self._known:
            made = self.predictions.items()
            self._known[rows] = {name: estimate(self.scorer, own, parts) for name, own in made}
        return self._known[rows]
