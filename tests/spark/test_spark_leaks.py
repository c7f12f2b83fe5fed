"""The guards run on the driver, on the merged tally, so a local session shows them."""

import sys

import catenc
import pytest
from catenc.spark import SparkEncoder
from pyspark.sql import SparkSession

pytestmark = [
    pytest.mark.xdist_group("spark"),
    pytest.mark.filterwarnings("ignore::FutureWarning", "error::catenc.CatencWarning"),
]


@pytest.fixture(scope="module")
def sales():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
        with builder.config("spark.driver.host", "127.0.0.1").getOrCreate() as spark:
            columns = ["id % 7 shop", "id % 4 month", "id % 5 < 2 lost"]
            yield spark.range(0, 400, 1, 2).selectExpr(*columns, "if(id % 5 < 2, 'y', 'n') copy")


def test_the_target_and_the_folds_among_the_keys(sales):
    features = ["target(shop)", "target(shop*copy)", "target(month)"]
    with pytest.warns(catenc.CatencWarning) as caught:
        SparkEncoder(features, labelCol="lost", foldCol="month").fit(sales)
    folds, target = (str(own.message) for own in caught if own.category is catenc.CatencWarning)
    assert 'folds follow column "month"' in folds and '"copy" is the target' in target
