"""Each stated limit is refused by name, under a cap on memory and on processor time."""

import resource
from pathlib import Path

import pytest
from program import PROGRAM, catenc, write

COUNT = ("-f", "count(k)")
MEAN = ("-f", "target(k)", "--target", "y")
IS_SANITIZED = b"__asan_init" in PROGRAM.read_bytes()  # which reserves terabytes of addresses


def capped(mebibytes):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        if not IS_SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20, mebibytes << 20))

    return cap


def refusal(table, *flags, mebibytes=1024, status=1):
    arguments = ("fit", "-", "-o", "fitted", "--threads", 2, *flags)
    result = catenc(*arguments, stdin=table, status=status, preexec_fn=capped(mebibytes))
    assert not Path("fitted").exists()
    return result.messages


def distinct(rows):
    return "k,y\n" + "".join(f"k{row},y{row}\n" for row in range(rows))


@pytest.mark.parametrize(
    ("start", "filler", "count", "limit"),
    [
        ("k\n", "a", (1 << 20) + 1, "1 MiB"),
        ("k,x\na,", "a", 65 << 20, "64 MiB"),
        ('k,x\na,"', "a,b\n", 17 << 20, "64 MiB"),
        ("", "a", 65 << 20, "64 MiB"),
        ("k", ",a", 100_000, "100,000 columns"),
        ("k\n", "a,", 1_000_000, "100,000 columns"),
    ],
)
def test_keys_records_and_columns(start, filler, count, limit):
    assert limit in refusal(start + filler * count, *COUNT)


def test_features():
    listed = write("features", "".join(f"count(c{i})\n" for i in range(1_000_000)))
    assert "10,000" in refusal("k\na\n", "--features", listed)


def test_classes():
    assert "1,000" in refusal(distinct(200_000), *MEAN)


def test_folds():
    assert "100" in refusal("k,y\na,1\n", *MEAN, "--folds", 101, status=2)
    table = "k,y\n" + "".join(f"k{row},1\n" for row in range(200_000))
    assert "100" in refusal(table, *MEAN, "--fold-column", "k")


@pytest.mark.parametrize("feature", ["onehot(k)", "hash(k, buckets=1000000000)"])
def test_dense_outputs(feature):
    assert "100,000" in refusal(distinct(200_000), "-f", feature, "--encoded", "out.csv")


@pytest.mark.skipif(IS_SANITIZED, reason="its memory cannot be capped")
def test_running_out_of_memory_is_an_error():
    table = "k,y\n" + "".join(f"k{row},y{row % 1000}\n" for row in range(200_000))
    assert "memory" in refusal(table, *MEAN, mebibytes=512)
