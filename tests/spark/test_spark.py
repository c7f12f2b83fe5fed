"""On a real standalone cluster. These share it, so they run in one process."""

import re
import shutil
import warnings

import catenc
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from catenc.spark import OutOfFoldPipeline, SparkEncoder, SparkHistory
from catenc.spark._history import _replay as replay_group
from pyspark.ml import Estimator, Pipeline, PipelineModel
from pyspark.ml.evaluation import Evaluator
from pyspark.ml.feature import SQLTransformer, StandardScaler, VectorAssembler
from pyspark.ml.tuning import TrainValidationSplit
from pyspark.sql.conf import RuntimeConfig
from test_docs import run_page
from toolchain import ROOT

from bench.spark_cluster import cluster

pytestmark = [pytest.mark.xdist_group("spark"), pytest.mark.filterwarnings("ignore::FutureWarning")]

FEATURES = [
    "target(shop, unknown=rare)",
    'target(shop*"the.city", m=5, min_count=3)',
    "count(shop, exclude_self=true)",
    'frequency("the.city", unit=shop)',
    "label(shop, order=count)",
    'onehot("the.city")',
]


@pytest.fixture(scope="module")
def running():
    with cluster() as started:
        yield started


@pytest.fixture(scope="module")
def orders():
    rng = np.random.default_rng(0)
    rows = 3000
    shop = rng.zipf(1.4, rows) % 300
    city = rng.choice(["Paris", "paris", " Paris", "Lyon", None], rows)
    table = {
        "id": np.arange(rows),
        "shop": shop,
        "the.city": city,
        "fold": rng.integers(0, 3, rows),
    }
    return pd.DataFrame(table | {"y": shop % 3 + rng.random(rows), "t": rng.integers(0, 500, rows)})


@pytest.fixture(scope="module")
def frame(running, orders):
    return running.spark.createDataFrame(orders).cache()


def values(encoded, names):
    table = encoded.toArrow().sort_by("id")
    return np.column_stack([table[name] for name in names])


def test_array_columns_equal_one_machine(frame):
    tags = "if(id % 9 = 0, null, slice(array(string(shop), `the.city`, 'x'), 1, id % 4)) as tags"
    tagged = frame.selectExpr("id", "y", tags)
    features = ["count(each(tags))", "target(words(tags))", "hash(each(tags), buckets=3)"]
    fitted = SparkEncoder(features, labelCol="y", groupCol="id").fit(tagged)
    expected = catenc.Encoder(features).fit_transform(
        tagged.toArrow().sort_by("id"), "y", groups="id"
    )
    actual = values(fitted.transform_training(tagged), fitted.outputs)
    np.testing.assert_allclose(actual, expected, rtol=1e-11)
    assert np.array_equal(actual[:, 0], expected[:, 0])


@pytest.mark.filterwarnings("ignore:.*rows are unseen")
@pytest.mark.parametrize("partitions", [1, 11])
def test_it_equals_one_machine(frame, orders, partitions, tmp_path):
    parts = frame.repartition(partitions)
    fitted = SparkEncoder(FEATURES, labelCol="y", groupCol="id").fit(parts)
    alone = catenc.Encoder(FEATURES)
    expected = alone.fit_transform(orders, "y", groups="id")
    training = fitted.transform_training(frame)
    assert training.columns == [*frame.columns, *alone.get_feature_names_out()]
    np.testing.assert_allclose(values(training, fitted.outputs), expected, rtol=1e-11)

    new = frame.selectExpr("id", "cast(shop + 200 as string) shop", "`the.city`")
    expected, counts = alone.model_.transform(orders.assign(shop=orders["shop"] + 200), True)
    served = values(fitted.transform(new), fitted.outputs)
    np.testing.assert_allclose(served, expected, rtol=1e-11)
    assert fitted.row_counts == counts
    fitted.export(tmp_path / "model")
    assert np.array_equal(
        catenc.load(tmp_path / "model").transform(new.toArrow().sort_by("id")), served
    )


def test_text_values_unseen_keys_as_one_machine_does(frame):
    rows = frame.selectExpr("id", "y", "concat('shop ', shop) title")
    fitted = SparkEncoder(["text(title)"], labelCol="y").fit(rows.where("id < 99"))
    table = rows.toArrow().sort_by("id")[:300]
    served = values(fitted.transform(rows.where("id < 300")), fitted.outputs)
    assert np.array_equal(served, fitted.model.transform(table))
    alone = catenc.Encoder(["text(title)"]).fit(table[:99], "y")
    np.testing.assert_allclose(served, alone.transform(table), rtol=1e-6)


def test_statistics_and_a_second_target_equal_one_machine(frame):
    kinds = ("sum", "mean", "std", "min", "max", "median")
    features = [f"{kind}(shop, of={of})" for kind in kinds for of in ("y", "price")]
    features += ["quantile(hour(at)*bin(price, 4), of=price, q=0.3)", "target(shop, of=odd)"]
    features.insert(0, 'affinity(shop*"the.city", rank=2, of=odd, penalty=1)')
    more = "cast(y as decimal(9, 2)) price", "t % 2 odd", "timestamp_seconds(t * 999) at"
    rows = frame.selectExpr("*", *more)
    alone, table = catenc.Encoder(features), rows.toArrow().sort_by("id")
    fitted = SparkEncoder(features, labelCol="Y", groupCol="id").fit(rows.repartition(3))
    expected = alone.fit_transform(table, "y", groups="id")
    training = values(fitted.transform_training(rows), fitted.outputs)
    np.testing.assert_allclose(training[:, :2], expected[:, :2], atol=1e-11)  # products near 0
    np.testing.assert_allclose(training[:, 2:], expected[:, 2:], rtol=1e-11)
    served = values(fitted.transform(rows.drop("y", "odd").where("id < 99")), fitted.outputs)
    assert np.array_equal(served, fitted.model.transform(table[:99]))
    assert np.array_equal(served[:, 8:], alone.transform(table[:99])[:, 8:])  # no sum is rounded

    second = SparkEncoder(features[-1:], groupCol="id").fit(rows)  # with no label
    with pytest.warns(catenc.CatencWarning, match="transform_training"):
        second.transform(rows)
    assert np.array_equal(values(second.transform_training(rows), second.outputs), expected[:, -1:])


def test_an_executor_may_die(running, frame, orders):
    parts = frame.select("id", "shop", "fold", "y").repartition(6)
    with running.losing_an_executor(parts) as risky:
        fitted = SparkEncoder(FEATURES[:1], labelCol="y", foldCol="fold").fit(risky)
    expected = catenc.Encoder(FEATURES[:1]).fit_transform(orders, "y", folds="fold")
    assert fitted.model.facts["rows"] == len(orders)
    np.testing.assert_allclose(
        values(fitted.transform_training(frame), fitted.outputs), expected, rtol=1e-11
    )


def test_a_pipeline_trains_out_of_fold_and_is_saved(frame, orders, tmp_path):
    encoder = SparkEncoder(["target(id, m=0)"], labelCol="y", rowIdCol="id")
    stages = [
        encoder,
        VectorAssembler(inputCols=["id_target"], outputCol="x"),
        StandardScaler(inputCol="x", outputCol="z"),
    ]
    with pytest.warns(catenc.CatencWarning) as caught:
        leaky = Pipeline(stages=stages).fit(frame)
    assert any("OutOfFoldPipeline" in str(warning.message) for warning in caught)
    assert leaky.stages[2].std[0] == pytest.approx(orders["y"].std())

    OutOfFoldPipeline(stages=stages).save(str(tmp_path / "plan"))
    with pytest.warns(catenc.CatencWarning, match="looks like an id"):
        OutOfFoldPipeline.load(str(tmp_path / "plan")).fit(frame).save(str(tmp_path / "fitted"))
        loaded = PipelineModel.load(str(tmp_path / "fitted"))
    assert loaded.stages[2].std[0] < 0.02
    np.testing.assert_allclose(
        values(loaded.transform(frame).drop("x", "z"), ["id_target"])[:, 0], orders["y"]
    )


class Spy(Estimator):
    """Keeps the frames that it is fitted on."""

    def __init__(self):
        super().__init__()
        self.frames = []

    def _fit(self, dataset):
        self.frames.append(dataset)
        return PipelineModel([])


class Indifferent(Evaluator):
    def _evaluate(self, dataset):
        return 0.0


def leaks_in(pipeline, rows):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fitted = pipeline.fit(rows)
    return fitted, [w for w in caught if "OutOfFoldPipeline" in str(w.message)]


def test_an_encoder_at_any_depth_trains_later_stages_out_of_fold(frame, orders):
    rows = frame.coalesce(1)
    expected = catenc.Encoder(["target(shop)"]).fit_transform(orders, "y", groups="id")
    encoder, spy = SparkEncoder(["target(shop)"], labelCol="y", groupCol="id"), Spy()
    inner = OutOfFoldPipeline(stages=[SQLTransformer(statement="select * from __THIS__"), encoder])
    plain = Pipeline(stages=[inner, spy])
    search = TrainValidationSplit(estimator=plain, estimatorParamMaps=[{}], evaluator=Indifferent())
    fitted, leaks = leaks_in(OutOfFoldPipeline(stages=[Pipeline(stages=[search]), spy]), rows)
    assert not leaks
    assert search.getEstimator() is plain
    _, inside, after = spy.frames
    for seen in (inside, after):
        np.testing.assert_allclose(values(seen, ["shop_target"]), expected, rtol=1e-11)

    # An encoder that was fitted before, perhaps on other rows, gives its usual values.
    usual = values(fitted.transform(frame), ["shop_target"])
    assert not np.allclose(usual, expected)
    assert not leaks_in(OutOfFoldPipeline(stages=[fitted, spy]), frame)[1]
    assert np.array_equal(values(spy.frames[-1], ["shop_target"]), usual)

    assert leaks_in(plain, rows)[1]
    assert not leaks_in(Pipeline(stages=[fitted, spy]), frame)[1]


def test_point_in_time_features_equal_a_replay(frame, orders):
    features = [
        'count("the.city", window=20)',
        "count(shop*fold, delay=5, log=true)",
        'count("the.city", window=9, unit=shop, name=u)',
        *(f"{kind}(shop, of=y, window=[7, 90])" for kind in ("sum", "mean", "std", "min", "max")),
        'last("the.city", of=y, delay=2)',
        "last(shop*bin(y, [1]), of=y, window=30)",
        "since(shop)",
    ]
    history = catenc.History(features, "t")
    encoded = SparkHistory(features, timeCol="t", orderCol="id").transform(frame)
    assert values(encoded, history.outputs).tobytes() == history.replay(orders).tobytes()
    for feature in ("frequency(shop)", "target(shop)"):
        with pytest.raises(ValueError, match=re.escape(feature) + ".* cannot be split by key"):
            SparkHistory(["since(shop)", feature], timeCol="t").transform(frame)


def test_a_tie_for_last_is_never_broken_by_chance():
    def last(amounts, order=None, ranks=(0, 0, 0, 0)):
        events = pa.table({"k": ["A"] * 4, "t": [1, 1, 1, 2], "x": amounts, "rank": ranks})
        return replay_group(["last(k, of=x)"], {"time": "t"}, order, events)[-1].to_pylist()

    assert 5 in last([5, None, 5, 7])
    assert 6 in last([5, 6, 5, 7], "rank", [1, 2, 1, 0])
    for order, message in [(None, "Spark keeps no order"), ("rank", '"rank" does not part them')]:
        with pytest.raises(ValueError, match=message):
            last([5, 6, 5, 7], order)


def said_by(call, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(*arguments)
    return [str(own.message) for own in caught if own.category is catenc.CatencWarning]


@pytest.mark.parametrize(("zone", "groups"), [("Europe/Paris", "auto"), ("GMT-03:30", "1")])
def test_timestamps_in_any_zone(running, monkeypatch, zone, groups):
    """Paris has the hour from two o'clock twice in the night that these times cross."""
    spark, setting = running.spark, RuntimeConfig.get
    start = int(pd.Timestamp("2024-10-26 20:00Z").timestamp())
    seconds = start + 1200 * np.arange(40)
    plain = {"t": seconds, "shop": np.arange(40) % 2, "hour": seconds // 3600}
    features = ["count(shop, window=2h)", "count(hour)"]

    def get(self, key, *default):  # some vendors' Spark has "auto", but Apache's refuses to set it
        return groups if key == "spark.sql.shuffle.partitions" else setting(self, key, *default)

    monkeypatch.setattr(RuntimeConfig, "get", get)
    spark.conf.set("spark.sql.session.timeZone", zone)
    try:
        events = spark.range(0, 40, 1, 1).selectExpr(
            "*", "id % 2 shop", f"timestamp_seconds({start} + 1200 * id) t"
        )
        events = events.selectExpr(
            "*",
            "timestamp_seconds(unix_seconds(t) div 3600 * 3600) hour",
            "cast(t as timestamp_ntz) wall",
            "if(id = 3, null, struct(t, array(t), map(t, array(t)))) nested",
        )
        counted = SparkHistory(features, timeCol="t").transform(events)
        fitted = SparkEncoder(["count(hour, name=all)"]).fit(events)
        table = fitted.transform(counted).toArrow().sort_by("id")
        assert table.select(events.columns).to_pylist() == events.toArrow().to_pylist()
    finally:
        spark.conf.unset("spark.sql.session.timeZone")
    history = catenc.History(features, "t", "s")
    assert np.array_equal(np.column_stack(table.select(history.outputs)), history.replay(plain))
    assert table["all"].to_pylist() == [3] * 39 + [1]
    in_utc = {"hour": (plain["hour"] * 3600).astype("datetime64[s]")}
    assert fitted.model.transform(in_utc)[:, 0].tolist() == [3] * 39 + [1]


def test_derived_keys_equal_one_machine_in_any_zone(running):
    spark = running.spark
    features = [
        "count(shop*hour(t))",
        "label(bin(x, 7))",
        "frequency(weekday(t)*bin(x, 2), name=f)",
    ]
    windows = ["count(hour(t), window=2d)", "count(hour(t)*shop, window=2d, unit=bin(x, [3]))"]
    spark.conf.set("spark.sql.session.timeZone", "Asia/Kolkata")
    try:
        events = spark.range(0, 400, 1, 3).selectExpr(
            "*", "id % 2 shop", "timestamp_seconds(1300 * id) t", "float(sqrt(id) / 3) x"
        )
        fitted = SparkEncoder(features).fit(events)
        encoded = fitted.transform(SparkHistory(windows, timeCol="t").transform(events))
        table = encoded.toArrow().sort_by("id")
        with pytest.raises(ValueError, match=r'partition 0, row 0: bin cannot read .* "t"'):
            SparkEncoder(["count(bin(t, 3))"]).fit(events.coalesce(1))
    finally:
        spark.conf.unset("spark.sql.session.timeZone")
    ids = np.arange(400)
    plain = {"shop": ids % 2, "t": (1300 * ids).astype("datetime64[s]"), "x": table["x"]}
    alone, history = catenc.Encoder(features).fit(plain), catenc.History(windows, "t")
    assert fitted.model.features == alone.features_
    assert np.array_equal(np.column_stack(table.select(fitted.outputs)), alone.transform(plain))
    assert np.array_equal(np.column_stack(table.select(history.outputs)), history.replay(plain))


@pytest.mark.parametrize(
    ("time", "window", "expected"),
    [
        ("20240101 + id div 1000", "7d", ["look like dates"]),
        ("date_from_unix_date(int(id % 9))", "3m", ["whole days apart"]),
        ("if(id < 2000, 86400 * id, id)", "1h", []),
        ("timestamp_seconds(if(id < 0, id, raise_error('read')))", "7d", []),
    ],
    ids=["digits", "minutes for months", "only the first rows are days", "nothing is read"],
)
def test_doubts_about_times_reach_the_driver_once(running, time, window, expected):
    events = running.spark.range(0, 3000, 1, 1).selectExpr("id a", "id b", f"{time} t")
    stage = SparkHistory([f"count({key}, window={window})" for key in "ab"], timeCol="t")
    said = said_by(stage.transform, events)
    assert len(said) == len(expected) and all(map(str.__contains__, said, expected))


def test_the_target_and_the_folds_among_the_keys(running):
    columns = ["id % 7 shop", "id % 4 month", "id % 5 < 2 lost", "if(id % 5 < 2, 'y', 'n') copy"]
    sales = running.spark.range(0, 400, 1, 2).selectExpr(*columns, "id % 3 label")
    features = ["target(shop)", "target(shop*copy)", "target(month)", "count(Lost)"]
    encoder = SparkEncoder(features, labelCol="lost", foldCol="month")
    named, folds, target = said_by(encoder.fit, sales)
    assert '"Lost" is the target' in named
    assert 'folds follow column "month"' in folds and '"copy" is the target' in target
    assert not said_by(SparkEncoder(["count(label)"]).fit, sales)


def test_a_stream_can_only_be_looked_up(running, frame):
    stream = running.spark.readStream.format("rate").load().withColumnRenamed("value", "shop")
    with pytest.raises(ValueError, match="each micro-batch would start from nothing"):
        SparkHistory(["count(shop)"], timeCol="timestamp").transform(stream)
    encoder = SparkEncoder(["count(shop)"])
    with pytest.raises(ValueError, match="fit on stored rows"):
        encoder.fit(stream)
    assert encoder.fit(frame).transform(stream).isStreaming


def test_refusals(frame):
    def fit(feature, rows=frame, **options):
        return SparkEncoder([feature], labelCol="y", **options).fit(rows)

    with pytest.raises(ValueError, match="order of the rows"):
        fit("label(shop, order=first)")
    with pytest.raises(ValueError, match='did you mean "shop"'):
        fit("count(shpo)")
    with pytest.raises(ValueError, match=r"too large to broadcast.*use hash"):
        fit("count(id)", maxBroadcastBytes=10_000)
    with pytest.raises(
        ValueError, match=r'partition \d+, row \d+: the target in column "y" is missing'
    ):
        fit("target(shop)", frame.selectExpr("shop", "if(id = 7, null, y) y"))
    with pytest.raises(ValueError, match="pool is empty"):
        fit("count(shop)", frame.where("id < 0"))
    with pytest.raises(ValueError, match="rowIdCol"):
        fit("target(shop)").transform_training(frame)
    with pytest.raises(ValueError, match="already has a column"):
        fit("count(shop, name=t)").transform(frame)


def test_the_examples_in_the_docs(running, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    run_page(ROOT / "docs" / "spark.md")
    assert catenc.load("shop.catenc").facts["rows"] == 20


def test_filters_still_reach_the_scan_and_other_columns_stay_in_the_jvm(frame, tmp_path, capsys):
    frame.write.parquet(str(tmp_path / "orders"))
    stored = frame.sparkSession.read.parquet(str(tmp_path / "orders"))
    SparkEncoder(["count(shop)"]).fit(stored).transform(stored).where("t = 7").explain("formatted")
    plan = capsys.readouterr().out
    assert "EqualTo(t,7)" in plan
    assert len(re.findall(r"\[call\(shop#\w+\)#\w+\]", plan)) == 1
