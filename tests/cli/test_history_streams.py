"""The history command on streams that come late or twice, with labels and questions apart."""

import random
from pathlib import Path

import pytest
from program import catenc, files, write

HEADER = "txn,card,ts,seen,amount"
FEATURES = (
    *("-f", "count(card, window=[60, 600])", "sum(card, of=amount, window=600)"),
    *("max(card, of=amount, window=600)", "last(card, of=amount)", "since(card)"),
)
STREAM = (
    *("--time", "ts", "--arrival-time", "seen", "--id", "txn", "--ties", "arrival"),
    *("--lateness", 30, "--late", "drop"),
)
RATE = ("--time", "ts", "-f", "target(shop, m=0)", "--id", "txn", "--unlabelled", 0)
LABELS = ("--labels", "labels.csv", "--target", "fraud")
PAID = ("txn,shop,ts", "1,web,1", "2,web,2", "3,web,5", "4,web,9")


def table(name, *lines):
    return write(name, "".join(f"{line}\n" for line in lines))


def history(*arguments, **options):
    return catenc("history", *arguments, **options)


def payments(count):
    """In order of arrival."""
    rng, rows = random.Random(0), []
    for seen in range(100, count + 100):
        time = seen // 3 - (rng.randrange(40) if rng.random() < 0.1 else 0)
        row = [f"t{seen}", f"card {rng.randrange(30)}", time, seen, rng.randrange(9999) / 100]
        rows.append([*rows[-1][:3], seen, rows[-1][4]] if rows and rng.random() < 0.02 else row)
    return [",".join(map(str, row)) for row in rows]


def test_streaming_memory_and_days_give_one_result():
    rows = payments(40_000)
    whole = history(table("in.csv", HEADER, *rows), *FEATURES, *STREAM)
    lines = whole.text.splitlines()[1:]
    backwards = history(table("in.csv", HEADER, *rows[::-1]), *FEATURES, *STREAM)
    assert backwards.text.splitlines()[:0:-1] == lines
    assert backwards.messages == whole.messages and "warning" not in whole.messages
    days = [
        history(table("in.csv", HEADER, *day), *flags, "--state", "state")
        for day, flags in [(rows[:25_001], (*FEATURES, *STREAM)), (rows[25_001:], ())]
    ]
    assert [line for day in days for line in day.text.splitlines()[1:]] == lines


def test_late_and_repeated_events_are_counted():
    rows = ["a,A,100,1,1", "b,A,90,2,2", "a,A,100,3,1", "c,A,5,4,4", "d,A,6,5,4", "e,A,100,6,8"]
    result = history(table("in.csv", HEADER, *rows), *FEATURES, *STREAM, "--state", "state")
    assert result.numbers("card_amount_sum")[-1] == 3
    assert "Left out 2 late rows.\nLeft out 1 repeated row.\n" in result.messages
    facts = [line.split() for line in catenc("inspect", "state").text.splitlines()]
    assert ["late", "2"] in facts and ["repeated", "1"] in facts
    again = history(table("in.csv", HEADER, rows[-1]), "--state", "state")
    assert again.numbers("card_amount_sum") == [3]
    assert "Left out 1 repeated" in again.messages
    assert "warning" not in again.messages and "late" not in again.messages


@pytest.mark.parametrize(("time", "advice"), [(69, "--late drop"), (201, "--max-jump")])
def test_a_refused_event_names_its_line_and_changes_nothing(time, advice):
    flags = ("--time", "ts", "-f", "count(k)", "--lateness", 30, "--max-jump", 100)
    history(table("in.csv", "k,ts", "A,100"), *flags, "--state", "state")
    table("in.csv", "k,ts", "A,100", f"A,{time}")
    before = files()
    for asking in [(), ("--at", "-")]:
        flags = ("--state", "state", "-o", "out.csv", *asking)
        message = history("in.csv", *flags, stdin="k,ts\nA,500\n", status=1).messages
        assert "in.csv, line 3" in message and advice in message
    assert files() == before


def test_a_bad_clock_at_the_end_of_a_long_file_is_a_warning_as_in_a_short_one():
    rows = ["A,2024-03-01"] * 200_000
    result = history(
        table("in.csv", "k,ts", *rows, "A,2152-01-01"), "--time", "ts", "-f", "count(k)"
    )
    assert result.text.endswith(",200000\n") and "warning" in result.messages


def test_a_state_gives_its_options_and_flags_must_agree():
    head = '"a ""k"", b";day;time;amount'
    flags = ("--time", "day,time", "--lateness", "24h", "--missing", "n/a", "--missing", "[?], x")
    feature = 'sum("a ""k"", b", of=amount, window=[24h, 1w])'
    table("in.csv", head, "A;13.03.2024;9:00;1.234,5")
    first = history("in.csv", "-f", feature, *flags, "--state", "state", "--features-only")
    table("in.csv", head, "A;14.03.2024;8:00;n/a", "A;14.03.2024;10:00;[?], x")
    for wrong in [("--lateness", "2h"), ("--ties", "arrival"), ("-f", "count(day)")]:
        assert "made for other" in history("in.csv", "--state", "state", *wrong, status=1).messages
    result = history("in.csv", "--state", "state", "--lateness", "1d", "--features-only")
    assert result.text.splitlines() == [first.text.splitlines()[0], "1234.5;1234.5", "0;1234.5"]


def test_arrivals_have_the_spellings_of_dates():
    rows = ["A,01/03/2024,13/03/2024", "A,02/03/2024,02/03/2024", "A,03/03/2024,14 Mar 2024"]
    flags = ("--time", "ts", "-f", "count(k)", "--arrival-time", "seen", "--lateness", "2d")
    assert history(table("in.csv", "k,ts,seen", *rows), *flags).numbers("k_count") == [0, 0, 2]
    message = history(table("in.csv", "k,ts,seen", "A,1,"), *flags, status=1).messages
    assert 'line 2: the time in column "seen" is missing' in message


def test_questions_need_only_keys_and_times():
    table("in.csv", "card,ts,amount", "A,2024-03-05,$2", "A,2024-03-01,$1")
    table("at.csv", "note;TS;card", "x;9 Mar 2024;A", "y;2 Mar 2024;A", "z;9 Mar 2024;B")
    flags = ("--time", "ts", "-f", "sum(card, of=amount, name=s)", "--at", "at.csv")
    result = history("in.csv", *flags, "--keep", "note", "--state", "state")
    assert result.text == "note;s\nx;3\ny;1\nz;0\n"
    before = Path("state").stat()
    asked = history("--state", "state", "--at", "-", stdin="card,ts\nA,2024-04-01\n")
    assert asked.numbers("s") == [3] and Path("state").stat().st_ino == before.st_ino


def test_labels_apart_equal_labels_in_their_rows():
    rng = random.Random(1)
    rows = [f"{i},shop {rng.randrange(9)},{i // 2}" for i in range(30_000)]
    known = {i: i // 2 + rng.randrange(-2, 900) for i in rng.sample(range(30_000), 900)}
    joined = [f"{row},1,{known[i]}" if i in known else f"{row},," for i, row in enumerate(rows)]
    flags = (*RATE, "--label-time", "known", "--features-only")
    table("in.csv", "txn,shop,ts,fraud,known", *joined)
    expected = history("in.csv", *flags, "--target", "fraud").text.splitlines()[1:]
    found = []
    for start, end in [(0, 20_000), (20_000, 30_000)]:
        due = [f"{i}.0,yes,{t}" for i, t in known.items() if i < end and (max(i, 2 * t) >= start)]
        table("labels.csv", "txn,fraud,known", *due, due[0])
        table("in.csv", PAID[0], *rows[start:end])
        found += history("in.csv", *flags, *LABELS, "--state", "state").text.splitlines()[1:]
    assert found == expected and len(set(found)) > 1000


def test_labels_with_no_time_count_after_the_run():
    table("labels.csv", "txn,fraud", "1,1")
    first = history(table("in.csv", *PAID), *RATE, *LABELS, "--state", "state")
    assert first.column("shop_target") == ["", "0", "0", "0"]
    question = ("--state", "state", "--at", table("at.csv", "shop,ts", "web,10"))
    assert history(*question).numbers("shop_target") == [0.25]
    table("labels.csv", "txn,fraud", "1,0", "2,1", "3,1")
    for _ in range(2):
        assert history(*LABELS, "--state", "state").text == ""
        assert history(*question).numbers("shop_target") == [0.5]
    table("labels.csv", "txn,fraud", "4,1", "77,1")
    assert "labels.csv, line 3" in history(*LABELS, "--state", "state", status=1).messages
    assert history(*question).numbers("shop_target") == [0.5]


def test_a_repeated_event_still_gets_its_label():
    flags = ("--label-time", "known", "--late", "drop", "--state", "state")
    history(table("in.csv", *PAID), *RATE, *flags)
    table("labels.csv", "txn,fraud,known", "4,1,9", "5,1,10")
    table("in.csv", PAID[0], PAID[-1], "5,web,10", "6,web,11")
    result = history("in.csv", *LABELS, "--state", "state")
    assert result.numbers("shop_target") == [0, 0.25, 0.4] and "late" not in result.messages


def test_an_old_label_is_passed_over_if_it_gives_its_events_time():
    flags = ("-f", "target(shop, window=2)", "--id", "txn", "--state", "state")
    history(table("in.csv", *PAID), "--time", "ts", "--label-time", "known", *flags)
    table("labels.csv", "txn,fraud,known", "1,1,9")
    assert "labels.csv, line 2" in history(*LABELS, *flags, status=1).messages
    table("labels.csv", "txn,fraud,known,ts", "1,1,9,1")
    history(*LABELS, *flags)


def test_a_label_for_no_event_is_refused_or_counted():
    table("labels.csv", "txn,fraud,known", "1,1,3", "77,1,3")
    flags = (table("in.csv", *PAID), *RATE, *LABELS, "--label-time", "known")
    assert 'labels.csv, line 3: no event with the id "77"' in history(*flags, status=1).messages
    assert "Left out 1 late row" in history(*flags, "--late", "drop").messages


def test_labels_with_no_id_go_by_keys_and_times():
    history(table("in.csv", *PAID), *RATE[:4], "--label-time", "known", "--state", "state")
    table("labels.csv", "shop,ts,fraud,known", "web,2,1,11")
    table("in.csv", "shop,ts", "web,11", "web,12")
    assert history("in.csv", *LABELS, "--state", "state").column("shop_target") == ["", "1"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("in.csv", *RATE, *LABELS), 2, "--label-time"),
        (("in.csv", *RATE[:4], *LABELS, "--label-time", "known"), 2, "--id"),
        (("in.csv", *RATE, *LABELS, "--label-time", "known"), 1, "labels.csv, line 3"),
        (("in.csv", *RATE, *LABELS, "-o", "labels.csv"), 2, "is also the file of labels"),
        (("in.csv", *RATE[:2], "-f", "count(shop)", *LABELS), 2, "no feature reads labels"),
        (("in.csv", *RATE, "--at", "labels.csv", "-o", "in.csv"), 2, "is also the file of events"),
        (("labels.csv", *RATE, *LABELS, "--state", "state"), 2, "of their own"),
        (("labels.csv", *RATE, "--label-time", "known", "--state", "state"), 2, "--target"),
        (("-", *RATE, "--at", "-"), 2, "standard input"),
        ((*RATE, *LABELS), 2, "a file is missing"),
        ((*RATE, *LABELS, "--state", "state"), 1, "No such file"),
    ],
)
def test_refusals(arguments, status, message):
    table("in.csv", *PAID)
    table("labels.csv", "txn,shop,ts,fraud,known", "1,web,1,1,3", "1,web,1,0,4")
    before = files()
    assert message in history(*arguments, status=status).messages
    assert files() == before
