"""The same tests for Spark 3.5, 4 and Connect. They share a session, and so one process."""

import contextlib
import os
import re
import shutil
import warnings

import catenc
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from catenc.spark import OutOfFoldPipeline, SparkEncoder, SparkEncoderModel, SparkHistory
from catenc.spark._history import _replay as replay_group
from catenc.spark._workers import Shipment, _loaded
from pyspark import TaskContext
from pyspark.ml import Estimator, Pipeline, PipelineModel
from pyspark.ml.evaluation import Evaluator
from pyspark.ml.feature import SQLTransformer, StandardScaler, VectorAssembler
from pyspark.ml.tuning import TrainValidationSplit
from pyspark.sql import functions
from pyspark.sql.types import StructType
from test_docs import run_page
from toolchain import ROOT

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
def frame(spark, orders):
    return spark.createDataFrame(orders).cache()


def arrow(frame):
    """In the order of the ids. Spark 3.5 has no toArrow."""
    if hasattr(type(frame), "toArrow"):
        return frame.toArrow().sort_by("id")
    return pa.Table.from_batches(frame._collect_as_arrow()).sort_by("id")


@contextlib.contextmanager
def setting(spark, name, value):
    spark.conf.set(name, value)
    try:
        yield
    finally:
        spark.conf.unset(name)


def values(encoded, names):
    table = arrow(encoded)
    return np.column_stack([table[name] for name in names])


def test_array_columns_equal_one_machine(frame):
    tags = "if(id % 9 = 0, null, slice(array(string(shop), `the.city`, 'x'), 1, id % 4)) as tags"
    tagged = frame.selectExpr("id", "y", tags)
    features = ["count(each(tags))", "target(words(tags))", "hash(each(tags), buckets=3)"]
    fitted = SparkEncoder(features, labelCol="y", groupCol="id").fit(tagged)
    expected = catenc.Encoder(features).fit_transform(arrow(tagged), "y", groups="id")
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
    if os.environ.get("SPARK_TESTS_ON") == "connect":
        with pytest.raises(RuntimeError, match="Connect sends no counts"):
            _ = fitted.row_counts
    else:
        assert fitted.row_counts == counts
    fitted.export(tmp_path / "model")
    assert np.array_equal(catenc.load(tmp_path / "model").transform(arrow(new)), served)


def test_text_values_unseen_keys_as_one_machine_does(frame):
    rows = frame.selectExpr("id", "y", "concat('shop ', shop) title")
    fitted = SparkEncoder(["text(title)"], labelCol="y").fit(rows.where("id < 99"))
    table = arrow(rows)[:300]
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
    alone, table = catenc.Encoder(features), arrow(rows)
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


def test_a_worker_may_die(frame, orders, tmp_path):
    def die_once(batches):
        yield from batches
        if (TaskContext.get().partitionId(), TaskContext.get().attemptNumber()) == (1, 0):
            (tmp_path / "died").touch()
            os._exit(1)

    parts = frame.select("id", "shop", "fold", "y").repartition(3)
    risky = parts.mapInArrow(die_once, parts.schema)
    fitted = SparkEncoder(FEATURES[:1], labelCol="y", foldCol="fold").fit(risky)
    assert (tmp_path / "died").exists()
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
        return replay_group(["last(k, of=x)"], {"time": "t"}, order, events)[-1].tolist()

    assert last([5, None, 5, 7]) == [5]
    assert last([5, 6, 5, 7], "rank", [1, 2, 1, 0]) == [6]
    for order, message in [(None, "Spark keeps no order"), ("rank", '"rank" does not part them')]:
        with pytest.raises(ValueError, match=message):
            last([5, 6, 5, 7], order)


def said_by(call, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(*arguments)
    return [str(own.message) for own in caught if own.category is catenc.CatencWarning]


@pytest.mark.parametrize(("zone", "groups"), [("Europe/Paris", "auto"), ("GMT-03:30", "1")])
def test_timestamps_in_any_zone(spark, monkeypatch, zone, groups):
    """Paris has the hour from two o'clock twice in the night that these times cross."""
    usual = type(spark.conf).get
    start = int(pd.Timestamp("2024-10-26 20:00Z").timestamp())
    seconds = start + 1200 * np.arange(40)
    plain = {"t": seconds, "shop": np.arange(40) % 2, "hour": seconds // 3600}
    features = ["count(shop, window=2h)", "count(hour)"]

    def get(self, key, *default):  # some vendors' Spark has "auto", but Apache's refuses to set it
        return groups if key == "spark.sql.shuffle.partitions" else usual(self, key, *default)

    monkeypatch.setattr(type(spark.conf), "get", get)
    with setting(spark, "spark.sql.session.timeZone", zone):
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
        table = arrow(fitted.transform(counted))
        assert table.select(events.columns).columns == arrow(events).columns
    history = catenc.History(features, "t", "s")
    assert np.array_equal(np.column_stack(table.select(history.outputs)), history.replay(plain))
    assert table["all"].to_pylist() == [3] * 39 + [1]
    in_utc = {"hour": (plain["hour"] * 3600).astype("datetime64[s]")}
    assert fitted.model.transform(in_utc)[:, 0].tolist() == [3] * 39 + [1]


def test_derived_keys_equal_one_machine_in_any_zone(spark):
    features = [
        "count(shop*hour(t))",
        "label(bin(x, 7))",
        "frequency(weekday(t)*bin(x, 2), name=f)",
    ]
    windows = ["count(hour(t), window=2d)", "count(hour(t)*shop, window=2d, unit=bin(x, [3]))"]
    with setting(spark, "spark.sql.session.timeZone", "Asia/Kolkata"):
        events = spark.range(0, 400, 1, 3).selectExpr(
            "*", "id % 2 shop", "timestamp_seconds(1300 * id) t", "float(sqrt(id) / 3) x"
        )
        fitted = SparkEncoder(features).fit(events)
        encoded = fitted.transform(SparkHistory(windows, timeCol="t").transform(events))
        table = arrow(encoded)
        with pytest.raises(ValueError, match=r'partition 0, row 0: bin cannot read .* "t"'):
            SparkEncoder(["count(bin(t, 3))"]).fit(events.coalesce(1))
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
def test_doubts_about_times_reach_the_driver_once(spark, time, window, expected):
    events = spark.range(0, 3000, 1, 1).selectExpr("id a", "id b", f"{time} t")
    stage = SparkHistory([f"count({key}, window={window})" for key in "ab"], timeCol="t")
    said = said_by(stage.transform, events)
    assert len(said) == len(expected) and all(map(str.__contains__, said, expected))


def test_the_target_and_the_folds_among_the_keys(spark):
    columns = ["id % 7 shop", "id % 4 month", "id % 5 < 2 lost", "if(id % 5 < 2, 'y', 'n') copy"]
    sales = spark.range(0, 400, 1, 2).selectExpr(*columns, "id % 3 label")
    features = ["target(shop)", "target(shop*copy)", "target(month)", "count(Lost)"]
    encoder = SparkEncoder(features, labelCol="lost", foldCol="month")
    named, folds, target = said_by(encoder.fit, sales)
    assert '"Lost" is the target' in named
    assert 'folds follow column "month"' in folds and '"copy" is the target' in target
    assert not said_by(SparkEncoder(["count(label)"]).fit, sales)


def test_a_stream_can_only_be_looked_up(spark, frame):
    stream = spark.readStream.format("rate").load().withColumnRenamed("value", "shop")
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


def test_the_examples_in_the_docs(spark, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    run_page(ROOT / "docs" / "spark.md")
    assert catenc.load("shop.catenc").facts["rows"] == 20


def test_a_fit_reads_only_its_columns_and_an_earlier_filter_reaches_the_scan(
    spark, frame, tmp_path, capsys
):
    frame.write.parquet(str(tmp_path / "orders"))
    stored = spark.read.parquet(str(tmp_path / "orders"))
    unreadable = stored.selectExpr("*", "if(id < 0, id, raise_error('read')) trap")
    SparkEncoder(["count(shop)"]).fit(unreadable).transform(stored.where("t = 7")).explain(True)
    assert "EqualTo(t,7)" in capsys.readouterr().out


def test_other_columns_are_untouched(spark):
    kinds = [
        "struct(id `a.b`, array(struct(id, null nothing)) inner, map(id, array('x', null)) m)",
        "named_struct('same', id, 'same', 'x')",
        "if(id = 1, null, map(struct(id), 1.5))",
        "cast(id + 0.123456789012345678 as decimal(38, 18))",
        "9007199254740993 + nullif(id, 2)",
        "array(double('nan'), -double(0), double('inf'), null)",
        "float(id / 3)",
        "tinyint(id)",
        "id = 1",
        "null",
        "X'00ff'",
        "string(X'ff00')",
        "date'0001-01-01'",
        "timestamp_ntz'9999-12-31 23:59:59.999999'",
        "timestamp'1500-02-03 04:05:06'",
        "make_dt_interval(id, 2, 3, 4.5)",
        "make_ym_interval(nullif(id, 1), 2)",
    ]
    if not spark.version.startswith("3."):
        kinds += ["parse_json('{\"a\": [1]}')", "'Abc' collate utf8_lcase"]
        kinds.append("make_interval(nullif(id, 1), 2, 3, 4, 5, 6, 7.000008)")
    names = ["a.b", "`", "a `b`.c", " ", "0", "group", "twice", "twice", "TWICE", "é\n"]
    rows = spark.range(0, 4, 1, 1).selectExpr("id", "id % 2 k", *(f"{kind} x" for kind in kinds))
    rows = rows.toDF("id", "k", *names, *(f"x{n}" for n in range(len(names), len(kinds))))
    rows = rows.select("*", functions.col("id").alias("noted", metadata={"comment": "kept"}))
    vectors = VectorAssembler(inputCols=["id", "k"], outputCol="vector")
    typed = vectors.transform(spark.range(0, 4, 1, 1).selectExpr("id", "0 k"))

    def shown(frame, width):
        plain = frame.toDF(*(f"c{n}" for n in range(len(frame.columns))))
        return sorted(plain.selectExpr(*(f"hex(string(c{n}))" for n in range(width))).collect())

    count = 'count(k, name="k.`n`")'
    for own, counted in [(rows, [2] * 4), (typed, [4] * 4)]:
        earlier = SparkHistory(["count(k, name=before)"], timeCol="id").transform(own)
        encoded = SparkEncoder([count]).fit(own).transform(earlier)
        assert encoded.columns == [*own.columns, "before", "k.`n`"]
        assert StructType(encoded.schema.fields[:-2]) == own.schema
        *_, outputs = zip(*(after := shown(encoded, len(encoded.columns))), strict=True)
        assert [row[:-2] for row in after] == list(map(tuple, shown(own, len(own.columns))))
        assert [float(bytes.fromhex(text)) for text in outputs] == counted
    with pytest.raises(ValueError, match='more than one column "twice"'):
        SparkEncoder(["count(twice)"]).fit(rows)


@pytest.mark.filterwarnings("ignore:these look like the rows")
def test_no_layout_of_the_shuffle_changes_a_bit(spark):
    """Each tally here is many pieces, and each group of the history is many batches."""
    rows = spark.range(0, 40_000, 1, 10).selectExpr("id", "id * id % 30011 k", "sqrt(id) y")
    encoder = SparkEncoder(["target(k, m=1)", "count(k)"], labelCol="y", rowIdCol="id")
    usual = encoder.fit(rows)
    with setting(spark, "spark.sql.adaptive.enabled", "false"):
        other = encoder.fit(rows)
    few = spark.range(0, 100, 1, 1).selectExpr("id", "id % 3 k")
    with setting(spark, "spark.sql.execution.arrow.maxRecordsPerBatch", "7"):
        earlier = values(SparkHistory(["count(k)"], timeCol="id").transform(few), ["k_count"])
    assert other.tally._to_bytes() == usual.tally._to_bytes()
    assert earlier[:, 0].tolist() == [n // 3 for n in range(100)]
    table = arrow(rows)
    expected = catenc.Encoder(encoder.getFeatures()).fit(table, "y").transform(table)
    np.testing.assert_allclose(usual.model.transform(table), expected, rtol=1e-11)


def test_a_process_loads_a_model_once_and_keeps_one():
    one, other = (catenc.Encoder(["count(k)"]).fit({"k": [1] * n}).model_ for n in (2, 3))
    loaded, _ = Shipment.of(one).open()
    assert Shipment.of(one).open()[0] is loaded
    assert Shipment.of(other).open()[0].encode_row([1]) == [3]
    assert len(_loaded) == 1


def test_every_parameter_has_a_setter_and_a_getter():
    given = {"features": ["count(k)"], "numFolds": 3, "seed": 4, "maxBroadcastBytes": 5}
    for stage in (SparkEncoder(), SparkEncoderModel(), SparkHistory()):
        for param in stage.params:
            name, value = param.name[0].upper() + param.name[1:], given.get(param.name, param.name)
            assert getattr(stage, f"set{name}")(value) is stage
            assert getattr(stage, f"get{name}")() == stage.getOrDefault(param) == value


def test_a_saved_stage_is_replaced_only_on_request(frame, tmp_path):
    path, history = str(tmp_path / "stage"), SparkHistory(["count(shop)"], timeCol="t")
    history.save(path)
    (tmp_path / "stage" / "stale").touch()
    fitted = SparkEncoder(["count(shop)"]).fit(frame)
    with pytest.raises(Exception, match="already exists"):
        fitted.save(path)
    assert SparkHistory.load(path).getTimeCol() == "t"
    fitted.write().overwrite().save(path)
    assert not (tmp_path / "stage" / "stale").exists()
    assert SparkEncoderModel.load(path).model.table("shop") == fitted.model.table("shop")


@pytest.mark.filterwarnings("ignore:these look like the rows")
def test_a_pipeline_that_the_first_release_saved(spark):
    """It was fitted on these rows, with foldCol="fold" and labelCol="y"."""
    rows = spark.range(0, 60, 1, 1).selectExpr("id", "id % 4 shop", "id % 3 fold", "id % 7 y")
    loaded = PipelineModel.load(str(ROOT / "tests" / "spark" / "saved-0.1.0"))
    table, alone = arrow(rows), catenc.Encoder(["count(shop)", "target(shop, m=2)"])
    training = values(loaded.stages[1].transform_training(rows), ["shop_count", "shop_target"])
    np.testing.assert_allclose(training, alone.fit_transform(table, "y", folds="fold"), rtol=1e-14)
    served = values(loaded.transform(rows), ["before", "shop_count", "shop_target"])
    assert served[:, 0].tolist() == [n // 4 for n in range(60)]
    np.testing.assert_allclose(served[:, 1:], alone.transform(table), rtol=1e-14)
