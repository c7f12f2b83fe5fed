"""HistoryEncoder, whose oracle is one replay of the whole table."""

import inspect
import pickle
import runpy
from pathlib import Path

import catenc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks as checks
from threadpoolctl import threadpool_limits

pytestmark = pytest.mark.filterwarnings("error::catenc.CatencWarning")

FEATURES = ["count(k, window=[3, 20])", "sum(k, of=x)", "target(k, window=30, prior=0)"]
RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {"k": RNG.choice(list("abc"), 200), "x": RNG.random(200), "t": np.arange(200) // 7}
)
X = X.assign(y=RNG.integers(0, 2, 200), known=X["t"] + RNG.integers(0, 9, 200), txn=range(200))


def encoder(**options):
    return catenc.HistoryEncoder(FEATURES, "t", **{"label": "y", "label_time": "known"} | options)


def replay(events, **options):
    return catenc.History(FEATURES, "t", label_time="known", **options).replay(events, "y")


@pytest.mark.parametrize("options", [{}, {"ties": "arrival"}, {"id": "txn", "unlabelled": 0}])
def test_folds_that_part_equal_times_equal_one_replay(options):
    whole = replay(X, **options)
    for train, test in TimeSeriesSplit(5).split(X):
        fitted = encoder(**options)
        np.testing.assert_array_equal(fitted.fit_transform(X.iloc[train]), whole[train])
        before = pickle.dumps(fitted)
        np.testing.assert_array_equal(fitted.transform(X.iloc[test]), whole[test])
        assert pickle.dumps(fitted) == before
        np.testing.assert_array_equal(pickle.loads(before).transform(X.iloc[test]), whole[test])
        assert fitted.history_.serve(X.iloc[test[0]]) == whole[test[0]].tolist()


def test_late_rows_are_split_by_their_arrival():
    events = X.assign(seen=X["t"] * 10, t=X["t"] - RNG.integers(0, 4, 200))
    options = {"lateness": 5, "arrival_time": "seen", "max_jump": 9}
    fitted = encoder(**options).fit(events[:100])
    np.testing.assert_array_equal(fitted.transform(events[100:]), replay(events, **options)[100:])
    with pytest.raises(ValueError, match=r'"seen".* TimeSeriesSplit'):
        fitted.transform(events[90:])


@pytest.mark.parametrize("options", [{}, {"unlabelled": 0}, {"positive": 1}])
def test_without_the_label_column_new_labels_never_count(options):
    expected = replay(X.assign(known=X["known"].where(X.index < 100)), **options)[100:]
    by_y = encoder(label=None, **options).fit(X[:100], X["y"][:100])
    np.testing.assert_array_equal(by_y.transform(X[100:]), expected)
    by_name = encoder(**options).fit(X[:100])
    np.testing.assert_array_equal(by_name.transform(X[100:][["k", "x", "t"]]), expected)


def test_no_label_reaches_a_row_before_it_is_known():
    flipped = X.assign(y=X["y"].where(X["known"] < 20, 1 - X["y"]))
    one, other = (encoder().fit(own[:120]).transform(own[120:]) for own in (X, flipped))
    is_early = X["t"][120:] <= 20
    assert (one == other)[is_early].all() and (one != other)[~is_early].any()


@pytest.mark.parametrize("options", [{}, {"lateness": 99}, {"late": "drop"}, {"id": "txn"}])
def test_rows_from_before_the_fits_end_are_refused(options):
    with pytest.raises(ValueError, match="TimeSeriesSplit"):
        encoder(**options).fit(X).transform(X)


@pytest.mark.parametrize(
    "container",
    [
        pl.from_pandas,
        pa.table,
        lambda frame: pl.from_pandas(frame).lazy(),
        lambda frame: frame.to_dict("records"),
        lambda frame: iter([frame[:30], frame[30:]]),
    ],
)
def test_any_table_with_dates(container):
    dated = X.assign(
        **{name: pd.to_datetime(X[name], unit="h", utc=True) for name in ("t", "known")}
    )
    fitted = encoder().set_params(features="target(k, window=30h, prior=0)")
    fitted.fit(container(dated[:100]))
    np.testing.assert_array_equal(fitted.transform(container(dated[100:])), replay(X)[100:, 3:])
    with pytest.raises(ValueError, match="TimeSeriesSplit"):
        fitted.transform(container(dated[90:]))


def test_bad_use_is_named():
    with pytest.raises(NotFittedError):
        encoder().transform(X)
    with pytest.raises(ValueError, match="needs y"):
        encoder(label=None).fit(X)
    with pytest.raises(TypeError, match="must name a column"):
        encoder(label=X["y"]).fit(X)
    with pytest.raises(ValueError, match='row 0: the time "soon" in column "t"'):
        encoder().fit(X).transform(X.assign(t="soon"))
    for feature in ("count(y)", "mean(k, of=y)"):
        with pytest.warns(catenc.CatencWarning, match="is the label"):
            encoder().set_params(features=feature).fit(X)
    assert encoder().fit(X).transform(X[:0]).shape == (0, 4)


@pytest.mark.parametrize("routes", [False, True])
def test_in_a_search_with_frames_out(routes):
    columns = make_column_transformer((encoder(), list(X)), ("passthrough", ["x"]))
    steps = make_pipeline(columns, LogisticRegression()).set_output(transform="pandas")
    grid = {"columntransformer__historyencoder__ties": ["none", "arrival"]}
    with sklearn.config_context(enable_metadata_routing=routes):
        search = GridSearchCV(steps, grid, cv=TimeSeriesSplit(2), error_score="raise")
        frame = search.fit(X[:150], X["y"][:150]).best_estimator_[0].transform(X[150:])
    assert list(frame.index) == list(range(150, 200))
    names = [name.partition("__")[2] for name in frame]
    assert names == ["k_count_3", "k_count_20", "k_x_sum", "k_target", "x"]


def test_it_has_every_option_of_a_history():
    options = inspect.signature(catenc.History).parameters
    own = inspect.signature(catenc.HistoryEncoder).parameters
    assert {name: own[name].default for name in own if name != "label"} == {
        name: option.default for name, option in options.items()
    }
    assert clone(encoder(id="txn")).get_params() == encoder(id="txn").get_params()


@pytest.mark.parametrize(
    "check",
    [
        checks.check_estimator_cloneable,
        checks.check_estimator_repr,
        checks.check_no_attributes_set_in_init,
        checks.check_get_params_invariance,
        checks.check_set_params,
        checks.check_dont_overwrite_parameters,
        checks.check_estimators_overwrite_params,
        checks.check_estimators_fit_returns_self,
        checks.check_fit_check_is_fitted,
        checks.check_n_features_in,
        checks.check_transformers_unfitted,
        checks.check_get_feature_names_out_error,
    ],
)
def test_the_checks_of_scikit_learn_that_do_not_transform_the_past(check):
    check("HistoryEncoder", catenc.HistoryEncoder("count(x0)", time="x0"))


def test_the_flights_example_gains():
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "flight_delays.py")
    flights = example["read_flights"](6000)
    with threadpool_limits(1):  # trees' threads spin on a busy machine
        without, with_one = (example["mean_auc"](flights, own, splits=2) for own in (False, True))
    assert with_one > without + 0.02
