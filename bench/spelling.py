"""Races `text` against scikit-learn's vectorizer and Ridge, over the same folds and the whole pool.

The peer is given every help: it reads each distinct title once, and fits their weighted means.
"""

import re
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from catenc import Encoder
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from bench.data import FOLDS, Array, Job, zipf
from bench.harness import flat, race, report, standing

PENALTY = 10.0
ROWS_A_TITLE = 10
TOLERANCE = 0.05  # both stop short of the exact solution; the labels' deviation is above 1


def generate(rows: int) -> pa.Table:
    rng = np.random.default_rng(0)
    titles = rows // ROWS_A_TITLE
    letters = list("eeetttaaooiinnsshhrrdlcumwfgypbvk")
    words = ["".join(rng.choice(letters, 3 + rng.poisson(4))) for _ in range(20 * int(titles**0.5))]
    offsets = np.concatenate([[0], np.cumsum(rng.integers(2, 6, titles))])
    picks = zipf(rng, len(words), 1.0, int(offsets[-1]))
    worth = np.add.reduceat(rng.normal(size=len(words))[picks], offsets[:-1]) / np.diff(offsets)
    spelt = pc.binary_join(pa.ListArray.from_arrays(offsets, pa.array(words).take(picks)), " ")
    ids = zipf(rng, titles, 0.7, rows)
    y = worth[ids] + rng.normal(size=rows)
    return pa.table({"title": spelt.take(ids), "y": y, "fold": rng.integers(0, FOLDS, rows)})


def sklearn_ridge(table: pa.Table, solver: str) -> Array:
    coded = table["title"].combine_chunks().dictionary_encode()
    titles, ids = coded.dictionary.to_pylist(), coded.indices.to_numpy()
    vectorizers = (
        CountVectorizer(binary=True, token_pattern=r"\w+"),
        CountVectorizer(binary=True, analyzer="char_wb", ngram_range=(3, 3)),
    )
    x = sparse.hstack([normalize(each.fit_transform(titles)) for each in vectorizers], "csr")
    y, fold = table["y"].to_numpy(), table["fold"].to_numpy()
    cells = ids * FOLDS + fold
    by_fold = [np.bincount(cells, w, len(titles) * FOLDS).reshape(-1, FOLDS) for w in (None, y)]
    values = np.empty((len(titles), FOLDS + 1))
    for view in range(FOLDS + 1):
        n, s = (sums[:, np.arange(FOLDS) != view].sum(axis=1) for sums in by_fold)
        mu = s.sum() / n.sum()
        ridge = Ridge(PENALTY, fit_intercept=False, solver=solver)
        values[:, view] = mu + ridge.fit(x, s / np.maximum(n, 1) - mu, n).predict(x)
    return np.asarray(values[ids, fold])


def ours(table: pa.Table) -> Any:
    return Encoder([f"text(title, penalty={PENALTY:g})"]).fit_transform(table, "y", folds="fold")


def run_text(rows: int, repeat: int, only: str) -> None:
    table = generate(rows)
    jobs: dict[str, Job] = {
        f"sklearn_{solver}": partial(sklearn_ridge, table, solver)
        for solver in ("sparse_cg", "lsqr")
    }
    jobs["catenc"] = partial(ours, table)
    jobs = {name: job for name, job in jobs.items() if re.search(only, name)}
    best = race(jobs, repeat, flat(ours(table)), tolerance=TOLERANCE)
    titles = pc.count_distinct(table["title"]).as_py()
    report(workload="text", rows=rows, titles=titles, seconds=best, **standing(best))
