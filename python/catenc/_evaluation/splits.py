"""Which rows train and which are tested, and how many of those are unseen."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from catenc._evaluation.columns import Indices

TESTED_PART = 0.4  # of a table that is split by time
FEWEST_ROWS = 50  # in a split's test, or among its unseen rows, to make a share from


@dataclass(frozen=True)
class Split:
    train: Indices
    test: Indices


def _from_folds(folds: Indices, count: int) -> list[Split]:
    return [Split(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(count)]


def at_random(classes: NDArray[np.generic], count: int, rng: np.random.Generator) -> list[Split]:
    """Dealt out class by class, so that each split gets its part of a rare one."""
    if len(classes) < 2 * count:
        raise ValueError(f"{len(classes)} rows are too few for {count} splits; give more rows")
    folds = np.empty(len(classes), np.intp)
    folds[np.lexsort((rng.random(len(classes)), classes))] = np.arange(len(classes)) % count
    return _from_folds(folds, count)


def by_group(groups: Indices, count: int, rng: np.random.Generator) -> list[Split]:
    sizes = np.bincount(groups)
    if len(sizes) < 2:
        raise ValueError("all rows are in one group, so none can be held out; choose other groups")
    count = min(count, len(sizes))
    folds = np.empty(len(sizes), np.intp)
    folds[np.lexsort((rng.random(len(sizes)), -sizes))] = np.arange(len(sizes)) % count
    return _from_folds(folds[groups], count)


def by_time(ranks: Indices, count: int) -> list[Split]:
    """Each tests a stretch of the latest rows, and trains on all before it. Ties stay together."""
    places = (np.linspace(1 - TESTED_PART, 1, count + 1)[:-1] * len(ranks)).astype(int)
    starts = np.unique(np.sort(ranks)[places])
    starts = starts[starts > 0] if starts[-1] > 0 else np.unique(ranks)[1:2]
    if len(starts) == 0:
        raise ValueError("all rows have one time, so none is later; choose another time column")
    return [
        Split(np.flatnonzero(ranks < start), np.flatnonzero((ranks >= start) & (ranks < end)))
        for start, end in zip(starts, [*starts[1:], len(ranks)], strict=True)
    ]


def hold_out(
    split: Split, keys: Indices, share: float, frequent: int | None, rng: np.random.Generator
) -> Split:
    """Takes whole categories out of training, so that enough test rows are unseen for `share`.

    With `frequent`, rare categories go first. A third of them always stay, as a model that has met
    no rare key is not the one that will be served.
    """
    trained = np.bincount(keys[split.train], minlength=keys.max() + 1)
    tested = np.bincount(keys[split.test], minlength=len(trained))
    unseen, wanted = tested[trained == 0].sum(), min(share, 0.5) * len(split.test) / 2
    order = rng.permutation(np.flatnonzero((trained > 0) & (tested > 0)))
    if frequent is not None:
        rare, common = order[trained[order] < frequent], order[trained[order] >= frequent]
        rare = rare[: 2 * len(rare) // 3]
        if unseen + tested[rare].sum() >= max(2 * FEWEST_ROWS, len(split.test) / 20):
            common = common[:0]
        order = np.concatenate([rare, common[np.argsort(trained[common], kind="stable")]])
    order = order[2 * trained[order] <= len(split.train)]
    is_needed = unseen + np.cumsum(tested[order]) - tested[order] < wanted
    held = order[is_needed & (2 * np.cumsum(trained[order]) <= len(split.train))]
    return Split(split.train[~np.isin(keys[split.train], held)], split.test)


def with_share(is_unseen: NDArray[np.bool_], share: float, shuffled: Indices) -> Indices:
    """The most test rows that have this unseen share or, if those are too few, the nearest."""
    unseen, seen = shuffled[is_unseen[shuffled]], shuffled[~is_unseen[shuffled]]
    rows = min(
        len(unseen) / share if share > 0 else np.inf,
        len(seen) / (1 - share) if share < 1 else np.inf,
    )
    rows = max(int(rows), min(FEWEST_ROWS, len(shuffled)))
    taken = min(max(round(rows * share), rows - len(seen)), len(unseen))
    return np.sort(np.concatenate([unseen[:taken], seen[: rows - taken]]))
