from pathlib import Path

import pytest
from program import TRAIN, catenc, write

FEATURES = (
    "-f",
    "target(shop, min_count=4)",
    "count(city, unit=shop)",
    "onehot(shop*city)",
    "--target",
    "returned",
)
HEADER, *ROWS = TRAIN.splitlines(keepends=True)


def part(name, rows, *features):
    catenc(
        "fit",
        write("in.csv", HEADER + "".join(rows)),
        *(features or FEATURES),
        "--partial",
        "-o",
        name,
    )
    return name


@pytest.mark.parametrize("cuts", [(0, 5), (3, 3), (1, 9), (4, 10)])
def test_a_tree_of_merges_gives_the_single_fit(cuts):
    first, second = cuts
    parts = part("a", ROWS[:first]), part("b", ROWS[first:second]), part("c", ROWS[second:])
    catenc("merge", *parts[1:], "--partial", "-o", "b")
    assert "Merged 2 parts" in catenc("merge", "a", "b", "-o", "merged").messages
    catenc("fit", "train.csv", *FEATURES, "-o", "whole")
    merged, whole = (catenc("transform", name, "train.csv") for name in ("merged", "whole"))
    assert merged.numbers("shop_target") == pytest.approx(whole.numbers("shop_target"), rel=1e-12)
    assert merged.column("city_count") == whole.column("city_count")
    assert merged.text.splitlines()[0] == whole.text.splitlines()[0]


def test_a_part_may_lack_a_class():
    features = ("-f", "target(shop, m=1)", "--target", "city")
    catenc("merge", part("a", ROWS[:1], *features), part("b", ROWS[1:], *features), "-o", "merged")
    catenc("fit", "train.csv", *features, "-o", "whole")
    assert Path("merged").read_bytes() == Path("whole").read_bytes()


def test_parts_that_differ_are_named(model):
    part("a", ROWS)
    message = catenc(
        "merge", "a", part("b", ROWS, *FEATURES, "--folds", 3), "-o", "m", status=1
    ).messages
    assert '"a" cannot be merged with "b"' in message and "folds=3" in message
    assert (
        "feature 1"
        in catenc("merge", "a", part("b", ROWS, "-f", "count(shop)"), "-o", "m", status=1).messages
    )
    assert "holds a model, not a tally" in catenc("merge", "a", model, "-o", "m", status=1).messages
    assert "pool is empty" in catenc("merge", part("none", []), "-o", "m", status=1).messages
    assert "count twice" in catenc("merge", "a", "a", "-o", "m", status=2).messages
    assert "also a part" in catenc("merge", "a", "-o", "a", status=2).messages
    assert not Path("m").exists()
