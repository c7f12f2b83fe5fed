"""Dates and numbers under a function, as people write them."""

import pytest
from program import catenc, encode, refusal, write

MONTHS = ("-f", f"label(month(d), order={list(range(1, 13))}, start=1, missing=0)")


@pytest.mark.parametrize(
    ("cells", "flags"),
    [
        (["03/04/2024", "", "25/12/2024"], []),
        (["4/3/24 9:30 PM", " ", "12/25/24 1:00 AM"], []),
        (["3 Apr 2024", "NA", "2024-12-25"], ["--missing", "NA"]),
        (["20240403", "", "20241225"], ["--time-format", "%Y%m%d"]),
    ],
)
def test_dates_are_read_in_fitting_and_serving(cells, flags):
    table = "d,n\n" + "".join(f"{cell},1\n" for cell in cells)
    assert encode(table, *MONTHS, *flags).numbers("d_month_label") == [4, 0, 12]
    flags = [] if "--missing" in flags else flags  # which the model keeps
    served = catenc("transform", "fitted", "-", *flags, stdin=table)
    assert served.numbers("d_month_label") == [4, 0, 12]
    assert served.column("d") == cells


def test_the_last_row_can_settle_the_order_of_day_and_month():
    table = "d,n\n" + f"03/04/2024,{'x' * 200}\n" * 20_000
    assert 'column "d", the order of day and month is ambiguous' in refusal(table, *MONTHS)
    assert set(encode(table + "12/25/2024,x\n", *MONTHS).numbers("d_month_label")) == {3, 12}


def test_what_is_no_date_names_its_line_and_the_flags():
    message = refusal("d,n\n2024-01-01,1\n20240102,1\n", *MONTHS)
    assert "line 3" in message and "--time-format" in message
    assert "line 3" in refusal("d,n\n25/01/2024,1\n01/25/2024,1\n", *MONTHS)


def test_edges_are_chosen_from_a_pipe_with_decimal_commas():
    table = "x;y\n0,5;1\n1.200,5;1\n;1\n2,5;1\n7;1\n"
    fit = ("fit", "-", "-f", "label(bin(x, 2))", "-o", "fitted")
    assert catenc(*fit, "--encoded", "-", "--features-only", stdin=table).text.split()[1:] == list(
        "01201"
    )
    assert catenc("inspect", "fitted", "--list-features").text == "label(bin(x, [4]))\n"
    assert "give the edges" in catenc(*fit, "--partial", stdin=table, status=2).messages


def test_a_history_reads_other_columns_of_dates():
    path = write("in.csv", "t,born\n1,25/03/1990\n2,01/03/1985\n3,03/01/1985\n")
    counted = catenc("history", path, "--time", "t", "-f", "count(month(born))")
    assert counted.numbers("born_month_count") == [0, 1, 0]
