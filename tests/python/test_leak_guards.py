"""The target among the inputs, and folds that follow a key. Any warning not asked for fails."""

import catenc
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold

pytestmark = pytest.mark.filterwarnings("error::catenc.CatencWarning")
ROWS = 3000
QUICK = {"estimator": LogisticRegression(), "n_splits": 2}


@pytest.fixture
def sales():
    rng = np.random.default_rng(1)
    shop, month = rng.integers(0, 100, ROWS), rng.integers(0, 4, ROWS)
    names = {"shop": [f"s{i}" for i in shop], "month": [f"m{i}" for i in month]}
    return pd.DataFrame(names | {"lost": rng.random(ROWS) < 0.1 + 0.1 * month + 0.3 * (shop % 2)})


def only_warning(call, *arguments, **options):
    with pytest.warns(catenc.CatencWarning) as caught:
        result = call(*arguments, **options)
    (warning,) = [own for own in caught if own.category is catenc.CatencWarning]
    return result, str(warning.message)


def flipped(labels, share):
    return labels ^ (np.random.default_rng(2).random(len(labels)) < share)


SPELLINGS = {
    "bool": lambda y: y,
    "digits": lambda y: y.astype(int),
    "inverted": lambda y: 1.0 - y,
    "words": lambda y: np.where(y, "lost", "kept"),
    "answers": lambda y: np.where(y, np.resize(["Yes", "yes"], len(y)), "no"),
}
COPIES = SPELLINGS | {
    "ticks": lambda y: np.where(y, "x", None),
    "gaps": lambda y: np.where(np.arange(len(y)) % 9 == 0, None, np.where(y, "a", "b")),
}


@pytest.mark.parametrize("column", COPIES)
@pytest.mark.parametrize("target", SPELLINGS)
def test_the_target_is_known_in_any_spelling(sales, column, target):
    lost = sales.pop("lost").to_numpy()
    X, y = sales.assign(copy=COPIES[column](lost)), SPELLINGS[target](lost)
    encoder, said = only_warning(catenc.Encoder("auto").fit, X, y)
    assert '"copy" is the target' in said and "left out" in said
    assert encoder.features_ == catenc.Encoder("auto").fit(sales, y).features_
    by_hand = catenc.Encoder(["target(shop*copy, m=3)", "woe(copy*month)"])
    assert '"copy" is the target' in only_warning(by_hand.fit_transform, X, y)[1]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("spell", [lambda v: v / 10, np.log1p, lambda v: np.char.mod("c%d", v)])
def test_amounts_and_classes_as_keys(spell, weighted):
    rng = np.random.default_rng(0)
    values, weights = rng.integers(0, 40, ROWS), rng.random(ROWS) + 0.5 if weighted else None
    fit = catenc.TargetEncoder().fit
    _, said = only_warning(fit, {"v": values / 10}, spell(values), sample_weight=weights)
    assert '"v" is the target' in said


def test_auto_knows_a_changed_target_by_its_name(sales):
    y = flipped(sales["lost"], 0.3)
    for table, labels in [(sales, y), (pl.from_pandas(sales), pl.from_pandas(y.to_frame()))]:
        encoder, said = only_warning(catenc.Encoder("auto").fit, table, labels)
        assert '"lost" has the name of y' in said and "lost" not in encoder.model_.inputs
    assert "lost" in catenc.Encoder("auto", columns=["shop", "lost"]).fit(sales, y).model_.inputs


@pytest.mark.parametrize(
    "feature", ["count(lost)", "hash(shop*lost, buckets=4)", "count(shop, unit=lost)"]
)
def test_other_kinds_know_the_target_by_name(sales, feature):
    encoder = catenc.Encoder([feature, "target(month)"])
    for y in ("lost", sales["lost"]):
        assert '"lost" is the target' in only_warning(encoder.fit, sales, y)[1]
    encoder.fit(sales, sales["lost"].shift(1, fill_value=False))


def test_an_encoder_of_one_kind_warns_once(sales):
    for encoder in (catenc.OrdinalEncoder(), catenc.TargetEncoder()):
        assert '"lost" is the target' in only_warning(encoder.fit, sales, sales["lost"])[1]
    only_warning(catenc.Encoder(["count(lost)", "target(lost)"]).fit, sales, "lost")


@pytest.mark.parametrize("encoder", [catenc.CountEncoder(), catenc.Encoder("auto")])
def test_a_target_with_an_integer_label_is_not_encoded(sales, encoder):
    assert encoder.fit(sales.set_axis([7, 8, 9], axis=1), "9").model_.inputs == ["x0", "x1"]


def test_a_column_that_explains_nearly_everything(sales):
    near = sales.assign(state=flipped(sales["lost"], 0.015))
    encoder, said = only_warning(catenc.Encoder("auto").fit, near, "lost")
    assert '"state" alone explains 9' in said and "state" in encoder.model_.inputs
    catenc.Encoder("auto").fit(sales.assign(state=flipped(sales["lost"], 0.035)), "lost")


def test_honest_keys_are_not_the_target(sales):
    fit, lost = catenc.TargetEncoder().fit, sales["lost"].to_numpy()
    fit({"one_row_differs": np.append(lost[:-1], ~lost[-1])}, lost)
    fit({"too_few_rows": list("aaaaabbbbb")}, [0] * 5 + [1] * 5)
    fit({"finer": np.arange(ROWS) % 6}, np.arange(ROWS) % 2)
    fit({"constant": ["a"] * 50}, [1] * 50)
    fit({"duplicated_rows": np.arange(ROWS) // 3}, np.sqrt(np.arange(ROWS) // 3))
    fit({"seldom_known": np.where(np.arange(ROWS) < 100, lost, None)}, lost)


def test_evaluate_leaves_the_target_out(sales):
    table = sales.assign(lost=np.where(sales["lost"], "yes", "no"))
    report, said = only_warning(catenc.evaluate, table, sales["lost"].to_numpy(), **QUICK)
    assert "left out" in said and report.findings[0].startswith('Column "lost" is the target')
    assert report.table["score"].max() < 0.9
    options = QUICK | {"features": ["count(shop)"], "keep": ["copy"]}
    report, said = only_warning(catenc.evaluate, sales.eval("copy = lost * 1"), "lost", **options)
    assert '"copy"' in said and report.table["score"].max() < 0.9


def test_evaluate_knows_a_target_with_an_integer_label():
    table = pd.DataFrame({7: np.arange(400) % 9, 8: np.arange(400) % 2})
    report = catenc.evaluate(table, "8", "auto", **QUICK)
    assert "Encoded: x0\n" in repr(report)


def test_evaluate_warns_of_what_it_is_told_to_use(sales):
    table = sales.assign(copy=sales["lost"], near=flipped(sales["lost"], 0.01))
    for name, part in [("copy", "score too well"), ("near", "alone explains")]:
        assert part in only_warning(catenc.evaluate, table, "lost", [f"label({name})"], **QUICK)[1]


@pytest.mark.parametrize("role", ["folds", "groups"])
@pytest.mark.parametrize("weights", [None, np.resize([0.5, 1.5], ROWS)])
def test_folds_that_follow_a_key(sales, role, weights):
    encoder = catenc.Encoder(["target(shop*month)", "woe(month)", "target(month)", "target(shop)"])
    options = {role: "month", "sample_weight": weights}
    assert (
        'follow column "month"' in only_warning(encoder.fit_transform, sales, "lost", **options)[1]
    )
    catenc.Encoder(["target(shop)", "count(month)"]).fit_transform(sales, "lost", **options)


def test_folds_follow_sorted_rows_and_keys_within_groups():
    rows = np.arange(20_000)
    X, y = {"day": rows // 7}, np.random.default_rng(0).random(len(rows))
    only_warning(catenc.TargetEncoder(cv=KFold(5)).fit_transform, X, y)
    only_warning(catenc.TargetEncoder().fit_transform, X, y, groups=rows // 70)
    catenc.TargetEncoder(cv=KFold(5, shuffle=True, random_state=0)).fit_transform(X, y)


def test_folds_near_the_threshold():
    rng, rows = np.random.default_rng(0), np.arange(4000)
    encode, key, y = catenc.TargetEncoder().fit_transform, rows // 4, rng.random(4000)
    only_warning(encode, {"k": key}, y, folds=np.where(key < 80, rows, key) % 5)
    encode({"k": key}, y, folds=np.where(key < 120, rows, key) % 5)
    encode({"one_large_key_spans_them": np.minimum(key, 400)}, y, folds=key % 5)
    encode({"lopsided_folds": rows // 2}, y, folds=rng.random(4000) < 0.02)
    encode({"too_few_rows": list("aabb")}, [0, 1, 1, 0], folds=[0, 0, 1, 1])


@pytest.mark.parametrize("cv", [5, GroupKFold(4)])
def test_auto_gives_no_mean_where_folds_follow(sales, cv):
    encoder = catenc.Encoder("auto", cv=cv)
    encoder.fit_transform(sales, "lost", groups=sales["month"].to_numpy())
    assert [own for own in encoder.features_ if "month" in own] == ["count(month, log=true)"]
    assert "target(shop, unknown=rare)" in encoder.features_


@pytest.mark.parametrize("year", range(2015, 2025))
def test_any_two_groups_may_follow_a_key(sales, year):
    """Some of these pairs hash into one fold, which is then parted."""
    X = sales.assign(year=(year + np.arange(ROWS) % 2).astype(str))
    groups = X["year"].to_numpy()
    only_warning(catenc.Encoder(["target(year)"]).fit_transform, X, "lost", groups=groups)
    catenc.Encoder("auto").fit_transform(X, "lost", groups=groups)


def test_auto_passes_over_a_cross_that_folds_follow():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 12, (2, ROWS))
    X, y = {"a": a, "b": b}, rng.normal(size=(12, 12))[a, b] + rng.normal(size=ROWS)
    encoder = catenc.Encoder("auto", columns=["a", "b"])
    assert any("a*b" in own for own in encoder.fit(X, y).features_)
    assert not any("a*b" in own for own in encoder.fit(X, y, groups=12 * a + b).features_)
