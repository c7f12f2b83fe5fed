"""Ten days of payments as a fraud service meets them."""

import gc
import random

import catenc
import numpy as np
import pyarrow as pa
import pytest
from history_oracle import STATISTICS, Feature, Oracle

PAYMENTS, HOUR, DAY = 100_000, 3600, 86_400
OPTIONS = {"lateness": 2 * HOUR, "ties": "arrival", "id": "txn", "unlabelled": 0}
OF_A_CARD = [
    Feature("count", ("card",), {"window": HOUR}),
    Feature("count", ("card",), {"window": DAY, "unit": "shop"}),
    Feature("since", ("card",), {}),
    *(Feature(kind, ("card",), {"of": "amount", "window": DAY}) for kind in STATISTICS),
]
OF_THE_POOL = [
    Feature("frequency", ("shop",), {"window": 6 * HOUR}),
    Feature("target", ("shop",), {"window": 2 * DAY, "delay": HOUR}),
]


def make_payments():
    """In order of arrival. A fraud has the time of its chargeback; no other payment has a label."""
    rng, payments, now = random.Random(16), [], 1_700_000_000
    while len(payments) < PAYMENTS:
        now += rng.randrange(20)
        card = f"c{int(30_000 * rng.random() ** 1.3)}"
        for _ in range(5 if rng.random() < 0.02 else 1):
            seen = now + (rng.randrange(130 * 60) if rng.random() < 0.05 else 0)
            is_fraud = rng.random() < 0.02
            payment = {
                "txn": len(payments),
                "card": card,
                "shop": f"s{rng.randrange(200)}",
                "amount": None if rng.random() < 0.01 else round(rng.lognormvariate(3, 1.5), 2),
                "t": now,
                "seen": seen,
                "fraud": 1 if is_fraud else None,
                "reported": seen + rng.randrange(3 * HOUR, DAY) if is_fraud else None,
            }
            payments.append(payment)
    again = [own | {"seen": own["seen"] + rng.randrange(600)} for own in rng.sample(payments, 1000)]
    return sorted(payments + again, key=lambda own: own["seen"])


def new_history():
    texts = [own.text(f"f{i}") for i, own in enumerate(OF_A_CARD + OF_THE_POOL)]
    return catenc.History(texts, "t", "s", "reported", arrival_time="seen", late="drop", **OPTIONS)


def serve(log, path, killed_at):
    """The values by place in the log. A run after the first starts from the last save."""
    history, values = catenc.load(path), {}
    for place in range(history.position, killed_at):
        _, is_payment, payment = log[place]
        if is_payment:
            values[place] = history.serve(payment)
        else:
            history.record_labels(payment["txn"], 1, payment["reported"])
        if (place + 1) % 25_000 == 0:
            history.save(path, position=place + 1)
    return history, values


@pytest.fixture(autouse=True)
def no_collection():
    """Looking for cycles among so many dicts would take much of the time."""
    gc.disable()
    yield
    gc.enable()


def test_serving_equals_a_replay_and_the_oracle(tmp_path):
    payments, oracle = make_payments(), Oracle(OF_A_CARD + OF_THE_POOL, **OPTIONS)
    expected = np.full((len(payments), len(oracle.features)), np.nan)
    is_checked = np.zeros(expected.shape, bool)
    for i, payment in enumerate(payments):
        if not oracle.is_late(payment):
            own = oracle.encode(payment, None if i % 5000 == 0 else len(OF_A_CARD))
            expected[i, : len(own)], is_checked[i, : len(own)] = own, True
        oracle.record(payment, [(payment["reported"], 1)] if payment["fraud"] else [])

    log = [(own["seen"], True, own) for own in payments]
    log += [(own["reported"], False, own) for own in oracle.events if own["fraud"]]
    log.sort(key=lambda entry: entry[0])
    new_history().save(tmp_path / "state", position=0)
    _, before = serve(log, tmp_path / "state", killed_at=56_789)
    history, after = serve(log, tmp_path / "state", killed_at=len(log))
    twice = sorted(before.keys() & after.keys())
    assert len(twice) > 6000
    assert (
        len({np.array([run[place] for place in twice]).tobytes() for run in (before, after)}) == 1
    )
    served = np.array(list((before | after).values()))

    replayed = new_history()
    assert replayed.replay(pa.Table.from_pylist(payments), "fraud").tobytes() == served.tobytes()
    np.testing.assert_allclose(served[is_checked], expected[is_checked], rtol=1e-14)
    assert min(oracle.counts.values()) > 100 and is_checked[:, -1].sum() > 15
    for own in (history, replayed):
        assert {name: own.facts[name] for name in oracle.counts} == oracle.counts
