"""The core's warnings about times and targets, as the command line gives them."""

import pytest
from program import catenc, encode, write


def counted(times, lengths, *flags):
    table = write("in.csv", "k,ts\n" + "".join(f"a,{time}\n" for time in times))
    return catenc("history", table, "--time", "ts", "-f", f"count(k, {lengths})", *flags)


def test_the_format_that_a_warning_offers_reads_the_times():
    hours = [17100522, 17100523, 17100600, 17100900]
    message = counted(hours, "window=1h").messages
    assert all(part in message for part in ("warning", '"ts"', "%y%m%d%H", "--time-unit s"))
    result = counted(hours, "window=1h", "--time-format", "%y%m%d%H")
    assert result.numbers("k_count") == [0, 1, 1, 0] and "warning" not in result.messages
    assert "warning" not in counted(hours, "window=1h", "--time-unit", "s").messages


def test_minutes_among_whole_days_warn():
    days = ["10 Jan 2023", "10 Feb 2023"]
    assert counted(days, "window=3m").messages.count("not months") == 1
    assert "warning" not in counted([*days, "10 Feb 2023 00:01"], "window=3m").messages


def test_a_gap_is_no_class_even_in_a_merge():
    flags = ("-f", "target(k)", "--target", "y")
    assert 'column "y" has the class "NA"' in encode("k,y\na,M\na,F\nb,NA\n", *flags).messages
    catenc("fit", "in.csv", *flags, "--partial", "-o", "part")
    assert 'the class "NA"' in catenc("merge", "part", "-o", "whole").messages


@pytest.mark.parametrize("name", ["Nan", "INF"])
def test_a_class_that_fills_the_first_chunks_may_spell_a_float(name):
    write("in.csv", "k,y\n" + f"{'a' * 40},{name}\n" * 30_000 + "b,Tak\nb,Loei\n")
    done = catenc("fit", "in.csv", "-f", "target(k, m=0)", "--target", "y", "-o", "model")
    assert "warning" not in done.messages
    assert catenc("transform", "model", "-", stdin="k\nb\n").numbers("k_target_Tak") == [0.5]
