"""Queries whose rows have no fixed order."""

import warnings

import catenc
import duckdb
import narwhals as nw
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from sklearn.model_selection import KFold

pytestmark = pytest.mark.filterwarnings("error::catenc.CatencWarning")

ORDERS = pl.DataFrame({"id": range(40), "shop": list("abcd") * 10, "y": [0, 1] * 20})
SHOPS = pl.DataFrame({"shop": list("abcd"), "size": range(4)})
Y = ORDERS["y"].to_numpy()
LEFT, RIGHT = ORDERS.lazy(), SHOPS.lazy()
JOINED = LEFT.join(RIGHT, on="shop")
MODEL = catenc.Encoder(["count(shop)"]).fit(SHOPS).model_


def sql(text, **settings):
    database = duckdb.connect(config=settings)
    database.register("orders", ORDERS.to_arrow())
    database.register("shops", SHOPS.to_arrow())
    return database.sql(text)


def about_order(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call()
    return [str(w.message) for w in caught if "no fixed order" in str(w.message)]


@pytest.mark.parametrize(
    "query",
    [
        JOINED,
        JOINED.filter(pl.col("id") > 1).with_row_index().head(9),
        JOINED.map_batches(lambda frame: frame),
        JOINED.unique("id", maintain_order=True),
        LEFT.join(RIGHT, on="shop", how="left"),
        LEFT.group_by("shop").len(),
        LEFT.group_by("shop").len().join(RIGHT, on="shop", maintain_order="left"),
        LEFT.unique("shop"),
        LEFT.select(pl.col("shop").unique()),
        pl.concat([LEFT, LEFT.unique()]),
        nw.from_native(JOINED),
        "from orders join shops using (shop)",
        "from orders where shop in (select shop from shops where size > 0)",
        "select distinct shop from orders",
        "select shop, rank() over (partition by shop order by id) from orders",
        "select shop from orders union select shop from shops",
    ],
)
def test_rows_from_a_plan_with_no_order_warn(query):
    query = sql(query) if isinstance(query, str) else query
    (said,) = about_order(lambda: MODEL.transform(query))
    assert "collect it" in said


@pytest.mark.parametrize(
    "query",
    [
        LEFT,
        LEFT.filter(pl.col("shop").is_in(["a", "b"])).with_columns(n=pl.len().over("shop")),
        LEFT.map_batches(lambda frame: frame),
        LEFT.rename({"id": "INNER JOIN"}),
        JOINED.sort("id"),
        JOINED.sort("id").with_columns(z=1).head(7),
        LEFT.join(RIGHT, on="shop", how="left", maintain_order="left"),
        LEFT.join(RIGHT.unique(), on="shop", maintain_order="left"),
        LEFT.join_asof(RIGHT, left_on="id", right_on="size"),
        LEFT.group_by("shop", maintain_order=True).len(),
        LEFT.unique("shop", maintain_order=True),
        LEFT.select(pl.col("shop").unique(maintain_order=True)),
        pl.concat([LEFT, LEFT]),
        "from orders",
        "select shop, row_number() over () as JOIN_ from orders where id > 3 limit 9",
        "from orders join shops using (shop) order by id",
        "from orders join shops using (shop) order by id limit 3",
        "select shop from orders union all select shop from shops",
        "from orders positional join (select size from shops)",
    ],
)
def test_a_plan_that_keeps_its_order_is_quiet(query):
    query = sql(query) if isinstance(query, str) else query
    assert not about_order(lambda: MODEL.transform(query))


def test_duckdb_may_be_told_to_keep_no_order():
    loose = {"preserve_insertion_order": False}
    assert about_order(lambda: MODEL.transform(sql("from orders", **loose)))
    assert not about_order(lambda: MODEL.transform(sql("from orders order by id", **loose)))


def test_the_check_reads_no_row_of_a_source_that_is_good_for_one_read():
    reader = pa.RecordBatchReader.from_stream(ORDERS.to_arrow())
    encoder = catenc.Encoder(["target(shop, m=0)"]).fit(duckdb.from_arrow(reader), Y)
    assert encoder.model_.facts["rows"] == 40
    assert encoder.model_.encode_row(["b"]) == [1]


def target(**options):
    return catenc.Encoder(["target(shop)"], **options)


QUERIES = [lambda: JOINED, lambda: sql("from orders join shops using (shop)")]


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize(
    "call",
    [
        lambda X: target().fit(X, Y),
        lambda X: target().fit(iter([X]), Y),
        lambda X: target().fit(X, "y", sample_weight=np.ones(40)),
        lambda X: target().fit(X, "y", groups=np.arange(40)),
        lambda X: target().fit_transform(X, Y),
        lambda X: target().fit_transform(X, "y"),
        lambda X: target().partial_fit(X, Y),
        lambda X: target().fit(ORDERS, Y).partial_fit(X, Y),
        lambda X: target().fit(ORDERS[:20], "y").transform(X),
        lambda X: target(cv=KFold(2)).fit(X, Y),
        lambda X: target(cv=list(KFold(2).split(Y))).fit(X, "y"),
        lambda X: catenc.Encoder("auto").fit(X, Y),
        lambda X: catenc.Encoder("auto", columns=["shop"]).fit_transform(X, Y),
        lambda X: catenc.Tally(["target(shop)"]).add(X, Y),
        lambda X: catenc.History(["target(shop)"], "id").record(X, Y),
    ],
)
def test_each_call_that_relies_on_order_warns_once(query, call):
    assert len(about_order(lambda: call(query()))) == 1


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize(
    "call",
    [
        lambda X: target().fit(X, "y", groups="id", sample_weight="id"),
        lambda X: target(cv=KFold(2)).fit(X, "y"),
        lambda X: catenc.Encoder("auto").fit(X, "y"),
        lambda X: catenc.Encoder(["count(shop)"]).fit(X, Y),
        lambda X: catenc.Tally(["target(shop)"]).add(X, "y"),
        lambda X: catenc.History(["target(shop)"], "id").record(X, "y"),
        lambda X: MODEL.audit(X),
    ],
)
def test_a_call_that_needs_no_order_is_quiet(query, call):
    assert not about_order(lambda: call(query()))
