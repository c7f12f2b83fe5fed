"""Two groups that hash into one fold, and small weights, over many blocks and both passes."""

import pytest
from program import catenc, write

ROWS = 240_000
FIT = ("fit", "in.csv", "--target", "y", "-o", "model", "--encoded", "-", "--features-only")


@pytest.fixture(autouse=True)
def table(scratch):
    rows = (
        f"shop {row % 50},{2023 + 2 * row // ROWS},{int(row * row % 97 < row % 50)},1e-6\n"
        for row in range(ROWS)
    )
    write("in.csv", "shop,year,y,w\n" + "".join(rows))


def test_two_groups_are_two_folds():
    expected = catenc(*FIT, "-f", "target(shop)", "--fold-column", "year").data
    for threads in (1, 3):
        found = catenc(*FIT, "-f", "target(shop)", "--group", "year", "--threads", threads)
        assert found.data == expected


def test_small_weights_need_m_auto():
    def values(*flags):
        return [float(line) for line in catenc(*FIT, *flags).text.splitlines()[1:1000]]

    assert values("-f", "target(shop)", "--weight", "w") == pytest.approx(
        values("-f", "target(shop)")
    )
    said = catenc(*FIT, "-f", "target(shop, m=5)", "--weight", "w").messages
    assert "mean weight is 1e-06" in said
