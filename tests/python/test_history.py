import copy
import datetime
import math
import pickle
import random
from fractions import Fraction

import catenc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

KINDS = [
    ("count", ["a"], {}),
    ("count", ["a", "b"], {"log": "true"}),
    ("count", ["a"], {"unit": "u"}),
    ("count", ["b"], {"missing": -1, "unknown": "nan"}),
    ("frequency", ["a"], {}),
    ("frequency", ["a", "b"], {"unit": "u", "missing": "nan"}),
    ("target", ["a"], {}),
    ("target", ["b"], {"m": 0, "prior": 0.25}),
    ("target", ["a", "b"], {"m": 2.5, "missing": 7}),
]


def make_case(seed):
    rng = random.Random(seed)
    step = rng.choice([1, 1, 0.25])
    specs = []
    for kind, columns, options in rng.sample(KINDS, 5):
        times = {"window": rng.choice([None, 0, 1, 3, 8, 2.5]), "delay": rng.choice([None, 1, 4])}
        specs.append((kind, columns, options | {k: v for k, v in times.items() if v is not None}))
    events = []
    for _ in range(rng.randrange(1, 60)):
        t = rng.randrange(-5, 25) * step
        known = rng.choice([None, t, t - 2, t + rng.randrange(12) * step])
        label = None if known is None else rng.choice([0, 1, -2.5, rng.random(), 1e15])
        keys = {"a": rng.choice("pqr"), "b": rng.choice([1, 2, None])}
        events.append(keys | {"u": rng.choice([*"wxyz", None]), "t": t, "known": known, "y": label})
    return specs, events


def history_of(specs):
    features = [
        f"{kind}({'*'.join(columns)}, name=f{i}{''.join(f', {k}={v}' for k, v in options.items())})"
        for i, (kind, columns, options) in enumerate(specs)
    ]
    return catenc.History(features, time="t", label_time="known")


def naive_value(spec, events, row):
    kind, columns, options = spec

    def is_excused(event):
        return "missing" in options and any(event[column] is None for column in columns)

    if is_excused(row):
        return float(options["missing"])
    end = row["t"] - options.get("delay", 0)
    start = end - options.get("window", math.inf)
    pool = [event for event in events if start <= event["t"] < end and not is_excused(event)]
    if kind == "target":
        pool = [event for event in pool if event["known"] is not None and event["known"] < row["t"]]
    own = [event for event in pool if all(event[column] == row[column] for column in columns)]
    n, total = len(own), len(pool)
    if "unit" in options:
        n, total = (len({event["u"] for event in rows} - {None}) for rows in (own, pool))
    if n == 0 and "unknown" in options:
        return float(options["unknown"])
    if kind != "target":
        return (
            n / max(total, 1) if kind == "frequency" else math.log1p(n) if "log" in options else n
        )
    if not pool:
        return options.get("prior", math.nan)
    mu, m = sum(Fraction(event["y"]) for event in pool) / total, Fraction(options.get("m", 10))
    return float((sum(Fraction(event["y"]) for event in own) + m * mu) / (n + m) if n else mu)


def assert_naive(values, specs, events, rows):
    expected = [[naive_value(spec, events, row) for spec in specs] for row in rows]
    np.testing.assert_allclose(values, expected, rtol=1e-13, atol=1e-14)


@pytest.mark.parametrize("seed", range(60))
def test_replay_and_later_questions_equal_a_quadratic_oracle(seed):
    specs, events = make_case(seed)
    history = history_of(specs)
    assert_naive(history.replay(events, "y"), specs, events, events)
    newest = max(event["t"] for event in events)
    for t in random.Random(seed).sample(range(-8, 45), 30):
        row = {"a": "pqs"[t % 3], "b": [1, None, 3, 2][t % 4], "t": t}
        try:
            assert_naive([history.encode_row(row)], specs, events, [row])
        except ValueError as error:
            assert t < newest and "already dropped" in str(error)


@pytest.mark.parametrize("seed", range(30))
def test_nothing_at_or_after_a_rows_time_changes_it(seed):
    specs, events = make_case(seed)
    cut = events[0]["t"]
    others = [event | {"a": "new", "y": 1e15, "known": cut} for event in make_case(seed + 99)[1]]
    kept = [events[0], *(event for event in events if event["t"] < cut)]
    changed = kept + [event for event in others if event["t"] >= cut]
    places = [events.index(event) for event in kept]
    before = history_of(specs).replay(events, "y")[places]
    assert history_of(specs).replay(changed, "y")[: len(kept)].tobytes() == before.tobytes()


@pytest.mark.parametrize("seed", range(40))
def test_serving_with_saves_and_late_labels_equals_replay(seed, tmp_path):
    specs, events = make_case(seed)
    rng = random.Random(seed)
    events.sort(key=lambda event: event["t"])
    history, served, waiting = history_of(specs), [], []
    has_target = any(kind == "target" for kind, _, _ in specs)
    for event in events:
        due = [late for late in waiting if late["known"] < event["t"] or rng.random() < 0.2]
        waiting = [late for late in waiting if not any(late is other for other in due)]
        if due:
            history.record_labels(due, "y")
        history.encode_row(event | {"t": event["t"] + rng.randrange(30)})
        served.append(history.encode_row(event))
        if has_target and event["known"] is not None and rng.random() < 0.5:
            history.record({name: event[name] for name in "abut"})
            waiting.append(event)
        else:
            history.record(event, event["y"] or 0)
        if rng.random() < 0.2:
            history.save(tmp_path / "state")
            history = catenc.load(tmp_path / "state")
    assert np.array(served).tobytes() == history_of(specs).replay(events, "y").tobytes()


def counts(times, feature="count(k, window=1s)", **options):
    table = {"k": ["A"] * len(times), "t": times}
    return catenc.History([feature], "t", **options).replay(table).ravel().tolist()


def test_equal_times_never_see_each_other():
    assert counts([5, 0, 9, 5], "count(k)") == [1, 0, 3, 1]


def test_nanoseconds_are_compared_exactly():
    times = 1_700_000_000_000_000_000 + np.array([0, 1, 10**9, 10**9 + 1, 10**9 + 2])
    stamps = times.astype("datetime64[ns]")
    forms = [stamps, pd.Series(stamps).dt.tz_localize("Asia/Tokyo"), [str(t) for t in stamps]]
    for form in [*forms, list(pd.Series(stamps)), pl.Series(stamps)]:
        assert counts(form) == [0, 1, 2, 2, 2]
    assert counts(times, time_unit="ns") == counts(times, "count(k, window=1e9)") == [0, 1, 2, 2, 2]


def test_times_of_every_type_meet_in_one_history():
    history = catenc.History(["count(k, window=2d)"], "t", time_unit="ms")
    history.record({"k": ["A"], "t": pa.array([datetime.date(2024, 3, 1)])})
    history.record({"k": "A", "t": "2024-03-02T01:00:00.5+01:00"})
    history.record({"k": ["A"], "t": pa.array([1709424000_000_000], pa.timestamp("us"))})
    assert history.facts["newest"] == "2024-03-03"
    assert history.encode_row(["A", datetime.datetime(2024, 3, 3)]) == [2]
    assert history.encode({"k": ["A"] * 2, "t": [1709510400_501, 1709510400_500]}).tolist() == [
        [1],
        [2],
    ]


def test_plain_lengths_are_in_the_columns_own_unit():
    days = pa.array([0, 1, 2, 3], pa.date32())
    assert counts(days, "count(k, window=2)") == [0, 1, 2, 2]
    assert counts([0.1, 0.2, 0.3, 0.4], "count(k, window=0.2)") == [0, 1, 2, 2]
    with pytest.raises(ValueError, match="no unit of their own"):
        counts(["2024-03-01"], "count(k, window=2)")


def test_a_huge_label_leaves_no_trace():
    history = catenc.History(["target(k, window=2, m=0)"], "t")
    values = history.replay({"k": ["A"] * 5, "t": range(5)}, [1e15, 0.1, 0.2, 1e-9, 0])
    assert values[3:, 0].tolist() == [(0.1 + 0.2) / 2, (0.2 + 1e-9) / 2]


def test_a_late_label_counts_after_the_newest_time_by_default():
    history = catenc.History(["target(k, m=0)"], "t", positive="fraud")
    history.record({"k": ["A", "A", "B"], "t": [1, 2, 10]})
    history.record_labels({"k": "A", "t": 1}, "fraud")
    history.record_labels({"k": ["A"], "t": [2]}, ["fine"], label_time=20)
    values = history.encode({"k": ["A"] * 4, "t": [10, 11, 20, 21]})
    np.testing.assert_array_equal(values.ravel(), [np.nan, 1, 1, 0.5])


def test_chunks_threads_and_order_change_nothing():
    rng = np.random.default_rng(0)
    rows = 300_000
    table = pa.table(
        {"k": rng.zipf(1.3, rows), "t": rng.integers(0, 10**5, rows), "y": rng.random(rows)}
    )

    def replay(events, feature, n_jobs):
        return catenc.History([feature], "t", n_jobs=n_jobs).replay(events, "y")

    order = np.argsort(table["t"].to_numpy(), kind="stable")
    for feature in ["count(k, window=999, delay=7)", "frequency(k)", "target(k, window=999)"]:
        whole = replay(table, feature, 1)
        assert replay(iter(table.to_batches(70_000)), feature, 3).tobytes() == whole.tobytes()
        assert replay(table.take(order), feature, 2).tobytes() == whole[order].tobytes()


@pytest.mark.parametrize("chunk", [5000, 10_000])
@pytest.mark.parametrize("row", [1, 4095, 4096, 4097, 5000, 9999])
def test_one_row_out_of_order_is_noticed_wherever_it_lies(row, chunk):
    times = np.arange(10_000)
    times[[row - 1, row]] = row, row - 1
    chunks = pa.table({"k": np.zeros_like(times), "t": times}).to_batches(chunk)
    counts = catenc.History(["count(k)"], "t").replay(iter(chunks))
    np.testing.assert_array_equal(counts.ravel(), times)


def test_the_state_follows_the_window_and_not_the_past():
    history = catenc.History(["count(k*j, window=100, unit=u)", "target(k, window=50)"], "t")
    sizes = []
    for day in range(20):
        keys = np.arange(day * 1000, (day + 1) * 1000) + 10**6
        history.record({"k": keys, "j": keys, "u": keys, "t": keys})
        history.record_labels({"k": keys, "j": keys, "t": keys}, keys % 2)
        sizes.append(len(pickle.dumps(history)))
    assert sizes[-1] == sizes[1] < 20_000


@pytest.mark.parametrize(
    ("events", "y", "message"),
    [
        ({"k": ["N", "A"], "t": [200, 99]}, [0, 1], "row 1: the event at 99 is older than"),
        ({"k": ["N", "A"], "t": [200, None]}, [0, 1], 'row 1: the time in column "t" is missing'),
        ({"k": ["N", "A"], "t": [200, "soon"]}, [0, 1], 'row 1: the time "soon" .* cannot be read'),
        ({"k": ["N", "A"], "t": [200, "2024-03-01"]}, [0, 1], "row 1: .* is a date, but"),
        ({"k": ["N", "A"], "t": [200, 10**11]}, [0, 1], "row 1: .* give its unit"),
        ({"k": ["N", "A"], "t": [200, 201]}, [0, None], "row 1: the target .* is missing"),
        ({"k": ["N", "A"], "t": [200, 201]}, [0, math.inf], "row 1: .* limit is 1e30"),
        ({"k": ["N", "A"], "t": [200, 201]}, ["good", "bad"], "row 0: .* positive="),
        ({"k": ["N", None], "t": [200, 201]}, [0, 1], "row 1: .* missing=error"),
        ({"k": ["N", "A"], "t": [200, 201]}, [0], "y has 1 rows"),
        ({"k": ["N", "A"], "when": [200, 201]}, [0, 1], 'no column "t"'),
    ],
)
def test_bad_events_are_named_and_change_nothing(events, y, message):
    history = catenc.History(["target(k, window=10s, missing=error)"], "t")
    history.record({"k": ["A", "B"], "t": [1, 100]}, [1, 0])
    before = pickle.dumps(history)
    for call in (history.record, history.replay):
        with pytest.raises(ValueError, match=message):
            call(events, y)
    with pytest.raises(ValueError, match=r"row 1: .* already dropped"):
        history.encode({"k": ["A", "A"], "t": [100, 11]})
    assert history.encode_row(["A", 12]) == pytest.approx([math.nan], nan_ok=True)
    assert pickle.dumps(copy.deepcopy(history)) == before


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        ("label(k)", "not a kind of point-in-time feature"),
        ("target(k, m=auto)", "give a number"),
        ("count(k, window=7days)", "such as 90s"),
        ("count(k, delay=-1)", "such as 90s"),
        ("count(k, window=1w), count(k, window=7d)", "name="),
    ],
)
def test_bad_features(feature, message):
    with pytest.raises(ValueError, match=message):
        catenc.History([feature], "t")


def test_a_model_points_to_history():
    with pytest.raises(ValueError, match=r"catenc\.History"):
        catenc.Encoder(["count(k, window=7d)"]).fit({"k": [1]})


def test_a_replay_needs_its_label_times():
    history = catenc.History(["target(k)"], "t", label_time="known")
    with pytest.raises(ValueError, match='no column "known"'):
        history.replay({"k": [1], "t": [1]}, [1])


@pytest.mark.parametrize(("yes", "no"), [(True, False), (False, True), (2**60 + 1, 2**60)])
def test_a_lone_label_names_the_same_class_as_a_column(yes, no):
    history = catenc.History("target(k, m=0)", time="t", positive=yes)
    history.replay({"k": ["a", "a"], "t": [1, 2]}, [yes, no])
    history.record({"k": "a", "t": 3}, yes)
    history.record({"k": "a", "t": 4}, yes)
    assert history.encode_row({"k": "a", "t": 5}) == [0.75]


def test_a_frames_rows_are_events():
    frame = pd.DataFrame({"k": "a", "t": pd.date_range("2024-03-01", periods=2), "y": [1, 0]})
    history = catenc.History("target(k, m=0)", time="t")
    history.record(frame.iloc[0])
    history.record_labels(frame.iloc[0], "y")
    history.record(list(frame.itertuples())[1], 0)
    assert history.encode_row({"k": "a", "t": "2024-04-01"}) == [0.5]


def test_a_lone_event_or_label_in_the_wrong_shape_says_so():
    history = catenc.History("target(k)", time="t")
    with pytest.raises(ValueError, match='no column "t"'):
        history.record({"k": "a", "time": 1})
    with pytest.raises(TypeError, match="give one a row"):
        history.record({"k": ["a"], "t": [1]}, 0)


def test_a_tied_row_sees_a_label_that_was_known_before_its_event():
    history = catenc.History(["target(k, m=0)"], "t", label_time="known", ties="arrival")
    history.record({"k": "A", "t": 5})
    history.record_labels({"k": "A", "t": 5}, 1, 4)
    assert history.serve({"k": "A", "t": 5}) == [1]


def test_a_repeat_sees_none_of_its_own_labels():
    history = catenc.History(["target(k, m=0)"], "t", id="id", unlabelled=0)
    history.record({"id": [1, 2], "k": ["A", "A"], "t": [1, 1]})
    for label, known in ((1, 2), (0.5, 6), (0.25, 9)):
        history.record_labels(1, label, known)
    for own in (history, pickle.loads(pickle.dumps(history))):
        assert [own.serve({"id": 1, "k": "A", "t": t}) for t in (2, 5, 7, 10)] == [[0]] * 4


def test_an_event_with_no_label_counts_as_unlabelled():
    history = catenc.History(["target(k, m=0)"], "t", unlabelled=0)
    values = history.replay({"k": ["A"] * 3, "t": [1, 2, 3]}, [math.nan, 1, math.nan])
    assert values[1:, 0].tolist() == [0, 0.5]


def test_a_label_whose_event_may_have_expired_is_too_late():
    history = catenc.History(["target(k, window=5)"], "t", id="id", unlabelled=0)
    history.record({"id": [1, 2], "k": ["A", "A"], "t": [1, 50]})
    with pytest.raises(catenc.TooLateError, match="never recorded, or it has left"):
        history.record_labels(1, 1)
