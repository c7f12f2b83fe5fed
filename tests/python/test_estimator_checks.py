"""scikit-learn's own checks, for every class."""

import catenc
import pytest
from catenc._estimator import Plan
from sklearn.utils import estimator_checks as checks

pytestmark = pytest.mark.filterwarnings("ignore::catenc.CatencWarning")

ENCODERS = [
    catenc.Encoder(["count(x0)", "target(x0)"]),
    catenc.CountEncoder(),
    catenc.FrequencyEncoder(),
    catenc.OrdinalEncoder(),
    catenc.TargetEncoder(),
    catenc.WOEEncoder(),
    catenc.OneHotEncoder(),
    catenc.HashingEncoder(buckets=8),
]
CROSS_FITTED = (catenc.Encoder, catenc.TargetEncoder, catenc.WOEEncoder)
OUT_OF_FOLD = {"check_transformer_general", "check_transformer_data_not_an_array"}

each_encoder = pytest.mark.parametrize("encoder", ENCODERS, ids=lambda e: type(e).__name__)


def test_every_public_class_is_checked():
    public = {name for name in catenc.__all__ if name.endswith("Encoder")}
    public.remove(
        "HistoryEncoder"
    )  # the checks transform the rows that they fit; see its own tests
    assert public == {type(encoder).__name__ for encoder in ENCODERS}


@each_encoder
def test_common_checks(encoder):
    results = checks.check_estimator(encoder, on_fail=None, on_skip=None)
    allowed = OUT_OF_FOLD if isinstance(encoder, CROSS_FITTED) else set()
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert {name: error for name, error in failed.items() if name not in allowed} == {}
    assert all("outcomes not consistent" in str(error) for error in failed.values())
    assert sum(result["status"] == "passed" for result in results) > 40


@each_encoder
@pytest.mark.parametrize(
    "check",
    [
        checks.check_get_feature_names_out_error,
        checks.check_transformer_get_feature_names_out,
        checks.check_set_output_transform,
    ],
)
def test_checks_on_arrays(encoder, check):
    check(type(encoder).__name__, encoder)


@each_encoder
@pytest.mark.parametrize(
    "check",
    [
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform_pandas,
        checks.check_global_output_transform_pandas,
        checks.check_set_output_transform_polars,
        checks.check_global_set_output_transform_polars,
    ],
)
def test_checks_on_frames(encoder, check):
    if isinstance(encoder, catenc.Encoder):
        encoder = OnFirstColumn(["count({})", "target({})"])
    check(type(encoder).__name__, encoder)


class OnFirstColumn(catenc.Encoder):
    """These checks fit one estimator on both arrays and frames, so no column name suits them."""

    def _choose_features(self, table, roles):
        return Plan([feature.format(table.names[0]) for feature in self.features], table)
