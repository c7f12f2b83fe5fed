"""What `evaluate` takes for a set, a column and an unseen key, and how it shows its verdicts."""

import inspect
import re

import catenc
import numpy as np
import pandas as pd
import polars as pl
import pytest
from catenc._evaluation.columns import holds_times
from catenc._evaluation.findings import Scenario, percent, signed
from catenc._evaluation.scenarios import SLICES
from catenc._evaluation.scores import Estimate
from sklearn import preprocessing
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from test_evaluate import cell, orders


def chance_of_truth(model, X, y):
    """scikit-learn's scorers spend far longer on checking their input."""
    return model.predict_proba(X)[np.arange(len(y)), y].mean()


QUICK = {"estimator": LogisticRegression(), "n_splits": 2, "scoring": chance_of_truth}
ONE_HOT = preprocessing.OneHotEncoder(handle_unknown="ignore")
SCALER = preprocessing.StandardScaler()
NUMBERS = make_column_selector(dtype_include=float)
# Each with the columns that it should be given.
TRANSFORMERS = {
    "own": (catenc.TargetEncoder(), ["shop"]),
    "woe": (catenc.WOEEncoder(), ["shop"]),
    "sparse": (ONE_HOT, ["shop"]),
    "pipeline": (
        make_pipeline(catenc.Encoder(["target(shop)", "count(t)"]), SCALER),
        ["shop", "t"],
    ),
    "union": (make_union(catenc.CountEncoder(log=True), ONE_HOT), ["shop"]),
    "by name": (make_column_transformer((ONE_HOT, ["shop"]), (SCALER, ["x"])), ["shop", "x"]),
    "by rule": (make_column_transformer((SCALER, NUMBERS), remainder=ONE_HOT), ["shop", "x", "t"]),
}


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas])
def test_any_transformer_is_scored_as_by_hand(container):
    train, test = (orders(500, seed).drop(columns="row") for seed in (0, 1))
    # Elsewhere than in pandas, whole numbers come as floats, so the rule would choose t too.
    chosen = {k: v for k, v in TRANSFORMERS.items() if container is pd.DataFrame or k != "by rule"}
    sets = {name: transformer for name, (transformer, _) in chosen.items()}
    found = catenc.evaluate(container(train), "y", sets, test=(container(test), "y"), **QUICK)
    for name, (transformer, columns) in chosen.items():
        model = make_pipeline(clone(transformer), LogisticRegression()).fit(
            train[columns], train["y"]
        )
        by_hand = chance_of_truth(model, test[columns], test["y"])
        assert cell(found, name)["score"] == pytest.approx(by_hand, abs=1e-4), name
        assert not hasattr(transformer, "n_features_in_")
    assert set(found.audits) == {"own", "woe"} and 'Unseen by: "shop"' in str(found)


def test_a_transformer_is_fitted_afresh_on_training_rows_and_never_meets_the_target():
    calls = []

    class Spy(TransformerMixin, BaseEstimator):
        def fit(self, X, y):
            assert not hasattr(self, "rows_") and list(X) == ["shop", "x", "t", "row"]
            self.rows_ = set(X["row"])
            return self

        def transform(self, X):
            calls.append((self.rows_, set(X["row"])))
            return X[["x"]]

    catenc.evaluate(
        orders(200), "y", make_column_transformer((Spy(), make_column_selector())), **QUICK
    )
    assert [fitted == met for fitted, met in calls] == [True, False, True, False]
    assert all(len(fitted) == 100 and not fitted & met for fitted, met in calls[1::2])


def test_classes_are_not_averaged_inside_a_pipeline():
    table = orders(400)
    classes = table["shop"].str[1:].astype(int).to_numpy() % 3
    sets = {"piped": make_pipeline(catenc.TargetEncoder()), "listed": ["target(shop)"]}
    found = catenc.evaluate(table, classes, sets, target_type="multiclass", **QUICK)
    assert cell(found, "piped")["score"] == cell(found, "listed")["score"]


def test_a_history_encoder_is_scored_as_its_features_are():
    features = ["target(shop, window=30, prior=0.5)"]
    sets = {"step": catenc.HistoryEncoder(features, "t", label="y"), "listed": features}
    found = catenc.evaluate(orders(), "y", sets, time="t", **QUICK)
    assert (
        cell(found, "step")["score"]
        == cell(found, "listed")["score"]
        > cell(found, "no feature")["score"] + 0.02
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (catenc.TargetEncoder, r"write TargetEncoder\(\)"),
        (make_pipeline(ONE_HOT, LogisticRegression()), r"pipeline\[:-1\]"),
        ([ONE_HOT, SCALER], "a set is one transformer"),
        (make_column_transformer((ONE_HOT, [0])), "list their names"),
        (make_column_transformer((SCALER, ["y"])), "is the target"),
        (preprocessing.FunctionTransformer(), "must give numbers"),
        (preprocessing.OneHotEncoder(), 'in the set "mine"'),
        (catenc.HistoryEncoder(["count(shop)"], "t"), "needs a split by time"),
    ],
)
def test_a_transformer_that_cannot_be_scored_says_why(given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        catenc.evaluate(orders(200), "y", {"mine": given}, **QUICK)


@pytest.mark.parametrize(
    "text",
    [
        *("09/22/1986", "22.9.1986", "9/22/86", "1986-09-22", "1986-09-22T10:00:01.5+02:00"),
        *("22-Sep-86", "September 22, 1986", "9/22/1986 1:05 PM", "09:40"),
    ],
)
def test_dates_are_told_from_categories(text):
    assert holds_times(pd.Series([text] * 20 + [None, "", "unknown"]))
    assert not holds_times(pd.Series([text, "10.1.12", "18-29", "555-12-1986", "May", "1986"]))
    assert not holds_times(pd.Series(["10.1.12", "12-10-11"]))


def test_dates_and_numbers_with_gaps_are_not_among_the_usual_columns():
    table = orders(300)
    days = pd.Timestamp("1986-09-22") + pd.to_timedelta(table["row"] // 2, "D")
    table = table.assign(
        day=days, hired=days.dt.strftime("%m/%d/%Y"), delay=[*map(str, range(299)), "NA"]
    )
    table = table.assign(
        month=days.dt.to_period("M"), tags=[["a"]] * 300, till=(table["t"] % 3).astype("category")
    )
    said = str(catenc.evaluate(table, "y", catenc.CountEncoder(), **QUICK))
    assert "Encoded: shop, till\nLeft out as dates: day, hired, month\n" in said
    assert "Left out as numbers: x, t, row, delay\n" in said and 'Unseen by: "shop"' in said


def test_a_raw_date_is_pointed_out_and_is_not_what_makes_a_row_unseen():
    table = orders(400).assign(kind=lambda rows: rows["row"] % 3)
    table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(table["t"], "D")
    found = catenc.evaluate(table, "y", ["count(day)", "count(kind)"], time="day", **QUICK)
    assert 'Unseen by: "kind"' in str(found) and "as in weekday(day)" in found.findings[-1]


def test_no_seed_is_the_seed_0_and_one_set_is_not_called_the_best():
    found = [
        catenc.evaluate(orders(400), "y", ["target(shop)"], random_state=seed, **QUICK).findings
        for seed in (None, 0)
    ]
    assert found[0] == found[1] and '"features" is better than the baseline' in found[0][0]


def test_small_figures_are_not_rounded_away():
    assert [signed(x) for x in (0, 0.0084, -0.00003, 2e-9)] == [
        "+0.000",
        "+0.008",
        "-0.00003",
        "+2e-09",
    ]
    shares = (0, 0.0003, 0.083, 0.25, 0.999, 1)
    assert list(map(percent, shares)) == ["0%", "0.03%", "8.3%", "25%", "99.9%", "100%"]


@pytest.mark.parametrize(
    ("features", "key"),
    [
        (["count(shop*hour(ts))", "count(bin(cents, 4))"], "shop"),
        (["sum(shop, of=cents, window=1d)", "count(hour(ts), window=1d)"], "shop"),
        (["count(hour(ts))", "count(weekday(ts))"], "hour(ts)"),
        (["count(bin(cents, 4))"], "bin(cents, 4)"),
    ],
)
def test_the_unseen_key_is_one_that_a_feature_looks_up(features, key):
    table = orders(400).assign(cents=lambda rows: rows["row"] // 2)
    table["ts"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(table["cents"], "h")
    found = catenc.evaluate(table, "y", features, time="ts", **QUICK)
    assert f'Unseen by: "{key}"' in str(found) and "holds dates" not in str(found)
    assert all(f'"{key}"' in axes.get_xlabel() for axes in found.plot().axes)


def test_the_range_that_is_shown_is_the_one_that_decides():
    noise = np.linspace(-1, 1, 16)
    noise *= 0.006 / Estimate(0, noise).margin()
    gaps = {"no feature": 0, "near": 0.008, "good": 0.02, "bad\x1b": -0.008}
    scores = {name: Estimate(0.7 + gap, noise * bool(gap)) for name, gap in gaps.items()}
    rows, reasons = dict.fromkeys(SLICES, 99), dict.fromkeys(SLICES, "")
    scenario = Scenario(0.25, 0.25, rows, reasons, dict.fromkeys(SLICES, scores))
    report = catenc.Report([scenario], list(gaps), "auc", {"Encoded": "a\u202e"}, {}, {}, "k\x1b")
    assert '"near" is no clear gain over the baseline (+0.008, range -0.003 to +0.014)' in (
        " ".join(report.findings)
    )
    assert "99.8%" in cell(report, "near", share=0.25)["note"]
    page = report.to_html()
    shown = re.findall(r"(better|worse|unclear)</small><small>(\S+) to (\S+)</small>", page)
    assert {(verdict, low[0], high[0]) for verdict, low, high in shown} == {
        ("better", "+", "+"),
        ("unclear", "-", "+"),
        ("worse", "-", "-"),
    }
    assert not set("\x1b\u202e") & set(page + str(report)) and r"bad\x1b" in page
    (axes,) = report.plot().axes
    assert axes.lines[1].get_ydata() == pytest.approx([0.008] * 5)
    assert axes.collections[0].get_segments()[0][:, 1] == pytest.approx([-0.003, 0.014], abs=6e-4)


def test_evaluate_is_listed():
    assert {"evaluate", "Report"} <= dict(inspect.getmembers(catenc)).keys()
