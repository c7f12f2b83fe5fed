"""Files as people save them: the clean file's result, or a message that names the flag."""

import bz2
import csv
import gzip
import io
import lzma
import random
import re
import tarfile
import zipfile

import pytest
from program import FEATURES, TRAIN, catenc, encode, long_table, refusal

HEADER, BODY = TRAIN.split("\n", 1)
SEMICOLONS = TRAIN.replace(",", ";")
COMMAS = SEMICOLONS.replace(".", ",")
TOTALS = TRAIN + "Total,,3821.5,5\n"


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return data.getvalue()


def zstd(data):
    """One frame that holds one stored block."""
    return b"\x28\xb5\x2f\xfd\x00\x38" + (len(data) << 3 | 1).to_bytes(3, "little") + data


def tarred():
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("train.csv"))
    return data.getvalue()


SAME = {
    "semicolons": [SEMICOLONS],
    "tabs": [TRAIN.replace(",", "\t")],
    "pipes": [TRAIN.replace(",", "|")],
    "given delimiter": [TRAIN.replace(",", "~"), "--delimiter", "~"],
    "sep line": ["sep=:\r\n" + TRAIN.replace(",", ":")],
    "byte-order mark": ["\ufeff" + TRAIN.replace("shop", '"shop"')],
    "crlf": [TRAIN.replace("\n", "\r\n")],
    "cr": [TRAIN.replace("\n", "\r")],
    "mixed line ends": [TRAIN.replace("1\n", "1\r\n")],
    "no final newline": [TRAIN.rstrip()],
    "title": ["Sales, by shop\n\nExported;today\n" + TRAIN],
    "group names above": ["Where,Where,What,What\n" + TRAIN],
    "skipped lines": ['shop,city,amount\n"open\n' + TRAIN, "--skip-rows", 2],
    "empty rows": [TRAIN.replace("1\n", "1\n\n  \n,,,\n") + ",,,,,,\n\n"],
    "trailing separator": [TRAIN.replace("\n", ",\n")],
    "trailing separator in the header": [f"{HEADER},\n{BODY}"],
    "trailing separator in the rows": [HEADER + "\n" + BODY.replace("\n", ",\n")],
    "repeated names": [TRAIN.replace("\n", ",x,x\n")],
    "empty names": ["," + HEADER + "\n" + re.sub(r"(?m)^(?=.)", "1,", BODY)],
    "header case and spaces": [" SHOP ,City\u00a0, Amount,returned\n" + BODY],
    "all quoted": [re.sub(r"[^,\n]+", r'"\g<0>"', TRAIN)],
    "space after separator": [TRAIN.replace(",", ", ").replace("Lyon", '"Lyon"', 1)],
    "dropped totals": [TOTALS + "\n,,,\n", "--totals", "drop"],
    "decimal comma": [COMMAS],
    "thousands commas": [TRAIN.replace("1234.5", '"1,234.5"').replace("2500", '"2,500"')],
    "thousands points": [COMMAS.replace("1234", "1.234").replace("2500", "2.500")],
    "thousands spaces": [COMMAS.replace("1234", "1\u00a0234").replace("2500", "2 500")],
    "currency and brackets": [TRAIN.replace("12.25", "$12.25").replace("-3.5", "(3.5)")],
    "windows-1252": [TRAIN.encode("cp1252"), "--encoding", "windows-1252"],
    "utf-16": [TRAIN.encode("utf-16"), "--encoding", "utf-16"],
    "gz": [gzip.compress(TRAIN.encode())],
    "zst": [zstd(TRAIN.encode())],
    "xz": [lzma.compress(TRAIN.encode())],
    "bz2": [bz2.compress(TRAIN.encode())],
    "zip": [zipped({"data/": "", "data/t.csv": TRAIN, "__MACOSX/data/._t.csv": "x"})],
}

REFUSED = {
    "totals": (TOTALS, "line 12:", "--totals drop", "--totals keep"),
    "short totals": (TRAIN + "Grand total:,3821.5\n\n", "--totals drop"),
    "windows-1252": (TRAIN.encode("cp1252"), "line 5:", "--encoding"),
    "utf-16": (TRAIN.encode("utf-16"), "--encoding utf-16"),
    "utf-16 with no mark": (TRAIN.encode("utf-16le"), "--encoding utf-16le"),
    "xlsx": (zipped({"[Content_Types].xml": "<Types/>"}), "Excel", "CSV"),
    "xls": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Excel", "CSV"),
    "parquet": (b"PAR1\x15\x04", "Parquet"),
    "tar": (tarred(), "tar archive"),
    "two tables in a zip": (zipped({"a.csv": TRAIN, "b.csv": TRAIN}), "more than one file"),
    "cut gz": (gzip.compress(TRAIN.encode())[:-30], "in.csv", "damaged"),
    "comma either way": (f'{HEADER}\na,b,7,0\na,b,"1,234",0\n', "line 3:", "--decimal"),
    "point either way": (
        f"{HEADER}\na,b,7,0\na,b,1.234,0\n".replace(",", ";"),
        "line 3:",
        "--decimal",
    ),
    "both decimal marks": (COMMAS.replace("0,75", "0.75"), "line 7:", "--decimal"),
    "units": (re.sub(r"(\d)(,\d\n)", r"\1 kg\2", TRAIN), "line 2:", "unit", "--target-type"),
}
ABOUT_THE_TARGET = ("comma either way", "point either way", "both decimal marks", "units")


@pytest.mark.parametrize("form", SAME)
def test_same_as_the_clean_file(form):
    table, *flags = SAME[form]
    shape = ("--features-only", "--quiet")

    def results(contents, *extra):
        fitted = encode(contents, *FEATURES, *shape, *extra).text
        new = catenc("transform", "fitted", "in.csv", *shape, *extra).text
        categories = catenc("inspect", "fitted", "--categories", "city").text
        past = catenc("history", "in.csv", "--time", "returned", *FEATURES, *shape, *extra).text
        return re.sub("[;\t|~:]", ",", fitted + new + past), categories

    assert results(table, *flags) == results(TRAIN)


@pytest.mark.parametrize("form", REFUSED)
def test_refused_with_the_cause(form, model):
    table, *parts = REFUSED[form]
    messages = [refusal(table, *FEATURES)]
    messages += [catenc("history", "in.csv", "--time", "returned", *FEATURES, status=1).messages]
    if form not in ABOUT_THE_TARGET:
        messages += [catenc("transform", model, "in.csv", status=1).messages]
    assert all(part in message for part in parts for message in messages), messages


def test_a_trailing_separator_makes_no_column():
    assert encode(TRAIN.replace("\n", ",\r\n"), *FEATURES).data == encode(TRAIN, *FEATURES).data


def test_an_unnamed_last_column_with_values_is_kept():
    assert encode("k,\na,\nb,x\n", "-f", "count(k)").text == "k,,k_count\na,,1\nb,x,1\n"


def test_skipped_lines_are_counted():
    messages = encode(
        f"Title\n\n{HEADER}\n\n{BODY},,\nTotal,,1,1\n", *FEATURES, "--totals", "drop"
    ).messages
    assert "skipped 2 lines above the header, 2 empty lines, 1 row of totals." in messages


def test_totals_can_be_data():
    assert encode(TOTALS, *FEATURES, "--totals", "keep").column("shop")[-1] == "Total"
    assert "Total" in encode(TRAIN + "Total,Lyon,1,1\nA,Lyon,1,1\n", *FEATURES).column("shop")


def test_a_title_that_is_the_columns_name():
    assert encode("Shop\n\nshop;n\nA;1\n", "-f", "count(shop)").text == "shop;n;shop_count\nA;1;1\n"


def test_letter_case_beyond_ascii_and_an_exact_name_first():
    assert encode("STÄDTE\nx\n", "-f", "count(städte)", "--features-only").text.endswith("\n1\n")
    assert encode("K,k\na,b\na,c\n", "-f", "count(k)").numbers("k_count") == [1, 1]


def test_blank_lines_in_one_column_are_missing_keys_until_the_end():
    result = encode('k\na\n\n""\na\n\n\n', "-f", "count(k, missing=-1)")
    assert result.text == 'k,k_count\na,2\n,-1\n"",-1\na,2\n'
    sparse = encode("k\n" + ("\n" * 999 + "a\n") * 600 + "\n" * 300_000, "-f", "count(k)")
    assert "Read 600000 rows" in sparse.messages


def test_na_is_a_key_unless_it_is_declared_missing():
    table, feature = "k\nNA\n ? \nb\n", "count(k, missing=-1)"
    assert encode(table, "-f", feature).numbers("k_count") == [1, 1, 1]
    declared = encode(table, "-f", feature, "--missing", "NA", "--missing", "?")
    assert declared.numbers("k_count") == [-1, -1, 1]


@pytest.mark.parametrize(("mark", "count"), [(",", 1.234), (".", 1234)])
def test_the_decimal_flag_settles_a_number(mark, count):
    result = encode('k,w\na,"1,234"\n', "-f", "count(k)", "--weight", "w", "--decimal", mark)
    assert result.numbers("k_count") == [count]


@pytest.mark.parametrize(("no", "yes"), [("no", "yes"), ("no", "Yes"), ("FALSE", "TRUE")])
def test_answers_as_targets(no, yes):
    flags = ("-f", "target(city, m=2)", "--target", "returned", "--features-only")
    table = TRAIN.replace(",0\n", f",{no}\n").replace(",1\n", f",{yes}\n")
    assert encode(table, *flags).data == encode(TRAIN, *flags).data


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_quoted_fields_across_many_chunks(ending):
    rng = random.Random(1)
    keys = ["a", "b,c", 'd"e', "f\ng", "h\r\ni", '"', "é" * 40, '",\n"']
    rows = [[rng.choice(keys), rng.choice(keys)] for _ in range(50_000)]
    text = io.StringIO()
    csv.writer(text, lineterminator=ending).writerows([["k", "other"], *rows])
    result = encode(text.getvalue(), "-f", "label(k, order=first)", "--threads", 3)
    codes = {}
    assert result.numbers("k_label") == [codes.setdefault(key, len(codes)) for key, _ in rows]
    assert result.column("other") == [other for _, other in rows]


def test_a_long_packed_and_converted_pipe_is_read_twice():
    table = long_table().replace("city number", "😀")
    flags = (*FEATURES, "-o", "model", "--encoded", "-", "--encoding", "utf-16")
    piped = catenc("fit", "-", *flags, stdin=gzip.compress(table.encode("utf-16"), 1))
    assert piped.data == encode(table, *FEATURES).data


def test_bytes_outside_the_given_encoding():
    assert "line 5:" in refusal(TRAIN, *FEATURES, "--encoding", "ascii")


def test_totals_above_a_sheet_of_empty_rows():
    assert "line 12:" in refusal(TOTALS + (",,," * 10 + "\n") * 300_000, *FEATURES)


def test_a_long_record_and_a_wide_table_are_read():
    assert encode("k,x\na," + "x" * 3_000_000 + "\na,\n", "-f", "count(k)").text.endswith("a,,2\n")
    wide = ",".join(f"c{i}" for i in range(100_000)) + "\n" + ",".join("a" * 100_000) + "\n"
    assert encode(wide, "-f", "count(c99999)", "--features-only").text == "c99999_count\n1\n"
