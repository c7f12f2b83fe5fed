import csv
import io
import re
from pathlib import Path

import pytest
from program import FEATURES, TRAIN, catenc, encode, long_table, refusal, write


def test_rows_are_copied_and_then_encoded():
    result = encode(TRAIN, "-f", "count(shop)", "frequency(shop)", "label(shop)")
    assert result.text.splitlines()[:3] == [
        "shop,city,amount,returned,shop_count,shop_frequency,shop_label",
        "A,Paris,1234.5,0,4,0.4,0",
        "B,Lyon,12.25,1,3,0.3,1",
    ]


def test_target_values_come_from_the_other_folds():
    table = long_table(30_000)
    result = encode(table, *FEATURES, "--fold-column", "returned")
    rows = list(csv.DictReader(io.StringIO(table)))
    expected = {}
    for fold in "01":
        others = [(row["city"], float(row["amount"])) for row in rows if row["returned"] != fold]
        prior = sum(amount for _, amount in others) / len(others)
        for city in {row["city"] for row in rows}:
            amounts = [amount for key, amount in others if key == city]
            expected[city, fold] = (sum(amounts) + 2 * prior) / (len(amounts) + 2)
    wanted = [expected[row["city"], row["returned"]] for row in rows]
    assert result.numbers("city_target") == pytest.approx(wanted, rel=1e-12)


def test_threads_kernel_and_pipes_change_nothing():
    table = long_table(100_000)
    flags = (*FEATURES, "--weight", "returned")
    expected = encode(table, *flags, "--threads", 1).data, Path("fitted").read_bytes()
    for threads, portable in ((2, "0"), (7, "1")):
        result = encode(table, *flags, "--threads", threads, env={"CATENC_PORTABLE": portable})
        assert (result.data, Path("fitted").read_bytes()) == expected
    piped = catenc("fit", "-", *flags, "-o", "fitted", "--encoded", "-", stdin=table)
    assert (piped.data, Path("fitted").read_bytes()) == expected
    assert catenc("fit", "in.csv", *flags, "-o", "-").data == expected[1]


def test_many_outputs_keep_their_rows_in_order():
    features = [f"label(shop, start={i}, name=n{i})" for i in range(300)]
    table = "shop\n" + "".join(f"{i % 7}\n" for i in range(3000))
    result = encode(table, "-f", *features, "--threads", 3)
    assert result.numbers("n299") == [i % 7 + 299 for i in range(3000)]


def test_fold_flags():
    def values(table, *flags):
        result = encode(table, *FEATURES, *flags)
        return dict(zip(result.column("amount"), result.numbers("city_target"), strict=True))

    assert values(TRAIN, "--seed", 1) != values(TRAIN) != values(TRAIN, "--folds", 2)
    header, *rows = TRAIN.splitlines(keepends=True)
    backwards = header + "".join(reversed(rows))
    assert values(backwards, "--row-id", "amount") == values(TRAIN, "--row-id", "amount")
    by_city = values(long_table(300), "--group", "city")
    assert len(set(by_city.values())) == 5


def test_ways_to_give_features():
    expected = encode(TRAIN, "-f", "count(shop)", "label(city)").data
    assert encode(TRAIN, "-f", "count(shop)", "-f", "label(city)").data == expected
    write("list", "\ufeff# shops\r\ncount(shop)  # how busy\r\n\r\nlabel(city)")
    assert encode(TRAIN, "--features", "list").data == expected
    path = write("train (1).csv", TRAIN)
    late = catenc("fit", "-f", "count(shop)", "label(city)", path, "-o", "m", "--encoded", "-")
    assert late.data == expected


def test_weights_replace_one():
    table = "k,w\na,2.5\na,yes\nb,FALSE\nb,4\n"
    assert encode(table, "-f", "count(k)", "--weight", "w").numbers("k_count") == [3.5, 3.5, 4, 4]


def test_a_column_can_have_two_uses():
    result = encode("k\n2\n2\n3\n", "-f", "count(k)", "--weight", "k", "--keep", "k")
    assert result.text == "k,k_count\n2,4\n2,4\n3,3\n"


def test_exact_keys():
    table = "k\n7\n7.0\n 7\n"
    assert encode(table, "-f", "count(k)").numbers("k_count") == [3, 3, 3]
    assert encode(table, "-f", "count(k)", "--keys", "exact").numbers("k_count") == [1, 1, 1]


def test_the_positive_class():
    table = "k,y\n" + 'a,"so ""so"""\n' * 3 + "a,good\n"
    for flags, mean in (
        ((), 0.75),
        (("--positive", "good"), 0.25),
        (("--positive", 'so "so"'), 0.75),
    ):
        encode(table, "-f", "target(k)", "--target", "y", *flags)
        assert catenc("transform", "fitted", "in.csv").numbers("k_target")[0] == mean


def test_signed_classes_keep_their_spelling():
    encode("k,y\na,+1\na,-1\na,-1\na,-1\n", "-f", "target(k)", "--target", "y", "--positive", "+1")
    assert catenc("transform", "fitted", "in.csv").numbers("k_target")[0] == 0.25


def test_summary_and_warnings():
    messages = encode(TRAIN, *FEATURES).messages
    assert messages.startswith("Read 10 rows from in.csv.\n")
    assert re.search(r"^city_target +3 ", messages, re.MULTILINE)
    ids = "id\n" + "".join(f"{i}\n" for i in range(2000))
    assert re.search(r'catenc: warning: .*"id"', encode(ids, "-f", "count(id)").messages)
    assert encode(ids, "-f", "count(id)", "--quiet").messages == ""


@pytest.mark.parametrize(
    ("table", "parts"),
    [
        (TRAIN.replace("city", "ctiy"), ["in.csv, line 1:", '"city"', 'did you mean "ctiy"?']),
        ("x,y\n1,2\n", ['no column "shop"', 'has "x", "y"']),
        (TRAIN.replace("returned", "shop"), ["columns 1 and 4", "rename"]),
        (TRAIN.replace("returned", "shop_count"), ['"shop_count"', "--keep"]),
        ("", ["in.csv", "empty"]),
        ("shop,city,amount\n", ["in.csv", "rows"]),
        (TRAIN.replace("B,Lyon,12.25,1", "B,Lyon"), ["line 3:", "2 fields", "has 4"]),
        (TRAIN.replace("B,Lyon,12", "B,Lyon, FR,12"), ["line 3:", "5 fields", "double quotes"]),
        (TRAIN.replace("B,Lyon,12.25,1", "B,Lyon,12,25,"), ["line 3:", "5 fields"]),
        (TRAIN.replace("B,Lyon,12", 'B,"Lyon,12'), ["line 3:", "never closed"]),
        (TRAIN.replace(",Lyon,", ',"Lyon,'), ["line 3:", "never closed"]),
        ('"' + TRAIN, ["line 1:", "never closed"]),
        (TRAIN.replace("12.25", ""), ["line 3:", '"amount"', "missing"]),
        (TRAIN.replace("12.25", "n/a"), ["line 3:", '"amount"', '"n/a"', "--target-type binary"]),
        (TRAIN.replace("12.25", "inf"), ["line 3:", "infinite"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_bad_data(table, parts):
    message = refusal(table, *FEATURES)
    assert all(part in message for part in parts), message


@pytest.mark.parametrize("weight", ["-1", "heavy", "", "nan"])
def test_bad_weights(weight):
    message = refusal(f"k,w\na,1\nb,{weight}\n", "-f", "count(k)", "--weight", "w")
    assert "line 3:" in message and '"w"' in message


@pytest.mark.parametrize("fault", ["a,b,,0", "a,b", "a,\udce9,1,0"])
def test_the_first_fault_is_named_by_its_line_on_any_threads(fault):
    lines = ["A title", "", *long_table(100_000).splitlines()]
    lines[10] = '"two\r\nlines",b,1,0'
    lines[20] = ""
    lines[55_000] = lines[75_000] = fault
    table = "\n".join(lines).encode(errors="surrogateescape")
    messages = {refusal(table, *FEATURES, "--threads", threads) for threads in (1, 2, 8)}
    assert len(messages) == 1
    assert "in.csv, line 55002:" in messages.pop()


def test_an_input_that_cannot_be_read():
    for path, cause in (("absent.csv", "No such file"), ("train.csv/x", "Not a directory")):
        assert cause in catenc("fit", path, *FEATURES, "-o", "model", status=1).messages


def test_control_characters_stay_out_of_messages():
    path = write("\x1b[2J.csv", "k\x1b,y\na\x1b[2J\n")
    message = catenc("fit", path, "-f", 'count("k\x1b")', "-o", "model", status=1).messages
    assert "\x1b" not in message and "\\x1b[2J.csv" in message
