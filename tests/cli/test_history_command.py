import datetime
import random
from pathlib import Path

import pytest
from program import catenc, files, write

FEATURES = ("--time", "ts", "-f", "count(shop, window=7d)", "target(shop, m=0)", "--target", "y")
TIMES = [
    datetime.datetime(2024, 3, day, hour, 30) for day, hour in [(1, 9), (2, 0), (8, 9), (13, 15)]
]


def history(table, *arguments, **options):
    return catenc("history", write("in.csv", table), *(arguments or FEATURES), **options)


def table_of(times):
    return "shop,ts,y\n" + "".join(f'A,"{time}",{i % 2}\n' for i, time in enumerate(times))


def stream(rows, start=0):
    rng = random.Random(start)
    return [
        f"shop {rng.randrange(99)},{(start + i) // 3 * 60},{rng.random():.3f}\n"
        for i in range(rows)
    ]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S",
        "%Y-%m-%d %H:%M",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%Y-%m-%d %H:%M:%S+02:00",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y%m%dT%H%M%S",
        "%Y/%m/%d %H:%M:%S",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%-m/%-d/%y %-H:%M",
        "%d.%m.%Y %H:%M:%S",
        "%d-%m-%Y %H:%M",
        "%d-%b-%Y %H:%M",
        "%B %-d, %Y %-I:%M:%S %p",
        "%a, %d %b %Y %H:%M:%S +0000",
        "%d %B %Y",
        "%Y-%m-%d",
        " %Y-%-m-%-d ",
    ],
)
def test_dates_in_the_usual_spellings(spelling):
    result = history(table_of(time.strftime(spelling) for time in TIMES))
    assert result.numbers("shop_count") == [0, 1, 2, 1]
    assert result.column("shop_target") == ["", "0", "0.5", "0.3333333333333333"]
    assert result.column("ts")[0] == TIMES[0].strftime(spelling)


def test_day_and_month_are_never_guessed():
    table = table_of(["01/03/2024 9:00", "02/03/2024 9:00"])
    message = history(table, status=1).messages
    assert "--time-format '%d/%m/%Y' or --time-format '%m/%d/%Y'" in message
    assert history(table, *FEATURES, "--time-format", "%d/%m/%Y").numbers("shop_count") == [0, 1]
    assert history(table, *FEATURES, "--time-format", "%m/%d/%Y").numbers("shop_count") == [0, 0]
    assert "line 3" in history(table_of(["13/03/2024", "03/14/2024"]), status=1).messages


def test_numbers_that_look_like_dates_need_a_word():
    table = table_of([20240301, 20240401])
    assert "--time-format %Y%m%d" in history(table, status=1).messages
    assert history(table, *FEATURES, "--time-format", "%Y%m%d").numbers("shop_count") == [0, 0]
    assert history(table, *FEATURES, "--time-unit", "s").numbers("shop_count") == [0, 1]


def test_a_format_may_hold_fractions_and_offsets():
    table = table_of(["10.00.00,25 +0100 2024.01.01", "09.00.00,26 +0000 2024.01.01"])
    flags = ("--time-format", "%H.%M.%S,%f %z %Y.%m.%d")
    assert history(table, *FEATURES, *flags).numbers("shop_count") == [0, 1]


@pytest.mark.parametrize(
    ("time", "message"),
    [
        ("", "is missing"),
        ("soon", "--time-format"),
        ("2024-02-30", "cannot be read"),
        ("12", "plain number"),
    ],
)
def test_a_bad_time_names_its_line(time, message):
    result = history(table_of(["2024-01-01", time]), status=1)
    assert "in.csv, line 3" in result.messages and message in result.messages


def test_milliseconds_need_their_unit():
    table = table_of([1700000000000, 1700604800001])
    assert "--time-unit ms" in history(table, status=1).messages
    assert history(table, *FEATURES, "--time-unit", "ms").numbers("shop_count") == [0, 0]


def test_label_times():
    table = "shop,ts,y,paid\nA,1,1,5\nA,2,,\nA,5,0,5\nA,6,0,9\n"
    assert history(table, *FEATURES, "--label-time", "paid").column("shop_target") == [
        "",
        "",
        "",
        "0.5",
    ]


def test_order_pipes_threads_and_days_give_one_result():
    header, rows = "shop,ts,y\n", stream(60_000)
    whole = history(header + "".join(rows)).text.splitlines()[1:]
    piped = catenc("history", "-", *FEATURES, "--threads", 1, stdin=header + "".join(rows[::-1]))
    assert piped.text.splitlines()[:0:-1] == whole
    days = [
        history(header + "".join(day), *FEATURES, "--state", "state")
        for day in (rows[:40_001], rows[40_001:])
    ]
    assert [line for day in days for line in day.text.splitlines()[1:]] == whole


def test_a_failed_run_leaves_the_state_and_the_output():
    flags = (*FEATURES, "--state", "state", "-o", "out.csv")
    history("shop,ts,y\n" + "".join(stream(100)), *flags)
    write("in.csv", "shop,ts,y\n" + "".join(stream(40_000, 100)) + "A,9999999,many\n")
    before = files()
    assert "line 40002" in catenc("history", "in.csv", *flags, status=1).messages
    assert files() == before
    assert "older than the newest" in history("shop,ts,y\nA,0,1\n", *flags, status=1).messages
    other = history(
        "shop,ts,y\n", "--time", "ts", "-f", "count(shop)", "--state", "state", status=1
    )
    assert "made for other features" in other.messages
    assert Path("state").read_bytes() == before["state"]


def test_usage():
    assert "--time ts" in history("a\n", "-f", "count(a)", status=2).messages
    assert "--target" in history("a,t\n", "--time", "t", "-f", "target(a)", status=2).messages
    assert history("a,t\n", "--time", "t", "-f", "count(a)").text == "a,t,a_count\n"


def counts_of(times, window, *flags, **options):
    table = "shop;ts\n" + "".join(f"A;{time}\n" for time in times)
    feature = f"count(shop, window={window})"
    result = history(table, "--time", "ts", "-f", feature, "--features-only", *flags, **options)
    return result.messages if options.get("status") else result.numbers("shop_count")


def test_a_spreadsheets_days_are_not_taken_for_seconds():
    days = [45352, 45358.5, 45362]
    assert "window=7" in counts_of(days, "7d", status=1)
    assert counts_of(days, "7") == [0, 1, 1]
    assert counts_of(days, "7d", "--time-unit", "s") == [0, 1, 2]


@pytest.mark.parametrize("later", [45352, 20240301])
def test_a_state_has_settled_what_its_numbers_are(later):
    counts_of([1, 2], "52w", "--state", "state")
    assert counts_of([later], "52w", "--state", "state") == [2]


def test_times_have_one_decimal_mark():
    assert "--decimal" in counts_of(["1.234", "1.240,5"], 7, status=1)
    assert counts_of(["1.234", "1.240,5"], 7, "--decimal", ",") == [0, 1]
    assert "--decimal" in counts_of(["1,234", "2,500"], 7, status=1)
    assert counts_of(["1,234", "2,500"], 7, "--decimal", ",") == [0, 1]
    assert counts_of(["1,234", "2,500"], 7, "--decimal", ".") == [0, 0]


@pytest.mark.parametrize(
    ("time_format", "advice"),
    [("%F %R %Z", "offsets"), ("%F %H:%M %p", "%I"), ("%d/%M/%Y", "%m"), ("%G-W%V-%u", "week")],
)
def test_a_format_that_would_misread_is_refused(time_format, advice):
    assert advice in counts_of(["2024-03-01"], "1d", "--time-format", time_format, status=2)


def test_letters_in_a_format_are_not_codes():
    times = ["2024-03-01T13:00", "2024-03-01T09:00"]
    assert counts_of(times, "1d", "--time-format", "%Y-%m-%dT%H:%M") == [1, 0]
    times = ["Tag 01.03.2024 13:00", "Tag 01.03.2024 09:00"]
    assert counts_of(times, "1d", "--time-format", "Tag %d.%m.%Y") == [1, 0]


def test_dates_and_numbers_are_ordered_in_one_unit():
    times = ["2024-03-02"] * 200_000 + [1709251200000] * 2
    counts = counts_of(times, "7d", "--time-unit", "ms")
    assert (counts[0], counts[-1]) == (2, 0)


def test_a_word_for_no_label_time_points_to_missing():
    table = "shop,ts,y,known\nA,1,1,2\nA,3,NA,NA\n"
    flags = (*FEATURES, "--label-time", "known")
    assert "--missing" in history(table, *flags, status=1).messages
    assert history(table, *flags, "--missing", "NA").column("shop_target") == ["", "1"]


def test_the_summary_shows_how_times_were_read():
    assert "The newest time is 2024-03-13." in history(table_of(["13/03/24"])).messages
    assert "The newest time is 2024, taken as seconds." in history(table_of([2024])).messages


def test_repeating_a_file_of_one_time_is_warned_of():
    flags = (*FEATURES, "--state", "state")
    for day in ("2024-03-01", "2024-03-02"):
        assert "warning" not in history(table_of([day] * 2), *flags).messages
    assert "count twice" in history(table_of([day] * 2), *flags).messages
