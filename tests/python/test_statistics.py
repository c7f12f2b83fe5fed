"""The statistics against a naive oracle in exact fractions, and against pandas."""

import math
import pickle
import random
import warnings
from collections import Counter, defaultdict
from fractions import Fraction

import catenc
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

KINDS = ["sum", "mean", "std", "min", "max", "median", "quantile"]
RARE = object()


def statistic(kind, values, q):
    """None where the values are too few."""
    values = sorted(values)
    exact = [Fraction(value) for value in values]
    if len(values) < (2 if kind == "std" else 1):
        return None
    if kind in ("sum", "mean"):
        return float(sum(exact) / (len(values) if kind == "mean" else 1))
    if kind == "std":
        mean = sum(exact) / len(values)
        return math.sqrt(sum((value - mean) ** 2 for value in exact) / (len(values) - 1))
    position = {"min": 0, "max": 1, "median": 0.5, "quantile": q}[kind] * (len(values) - 1)
    low, high = values[math.floor(position)], values[math.ceil(position)]
    return (low + high) / 2 if position % 1 == 0.5 else low + (high - low) * (position % 1)


def oracle(kind, options, rows, left_out=None):
    """A function of a row's members. Each row is (members, value, whole weight, fold)."""
    counts = Counter()
    for members, _, weight, _ in rows:
        counts.update(dict.fromkeys(members, weight))
    seen = {key for key, count in counts.items() if count > 0}
    rare = {key for key in seen - {None} if counts[key] < options.get("min_count", 0)}
    values, pool = defaultdict(list), []
    for members, value, weight, fold in rows:
        if value is None or fold == left_out or (members == [None] and "missing" in options):
            continue
        pool += [value] * weight
        for key in members:
            values[RARE if key in rare else key] += [value] * weight
    in_view = {key for row in rows if row[2] > 0 and row[3] != left_out for key in row[0]}
    q = options.get("q")
    of_pool = 0.0 if kind == "sum" else statistic(kind, pool, q)
    of_pool = math.nan if of_pool is None else of_pool

    def of_key(key):
        if key is None and "missing" in options:
            return options["missing"]
        is_absent = key not in seen or (
            left_out is not None and key not in rare and not values[key]
        )
        if is_absent and options.get("unknown") == "rare" and rare:
            key = RARE
        elif key not in seen and options.get("unknown") == -9:
            return -9
        own = statistic(kind, values[RARE if key in rare else key], q)
        return of_pool if own is None else own

    def of_row(members):
        known = [key for key in members if key in in_view] or members
        return math.fsum(map(of_key, known)) / len(known)

    return of_row


def random_case(seed, has_members=False):
    rng = random.Random(seed)
    draw = rng.choice(
        [
            lambda: rng.randrange(-5, 6),
            lambda: rng.gauss(0, 1) * 10 ** rng.randrange(6),
            lambda: 1e9 + rng.randrange(100) / 8,
            lambda: rng.choice([0.1, 0.1, 0.1, -0.0]),
        ]
    )
    of_target, is_weighted = rng.random() < 0.5, rng.random() < 0.4
    rows = []
    for i in range(rng.choice([30, 120])):
        members = [f"k{int(rng.expovariate(0.3))}" for _ in range(rng.randrange(1, 4))]
        members = [None] if i > 5 and rng.random() < 0.1 else list(dict.fromkeys(members))
        value = None if not of_target and rng.random() < 0.2 else draw()
        weight = rng.choice([0, 1, 2, 4]) if is_weighted and i > 5 else 1
        rows.append((members if has_members else members[:1], value, weight, i % 3))
    options = rng.choice([{}, {"min_count": 4}]) | rng.choice([{}, {"missing": -7}])
    options |= rng.choice([{}, {"unknown": "rare"}, {"unknown": -9}])
    return rows, options, of_target, is_weighted


def as_table(rows):
    table = {"key": ["|".join(key or "" for key in row[0]) for row in rows]}
    table["x"] = pa.array([row[1] for row in rows], pa.float64())
    return pa.table(table | {"w": [row[2] for row in rows], "fold": [row[3] for row in rows]})


@pytest.mark.filterwarnings("ignore::catenc.CatencWarning")
@pytest.mark.parametrize("has_members", [False, True])
@pytest.mark.parametrize("seed", range(25))
def test_every_statistic_equals_the_oracle(seed, has_members):
    rows, shared, of_target, is_weighted = random_case(seed, has_members)
    each = {kind: shared | ({"q": 0.37} if kind == "quantile" else {}) for kind in KINDS}
    key = ('each(key, sep="|")' if has_members else "key") + ("" if of_target else ", of=x")
    features = [
        f"{kind}({key}{''.join(f', {name}={value}' for name, value in options.items())})"
        for kind, options in each.items()
    ]
    roles = {"folds": "fold", "sample_weight": "w" if is_weighted else None}
    table, y = as_table(rows), "x" if of_target else None
    encoder = catenc.Encoder(features)
    training = encoder.fit_transform(table, y, **roles)
    questions = [(members, 0, 1, 0) for members, *_ in rows[:20]] + [(["new"], 0, 1, 0)]
    served = encoder.transform(as_table(questions))

    def check(values, expected):
        # A mean of members rounds again, by as much as the largest of them allows.
        slack = 1e-15 * max(abs(row[1] or 0) for row in rows) * len(rows) * has_members
        np.testing.assert_allclose(values, expected, rtol=0, atol=slack)

    counted = [i for i, row in enumerate(rows) if row[2] > 0]
    for column, (kind, options) in enumerate(each.items()):
        whole = oracle(kind, options, rows)
        check(served[:, column], [whole(row[0]) for row in questions])
        views = [oracle(kind, options, rows, fold) if of_target else whole for fold in range(3)]
        check(training[counted, column], [views[rows[i][3]](rows[i][0]) for i in counted])

    grown, merged = catenc.Tally(features), catenc.Tally(features)
    for start in range(0, len(rows), 13):
        grown = pickle.loads(pickle.dumps(grown.add(table[start : start + 13], y, **roles)))
        merged.merge(catenc.Tally(features).add(table[start : start + 13], y, **roles))
    assert pickle.dumps(grown) == pickle.dumps(catenc.Tally(features).add(table, y, **roles))
    for tally in (grown, merged):
        np.testing.assert_array_equal(tally.freeze().transform(as_table(questions)), served)


def test_they_follow_pandas_on_many_rows_and_threads():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"k": rng.zipf(1.3, 200_000) % 5000, "x": rng.lognormal(size=200_000)})
    frame.loc[rng.random(len(frame)) < 0.1, "x"] = np.nan
    features = [f"{kind}(k, of=x{', q=0.9' * (kind == 'quantile')})" for kind in KINDS]
    values = catenc.Encoder(features, n_jobs=1).fit_transform(frame)
    np.testing.assert_array_equal(catenc.Encoder(features, n_jobs=16).fit_transform(frame), values)
    for column, kind in enumerate(KINDS):
        q = [0.9] * (kind == "quantile")
        expected = frame.groupby("k").x.transform(kind, *q).fillna(getattr(frame.x, kind)(*q))
        np.testing.assert_allclose(values[:, column], expected, rtol=1e-13)


@pytest.mark.parametrize("options", ["", ", m=3", ", missing=nan, unknown=rare", ", min_count=9"])
@pytest.mark.parametrize("weights", [None, "w"])
def test_a_second_target_is_encoded_as_a_first_one_is(options, weights):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"k": rng.choice([*"abcdefghijklmnopqrstuvwxyz", None], 300)})
    table = table.assign(y=rng.random(300), z=rng.random(300) < 0.3, w=rng.random(300) + 0.5)
    both = catenc.Encoder([f"target(k{options})", f"target(k, of=z{options})", "woe(k, of=z)"])
    alone = catenc.Encoder([f"target(k{options})", "woe(k)"])
    np.testing.assert_array_equal(
        both.fit_transform(table, "y", sample_weight=weights)[:, 1:],
        alone.fit_transform(table, "z", sample_weight=weights),
    )
    assert both.model_.inputs == ["k"]


def test_a_second_target_skips_its_gaps_and_needs_no_first():
    table = {"k": list("aaabb"), "z": [1, None, 0, 1, 1]}
    model = catenc.Tally(["target(k, of=z, m=1)"]).add(table).freeze()
    assert model.encode_row(["a"]) == [(1 + 0.75) / 3]


@pytest.mark.parametrize(
    ("features", "y"),
    [("{}(k)", "y"), ("{}(k, of=y)", "y"), ("{}(k, of=y), target(k, of=y)", None)],
)
@pytest.mark.parametrize("kind", KINDS[:-1])
def test_no_statistic_of_a_target_sees_its_own_fold(kind, features, y):
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"k": rng.integers(20, size=200), "y": rng.normal(size=200)})
    folds = np.arange(200) % 4
    before = catenc.Encoder(features.format(kind)).fit_transform(table, y, folds=folds)
    table.loc[folds == 0, "y"] = 1e12 * rng.normal(size=50)
    after = catenc.Encoder(features.format(kind)).fit_transform(table, y, folds=folds)
    np.testing.assert_array_equal(after[folds == 0], before[folds == 0])
    assert not np.array_equal(after, before)


def test_small_equal_weights_leave_a_quantile_as_it_is():
    table = {"k": ["a"] * 4, "x": [1, 2, 4, 8]}
    encoder = catenc.Encoder("median(k, of=x), quantile(k, of=x, q=1)")
    assert encoder.fit_transform(table, sample_weight=[2**-6] * 4)[0].tolist() == [3, 8]


@pytest.mark.parametrize(
    ("y", "options", "mean"),
    [(["yes", "no", "no"], {}, 1 / 3), (["in", "out", "in"], {"positive": "in"}, 2 / 3)],
)
def test_two_classes_count_as_1_and_0(y, options, mean):
    tally = catenc.Tally(["mean(k)"], **options).add({"k": ["a"] * 3}, y)
    assert tally.freeze().encode_row(["a"]) == [mean]


@pytest.mark.parametrize(
    ("feature", "x", "message"),
    [
        ("sum(k, of=x)", ["1", "oops", "2"], r'row 1: column "x".*"k_x_sum".*"oops".*not a number'),
        ("max(k, of=x)", [1, 2, math.inf], r"row 2: .*infinite"),
        ("std(k, of=x)", [1e200, 1, 2], r"row 0: .*1e90"),
        ("woe(k, of=x)", [0, 1, 2], r"row 2: .*binary"),
        ("target(k, of=x)", [None] * 3, "pool .* is empty"),
        ("median(k)", ["a", "b", "c"], r'needs numbers.*"a"'),
        ("quantile(k, of=x)", [1, 2, 3], "needs q"),
        ("quantile(k, of=x, q=90)", [1, 2, 3], "from 0 to 1"),
        ("sum(k, of=x, unknown=prior)", [1, 2, 3], "sum has no prior"),
    ],
)
def test_bad_measures_are_named(feature, x, message):
    with pytest.raises(ValueError, match=message):
        catenc.Encoder([feature]).fit({"k": ["a"] * 3, "x": x}, None if "of=" in feature else x)


@pytest.mark.parametrize(
    ("feature", "x", "arguments", "message"),
    [
        ("mean(k, of=x)", [1, 5, 2, 8], {"y": np.array([1, 5, 2, 8])}, "equals the target"),
        ("mean(k, of=x)", [1, 5, 2, 8], {"y": np.array([1, 5, 2, 9])}, None),
        ("median(k, of=x)", [None] * 4, {}, "no number"),
        ("std(k, of=x)", [1, 5, 2, 8], {"sample_weight": [0.01] * 4}, "mean weight"),
    ],
)
def test_doubtful_measures_warn(feature, x, arguments, message):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        catenc.Encoder([feature]).fit_transform({"k": list("aabb"), "x": x}, **arguments)
    assert [message in str(warning.message) for warning in caught] == [True] * bool(message)


def test_a_stream_that_fails_leaves_every_accumulator_as_it_was():
    features = [f"{kind}(k, of=x)" for kind in KINDS[:-1]] + ["target(k, of=x)"]
    rows = pa.table({"k": np.arange(400) % 97, "x": np.arange(400.0)})
    tally = catenc.Tally(features).add(rows)
    before = pickle.dumps(tally)
    parts = [
        {"k": [3, 500], "x": [0.1, 0.2], "w": [1, 0.5]},
        {"k": [4], "x": [math.inf], "w": [1.0]},
    ]
    for weights in (None, "w"):
        batches = [pa.record_batch(part) for part in parts]
        with pytest.raises(ValueError, match="infinite"):
            tally.add(
                pa.RecordBatchReader.from_batches(batches[0].schema, batches), sample_weight=weights
            )
        assert pickle.dumps(tally) == before


@pytest.mark.parametrize("y_kind", ["numbers", "classes"])
def test_members_are_shrunk_toward_the_mean_of_the_rows(y_kind):
    rng = np.random.default_rng(3)
    tags = [list(rng.choice(12, rng.integers(1, 5), replace=False)) for _ in range(200)]
    y = np.array([rng.random() < (len(own) + own[0]) / 16 for own in tags]).astype(float)
    labels = y if y_kind == "numbers" else np.where(y == 1, "yes", "no")
    model = catenc.Encoder("target(each(t)), frequency(each(t))").fit({"t": tags}, labels).model_
    members = pd.DataFrame({"t": tags, "y": y}).explode("t").astype({"t": int})
    m = catenc.Encoder("target(t)").fit(members, "y").model_.summary()[0]["m"]
    n, s = members.groupby("t").y.agg(["size", "sum"]).T.to_numpy()
    expected = np.column_stack([(s + m * y.mean()) / (n + m), n / len(tags)])
    np.testing.assert_allclose(model.transform({"t": [[tag] for tag in range(12)]}), expected)
