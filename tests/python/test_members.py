"""Text keys, and several keys in a row, against a naive oracle and across containers."""

import json
import pickle
import re
import unicodedata
import warnings
from collections import Counter, defaultdict

import catenc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.feature_extraction import FeatureHasher

TAGS = ["a", "b c", "7", "é", 'q"\\', "it's", "a rather long tag", *(f"t{i}" for i in range(400))]
WORDS = ["Café", "CAFE\u0301", "Straße", "ﬁx", "007", "7", "x_y", "Internationalisation", "東京"]


def lists(seed, rows):
    rng = np.random.default_rng(seed)
    picks = (rng.zipf(1.4, rng.integers(0, 6)) % len(TAGS) for _ in range(rows))
    return [[TAGS[i - 1] for i in row] for row in picks]


def fit(features, X, y=None, **options):
    return catenc.Encoder(features, **options).fit(X, y).model_


def naive(rows, y, weights, asked):
    """count, target with m=3, and max, for each row of `asked`."""
    cells = defaultdict(list)
    for row, label, weight in zip(rows, y, weights, strict=True):
        for member in set(row) or {None}:
            cells[member].append((label, weight))
    mu = np.average(y, weights=weights)
    values = {}
    for member, own in cells.items():
        n, s = sum(w for _, w in own), sum(v * w for v, w in own)
        values[member] = n, (s + 3 * mu) / (n + 3), max(v for v, _ in own)
    seen = ([values[m] for m in set(row) or {None} if m in values] for row in asked)
    return np.array([np.mean(own, axis=0) if own else (0, mu, max(y)) for own in seen])


MEANS = ["count(each(t))", "target(each(t), m=3)", "max(each(t))"]


@pytest.mark.parametrize("weighted", [False, True])
def test_means_equal_the_oracle_and_training_rows_are_as_new_to_the_other_folds(weighted):
    rows, new, rng = lists(0, 600), lists(1, 300), np.random.default_rng(2)
    y, folds = rng.normal(size=600), rng.integers(0, 3, 600)
    weights = rng.uniform(0.5, 2, 600) if weighted else np.ones(600)
    encoder = catenc.Encoder(MEANS)
    given = {"sample_weight": weights if weighted else None, "folds": folds}
    training = encoder.fit_transform({"t": rows}, y, **given)
    np.testing.assert_allclose(encoder.transform({"t": new}), naive(rows, y, weights, new))
    for fold in range(3):
        kept, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        expected = naive([rows[i] for i in kept], y[kept], weights[kept], [rows[i] for i in held])
        np.testing.assert_allclose(training[held, 1:], expected[:, 1:])


def test_exclude_self_reads_a_training_row_as_new_to_the_others():
    X = {"t": [["a", "b"], ["a"], ["c"], ["a", "d"], ["d"], []]}
    encoder = catenc.Encoder(["count(each(t), exclude_self=true, missing=-1)"])
    assert encoder.fit_transform(X).ravel().tolist() == [2, 2, 0, 1.5, 1, -1]
    weighted = encoder.fit_transform(X, sample_weight=[1, 2, 1, 4, 8, 1])
    assert weighted.ravel().tolist() == [6, 5, 0, 5.5, 4, -1]


def arrow(kind):
    return lambda rows: pa.array(rows, kind(pa.string()))


FORMS = {
    "tuples": lambda rows: [tuple(row) or None for row in rows],
    "sets": lambda rows: list(map(set, rows)),
    "reversed": lambda rows: [row[::-1] * 2 + [None] for row in rows],
    "arrays": lambda rows: pa.array(rows).to_pandas(),
    "arrow in pandas": lambda rows: pd.Series(rows, dtype=pd.ArrowDtype(pa.list_(pa.string()))),
    "polars": pl.Series,
    "categorical items": lambda rows: pl.Series(rows, dtype=pl.List(pl.Categorical)),
    "large": arrow(pa.large_list),
    "view": arrow(pa.list_view),
    "large view": arrow(pa.large_list_view),
    "fixed": lambda rows: pa.array([(r + [None] * 5)[:5] for r in rows], pa.list_(pa.string(), 5)),
    "sliced chunks": lambda rows: pa.chunked_array([pa.array(rows)[:77], pa.array(rows)[77:]]),
    "json": lambda rows: list(map(json.dumps, rows)),
    "repr": lambda rows: pd.Categorical(list(map(repr, rows))),
    "numpy text": lambda rows: [str(np.array(row)) for row in rows],
    "spark text": lambda rows: [f"[{', '.join(row)}]" for row in rows],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_list_gives_the_same_bits(form):
    rows, new, y = lists(3, 200), lists(4, 200), np.random.default_rng(5).normal(size=200)
    features = [*MEANS, "onehot(each(t), min_count=2)", "hash(each(t), buckets=4)"]
    expected = fit(features, {"t": rows}, y).transform({"t": new})
    model = pickle.loads(pickle.dumps(fit(features, {"t": FORMS[form](rows)}, y)))
    column = FORMS[form](new)
    assert np.array_equal(model.transform({"t": column}), expected)
    assert np.array_equal(model.transform({"t": column}, sparse_output=True).toarray(), expected)
    assert np.array_equal([model.encode_row([cell]) for cell in column], expected)


@pytest.mark.parametrize("keys", ["canonical", "exact"])
@pytest.mark.parametrize("form", ["categorical items", "view", "fixed", "sliced chunks"])
def test_long_arrow_columns_which_are_read_in_bulk_drop_the_same_members(form, keys):
    rows = [[*row, *["", " a", None][: i % 4]][:5] for i, row in enumerate(lists(12, 2000))]
    encoder = catenc.Encoder(["count(each(t))", "hash(each(t), buckets=9)"], keys=keys)
    expected = encoder.fit_transform({"t": rows})
    assert np.array_equal(encoder.fit_transform({"t": FORMS[form](rows)}), expected)


def test_threads_change_no_bit():
    rows = lists(6, 2000) * 40
    X = pa.table({"t": pa.array(rows), "s": ["|".join(row) for row in rows]})
    y = np.random.default_rng(7).normal(size=len(rows))
    features = ["target(each(t))", 'target(each(s, sep="|"))', "count(words(t))", "count(words(s))"]
    features += ["count(folded(s))", "hash(each(t), buckets=3)"]
    encoders = [catenc.Encoder(features, n_jobs=n) for n in (1, 3)]
    weights = np.arange(len(rows)) % 3
    one, many = (own.fit_transform(X, y, sample_weight=weights) for own in encoders)
    assert pickle.dumps(encoders[0].model_) == pickle.dumps(encoders[1].model_)
    assert np.array_equal(one, many)
    assert np.array_equal(one[:, [0, 2]], one[:, [1, 3]])


def fold(text):
    return " ".join(unicodedata.normalize("NFKC", text.casefold()).split())


def test_text_functions_equal_pythons():
    rng = np.random.default_rng(8)
    gaps = [" ", "  ", ", ", "\u00a0", "—", "\t!"]
    texts = [
        "".join(rng.choice(WORDS) + rng.choice(gaps) for _ in range(rng.integers(1, 30)))
        for _ in range(200)
    ]
    model = fit(["count(words(t))", "count(folded(t))", "count(prefix(t, 1))"], {"t": texts * 2})
    words = [set(re.findall(r"[^\W_]+", fold(text))) for text in texts]
    counts = Counter(word for own in words * 2 for word in own)
    assert set(model.categories("words(t)")) == set(counts)
    assert set(model.categories("folded(t)")) == set(map(fold, texts))
    assert set(model.categories("prefix(t, 1)")) == {text[0] for text in texts}
    values = model.transform({"t": texts})
    np.testing.assert_allclose(values[:, 0], [np.mean([counts[w] for w in own]) for own in words])
    assert np.array_equal([model.encode_row([text]) for text in texts], values)


def test_hash_equals_feature_hasher_in_memory_that_follows_the_entries():
    rows = lists(9, 3000)
    for buckets in (5, 2**30):
        feature = f"hash(each(t), buckets={buckets})"
        ours = catenc.Encoder([feature], sparse_output=True).fit_transform({"t": rows})
        named = [[f"t={member}" for member in set(row)] or ["none"] for row in rows]
        theirs = FeatureHasher(buckets, input_type="string").transform(named)
        assert ours.has_canonical_format
        assert ours.data.all()
        assert (ours != theirs.multiply([[len(row) > 0] for row in rows]).tocsr()).nnz == 0


def test_lists_need_each_and_each_needs_lists():
    for column in ([["a"]], pl.Series([["a"]])):
        with pytest.raises(TypeError, match=r'column "t" .* each\(\)'):
            fit(["count(t)"], {"t": column})
    with pytest.raises(TypeError, match=r'column "t" holds .* list'):
        fit(["count(t)"], {"t": ["a"]}).encode_row({"t": ["a"]})
    with pytest.raises(ValueError, match=r'row 1: .*"a\|b", which is not a list.*sep='):
        fit(["count(each(t))"], {"t": [None, "a|b"]})
    with pytest.raises(ValueError, match="inside each, bin needs its edges"):
        fit(["count(each(bin(t, 2)))"], {"t": [[1, 2]]})
    for nested in ([[["a"]]], pa.array([[["a"]]])):
        with pytest.raises(TypeError, match=r'column "t" .*list'):
            fit(["count(each(t))"], {"t": nested})


@pytest.mark.parametrize("weights", [None, np.linspace(0.5, 2, 2000)])
def test_warnings_neither_misfire_nor_miss(weights):
    rows, y = lists(10, 2000), np.arange(2000) % 2
    with warnings.catch_warnings(action="error"):
        model = (
            catenc.Encoder(["target(each(t))"]).fit({"t": rows}, y, sample_weight=weights).model_
        )
        model.transform({"t": lists(11, 2000)})
    assert not [
        found for found in model.audit({"t": lists(11, 2000)}) if found["level"] == "warning"
    ]
    for own in (model, pickle.loads(pickle.dumps(model))):
        with pytest.warns(catenc.CatencWarning, match="rows that the encoder was fitted on"):
            own.transform({"t": rows[::-1]})
    with pytest.warns(catenc.CatencWarning, match='members are unseen.*"new"'):
        model.transform({"t": [["a", "new"]] * 100})
