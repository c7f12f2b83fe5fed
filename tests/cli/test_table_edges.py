"""Where a table starts and ends, and which of its lines are rows."""

import pytest
from program import FEATURES, catenc, encode, long_table, refusal

COUNT = ("-f", "count(k)")
ROWS = "k,n,y\na,1,10\na,2,20\nb,3,30\n"


@pytest.mark.parametrize(
    ("table", "line"),
    [
        ("age,use\n31,tv\n45,car\n28,tv\n", 3),
        ("age,use\n45,car\n28,tv\n", 2),
        ("age,use\n1,tv\nNA,car\n28,tv\n", 3),
        ("age,use\n1,tv\n2,tv\n3,tv\nunknown,car\n28,tv\n", 5),
        ("Loans\n\nage,use\n31,tv\n\n45,car\n28,tv\n", 6),
        ("who,use\nann,car\nbo,tv\n", 2),
        ("use\ncar\ntv\ncar\n", 2),
        ('"age"\t"use"\n"1"\t45\t"car"\n"2"\t28\t"tv"\n', 2),
        ("0\t\t5\ttv\n1\t7\t\tcar\n0\t3\t4\ttv\n", 2),
    ],
)
def test_a_row_is_not_taken_for_the_header(table, line):
    message = refusal(table, "-f", "count(car)")
    assert 'no column "car"' in message and f"--skip-rows {line - 1}" in message
    assert encode(table, "-f", "count(car)", "--skip-rows", line - 1).data


def test_a_first_row_is_not_taken_for_the_header():
    table = "car,45,0\ntv,28,1\ncar,31,1\n"
    message = refusal(table, "-f", "count(car)")
    assert "--no-header" in message and "--skip-rows 0" in message
    assert encode(table, "-f", "count(car)", "--skip-rows", 0).column("car") == ["tv", "car"]


@pytest.mark.parametrize("mark", ",;\t|")
def test_a_file_with_no_header(mark):
    rows = 'a,,1,\n"b",x,2,\na,x,3,\n'.replace(",", mark)
    features = ("-f", "count(x0)", "target(x1, m=1)", "--target", "x2")
    named = mark.join(["x0", "x1", "x2", "x3\n"]) + rows

    def results(table, *flags):
        fitted = encode(table, *features, *flags).data
        new = catenc("transform", "fitted", "in.csv", *flags).data
        return fitted, new, catenc("history", "in.csv", "--time", "x2", *features, *flags).data

    assert "--no-header" in refusal(rows, *features)
    assert results(rows, "--no-header") == results(named)
    assert results("Title\n" + rows, "--no-header", "--skip-rows", 1) == results(named)


def test_the_delimiter_of_a_file_with_no_header():
    flags = ("--no-header", "-f", "count(x0)")
    assert "--delimiter" in refusal("a;1,5\nb;2,5\n", *flags)
    assert encode("a\nb;c\na\n", *flags).column("x0") == ["a", "b;c", "a"]
    assert encode("a,b\t1\na,c\t2\n", *flags).text.startswith("x0\tx1\t")
    assert encode("a;1,5\nb;2\n", *flags).text.startswith("x0;x1;")


@pytest.mark.parametrize(
    ("above", "table"),
    [
        ("Report,Sales\nYear,2024\n", "k,y\na,1\n"),
        ("Report,Sales\nBy,Ann\n\n", "k,use\na,tv\n"),
        ("Sales, by shop\n", "k,use\na,tv\n"),
        ("Sales,,\nIn euros,,\n", "k,2023,2024\na,1,2\n"),
        ("Shop,Year,Year\n", "k,2023,2024\na,1,2\n"),
        ("Where,,What,\n", "k,city,use,kind\na,b,c,d\n"),
        ("Sales\n", "k\na\n"),
    ],
)
def test_titles_are_still_passed_over(above, table):
    assert encode(above + table, *COUNT).data == encode(table, *COUNT).data


@pytest.mark.parametrize(
    "table",
    [
        '"k"\t"y"\n"p"\t"a"\t1\n',
        "k\ty\np\ta\t1\nq\tb\t\n",
        "k,y\n1,a,1\n2,b,2\n",
        "k;y\n1;3;1\n2;4;2\n",
    ],
)
def test_a_header_one_field_short_leaves_the_row_names_unnamed(table):
    delimiter = next(mark for mark in ",;\t" if mark in table)
    assert encode(table, *COUNT).data == encode(delimiter + table, *COUNT).data


@pytest.mark.parametrize(
    "table", ["k,y\n1,10,5\n2,3,25\n", "k\nLee,Ann\nRoy,Bo\n", "k\ty\na\tb\t1\na\tc\t2\n"]
)
def test_an_extra_field_that_may_be_no_row_name_is_refused(table):
    assert "name every column" in refusal(table, *COUNT)


@pytest.mark.parametrize(
    "lines",
    [
        ["a,x,1", "a,z,2", "*Total,,3", "b,x,4", "*Total,,4", "*Total,,7"],
        ["a,x,1", "a,z,2", '*"a Total","",9', "b,x,4"],
        ["a,x,1", "a,z,2", "*a,Subtotal,9", "b,x,4"],
        ["a,x,1", "a,z,2", "*a,Total,3", "b,x,4", "*b,Total,4", "c,x,1"],
        ["2001,x,1", "2002,z,2", "*Total,all,9", "2003,x,4"],
        ["a,x,1", "a,z,2", "*Sub-total:,3", "Total,x,4", "b,x,4"],
    ],
)
def test_subtotals_are_treated_as_the_last_row_is(lines):
    table = "\n".join(["k,kind,y", *lines, ""]).replace("*", "")
    clean = "\n".join(["k,kind,y", *(line for line in lines if line[0] != "*"), ""])
    message = refusal(table, *COUNT)
    assert "line 4:" in message and "--totals drop" in message
    assert encode(table, *COUNT, "--totals", "drop").data == encode(clean, *COUNT).data


@pytest.mark.parametrize(
    "table",
    [
        "k,y\nEsso,10\nBP,20\nTotal,30\nEsso,5\n",
        "k,y\nEsso,0\nBP,1\nTotal,1\nEsso,0\nTotal,0\nBP,1\n",
        "k,city,y\nEsso,,1\nBP,Nice,1\nTotal,,2\nTotal Access,,3\nBP,Nice,1\n",
    ],
)
def test_a_shop_called_total_is_data(table):
    kept = encode(table, *COUNT, "--totals", "keep").data
    assert encode(table, *COUNT).data == encode(table, *COUNT, "--totals", "drop").data == kept


@pytest.mark.parametrize(
    "notes",
    [
        '"---"\n"Query: all, by year"\n\n"1. Rounded."',
        "Rounded, as usual\nSee a, b, c, d\n",
        ",,\nSource: a survey,,\nAll figures rounded,,\n",
        "Exported:,2024-01-01\n",
        "Remarks\nAll rounded\nEND\n",
        "(3 rows)\n\n",
    ],
)
def test_notes_under_the_table_are_skipped(notes):
    clean = encode(ROWS, *COUNT).data
    assert encode(ROWS + notes, *COUNT).data == clean
    assert encode(ROWS + "Total,6,60\n" + notes, *COUNT, "--totals", "drop").data == clean


@pytest.mark.parametrize(
    "end",
    [
        "A note\nc,4,40\n",
        "c,4",
        "1234\n",
        "c",
        "c,4,4,0\n",
        "c;4;40\n",
        "c,4\nA note\n",
        "x\nc,,\n",
    ],
)
def test_a_bad_row_is_no_note(end):
    assert "line 5:" in refusal(ROWS + end, *COUNT)


def test_a_padded_sentence_may_be_a_row():
    table = ROWS + ",,\nAll figures are rounded,,\n"
    assert "--totals drop" in refusal(table, *COUNT)
    assert len(encode(table, *COUNT, "--totals", "drop").column("k")) == 3
    assert len(encode(table, *COUNT, "--totals", "keep").column("k")) == 4


def test_lines_with_no_row_above_them_are_no_notes():
    assert "line 2:" in refusal("k,n,y\nfirst line\nsecond line\n", *COUNT)


@pytest.mark.parametrize("threads", [1, 3])
def test_subtotals_and_notes_across_chunks(threads):
    clean = long_table()
    table = clean.replace("\nshop 7,", "\nTotal,,1,1\nshop 7,") + "A note on the table\n" * 1500
    flags = (*FEATURES, "--threads", threads, "--totals", "drop")
    result = encode(table, *flags)
    assert result.data == encode(clean, *flags).data
    assert f"{table.count('Total')} rows of totals, 1500 lines of notes" in result.messages
