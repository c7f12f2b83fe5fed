"""A history in a service: lone events, ids, positions and threads."""

import copy
import datetime
import json
import pickle
import queue
import random
import runpy
import sqlite3
import threading
from pathlib import Path

import catenc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

SERVICE = Path(__file__).parents[2] / "examples" / "fraud_service.py"
FEATURES = [
    "count(card, window=[5, 60])",
    "sum(card, of=amount, window=60)",
    "max(card, of=amount, window=60)",
    "last(card, of=amount)",
    "since(card)",
]


def payments(count, seed=0):
    rng = random.Random(seed)
    return [
        {
            "txn": f"t{i}",
            "card": f"c{rng.randrange(5)}",
            "amount": rng.choice([None, rng.random() * 100, 7]),
            "ts": i // 3 - rng.choice([0, 0, 0, 9]),
            "seen": i,
        }
        for i in range(count)
    ]


def stream_history(features=FEATURES, **options):
    return catenc.History(features, "ts", **{"lateness": 10, "ties": "arrival"} | options)


@pytest.mark.parametrize("container", [list, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_serving_equals_a_replay_by_arrival(container):
    events, history = payments(300), stream_history(id="txn")
    served = np.array([history.serve(event) for event in events])
    order = random.Random(1).sample(range(300), 300)
    replayed = stream_history(id="txn", arrival_time="seen").replay(
        container([events[i] for i in order])
    )
    np.testing.assert_array_equal(replayed, served[order])


def test_a_replay_needs_the_arrival_column_and_a_record_does_not():
    history, events = stream_history(arrival_time="seen"), pd.DataFrame(payments(9))
    with pytest.raises(ValueError, match='no column "seen"'):
        history.replay(events.drop(columns="seen"))
    history.record(events.drop(columns="seen"))
    assert history.facts["events"] == 9


def test_an_event_may_be_any_row_with_names():
    frame = pd.DataFrame({"k": "a", "x": np.float32(2), "t": pd.date_range("2024", periods=3)})
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    fetched = database.execute("select '2024-01-04' as t, 2 as x, 'a' as k").fetchone()
    database.close()
    rows = [frame.iloc[0], list(frame.itertuples())[1], frame.to_dict("records")[2], fetched]
    history = catenc.History("sum(k, of=x)", "t")
    assert [history.serve(row) for row in rows] == [[0], [2], [4], [6]]
    with pytest.raises(TypeError, match="a row with names"):
        history.serve(["a", 2, "2024-02-01"])
    with pytest.raises(ValueError, match='no column "x"'):
        history.serve({"k": "a", "t": "2024-02-01"})


def test_a_service_can_tell_refusals_apart_and_none_changes_anything():
    history = catenc.History("sum(k, of=x)", "t", lateness=5, max_jump=50)
    history.serve({"k": "a", "x": 1, "t": 100})
    before = pickle.dumps(history)
    for change, kind in [
        ({"t": 94}, catenc.TooLateError),
        ({"t": 200}, catenc.TooFarAheadError),
        ({"t": "soon"}, ValueError),
        ({"x": "much"}, ValueError),
    ]:
        event = {"k": "b", "x": 1, "t": 100} | change
        for call in (history.serve, history.record, lambda event: history.replay([event])):
            with pytest.raises(ValueError) as caught:
                call(event)
            assert type(pickle.loads(pickle.dumps(caught.value))) is kind
    assert pickle.dumps(history) == before


@pytest.mark.parametrize(
    ("length", "text"),
    [
        (datetime.timedelta(hours=2), "2h"),
        (datetime.timedelta(0), "0s"),
        (datetime.timedelta(999_999_999), "999999999d"),
        (datetime.timedelta(seconds=100, milliseconds=500), "100500ms"),
        (pd.Timedelta(days=1, nanoseconds=1), "86400000000001ns"),
        (np.timedelta64(3, "W"), "21d"),
    ],
)
def test_a_length_may_be_a_timedelta(length, text):
    def options(value):
        return catenc.History("count(k)", "t", lateness=value, max_jump=value).facts["options"]

    assert options(length) == options(text)


@pytest.mark.parametrize(
    "length",
    [np.timedelta64(1, "M"), np.timedelta64("NaT", "s"), -datetime.timedelta(0, 0.5), "1M"],
)
def test_a_length_is_fixed_and_not_negative(length):
    with pytest.raises(ValueError, match="lateness"):
        catenc.History("count(k)", "t", lateness=length)


@pytest.mark.parametrize(
    ("ids", "y", "rate"),
    [
        ("b", 1, 0.25),
        (np.str_("b"), True, 0.25),
        ({"txn": "b", "fraud": 1}, "fraud", 0.25),
        (pd.Series({"txn": "b", "fraud": 1}), "fraud", 0.25),
        ([{"txn": "b"}, {"txn": "c"}], [1, 1], 0.5),
        (pd.DataFrame({"txn": ["b", "c"], "fraud": [1, 0]}), "fraud", 0.25),
        (iter([pa.table({"txn": ["b"]}), pa.table({"txn": ["c"]})]), 1, 0.5),
        *((kind(["b", "c"]), 1, 0.5) for kind in (list, np.array, pd.Series, pl.Series, pa.array)),
        ({"b", "c"}, "yes", 0.5),
        ([], 1, 0),
    ],
)
def test_labels_by_id(ids, y, rate):
    history = catenc.History("target(shop, m=0)", "t", id="txn", unlabelled=0)
    history.record({"txn": list("abcd"), "shop": ["s"] * 4, "t": range(4)})
    history.record_labels(ids, y, label_time=10)
    assert history.encode({"shop": ["s"] * 2, "t": [10, 11]}).tolist() == [[0], [rate]]
    with pytest.raises(ValueError, match="nobody"):
        history.record_labels("nobody", 1)


def test_a_table_with_labels_needs_their_times_but_a_lone_event_does_not():
    history = catenc.History("target(k, m=0)", "t", label_time="known", positive="fraud")
    with pytest.raises(ValueError, match='no column "known"'):
        history.record({"k": ["a"], "t": [1]}, ["fraud"])
    history.record({"k": "a", "t": 1}, "fraud")
    assert history.encode_row(["a", 2]) == [1]


def test_a_replay_at_cutoffs_equals_a_filter():
    events = pd.DataFrame(payments(200))
    cutoffs = pd.DataFrame({"card": ["c1", "c2", "new", "c1"], "ts": [50, 3, 40, 500]})
    features = ["count(card, window=20)", "sum(card, of=amount)"]
    history = catenc.History(features, "ts")
    for (count, total), row in zip(
        history.replay(events, at=cutoffs), cutoffs.itertuples(), strict=True
    ):
        past = events[(events.card == row.card) & (events.ts < row.ts)]
        assert (count, total) == ((past.ts >= row.ts - 20).sum(), pytest.approx(past.amount.sum()))
    before = pickle.dumps(history)
    with pytest.raises(ValueError, match='no column "card"'):
        history.replay(events.assign(ts=1000), at=cutoffs[["ts"]])
    assert pickle.dumps(history) == before
    assert history.replay(events[:0], at=cutoffs[3:]).tolist() == [history.encode_row(["c1", 500])]
    assert history.replay(events[:0], at=[]).shape == (0, 2)


def test_a_position_lasts_until_more_is_recorded(tmp_path):
    history, path = catenc.History("count(k)", "t"), tmp_path / "state"
    history.serve({"k": "a", "t": 1})
    assert history.position is None
    history.save(path, position=np.int64(2**62 + 1))
    for same in (history, catenc.load(path), pickle.loads(pickle.dumps(history))):
        assert same.position == copy.deepcopy(same).position == 2**62 + 1
    with pytest.raises(OSError):
        history.save(tmp_path / "no" / "folder", position=5)
    with pytest.raises(ValueError, match="position"):
        history.save(path, position=-1)
    assert history.position == 2**62 + 1
    history.serve({"k": "a", "t": 2})
    history.save(path)
    assert catenc.load(path).position is None


def test_serve_gives_each_warning_once():
    history = catenc.History("count(k, window=3m)", "t")
    with pytest.warns(catenc.CatencWarning, match="not months") as caught:
        for day in range(1, 9):
            history.serve({"k": "a", "t": f"2024-03-0{day}"})
    assert len(caught) == 1


def test_forget_takes_a_column_of_any_name():
    history = catenc.History(['count("card no.")', "count(self)"], "t")
    history.record({"card no.": ["secret", "7", "8"], "self": [1, 1, 2], "t": [1, 2, 3]})
    history.forget(**{"card no.": "secret"})
    history.forget(**{"card no.": np.int64(7)})
    history.forget(self=2)
    assert b"secret" not in pickle.dumps(history)
    assert history.encode_row(["7", 2, 9]) == [0, 0]
    with pytest.raises(ValueError, match="shop"):
        history.forget(shop="a")
    with pytest.raises(TypeError, match="one column"):
        history.forget()


def test_eight_threads_that_serve_one_queue_lose_no_event():
    """A thread may stall for any time, so the lateness covers the whole stream."""
    history = catenc.History("count(card)", "ts", lateness=10_000, ties="arrival", id="txn")
    waiting, events, served = queue.SimpleQueue(), payments(6000), []
    for item in [*events, *events[::100], *[None] * 8]:
        waiting.put(item)

    def work():
        for event in iter(waiting.get, None):
            served.append(history.serve(event))

    threads = [threading.Thread(target=work) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(served), history.facts["late"], history.facts["repeated"]) == (6060, 0, 60)
    for card, count in pd.DataFrame(events)["card"].value_counts().items():
        assert history.encode_row([card, 10_000]) == [count]


def test_threads_never_get_the_same_count():
    history, served = catenc.History("count(k)", "t", ties="arrival"), []

    def work():
        served.extend([history.serve({"k": np.int64(1), "t": 0})[0] for _ in range(500)])

    threads = [threading.Thread(target=work) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(served) == list(range(4000))


def test_the_example_service_restarts_exactly(tmp_path, capsys):
    messages = []
    for i, event in enumerate(payments(2500)):
        messages.append(event | {"shop": i % 7, "ts": 1_700_000_000 + 60 * event["ts"]})
        if i % 50 == 49:
            messages.append({"chargeback": f"t{i - 20}", "ts": messages[-1]["ts"]})
    messages[1500:1500] = [messages[1400], *(messages[0] | {"txn": t, "ts": t} for t in (5, 3e9))]
    log = tmp_path / "log"
    log.write_text("".join(json.dumps(message) + "\n" for message in messages) + 'torn\n{"txn')
    main = runpy.run_path(SERVICE)["main"]
    main(log, tmp_path / "whole")
    whole = capsys.readouterr().out.splitlines()
    refused = [json.loads(line)["refused"] for line in whole if "refused" in line]
    assert refused[:2] == ["late", "bad clock"] and len(refused) == 3

    printed = []

    def die_at_last(line, flush):
        printed.append(line)
        if len(printed) == 1700:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        runpy.run_path(SERVICE, {"print": die_at_last})["main"](log, tmp_path / "killed")
    main(log, tmp_path / "killed")
    assert printed[:1000] + capsys.readouterr().out.splitlines() == whole
    assert catenc.load(tmp_path / "killed").facts == catenc.load(tmp_path / "whole").facts
