"""Each thin class against a peer, or against pandas."""

import datetime

import catenc
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from containers import assert_same_bits, generated
from sklearn import preprocessing
from sklearn.feature_extraction import FeatureHasher
from sklearn.model_selection import KFold

TRAIN, NEW = generated(400), generated(400, seed=1)
COLUMNS = ["shop", "city", "user"]
CV = KFold(5, shuffle=True, random_state=0)
EVERY_KIND = [
    "count(shop, log=true)",
    "onehot(city)",
    "frequency(shop*city)",
    "hash(user, buckets=7)",
    "label(user, order=count)",
    "target(shop)",
    "onehot(shop, min_count=9, drop=first, unknown=nan)",
    "woe(city, m=3, missing=nan)",
]


def both(ours, theirs, y=None):
    """Each encoder's values for the training rows, and then for new rows."""
    yield ours.fit_transform(TRAIN[COLUMNS], y), theirs.fit_transform(TRAIN[COLUMNS], y)
    yield ours.transform(NEW[COLUMNS]), theirs.transform(NEW[COLUMNS])


def test_the_new_rows_have_unseen_and_missing_keys():
    assert not NEW["shop"].isin(TRAIN["shop"]).all()
    assert NEW["city"].isna().any()


def test_counts_and_frequencies():
    counts = NEW["shop"].map(TRAIN["shop"].value_counts()).fillna(0).to_numpy(float)[:, None]
    assert_same_bits(catenc.CountEncoder().fit(TRAIN[["shop"]]).transform(NEW), counts)
    assert_same_bits(catenc.FrequencyEncoder().fit(TRAIN[["shop"]]).transform(NEW), counts / 400)


def test_ordinal_equals_scikit_learn():
    theirs = preprocessing.OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=np.nan
    )
    for values, expected in both(catenc.OrdinalEncoder(missing=np.nan), theirs):
        assert_same_bits(values, expected)


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@pytest.mark.parametrize("drop", [None, "first"])
def test_onehot_equals_scikit_learn(drop):
    theirs = preprocessing.OneHotEncoder(drop=drop, handle_unknown="ignore")
    for values, expected in both(catenc.OneHotEncoder(drop=drop, sparse_output=True), theirs):
        assert_same_bits(values.toarray(), expected.toarray())
        assert values.nnz == expected.nnz


def test_pooled_onehot_equals_scikit_learn():
    theirs = preprocessing.OneHotEncoder(min_frequency=9, handle_unknown="infrequent_if_exist")
    for values, expected in both(catenc.OneHotEncoder(min_count=9, unknown="rare"), theirs):
        assert_same_bits(values, expected.toarray())


@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize("column", COLUMNS)
def test_hashing_equals_scikit_learn(column, signed):
    records = [{} if pd.isna(key) else {column: str(key)} for key in NEW[column]]
    expected = FeatureHasher(37, alternate_sign=signed).transform(records).toarray()
    encoder = catenc.HashingEncoder(37, signed=signed).fit(TRAIN[[column]])
    assert_same_bits(encoder.transform(NEW), expected)


@pytest.mark.parametrize(
    ("target", "kind"), [("bought", "binary"), ("amount", "continuous"), ("size", "multiclass")]
)
def test_target_equals_scikit_learn(target, kind):
    ours = catenc.TargetEncoder(m=10, cv=CV)
    theirs = preprocessing.TargetEncoder(smooth=10, cv=CV, target_type=kind)
    for values, expected in both(ours, theirs, TRAIN[target]):
        np.testing.assert_allclose(values, expected, rtol=1e-13)


def test_whole_numbers_are_classes_only_when_asked():
    X, y = TRAIN[["shop"]], TRAIN["weight"] * 5
    assert list(catenc.TargetEncoder().fit(X, y).get_feature_names_out()) == ["shop_target"]
    names = catenc.TargetEncoder(target_type="multiclass").fit(X, y).get_feature_names_out()
    assert list(names) == [f"shop_target_{number}" for number in (0, 5, 10, 15)]


@pytest.mark.parametrize(
    ("classes", "positive"), [((0, 1), None), ((1, 2), None), (("z", "a"), "a"), ((5, 3), 3)]
)
def test_woe_is_the_difference_of_log_odds(classes, positive):
    def logit(share):
        return np.log(share / (1 - share))

    X, y = TRAIN[["shop"]], TRAIN["bought"]
    means = catenc.TargetEncoder(m=4).fit(X, y).transform(NEW)
    encoder = catenc.WOEEncoder(m=4, positive=positive).fit(X, np.array(classes)[y])
    np.testing.assert_allclose(encoder.transform(NEW), logit(means) - logit(y.mean()), atol=1e-13)


def test_sparse_output_mixes_every_kind():
    dense, sparse = catenc.Encoder(EVERY_KIND), catenc.Encoder(EVERY_KIND, sparse_output=True)
    pairs = [[encoder.fit_transform(TRAIN, "bought") for encoder in (sparse, dense)]]
    pairs += [(sparse.transform(X), dense.transform(X)) for X in (NEW, NEW[:0])]
    pairs += [(sparse.transform(iter([NEW[:9], NEW[9:]])), dense.transform(NEW))]
    for matrix, expected in pairs:
        assert isinstance(matrix, scipy.sparse.csr_matrix)
        matrix.check_format()
        assert matrix.has_canonical_format
        assert matrix.indices.dtype == matrix.indptr.dtype == np.int32
        assert_same_bits(matrix.toarray(), expected)


def test_sparse_output_may_be_far_wider_than_dense():
    matrix = catenc.HashingEncoder(2**30, sparse_output=True).fit_transform({"shop": ["A"]})
    assert (matrix.shape, list(matrix.indices)) == ((1, 2**30), [1126171464 % 2**30])


@pytest.mark.parametrize(
    ("features", "target"), [(EVERY_KIND, "bought"), (["target(shop)"], "size")]
)
def test_whole_weights_equal_repeated_rows(features, target):
    weighted = catenc.Encoder(features).fit(TRAIN, target, sample_weight=TRAIN["weight"])
    repeated = catenc.Encoder(features).fit(TRAIN.loc[TRAIN.index.repeat(TRAIN["weight"])], target)
    assert weighted.model_.outputs == repeated.model_.outputs
    np.testing.assert_allclose(weighted.transform(NEW), repeated.transform(NEW), rtol=1e-12)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["a", "b", "c", None, None]),
        ({"order": "count", "start": 1, "unknown": 0}, ["a", "b", "c", None, None]),
        ({"order": "random", "unknown": np.nan, "missing": -7}, ["a", "b", "c", None, None]),
        ({"order": pd.Index(["new", "c", "b", "a"])}, ["a", "b", "c", None, "new"]),
        ({"min_count": 2, "unknown": "rare"}, ["a", None, None, None, None]),
    ],
)
def test_inverse_transform(options, expected):
    encoder = catenc.OrdinalEncoder(**options).fit({"x": ["a", "a", "b", "c", None]})
    codes = encoder.transform({"x": ["a", "b", "c", None, "new"]})
    assert encoder.inverse_transform(codes)[:, 0].tolist() == expected
    with pytest.raises(ValueError, match='99 is not a code of column "x"'):
        encoder.inverse_transform([[99]])


@pytest.mark.parametrize("keys", ["canonical", "exact"])
@pytest.mark.parametrize(
    "order",
    [range(3, 0, -1), [2.0, 0.5, 1e-5], [True, False], ['a "b"', "c, d"],
     np.array([0.3, 0.1], np.float32), [datetime.date(2024, 3, 1), datetime.date(2020, 1, 1)]],
)  # fmt: skip
def test_a_listed_order_takes_keys_of_any_type(order, keys):
    codes = catenc.OrdinalEncoder(order=order, keys=keys).fit_transform({"x": order})
    assert codes[:, 0].tolist() == list(range(len(order)))
