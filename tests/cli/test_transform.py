import re
from pathlib import Path

import pytest
from program import TRAIN, catenc, encode, long_table, write

NEW = 'note,city,shop\n"a, ""b""",Lyon, B\n5" disk,Oslo,D\n=1+1,,B\n'


def test_counts_and_frequencies():
    encode(TRAIN, "-f", "count(shop)", "frequency(shop)")
    result = catenc("transform", "fitted", "-", stdin="shop\nB\nD\nB\n")
    assert result.text == "shop,shop_count,shop_frequency\nB,3,0.3\nD,0,0\nB,3,0.3\n"


def test_input_columns_stay_as_they_were_written(model):
    catenc("transform", model, write("new.csv", NEW), "-o", "out.csv")
    lines = Path("out.csv").read_text().splitlines()
    assert [line.rsplit(",", 2)[0] for line in lines] == NEW.splitlines()


def test_keep_and_features_only():
    encode(TRAIN, "-f", "count(shop)")
    table = 'shop,"a, b",c\nA,"1",2\n'

    def output(*flags):
        return catenc("transform", "fitted", "-", *flags, stdin=table).text

    assert output("--keep", 'C,"a, b"') == 'c,"a, b",shop_count\n2,"1",4\n'
    assert output("--features-only") == "shop_count\n4\n"


def test_nan_is_an_empty_field_and_never_a_blank_line():
    encode(TRAIN, "-f", "count(shop, unknown=nan)")
    write("new.csv", "shop\nD\nA\n")
    assert catenc("transform", "fitted", "new.csv").text == "shop,shop_count\nD,\nA,4\n"
    assert catenc("transform", "fitted", "new.csv", "--features-only").text == 'shop_count\n""\n4\n'


def test_a_header_alone_gives_a_header(model):
    result = catenc("transform", model, "-", stdin="shop,city")
    assert result.text == "shop,city,shop_count,city_target\n"


def test_unseen_and_missing_rows_are_counted(model):
    messages = catenc("transform", model, "-", stdin=NEW).messages
    assert "Read 3 rows from standard input." in messages
    assert re.search(r"^shop_count +1 +0$", messages, re.MULTILINE)
    assert re.search(r"^city_target +\d +1$", messages, re.MULTILINE)


def test_rows_counters_and_warnings_do_not_depend_on_threads(model):
    write("new.csv", long_table())
    results = [catenc("transform", model, "new.csv", "--threads", n) for n in (1, 2, 5)]
    assert results[0] == results[1] == results[2]
    assert re.search(r"^shop_count +40000 ", results[0].messages, re.MULTILINE)
    assert "catenc: warning: " in results[0].messages


def test_an_unseen_key_can_be_an_error():
    encode(TRAIN, "-f", "count(shop, unknown=error)")
    result = catenc("transform", "fitted", write("new.csv", NEW), status=1)
    assert "new.csv, line 3:" in result.messages and '"D"' in result.messages
    assert result.data == b""


def test_a_column_that_is_absent(model):
    result = catenc("transform", model, "-", stdin="shop,town\nA,x\n", status=1)
    assert 'no column "city"' in result.messages


def test_the_model_can_be_piped(model):
    piped = catenc("transform", "-", "train.csv", stdin=Path(model).read_bytes())
    assert piped == catenc("transform", model, "train.csv")


@pytest.mark.parametrize("path", ["absent", "train.csv", "cut"])
def test_a_file_that_is_no_model(model, path):
    write("cut", Path(model).read_bytes()[:-9])
    assert path in catenc("transform", path, "train.csv", status=1).messages
