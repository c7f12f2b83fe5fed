"""scikit-learn's habits."""

import copy
import pickle
import warnings

import catenc
import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from containers import CONTAINERS, assert_same_bits, file_of, generated
from pyarrow import Table
from sklearn import model_selection as selection
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

pytestmark = pytest.mark.filterwarnings("error::catenc.CatencWarning")

FRAME = generated(300).set_axis(np.arange(300)[::-1] * 2)
X, Y, GROUPS = FRAME[["shop", "city"]], FRAME["bought"], FRAME["user"]
FEATURES = ["count(city)", "target(shop, m=5)"]


def training_values(*arguments, cv=5, **columns):
    return catenc.Encoder(FEATURES, cv=cv).fit_transform(*(arguments or (X, Y)), **columns)


class Recorder(LogisticRegression):
    def fit(self, X, y):
        self.seen_ = X
        return super().fit(X, y)


def pipeline(encoder=None):
    return make_pipeline(encoder or catenc.Encoder(FEATURES), Recorder(solver="liblinear"))


def test_a_pipeline_trains_on_out_of_fold_values():
    assert_same_bits(pipeline().fit(X, Y)[-1].seen_, training_values())


@pytest.mark.filterwarnings("ignore::catenc.CatencWarning")
def test_a_useless_column_predicts_nothing():
    random = np.random.default_rng(0)
    noise, y = {"id": random.integers(0, 2000, 6000)}, random.integers(0, 2, 6000)
    encoder = catenc.TargetEncoder(m=1)
    assert roc_auc_score(y, encoder.fit_transform(noise, y)) == pytest.approx(0.5, abs=0.03)
    with pytest.warns(catenc.CatencWarning, match="their own labels"):
        assert roc_auc_score(y, encoder.transform(noise)) > 0.75


def test_each_training_fold_builds_its_own_map():
    cv = selection.KFold(3)
    result = selection.cross_validate(pipeline(), X, Y, cv=cv, return_estimator=True)
    for fitted, (train, _) in zip(result["estimator"], cv.split(X), strict=True):
        alone = catenc.Encoder(FEATURES).fit(X.iloc[train], Y.iloc[train])
        assert file_of(fitted[0].model_) == file_of(alone.model_)


def test_worker_processes_give_the_same_scores():
    scores = [selection.cross_val_score(pipeline(), X, Y, cv=2, n_jobs=n) for n in (1, 2)]
    assert_same_bits(*scores)


def test_a_grid_search_reaches_m():
    grid = {"targetencoder__m": [1e9, np.int64(3), np.float32(0.5), "auto"]}
    search = selection.GridSearchCV(pipeline(catenc.TargetEncoder()), grid, scoring="roc_auc")
    search.fit(X, Y)
    assert search.best_params_["targetencoder__m"] != 1e9
    assert len(set(search.cv_results_["mean_test_score"])) == 4


def test_a_column_transformer_keeps_names_and_the_index():
    steps = [("t", catenc.TargetEncoder(m=5), ["shop"]), ("c", catenc.CountEncoder(), ["city"])]
    both = ColumnTransformer(steps, verbose_feature_names_out=False).set_output(transform="pandas")
    result = both.fit_transform(FRAME, Y)
    assert list(result) == list(both.get_feature_names_out()) == ["shop_target", "city_count"]
    assert result.index.equals(FRAME.index)
    assert_same_bits(result.to_numpy()[:, ::-1], training_values())
    assert both.transform(FRAME[5:9]).index.equals(FRAME.index[5:9])


def test_names_pass_through_a_step_that_gives_an_array():
    steps = make_pipeline(SimpleImputer(), catenc.Encoder(["count(x1*x0)", "count(x0)"]))
    names = steps.fit(FRAME[["user", "bought"]]).get_feature_names_out()
    assert list(names) == ["bought_x_user_count", "user_count"]


@pytest.mark.parametrize("container", CONTAINERS)
def test_set_output_from_any_container(container):
    table = Table.from_pandas(X[:20], preserve_index=False)
    for library, frame_type in [("pandas", pd.DataFrame), ("polars", pl.DataFrame)]:
        encoder = catenc.CountEncoder().set_output(transform=library)
        result = encoder.fit_transform(CONTAINERS[container](table))
        assert isinstance(result, frame_type)
        assert (list(result.columns), len(result)) == (["shop_count", "city_count"], 20)


def test_columns_go_by_name_and_rows_by_position():
    encoder = catenc.Encoder(FEATURES)
    assert_same_bits(encoder.fit_transform(X, Y.set_axis(Y.index[::-1])), training_values())
    expected = encoder.transform(X[1:])
    assert_same_bits(encoder.transform(FRAME[1:][FRAME.columns[::-1]]), expected)
    with pytest.warns(catenc.CatencWarning, match="by position"):
        assert_same_bits(encoder.transform(X[1:].to_numpy()), expected)


@pytest.mark.parametrize("container", CONTAINERS)
def test_an_encoder_fitted_on_an_array_takes_a_table_by_position(container):
    encoder = catenc.CountEncoder().fit(X.to_numpy())
    table = CONTAINERS[container](Table.from_pandas(X[:20], preserve_index=False))
    with pytest.warns(catenc.CatencWarning, match="by position"):
        assert_same_bits(encoder.transform(table), encoder.transform(X[:20].to_numpy()))


def test_a_subclass_may_have_parameters_of_its_own():
    class Smooth(catenc.TargetEncoder):
        def __init__(self, note=""):
            super().__init__(m=50)
            self.note = note

    assert clone(Smooth("mine")).fit(X[["shop"]], Y).features_ == ["target(shop, m=50)"]


def test_a_list_of_narrow_floats_is_the_same_target_as_their_array():
    y = FRAME["amount"].to_numpy(np.float32)
    assert_same_bits(training_values(X, list(y)), training_values(X, y))


def test_a_thin_class_leaves_out_the_columns_that_have_a_role():
    frame = FRAME[["shop", "bought", "user"]]
    encoder = catenc.TargetEncoder().fit(frame, "bought", groups="user")
    assert list(encoder.get_feature_names_out()) == ["shop_target"]
    encoder = catenc.CountEncoder(unit="user").fit(frame[["shop", "user"]])
    expected = frame.groupby("shop")["user"].transform("nunique")
    assert encoder.transform(frame[["shop"]])[:, 0].tolist() == expected.tolist()


def test_any_column_name_will_do():
    names = ['say "a"', "a, b=(c)", "a*b", "# x", "two\nlines", "é", " ", "", "7"]
    encoder = catenc.CountEncoder().fit({name: [1] for name in names})
    assert encoder.model_.inputs == names
    assert len(set(encoder.get_feature_names_out())) == len(names)


@pytest.mark.parametrize(
    "y", [list(Y), Y.astype(bool), Y.astype("Int8"), Y.to_frame(), Y.to_numpy()[:, None],
          pl.Series(Y), Y.map({0: "no", 1: "yes"}).astype("category"), [bool(v) for v in Y]],
)  # fmt: skip
def test_forms_of_y(y):
    np.testing.assert_allclose(training_values(X, y), training_values(), rtol=1e-14)


def test_groups_need_no_global_flag():
    expected = training_values(groups=GROUPS)
    assert not np.array_equal(expected, training_values())
    assert_same_bits(training_values(FRAME, "bought", groups="user"), expected)
    assert_same_bits(pipeline().fit(X, Y, encoder__groups=GROUPS)[-1].seen_, expected)


def test_metadata_routes():
    with sklearn.config_context(enable_metadata_routing=True):
        routed = pipeline().fit(X, Y, groups=GROUPS)
        assert_same_bits(routed[-1].seen_, training_values(groups=GROUPS))

        encoder = catenc.Encoder(FEATURES).set_fit_request(sample_weight="rows")
        routed = pipeline(encoder).fit(X, Y, rows=FRAME["weight"])
        assert_same_bits(routed[-1].seen_, training_values(sample_weight=FRAME["weight"]))

        outer = selection.GroupKFold(2)
        result = selection.cross_validate(
            pipeline(), X, Y, cv=outer, params={"groups": GROUPS}, return_estimator=True
        )
    train, _ = next(outer.split(X, Y, GROUPS))
    expected = training_values(X.iloc[train], Y.iloc[train], groups=GROUPS.iloc[train])
    assert_same_bits(result["estimator"][0][-1].seen_, expected)


@pytest.mark.parametrize(
    ("cv", "groups"),
    [
        (selection.KFold(4, shuffle=True, random_state=1), None),
        (selection.StratifiedKFold(7), None),
        (selection.GroupKFold(3), "user"),
    ],
)
def test_splitters(cv, groups):
    pairs = list(cv.split(X, Y, groups and GROUPS))
    expected, folds = np.empty(len(X)), np.empty(len(X), int)
    for fold, (train, test) in enumerate(pairs):
        others = catenc.Encoder(FEATURES).fit(X.iloc[train], Y.iloc[train])
        expected[test], folds[test] = others.transform(X.iloc[test])[:, 1], fold
    for values in (
        training_values(cv=cv, groups=groups and GROUPS),
        training_values(cv=pairs),
        training_values(folds=folds),
        training_values(iter([FRAME[:99], FRAME[99:]]), "bought", cv=cv, groups=groups),
    ):
        np.testing.assert_allclose(values[:, 1], expected, rtol=1e-14)


@pytest.mark.parametrize(
    "cv", [selection.TimeSeriesSplit(), selection.ShuffleSplit(), selection.RepeatedKFold(), []]
)
def test_other_splitters_point_to_history(cv):
    with pytest.raises(ValueError, match=r"catenc\.History"):
        training_values(cv=cv)


def test_the_seed_chooses_the_folds():
    def values(seed):
        return catenc.Encoder(FEATURES, random_state=seed).fit_transform(X, Y)

    assert_same_bits(values(None), values(0))
    assert_same_bits(values(np.random.RandomState(1)), values(np.random.RandomState(1)))
    assert not np.array_equal(values(0), values(1))


def test_copies_keep_the_fit_and_go_their_own_way(tmp_path):
    encoder = catenc.Encoder(FEATURES).fit(X[:200], Y[:200])
    before = file_of(encoder.model_)
    whole = file_of(catenc.Encoder(FEATURES).fit(X, Y).model_)
    joblib.dump(encoder, tmp_path / "encoder")
    for other in (
        pickle.loads(pickle.dumps(encoder)),
        copy.deepcopy(encoder),
        joblib.load(tmp_path / "encoder"),
    ):
        assert file_of(other.model_) == before
        assert file_of(other.partial_fit(X[200:], Y[200:]).model_) == whole
    assert file_of(encoder.tally_.freeze()) == before
    assert not hasattr(clone(encoder), "model_")


def test_a_model_that_was_handed_out_never_changes():
    encoder = catenc.CountEncoder().fit([["A"]])
    served = encoder.model_
    assert encoder.partial_fit([["A"]]).transform([["A"]]).tolist() == [[2]]
    assert served.encode_row(["A"]) == [1]
    assert encoder.fit([["B"]]).transform([["A"]]).tolist() == [[0]]


@pytest.mark.parametrize("table", [X, X.to_dict("list"), X.to_dict("records"), dict(X.items())])
def test_transforming_the_fitted_rows_warns_of_the_leak(table):
    encoder = catenc.Encoder(FEATURES).fit(table, Y)
    with pytest.warns(catenc.CatencWarning, match="fit_transform") as caught:
        encoder.transform(table)
    assert caught[0].filename == __file__
    with pytest.warns(catenc.CatencWarning, match="fit_transform"):
        encoder.transform(copy.deepcopy(table))
    catenc.CountEncoder().fit(table, Y).transform(table)


def test_a_new_table_at_the_address_of_the_fitted_one_is_no_leak():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(10):
            encoder = catenc.TargetEncoder().fit({"a": np.array([1, 2])}, [0, 1])
            encoder.transform({"a": np.array([2, 3])})
    assert caught == []


def test_repr():
    assert repr(catenc.TargetEncoder(m=3)) == "TargetEncoder(m=3)"
    encoder = catenc.Encoder(FEATURES).fit(X, Y)
    assert repr(encoder) == f"Encoder(features={FEATURES})"
    assert repr(encoder.model_) == "<catenc.Model of 300 rows: count(city), target(shop, m=5)>"
    assert "target(shop, m=5)" in sklearn.utils.estimator_html_repr(encoder)
