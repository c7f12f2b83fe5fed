"""What a model remembers of its fit: the texts that mean missing, and the training rows."""

import random
from pathlib import Path

import pytest
from program import catenc, encode, long_table, write

GAPS = ("--missing", "NA", "--missing", 'n/a, "none"]', "--missing", "-999", "--missing", "")
TABLE = 'k,j\nNA,x\na,NA\n"n/a, ""none""]",x\n-999,y\nb,y\na,x\n,x\n'
EVENTS = ("--time", "t", "-f", "count(k)", "--state", "state")


@pytest.mark.parametrize("keys", ["canonical", "exact"])
@pytest.mark.parametrize(
    "feature",
    [
        "count(k)",
        "count(k, missing=-1, unknown=error)",
        "count(k*j)",
        "label(k, order=[b, a])",
        "onehot(k)",
        "hash(k, buckets=8)",
        "hash(k*j, buckets=64, output=index)",
    ],
)
def test_transform_needs_no_missing_flag(feature, keys):
    fitted = encode(TABLE, "-f", feature, "--keys", keys, *GAPS)
    served = catenc("transform", "fitted", "in.csv")
    assert served.text == fitted.text
    assert served.messages == catenc("transform", "fitted", "in.csv", *GAPS).messages


def test_audit_needs_no_missing_flag():
    encode(TABLE, "-f", "count(k)", "count(k*j)", *GAPS)
    audit = ("audit", "fitted", "in.csv", "--csv", "--max-unseen", "0")
    assert catenc(*audit).text == catenc(*audit, *GAPS).text


@pytest.mark.parametrize("parts", [("plain", "gaps"), ("gaps", "plain")])
def test_parts_merge_whether_or_not_they_name_missing_texts(parts):
    for part, key, flags in [("plain", "", ()), ("gaps", "NA", GAPS)]:
        table = f"k,j\n{key},x\na,x\n"
        catenc("fit", "-", "-f", "count(k)", "--partial", "-o", part, *flags, stdin=table)
    catenc("merge", *parts, "-o", "model")
    assert catenc("transform", "model", "-", stdin="k\nNA\n").numbers("k_count") == [2]


@pytest.mark.parametrize(("first", "second"), [(GAPS, ()), ((), GAPS)])
def test_a_state_carries_on_with_or_without_the_flag(first, second):
    catenc("history", write("one.csv", "k,t\n,1\n"), *EVENTS, *first)
    later = catenc("history", write("two.csv", "k,t\nNA,2\nNA,3\n"), *EVENTS, *second)
    assert later.numbers("k_count") == [1, 2]


def test_a_missing_text_need_not_be_utf_8():
    assert encode(TABLE, "-f", "count(j)", "--missing", "\udcff").numbers("j_count")[1] == 1
    catenc("transform", "fitted", "in.csv")


@pytest.mark.parametrize("threads", [1, 4])
def test_the_training_file_is_known_in_any_order(threads):
    header, *rows = Path(write("in.csv", long_table())).read_text().splitlines(keepends=True)
    catenc("fit", "in.csv", "-f", "target(shop)", "--target", "returned", "-o", "model")

    def warnings(lines):
        path = write("new.csv", header + "".join(lines))
        return catenc("transform", "model", path, "--threads", threads).messages.count("--encoded")

    rng = random.Random(1)
    assert warnings(rows) == 1
    assert warnings(rng.sample(rows, len(rows))) == 1
    assert warnings(rng.choices(rows, k=len(rows))) == 0
    assert warnings([*rows[1:], rows[1]]) == 0
