"""docs/serving.md needs Spark, PostgreSQL and every other target at once."""

import pytest
from test_docs import run_page, scratch  # noqa: F401
from toolchain import ROOT


@pytest.mark.xdist_group("spark")
@pytest.mark.usefixtures("spark", "postgres", "scratch")
def test_one_model_is_served_in_each_place():
    run_page(ROOT / "docs" / "serving.md")
