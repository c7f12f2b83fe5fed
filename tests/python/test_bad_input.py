"""Each bad input: the exception, a message that helps, and the earlier state left whole."""

import datetime
import decimal
import itertools

import catenc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from containers import CONTAINERS, Stream, file_of
from sklearn.exceptions import NotFittedError

FEATURES = ["count(shop)", "target(city)"]
X = {"shop": list("AABBCC"), "city": list("xyxyxy")}
Y = [1, 0, 1, 1, 0, 0]


def at_row_4(values, value):
    return [*values[:4], value, *values[5:]]


def parts(table=X):
    return iter([{k: v[:3] for k, v in table.items()}, {k: v[3:] for k, v in table.items()}])


def failing_reader():
    def batches():
        yield pa.record_batch(X)
        raise OSError("the disk is gone")

    return pa.RecordBatchReader.from_batches(pa.record_batch(X).schema, batches())


BAD_CELL = X | {"city": at_row_4(X["city"], [1])}
BAD_CALLS = [
    (lambda: {"X": {"Shop": [1]}}, ValueError, 'no column "shop"; did you mean "Shop"'),
    (lambda: {"y": "label"}, ValueError, 'no column "label"; the columns are "shop", "city"'),
    (lambda: {"y": None}, ValueError, "requires y"),
    (lambda: {"y": Y[:4]}, ValueError, "y has 4 rows, but X has 6; rows pair by position"),
    (lambda: {"y": Y * 2}, ValueError, "y has 12 rows, but X has 6"),
    (lambda: {"X": parts(), "y": Y[:2]}, ValueError, "y has 2 rows, but X has more"),
    (lambda: {"X": parts(), "y": Y * 2}, ValueError, "y has 12 rows, but X has 6"),
    (lambda: {"groups": [1]}, ValueError, "groups has 1 rows"),
    (lambda: {"X": X | {"city": ["x"]}}, ValueError, '"city" has 1 rows, but column "shop" has 6'),
    (lambda: {"y": at_row_4(Y, np.nan)}, ValueError, 'row 4: .*"y".*missing.*;'),
    (lambda: {"y": pd.array(at_row_4(Y, None))}, ValueError, "row 4: .*missing"),
    (lambda: {"y": at_row_4(Y, np.inf)}, ValueError, "row 4: .*inf"),
    (lambda: {"y": np.array(at_row_4(Y, -np.inf))}, ValueError, "row 4: .*inf"),
    (lambda: {"y": at_row_4(Y, "yes")}, ValueError, "row 4: "),
    (lambda: {"X": parts(), "y": at_row_4(Y, None)}, ValueError, "row 4: .*missing"),
    (lambda: {"y": np.ones((6, 2))}, ValueError, r"one-dimensional.*\(6, 2\)"),
    (lambda: {"y": pd.DataFrame(X)}, ValueError, "y must be one column"),
    (lambda: {"y": 1}, TypeError, '"y" must be a list'),
    (lambda: {"sample_weight": at_row_4(Y, -1)}, ValueError, "row 4: .*weight"),
    (lambda: {"sample_weight": at_row_4(Y, np.nan)}, ValueError, "row 4: .*weight"),
    (lambda: {"groups": Y, "folds": Y}, ValueError, "give only one"),
    (lambda: {"X": BAD_CELL}, TypeError, 'row 4: column "city" holds .* list.*; convert'),
    (lambda: {"X": parts(BAD_CELL)}, TypeError, 'row 4: column "city"'),
    (lambda: {"X": X | {"city": at_row_4(X["city"], "x" * 2**21)}}, ValueError, "row 4: .*1 MiB"),
    (lambda: {"X": failing_reader(), "y": Y * 2}, OSError, "the disk is gone"),
    (lambda: {"X": Stream(failing_reader()), "y": Y * 2}, OSError, "the disk is gone"),
    (lambda: {"X": {"shop": "A", "city": "x"}}, TypeError, "encode_row"),
    (lambda: {"X": pd.Series(X["shop"], name="shop")}, ValueError, 'no column "city"'),
    (lambda: {"X": pa.chunked_array([X["shop"]])}, ValueError, "Reshape your data"),
    (lambda: {"X": X["shop"]}, ValueError, "Reshape your data"),
    (lambda: {"X": [pd.DataFrame(X)]}, TypeError, r"iter\(frames\)"),
    (lambda: {"X": [["A", "x"], ["B"]]}, ValueError, "row 1: it has 1 values"),
    (lambda: {"X": "train.csv"}, TypeError, "X must be a frame"),
    (lambda: {"X": scipy.sparse.eye(6)}, TypeError, "sparse"),
    (lambda: {"X": iter([])}, ValueError, "nothing left"),
    (lambda: {"X": pd.DataFrame(X)[["shop", "city", "shop"]]}, ValueError, 'one column.*"shop"'),
]  # fmt: skip


@pytest.mark.parametrize("method", ["fit", "fit_transform", "partial_fit"])
@pytest.mark.parametrize(("arguments", "exception", "message"), BAD_CALLS)
def test_a_bad_call_says_why_and_changes_nothing(method, arguments, exception, message):
    encoder = catenc.Encoder(FEATURES).fit(X | {"extra": Y}, Y)
    before, tally = dict(vars(encoder)), file_of(encoder.tally_)
    with pytest.raises(exception, match=message):
        getattr(encoder, method)(**({"X": X, "y": Y} | arguments()))
    assert vars(encoder).keys() == before.keys()
    assert all(value is before[name] for name, value in vars(encoder).items())
    assert file_of(encoder.tally_) == tally


@pytest.mark.parametrize("method", ["fit", "fit_transform", "partial_fit"])
def test_a_failed_first_call_leaves_the_encoder_unfitted(method):
    encoder = catenc.Encoder(FEATURES)
    with pytest.raises(ValueError, match="row 4"):
        getattr(encoder, method)(parts(), at_row_4(Y, None))
    with pytest.raises(NotFittedError):
        encoder.transform(X)


@pytest.mark.parametrize("container", CONTAINERS)
def test_errors_in_any_container(container):
    model = catenc.Encoder(["count(shop, unknown=error)"]).fit({"shop": ["A", "B"]}).model_
    with pytest.raises(ValueError, match=r'row 4: .*"shop".*"C"'):
        model.transform(CONTAINERS[container](pa.table(X)))
    with pytest.raises(ValueError, match='no column "shop"'):
        model.transform(CONTAINERS[container](pa.table({"city": X["city"]})))


PERIODS = pd.period_range("2024", periods=1, freq="M")


@pytest.mark.parametrize(
    ("column", "name"),
    [
        (pd.Series(PERIODS), "period"),
        (pa.array(pd.Series(PERIODS)), "pandas.period"),
        (pd.Series([datetime.timedelta(1)]), "timedelta"),
        (np.array([1j]), "complex"),
        (pl.Series([[1]]), "list"),
        (pl.Series([{"b": 1}]), "struct"),
        (pl.Series([datetime.time(9)]), "time of day"),
        (pa.array([datetime.timedelta(1)]), "duration"),
        ([range(2)], "range"),
        ([{"b": 1}], "dict"),
        ([decimal.Decimal("1e999999")], "decimal"),
    ],
)
def test_an_unsupported_type(column, name):
    with pytest.raises(TypeError, match=f'(?i)column "a" .*{name}.*; convert it'):
        catenc.CountEncoder().fit({"a": column})


def test_a_stray_dict_in_an_array_warns_and_a_column_of_them_fails():
    with pytest.warns(catenc.CatencWarning, match="dict"):
        catenc.CountEncoder().fit(np.array([[{}], ["A"]]))
    with pytest.raises(TypeError, match='column "x0" holds'):
        catenc.CountEncoder().fit(np.array([[{}], [{}]]))


@pytest.mark.parametrize("empty", [[], {"a": []}, np.empty((0, 1)), pa.table({"a": [1]})[:0]])
def test_an_empty_pool(empty):
    with pytest.raises(ValueError, match="pool is empty"):
        catenc.CountEncoder().fit(empty)


@pytest.mark.parametrize(
    ("encoder", "exception", "message"),
    [
        (catenc.Encoder(["cuont(shop)"]), ValueError, "count"),
        (catenc.Encoder(["count(shop, m=1)"]), ValueError, "count.* m"),
        (catenc.Encoder(["count(shop)"] * 2), ValueError, "name="),
        (catenc.Encoder([]), ValueError, "feature"),
        (catenc.Encoder([7]), TypeError, "list of texts"),
        (catenc.TargetEncoder(m=-1), ValueError, "m"),
        (catenc.TargetEncoder(m=object()), TypeError, "m must be text or a number"),
        (catenc.TargetEncoder(cv=1), ValueError, "^cv must"),
        (catenc.TargetEncoder(cv="5"), ValueError, "cv must be"),
        (catenc.TargetEncoder(cv=[([0], [6])]), ValueError, "does not fit the 6 rows"),
        (catenc.TargetEncoder(random_state=0.5), TypeError, "random_state must be"),
        (catenc.TargetEncoder(random_state=-1), ValueError, "^random_state must"),
        (catenc.TargetEncoder(positive="yes"), ValueError, "positive=.*not a class"),
        (catenc.CountEncoder(keys="loose"), ValueError, "exact"),
        (catenc.CountEncoder(n_jobs=0), ValueError, "n_jobs"),
        (catenc.OrdinalEncoder(unknown=0), ValueError, "start="),
        (catenc.OrdinalEncoder(order=["A", "x", "y"]), ValueError, 'row 2: .*"B"'),
        (catenc.OrdinalEncoder(order=["A", None]), ValueError, "missing="),
        (catenc.HashingEncoder(10**6), ValueError, "100,000.*sparse"),
    ],
)
def test_a_bad_parameter(encoder, exception, message):
    with pytest.raises(exception, match=message):
        encoder.fit_transform(X, Y)


def test_targets_that_do_not_suit():
    with pytest.raises(ValueError, match=r"binary|two"):
        catenc.WOEEncoder().fit(X, X["shop"])
    with pytest.raises(ValueError, match="1,000"):
        catenc.TargetEncoder().fit({"a": [1] * 1001}, [f"class {i}" for i in range(1001)])
    with pytest.raises(ValueError, match="one fold"):
        catenc.TargetEncoder().fit_transform(X, Y, groups=[1] * 6)


def test_an_array_must_keep_its_width():
    encoder = catenc.Encoder(["count(x0)"]).fit(np.ones((2, 3)))
    with pytest.raises(ValueError, match=r"X has 2 features, .* expecting 3"):
        encoder.transform(np.ones((2, 2)))


@pytest.mark.parametrize(
    ("row", "exception", "message"),
    [
        ({"shop": "A", "City": "x"}, ValueError, 'no column "city"; did you mean "City"'),
        (["A"], ValueError, r"1 values; give one for each of \['shop', 'city'\]"),
        ("Ax", TypeError, "a dict or a sequence"),
        (["A", ["x"]], TypeError, 'column "city" holds .* list'),
    ],
)
def test_a_bad_row(row, exception, message):
    with pytest.raises(exception, match=message):
        catenc.Encoder(FEATURES).fit(X, Y).model_.encode_row(row)


def test_bad_files(tmp_path):
    path = tmp_path / "model"
    with pytest.raises(FileNotFoundError):
        catenc.load(path)
    model = catenc.Encoder(FEATURES).fit(X, Y).model_
    with pytest.raises(FileNotFoundError, match="nowhere"):
        model.save(tmp_path / "nowhere" / "model")
    model.save(path)
    whole = path.read_bytes()
    for damaged in (b"", b"shop,city\n", whole[:-1], whole[:40] + b"?" + whole[41:]):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=str(path)):
            catenc.load(path)


@pytest.mark.parametrize("code", [-1, 2, 2**31 - 1])
def test_a_code_outside_its_dictionary_is_missing(code):
    column = pa.DictionaryArray.from_arrays(pa.array([0, code], "int32"), ["a", "b"], safe=False)
    assert catenc.CountEncoder().fit({"a": column}).model_.categories("a") == ["a", None]


class WrongCapsule:
    def __arrow_c_stream__(self, requested_schema=None):
        return pa.int8().__arrow_c_schema__()


class SpentCapsule:
    def __init__(self):
        self.capsule = pa.table(X).__arrow_c_stream__()
        pa.table(self)

    def __arrow_c_stream__(self, requested_schema=None):
        return self.capsule


def oddities():
    nested = []
    nested.append(nested)
    return [
        None, 0, -1, 10**400, 1.5, np.nan, "", "\0", "\ud800", b"\xff", object(), int, [], [[]],
        [None], {}, {1: 2}, set(), nested, range(6), np.array(1), np.ones((6, 0)),
        np.ones((6, 1, 1)), np.zeros(6, "V0"), np.zeros(6, "M8"), np.ma.masked, pd.NA,
        pd.DataFrame(), pl.DataFrame(), pa.table({}), pa.chunked_array([], pa.int8()),
        WrongCapsule(), SpentCapsule(),
    ]  # fmt: skip


@pytest.mark.filterwarnings("ignore::catenc.CatencWarning")
def test_anything_anywhere_works_or_raises_one_of_the_contracts_errors():
    model = catenc.Encoder(FEATURES).fit(X, Y).model_
    calls = [
        lambda odd: catenc.CountEncoder().fit_transform(odd),
        lambda odd: catenc.CountEncoder().fit_transform({"a": odd}),
        lambda odd: catenc.CountEncoder().fit_transform([[odd]]),
        lambda odd: catenc.CountEncoder().fit_transform(iter([odd])),
        lambda odd: catenc.OrdinalEncoder().fit(X).inverse_transform(odd),
        lambda odd: model.encode_row([odd, odd]),
        model.transform,
        model.encode_row,
        model.categories,
        catenc.Model,
        catenc.Tally(FEATURES).merge,
    ]
    for name in ("y", "groups", "folds", "sample_weight"):
        calls.append(lambda odd, k=name: catenc.WOEEncoder().fit_transform(X, **{"y": Y, k: odd}))
    for base in (catenc.Encoder(FEATURES), catenc.OrdinalEncoder(), catenc.HashingEncoder()):
        for name in base.get_params():
            calls.append(
                lambda odd, base=base, name=name: type(base)(
                    **base.get_params() | {name: odd}
                ).fit_transform(X, Y)
            )
    outcomes = set()
    for call, odd in itertools.product(calls, oddities()):
        try:
            call(odd)
            outcomes.add("worked")
        except (ValueError, TypeError):
            outcomes.add("refused")
    assert outcomes == {"worked", "refused"}
    assert model.encode_row(["A", "new"]) == [2, 0.5]
