"""Times and targets that cannot mean what they are taken for, and honest ones much like them."""

import pickle
import warnings

import catenc
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

DAYS = pd.to_datetime(["2023-01-10", "2023-02-10", "2023-04-10"])


def heard(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call()
    return [str(warning.message) for warning in caught]


def replayed(lengths, times, **options):
    history = catenc.History([f"count(k, {lengths})"], time="t", **options)
    return heard(lambda: history.replay({"k": ["a"] * len(times), "t": times}))


def fitted(y, **options):
    table = {"k": ["a"] * len(y), "paid": y}
    return heard(lambda: catenc.Encoder(["target(k)"], **options).fit(table, "paid"))


@pytest.mark.parametrize(
    ("lengths", "times", "remedy"),
    [
        ("window=7d", [20240301, 20240101, 20240229], "%Y%m%d "),
        ("delay=1d", ["20240101", "20240102"], "%Y%m%d "),
        ("window=7d", [20240101.0, 20240102.0], "%Y%m%d "),
        ("window=1h", [17100522, 17100523, 17100900], "%y%m%d%H "),
        ("window=1h", [2017100522, 2017100600], "%Y%m%d%H "),
        ("window=7d", [240131, 240201], "%y%m%d "),
        ("window=90d", [202312, 202401], "%Y%m "),
        ("window=7d", [31012024, 1022024], "%d%m%Y "),
        ("window=7d", [45352, 45358.5, 45400], "window=7,"),
        ("window=3m", DAYS[:2], "not months"),
        ("window=3m, delay=1d", DAYS.date, "not months"),
        ("delay=1m", DAYS.astype(str), "delay=90d"),
        ("window=3m", DAYS.tz_localize("Europe/Paris"), "not months"),
        ("window=3m", [1704067200, 1704153600], "not months"),
        ("window=12h", DAYS, "never holds"),
        ("window=7", DAYS.as_unit("ns"), "never holds"),
    ],
)
def test_times_in_disguise_warn(lengths, times, remedy):
    (message,) = replayed(lengths, times)
    assert 'column "t"' in message and remedy in message


@pytest.mark.parametrize(
    ("lengths", "times", "unit"),
    [
        ("window=7d", [20240101, 20240102], "s"),
        ("window=7d", [20240101, 20240102, 20240230], None),
        ("window=7d", [20240101, 20240102.5], None),
        ("window=1h", [17100522, 17100523, 17100525], None),
        ("window=1h", [1704067200, 1704067260], None),
        ("window=7", [45352, 45358], None),
        ("window=5m", [34200, 34300, 34500], None),
        ("window=7d", [19999, 45352], None),
        ("window=1d", DAYS, None),
        ("window=2h, delay=23h", DAYS, None),
        ("window=7d, delay=12h", DAYS, None),
        ("window=3", pa.array(DAYS.date), None),
        ("window=3m", [*DAYS, DAYS[2] + pd.Timedelta("1s")], None),
        ("window=3m", DAYS[[0, 0]], None),
        ("window=3m", DAYS[:2] + pd.Timedelta("9h"), None),
        ("window=3", [0, 86400, 172800], None),
    ],
)
def test_honest_times_are_quiet(lengths, times, unit):
    assert replayed(lengths, times, time_unit=unit) == []


def test_a_stream_warns_once_even_across_a_save():
    history = catenc.History(["count(k, window=7d)"], time="t")
    assert heard(lambda: history.record({"k": "a", "t": 20240101})) == []
    history = pickle.loads(pickle.dumps(history))
    days = range(20240102, 20240110)
    assert len(heard(lambda: [history.record({"k": "a", "t": day}) for day in days])) == 1


def test_seconds_that_pass_through_a_disguise_are_quiet():
    history = catenc.History(["count(k, window=1h)"], time="t")
    history.replay({"k": ["a"] * 3, "t": [5, 45000, 45001]})
    history = pickle.loads(pickle.dumps(history))
    assert heard(lambda: history.record({"k": "a", "t": 45002})) == []


def test_a_failed_call_leaves_no_doubt_and_ends_none():
    history = catenc.History(["count(k, window=7d, missing=error)"], time="t")
    with pytest.raises(ValueError, match="missing"):
        history.replay({"k": ["a", None], "t": [1, 2]})
    assert heard(lambda: history.replay({"k": ["a", "a"], "t": [20240101, 20240102]}))


def test_a_dates_digits_are_not_called_milliseconds():
    with pytest.raises(ValueError, match="date's digits"):
        replayed("window=1h", [20240301093000])


@pytest.mark.parametrize(
    "y",
    [
        ["1,5", "2,5", "7,25"],
        ["$12", "$9"],
        ["1 234,50 €", "(3,00 €)", "Free"],
        ["1,200", "13,000", "2,500.75"],
        ["40%", "12.5%", "3%"],
        ["12 kg", "2.5kg", "9 kg"],
    ],
)
def test_amounts_taken_for_classes_warn(y):
    (message,) = fitted(y)
    assert 'column "paid"' in message and y[0] in message and "target_type=" in message
    assert fitted(y, target_type="multiclass") == []


@pytest.mark.parametrize(
    ("y", "options"),
    [
        (["M", "F", "NA"], {}),
        (["M", "?"], {"positive": "M"}),
        (["yes", "no", "None"], {}),
        (["cat", "dog", "nan"], {}),
        (["1", "2", "null"], {"target_type": "multiclass"}),
    ],
)
def test_a_gap_taken_for_a_class_warns(y, options):
    (message,) = fitted(y, **options)
    assert 'column "paid"' in message and f'"{y[-1]}"' in message


@pytest.mark.parametrize(
    ("y", "options"),
    [
        (["$", "$$", "$$$"], {}),
        (["$0-$10", "$10-$50"], {}),
        (["<=50K", ">50K"], {}),
        (["1st", "2nd", "3rd"], {}),
        (["1 star", "2 stars", "3 stars"], {}),
        (["1 - poor", "2 - fair"], {}),
        (["$5", "$10", "mug", "hat"], {}),
        (["None", "Mild", "Severe"], {}),
        (["+", "-"], {}),
        (["NA", "EU", "APAC"], {}),
        (["NA", "K", "CL"], {"target_type": "multiclass"}),
        (["NA", "ok"], {"positive": "NA"}),
    ],
)
def test_honest_classes_are_quiet(y, options):
    assert fitted(y, **options) == []


@pytest.mark.parametrize("container", [list, np.array, pd.Categorical, pa.array])
@pytest.mark.parametrize(
    "y", [["Nan", "Tak", "Loei"], ["INF"] * 150 + ["ENG", "ART"], ["INF", "Nan", "Infinity"]]
)
def test_classes_may_spell_what_is_no_finite_number(y, container):
    encoder = catenc.TargetEncoder(m=0)
    assert heard(lambda: encoder.fit({"k": ["a"] * len(y)}, container(y))) == []
    shares = [y.count(name) / len(y) for name in sorted(set(y))]
    assert encoder.transform({"k": ["a"]})[0].tolist() == pytest.approx(shares)


@pytest.mark.parametrize(
    ("y", "options", "fault"),
    [
        (["1.5", "Nan", "Nan"], {}, "missing"),
        (["INF", "INF", "2"], {}, "infinite"),
        (["nan", "nan"], {}, "missing"),
        (["1", "nan"], {"positive": 1}, "missing"),
        (["Tak", float("nan")], {}, "missing"),
        ([1.0, float("inf")], {"target_type": "multiclass"}, "infinite"),
    ],
)
def test_among_numbers_they_are_still_refused(y, options, fault):
    with pytest.raises(ValueError, match=fault):
        fitted(y, **options)


@pytest.mark.parametrize(
    ("positive", "labels"),
    [
        (1, [1.0, True, "yes", False, 0]),
        (True, [1.0, 1, "Yes", 0.0, "no"]),
        (0, [False, 0.0, "no", True, 1]),
        ("Nan", ["Nan", "Nan", "Nan", "INF", "INF"]),
    ],
)
def test_a_historys_class_may_change_its_spelling(positive, labels):
    history = catenc.History(["target(k, m=0)"], time="t", positive=positive)
    for time, label in enumerate(labels):
        history.record({"k": "a", "t": time}, label)
    assert history.encode_row({"k": "a", "t": 9}) == [0.6]


def test_a_history_warns_of_a_gap_among_its_labels():
    history = catenc.History(["target(k)"], time="t", positive="fraud")
    events = {"k": ["a", "a"], "t": [1, 2], "kind": ["fraud", "NA"]}
    (message,) = heard(lambda: history.replay(events, "kind"))
    assert 'column "kind"' in message and '"NA"' in message
