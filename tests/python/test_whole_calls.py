"""A call happens whole or not at all, whatever interrupts it, and costs no more than its input."""

import os
import pickle
import signal
import threading
import warnings

import catenc
import numpy as np
import polars as pl
import pytest
import skops.io
from catenc import _batches, _core

FEATURES = ["target(a)", "target(a*b, missing=0.5)", "count(a, unit=b)", "label(b)"]


def part(rng, rows, keys, target, weighted):
    y = {
        "whole": rng.integers(0, 9, rows).astype(float),
        "fractions": rng.random(rows),
        "classes": rng.choice(list("pqr"), rows),
        "more classes": rng.choice(list("pqrst"), rows),
    }[target]
    a, b, g = rng.integers(0, keys, rows), rng.integers(0, 3, rows), rng.integers(0, 2, rows)
    return {"a": a, "b": b, "g": g, "y": y, "w": rng.random(rows) if weighted else np.ones(rows)}


def then_fail(parts):
    yield from parts
    raise KeyboardInterrupt


@pytest.mark.filterwarnings("ignore::catenc.CatencWarning")
@pytest.mark.parametrize("old_rows", [0, 3000])
@pytest.mark.parametrize("weights", [(None, None), (None, "w"), ("w", "w")])
@pytest.mark.parametrize(
    "targets",
    [("fractions",) * 2, ("whole", "fractions"), ("classes",) * 2, ("classes", "more classes")],
)
def test_a_stream_that_fails_leaves_every_bit_of_a_tally(old_rows, weights, targets):
    for seed, rows in enumerate([5, 5, 5, 100, 2000]):
        rng, groups = np.random.default_rng(seed), "g" if seed % 2 else None
        tried, spared = (catenc.Tally(FEATURES, cv=2, random_state=seed) for _ in range(2))
        old = part(rng, old_rows, 1000, targets[0], True)
        new = [part(rng, rows, 2000, target, True) for target in (targets[0], *targets)]
        for tally in (tried, spared) if old_rows else ():
            tally.add(old, "y", groups=groups, sample_weight=weights[0])
        with pytest.raises(KeyboardInterrupt):
            tried.add(then_fail(new), "y", groups=groups, sample_weight=weights[1])
        assert pickle.dumps(tried) == pickle.dumps(spared)
        tried.add(iter(new[::-1]), "y", groups=groups, sample_weight=weights[1])
        for one in new[::-1]:
            spared.add(one, "y", groups=groups, sample_weight=weights[1])
        assert pickle.dumps(tried) == pickle.dumps(spared)


def test_a_stream_is_added_in_place_and_may_look_at_its_own_encoder():
    encoder, seen = catenc.CountEncoder().partial_fit({"a": [1]}), []
    handle = encoder.tally_._handle

    def parts():
        for key in (2, 3, 4):
            yield {"a": [key]}
            seen.append(encoder.model_)

    with pytest.raises(KeyboardInterrupt):
        encoder.partial_fit(then_fail(parts()))
    assert encoder.model_.categories("a") == ["1"]
    assert encoder.partial_fit(parts()).model_.categories("a") == ["1", "2", "3", "4"]
    assert encoder.tally_._handle is handle


def events(rng, first, rows):
    t = rng.integers(first, first + 40, rows)
    keys = {"a": rng.integers(0, first + 9, rows), "u": rng.integers(0, 4, rows)}
    return keys | {"t": t, "y": rng.random(rows), "known": t + rng.integers(0, 30, rows)}


@pytest.mark.parametrize("earlier", [0, 1, 3])
@pytest.mark.parametrize("method", ["replay", "record"])
def test_ctrl_c_at_the_end_of_a_replay_records_nothing(monkeypatch, earlier, method):
    features = ["count(a)", "count(a, unit=u, window=9, name=units)", "target(a)"]
    features += ["frequency(a, window=50)", "target(a, window=25, delay=3, name=late)"]
    tried, spared = (catenc.History(features, "t", label_time="known") for _ in range(2))
    rng, real = np.random.default_rng(earlier), _core.history_finish
    for step in range(earlier):
        old = events(rng, 39 * step, 200)
        assert np.array_equal(tried.replay(old, "y"), spared.replay(old, "y"), equal_nan=True)
    with monkeypatch.context() as patch:
        patch.setattr(_core, "history_finish", lambda *given: next(then_fail(real(*given) or ())))
        with pytest.raises(KeyboardInterrupt):
            getattr(tried, method)(events(rng, 39 * earlier, 300), "y")
    assert (tried.facts, tried.row_counts) == (spared.facts, spared.row_counts)
    new = events(rng, 39 * earlier, 300)
    assert np.array_equal(tried.replay(new, "y"), spared.replay(new, "y"), equal_nan=True)
    assert pickle.dumps(tried) == pickle.dumps(spared)


def test_a_warning_that_is_an_error_records_nothing():
    history = catenc.History(["count(a, window=1d)"], "t")
    dated = {"a": [1, 1], "t": [20240101, 20240102]}
    with warnings.catch_warnings(action="error"), pytest.raises(catenc.CatencWarning):
        history.replay(dated)
    with pytest.warns(catenc.CatencWarning, match="look like dates"):
        assert history.replay(dated).tolist() == [[0], [1]]


def test_the_first_partial_fit_from_two_threads_loses_no_rows():
    encoder = catenc.CountEncoder()
    second = threading.Thread(target=encoder.partial_fit, args=[{"a": [7]}])

    def parts():
        yield {"a": [7]}
        second.start()
        second.join(0.05)
        yield {"a": [7]}

    encoder.partial_fit(parts())
    second.join()
    assert encoder.model_.encode_row([7]) == [3]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("kind", ["history", "tally", "encoder"])
def test_a_forked_child_drops_the_call_of_a_thread_that_it_lacks(kind):
    history, tally = catenc.History(["count(a)"], "t"), catenc.Tally(["count(a)"])
    encoder = catenc.Encoder(["count(a)"])
    add, count = {
        "history": (history.record, lambda: history.encode_row([7, 9])),
        "tally": (tally.add, lambda: tally.freeze().encode_row([7])),
        "encoder": (encoder.partial_fit, lambda: encoder.model_.encode_row([7])),
    }[kind]
    row, inside, forked = {"a": [7], "t": [1]}, threading.Event(), threading.Event()

    def parts():
        yield from [row] * 3
        inside.set()
        forked.wait()

    add(row)
    thread = threading.Thread(target=add, args=[parts()])
    thread.start()
    inside.wait()
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(20)
            add(row)
            os._exit(count() != [2])
        finally:
            os._exit(1)
    forked.set()
    thread.join()
    assert (os.waitpid(child, 0)[1], count()) == (0, [4])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_waits_for_the_core():
    tally, rows, done = catenc.Tally(["count(a)"]), {"a": np.arange(200_000)}, threading.Event()

    def add():
        while not done.is_set():
            tally.add(rows)

    tally.add(rows)
    thread = threading.Thread(target=add)
    thread.start()
    for _ in range(3):
        if (child := os.fork()) == 0:
            try:
                os._exit(np.ptp(tally.freeze().transform(rows)).item() != 0)
            finally:
                os._exit(1)
        if status := os.waitpid(child, 0)[1]:
            break
    done.set()
    thread.join()
    assert status == 0


@pytest.mark.parametrize(
    "options",
    [{}, {"start": -5, "unknown": 99}, {"missing": 77}, {"min_count": 4}, {"order": "random"}],
)
def test_codes_go_back_to_keys_without_listing_them_all(monkeypatch, options):
    keys = [*map(str, np.random.default_rng(0).integers(0, 30, 100)), "a long key" * 3, None]
    encoder = catenc.OrdinalEncoder(**options)
    codes = encoder.fit_transform({"a": keys})[:, 0]
    owners = {code: {k for k, c in zip(keys, codes, strict=True) if c == code} for code in codes}
    monkeypatch.delattr(_core, "model_categories")
    found = encoder.inverse_transform(codes[:, None])[:, 0]
    assert list(found) == [next(iter(owners[c])) if len(owners[c]) == 1 else None for c in codes]
    for wrong in (0.5, 50, np.inf):
        with pytest.raises(ValueError, match="is not a code"):
            encoder.inverse_transform([[wrong]])


def test_keys_times_classes_is_refused_before_it_is_allocated():
    rows, tally = np.arange(2_000_000), catenc.Tally(["count(a)", "target(a)"], cv=100)
    before = pickle.dumps(tally)
    with pytest.raises(MemoryError, match=r"a_target.* 2000000 keys times 1000 classes"):
        tally.add({"a": rows}, pl.Series(rows % 1000).cast(str) + "x")
    assert pickle.dumps(tally) == before


def test_negative_n_jobs_count_back_from_the_cpus_that_the_core_may_use(monkeypatch):
    assert 1 <= _core.usable_cpus() <= os.cpu_count()
    monkeypatch.setattr(_core, "usable_cpus", lambda: 40)
    assert [_batches.thread_count(n) for n in (-2, -3, -99)] == [39, 38, 1]


def test_skops_saves_a_history():
    history = catenc.History(["count(a)"], "t", n_jobs=3)
    history.record({"a": 7, "t": 1})
    saved = skops.io.dumps(history)
    for copy in (
        skops.io.loads(saved, trusted=skops.io.get_untrusted_types(data=saved)),
        pickle.loads(pickle.dumps(history)),
    ):
        assert (copy.encode_row([7, 2]), copy.n_jobs) == ([1], 3)


@pytest.mark.parametrize("call", ["replay", "encode", "evaluate"])
def test_a_query_with_no_fixed_order_is_warned_of(call):
    query = pl.LazyFrame({"a": [1, 2] * 20, "t": range(40)}).unique()
    history = catenc.History(["count(a)"], "t")
    with warnings.catch_warnings(action="error"):
        with pytest.raises(catenc.CatencWarning, match="no fixed order"):
            if call == "evaluate":
                catenc.evaluate(query, np.arange(40) % 2)
            getattr(history, call)(query)
        history.record(query)
