"""On a real standalone cluster. These share it, so they run in one process."""

import re
import shutil
import warnings

import catenc
import numpy as np
import pandas as pd
import pytest
from catenc.spark import OutOfFoldPipeline, SparkEncoder, SparkHistory
from pyspark.ml import Estimator, Pipeline, PipelineModel
from pyspark.ml.evaluation import Evaluator
from pyspark.ml.feature import SQLTransformer, StandardScaler, VectorAssembler
from pyspark.ml.tuning import TrainValidationSplit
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


def test_point_in_time_counts_equal_a_replay(frame, orders):
    features = [
        'count("the.city", window=20)',
        "count(shop*fold, delay=5, log=true)",
        'count("the.city", window=9, unit=shop, name=u)',
    ]
    history = catenc.History(features, "t")
    encoded = SparkHistory(features, timeCol="t").transform(frame)
    assert np.array_equal(values(encoded, history.outputs), history.replay(orders))
    with pytest.raises(ValueError, match="cannot be split by key"):
        SparkHistory(["frequency(shop)"], timeCol="t").transform(frame)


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
