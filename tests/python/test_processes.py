"""Threads, signals, forks and memory."""

import os
import signal
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import catenc
import numpy as np
import pyarrow as pa
import pytest
from catenc import _batches, _core
from containers import Stream, assert_same_bits, file_of, generated
from toolchain import run

FRAME = generated(20_000)
FEATURES = ["count(shop)", "target(shop*city)", "label(user)"]
NUMBERS = {"a": np.arange(2_000_000) % 1000}


@pytest.fixture
def switch_interval():
    before = sys.getswitchinterval()
    yield sys.setswitchinterval
    sys.setswitchinterval(before)


def in_threads(task, count=4):
    start = threading.Barrier(count)

    def together(_):
        start.wait()
        return task()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(together, range(count)))


def test_threads_share_a_model(switch_interval):
    model = catenc.Encoder(FEATURES).fit(FRAME, "amount").model_
    expected, rows = model.transform(FRAME), FRAME[:500].to_dict("records")
    for row in rows:
        row["user"] = np.int64(row["user"])  # read by Python code, where threads may switch
    switch_interval(1e-6)
    results = in_threads(lambda: (model.transform(FRAME), [model.encode_row(r) for r in rows]))
    for batch, singles in results:
        assert_same_bits(batch, expected)
        assert singles == expected[:500].tolist()
    assert model.row_counts["shop_count"]["rows"] == 2000


def test_threads_share_an_encoder_over_frames_of_different_columns(switch_interval):
    encoder = catenc.Encoder(FEATURES).fit(FRAME, "amount")
    frames = [FRAME[:3], FRAME[:3].iloc[:, ::-1], FRAME[:3][["user", "shop", "city"]]]
    expected = encoder.transform(frames[0])
    switch_interval(1e-6)
    for results in in_threads(lambda: [encoder.transform(frame) for frame in frames * 100]):
        assert_same_bits(np.array(results), np.array([expected] * 300))


def test_threads_share_an_encoder_straight_after_partial_fit():
    encoder = catenc.OrdinalEncoder().partial_fit({"a": np.arange(400_000) // 2})
    assert len({id(model) for model in in_threads(lambda: encoder.model_)}) == 1


def test_threads_that_add_to_one_tally_lose_no_rows():
    tally = catenc.Tally(["count(a)"])
    in_threads(lambda: tally.add(iter([NUMBERS, NUMBERS])))
    assert tally.freeze().encode_row([7]) == [4 * 2 * 2000]


@pytest.mark.parametrize("call", ["tally_add", "encoder_transform"])
def test_the_gil_is_released(monkeypatch, switch_interval, call):
    """With switching all but off, another thread can run only if the call itself lets it."""
    real, inside, seen, done = getattr(_core, call), [], threading.Event(), threading.Event()

    def watched(*arguments):
        inside.append(True)
        real(*arguments)
        inside.clear()

    def watch():
        while not done.wait(0.0005):
            if inside:
                seen.set()

    monkeypatch.setattr(_core, call, watched)
    switch_interval(1000)
    watcher = threading.Thread(target=watch)
    watcher.start()
    for _ in range(100):
        if not seen.is_set():
            catenc.CountEncoder(n_jobs=1).fit_transform(NUMBERS)
    done.set()
    watcher.join()
    assert seen.is_set()


@pytest.mark.parametrize("method", ["fit", "fit_transform", "partial_fit"])
def test_ctrl_c_stops_a_long_fit_and_keeps_the_earlier_one(monkeypatch, method):
    encoder = catenc.CountEncoder().fit({"a": [7]})
    before, real, calls = file_of(encoder.model_), _core.tally_add, []

    def interrupted(*arguments):
        calls.append(real(*arguments))
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(_core, "tally_add", interrupted)
    # A job that a shell starts in the background inherits an ignored SIGINT.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        getattr(encoder, method)({"a": np.zeros(2 * _batches._MOST_CELLS, np.int8)})
    signal.signal(signal.SIGINT, handler)
    assert len(calls) == 1
    assert file_of(encoder.model_) == before


def test_ctrl_c_inside_an_arrow_producer():
    def batches():
        yield pa.record_batch({"a": [1]})
        raise KeyboardInterrupt

    reader = pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), batches())
    with pytest.raises(KeyboardInterrupt):
        catenc.CountEncoder().fit(Stream(reader))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_fits_and_serves():
    def values():
        return catenc.CountEncoder(n_jobs=2).fit_transform(NUMBERS)

    model, expected = catenc.CountEncoder(n_jobs=2).fit(NUMBERS).model_, values()
    if (child := os.fork()) == 0:
        works = False
        try:
            works = np.array_equal(values(), expected) and model.encode_row([7]) == [2000]
        finally:
            os._exit(0 if works else 1)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("kind", ["iterator", "reader", "stream"])
def test_a_stream_is_not_held(method, kind):
    given, most_alive = [], 0

    def batches():
        nonlocal most_alive
        for _ in range(30):
            most_alive = max(most_alive, sum(column() is not None for column in given))
            column = np.arange(10)
            given.append(weakref.ref(column))
            yield pa.record_batch({"a": column, "y": column})

    schema = pa.schema({"a": pa.int64(), "y": pa.int64()})
    reader = pa.RecordBatchReader.from_batches(schema, batches())
    X = {"iterator": batches(), "reader": reader, "stream": Stream(reader)}[kind]
    encoder = getattr(catenc.TargetEncoder(), method)(X, "y")
    assert encoder.model_.facts["rows"] == 300
    assert 1 <= most_alive <= 4
    assert not any(column() for column in given)


@pytest.mark.parametrize("kind", ["iterator", "reader", "stream"])
def test_a_producer_may_write_over_the_batch_that_it_gave(kind):
    def batches():
        column = np.empty(10, np.int64)
        for number in range(5):
            column[:] = number
            yield pa.record_batch({"a": column})

    reader = pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), batches())
    X = {"iterator": batches(), "reader": reader, "stream": Stream(reader)}[kind]
    model = catenc.CountEncoder().fit(X).model_
    assert model.transform({"a": range(5)}).ravel().tolist() == [10] * 5


def test_calls_leak_no_objects():
    script = """if True:
        import contextlib, datetime, decimal, gc, sys, catenc, numpy as np
        def work():
            table = {"a": ["x", 7, decimal.Decimal(1), np.int8(1)], "y": np.ones(4)}
            model = catenc.Tally(["target(a)", "onehot(a)"]).add(table, "y").freeze()
            model.transform(table, True), model.categories("a"), model.encode_row([np.int8(1)])
            model.transform({"a": [datetime.date(2024, 3, 1), str(model)] * 600})
            for call in (model.transform, model.encode_row):
                with contextlib.suppress(TypeError):
                    call({"a": [[]]})
        def blocks_after(rounds):
            for _ in range(rounds):
                work()
            gc.collect()
            return sys.getallocatedblocks()
        print(-blocks_after(300) + blocks_after(1000))
    """
    assert int(run(sys.executable, "-c", script)) < 500
