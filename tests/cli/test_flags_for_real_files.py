"""Rows with no target, times in several columns, summaries apart from warnings, and inspect."""

from pathlib import Path

import pytest
from program import FEATURES, catenc, encode, refusal, write

SKIP = ("--target", "y", "--skip-unlabelled")
COUNT = ("-f", "count(k, window=2h)", "--features-only")


@pytest.mark.parametrize("labels", [("4", "6", "1"), ("yes", "no", "yes"), ("0.1", "2.5", "3")])
@pytest.mark.parametrize("leading", [1, 120_000])
@pytest.mark.parametrize("weight", [(), ("--weight", "w")])
def test_unlabelled_rows_are_as_if_they_were_not_there(labels, leading, weight):
    labelled = "".join(f"{k},{y},2\n" for k, y in zip("pqp", labels, strict=True))
    features = ("-f", "count(k)", "target(k, m=1)", *weight)
    table = "k,y,w\n" + "some other key,NA,\n" * leading + labelled + "p, ,3\n"
    result = encode(table, *features, *SKIP, "--missing", "NA")
    assert f"Left out {leading + 1} rows with no target" in result.messages
    assert len(result.column("k_target")) == leading + 4
    catenc(
        "fit", write("clean.csv", "k,y,w\n" + labelled), *features, "--target", "y", "-o", "clean"
    )
    tables = [catenc("inspect", name, "--categories", "k").text for name in ("fitted", "clean")]
    assert tables[0] == tables[1]


def test_a_part_with_no_labels_merges():
    for name, rows in (("a", "p,\n"), ("b", "p,yes\nq,no\n")):
        part = write("part.csv", "k,y\n" + rows)
        catenc("fit", part, "-f", "target(k, m=0)", *SKIP, "--partial", "-o", name)
    catenc("merge", "a", "b", "-o", "merged")
    assert catenc("inspect", "merged", "--categories", "k").numbers("k_target") == [1, 0]


@pytest.mark.parametrize(
    ("labels", "advice"),
    [("4 6 NA", "--missing"), ("NA NA 4", "--missing"), ("4 6 ", "--skip-unlabelled")],
)
def test_a_gap_in_the_target_names_its_flag(labels, advice):
    table = "k,y\n" + "".join(f"p,{y}\n" for y in labels.split(" "))
    assert advice in refusal(table, "-f", "target(k)", "--target", "y")


def test_a_short_spelling_of_skip_rows_keeps_its_meaning():
    assert encode("k\nk\na\n", "-f", "count(k)", "--skip", "1").numbers("k_count") == [1]


@pytest.mark.parametrize(
    ("header", "rows", "flags"),
    [
        ("Date,Time,k", "25/01/2019,{}", ("Date,Time",)),
        ("Date,Time,k", "2019-01-25, {} ", ("date,time",)),
        ('"Date,Time",k', "2019-01-25 {}", ("Date,Time",)),
        ("y,m,d,t,k", "2019,1,25,{}", ("y,m,d,t", "--time-format", "%Y %m %d %H:%M")),
    ],
)
def test_a_time_in_several_columns(header, rows, flags):
    lines = [f"{rows.format(clock)},a\n" for clock in ("10:30", "10:00", "15:00")]
    result = catenc("history", "-", "--time", *flags, *COUNT, stdin=f"{header}\n" + "".join(lines))
    assert result.numbers("k_count") == [1, 0, 0]


def test_a_time_that_lacks_a_part_or_a_column():
    table = "Date,Time,k\n2019-01-25,10:00,a\n2019-01-25,,a\n"
    said = catenc("history", "-", "--time", "Date,Time", *COUNT, stdin=table, status=1).messages
    assert "line 3" in said and '"Time"' in said
    said = catenc("history", "-", "--time", "Date,Hour", *COUNT, stdin=table, status=1).messages
    assert '"Hour"' in said


def test_no_summary_keeps_the_warnings_that_quiet_hides(model):
    write("ids.csv", "id\n" + "".join(f"{i}\n" for i in range(50)))
    write("events.csv", "t,k\n2023-01-10,a\n2023-02-10,a\n2023-03-10,a\n")
    catenc("fit", "ids.csv", "-f", "count(id)", "--partial", "-o", "part")
    for command in (
        ("fit", "ids.csv", "-f", "count(id)", "-o", "ids"),
        ("merge", "part", "-o", "ids"),
        ("inspect", "ids"),
        ("transform", model, "train.csv"),
        ("history", "events.csv", "--time", "t", "-f", "count(k, window=3m)"),
    ):
        (line,) = catenc(*command, "--no-summary").messages.splitlines()
        assert "warning" in line
        assert catenc(*command, "--quiet").messages == ""


def test_inspect_reads_tallies_and_histories():
    catenc("fit", "train.csv", *FEATURES, "--partial", "-o", "part")
    catenc("history", "-", "--time", "t", *COUNT, "--state", "state", stdin="t,k\n2024-01-01,a\n")
    assert "shop_count" in catenc("inspect", "part").text
    assert catenc("inspect", "part", "--categories", "shop").numbers("shop_count") == [4, 3, 3]
    assert catenc("inspect", "part", "--list-features").text == "count(shop)\ntarget(city, m=2)\n"
    assert "2024-01-01" in catenc("inspect", "-", stdin=Path("state").read_bytes()).text
    assert catenc("inspect", "state", "--list-features").text == "count(k, window=2h)\n"
    assert "time" in catenc("inspect", "state", "--categories", "k", status=2).messages
