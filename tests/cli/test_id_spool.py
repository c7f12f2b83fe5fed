"""The ids that a fit keeps between its two passes change no result."""

import resource
from collections import Counter
from pathlib import Path

import pytest
from program import catenc, write

ROWS = 120_000
# The ids of `late` outgrow one byte, and those of `id` two, some blocks into the table.
KEYS = {
    "few": [f"k{row % 7}" if row % 11 else "" for row in range(ROWS)],
    "late": [f"the shop at {row // 200}" for row in range(ROWS)],
    "id": [f"u{row % 100_000}" for row in range(ROWS)],
}
COUNTS = [f"count({name})" for name in KEYS]


@pytest.fixture
def fit():
    weights = [0 if row == 90_000 else 1 + row % 2 for row in range(ROWS)]
    rows = zip(*KEYS.values(), weights, (row * row % 5 % 2 for row in range(ROWS)), strict=True)
    write("in.csv", "few,late,id,w,y\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    flags = ("-o", "/dev/null", "--encoded", "-", "--features-only", "--quiet", "-f")
    return lambda *rest, **options: catenc("fit", "in.csv", *flags, *rest, **options)


def test_ids_of_every_width_come_back(fit):
    Path("scratch").mkdir()
    lines = fit(*COUNTS, "--threads", 3, env={"TMPDIR": "scratch"}).text.splitlines()[1:]
    columns = [map(Counter(keys).get, keys) for keys in KEYS.values()]
    assert lines == [",".join(map(str, row)) for row in zip(*columns, strict=True)]
    assert not list(Path("scratch").iterdir())


@pytest.mark.parametrize(
    "flags",
    [
        ("target(late*few)", "count(few, unit=id)", "hash(id, buckets=4)", "--target", "y"),
        ("target(late)", "count(id)", "--target", "y", "--weight", "w", "--group", "id"),
    ],
)
def test_rows_that_are_not_kept_are_looked_up(fit, flags):
    def leave_little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    expected = fit(*flags, env={"TMPDIR": "absent"}).data
    assert fit(*flags).data == expected
    assert fit(*flags, preexec_fn=leave_little_room).data == expected
