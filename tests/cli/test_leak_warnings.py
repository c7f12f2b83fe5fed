import random

import pytest
from program import encode


def sales():
    rng, lines = random.Random(0), ["shop,month,answer,nearly,lost"]
    for row in range(1000):
        lost = rng.random() < 0.4
        cells = f"s{rng.randrange(30)},m{rng.randrange(4)},{'yes' if lost else 'no'}"
        lines.append(f"{cells},{lost != (row % 100 == 0)},{lost:d}")
    return "\n".join(lines) + "\n"


def warnings(*flags):
    said = encode(sales(), "--target", "lost", *flags).messages
    return [line for line in said.splitlines() if "warning" in line]


def test_auto_leaves_a_copy_out_and_doubts_a_near_one():
    copy, near = warnings("--auto")
    assert '"answer" is the target' in copy and '"nearly" alone explains' in near
    assert "answer_" not in encode(sales(), "--target", "lost", "--auto").text


@pytest.mark.parametrize(
    "features", ["target(shop*answer)", "label(lost)", "count(lost), target(lost*shop)"]
)
def test_the_target_as_a_key_warns_once(features):
    (said,) = warnings("-f", features)
    assert "is the target" in said


@pytest.mark.parametrize("flag", ["--fold-column", "--group", "--row-id"])
def test_folds_that_follow_a_key(flag):
    (said,) = warnings("-f", "target(month)", flag, "month")
    assert 'folds follow column "month"' in said
    assert not warnings("-f", "target(shop), target(nearly), count(month)", flag, "month")


def test_auto_only_counts_a_column_that_folds_follow():
    flags = ("--auto", "--columns", "shop,month", "--fold-column", "month", "--target", "lost")
    result = encode(sales(), *flags)
    assert "month_count" in result.text and "month_target" not in result.text
    assert "warning" not in result.messages
