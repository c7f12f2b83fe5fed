"""Small random streams, through every call of a history in a random mix.

The core keeps a history in one of two forms, and moves between them by the sizes of the calls. So
each stream goes to a history in whole calls, to a twin a row at a time, and to the oracle.
"""

import dataclasses
import math
import pickle
import random

import catenc
import numpy as np
import pytest
from history_oracle import STATISTICS, Feature, Oracle

pytestmark = pytest.mark.filterwarnings("ignore::catenc.CatencWarning")

KINDS = [
    ("count", {}),
    ("count", {"log": "true"}),
    ("count", {"unit": "u"}),
    ("frequency", {}),
    ("frequency", {"unit": "u"}),
    ("target", {}),
    ("target", {"m": 0, "prior": 0.25}),
    ("target", {"m": 2.5}),
    ("since", {}),
    *((kind, {"of": "x"}) for kind in STATISTICS),
]
OPTIONS = {
    "lateness": [0, 2, 9],
    "late": ["drop"],
    "arrival_time": ["seen"],
    "ties": ["arrival"],
    "id": ["txn"],
    "unlabelled": [0, 0.5],
    "max_jump": [50],
    "label_time": ["known"],
}
NEVER_IN_BULK = {"lateness", "late", "arrival_time", "ties", "id"}
LARGE = 1100  # enough to move a history to its form for tables


def random_feature(rng):
    kind, options = rng.choice(KINDS)
    choices = {
        "window": [None, None, 0, 1, 3, 8, 30],
        "delay": [None, None, 1, 4],
        "missing": [None, None, None, -1],
        "unknown": [None, None, None, 7],
    }
    drawn = {name: rng.choice(values) for name, values in choices.items()}
    options = options | {name: value for name, value in drawn.items() if value is not None}
    return Feature(kind, rng.choice([("a",), ("b",), ("a", "b")]), options)


def same_bits(one, other):
    return np.array(one, float).tobytes() == np.array(other, float).tobytes()


class Stream:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        features = [random_feature(rng) for _ in range(rng.randint(1, 5))]
        self.has_target = any(own.kind == "target" for own in features)
        share = rng.choice([0.1, 0.5, 0.5, 0.8])
        self.options = {
            name: rng.choice(values)
            for name, values in OPTIONS.items()
            if rng.random() < (0.5 if name == "label_time" else share)
            and (self.has_target or name not in ("unlabelled", "label_time"))
        }
        texts = [own.text(f"f{i}") for i, own in enumerate(features)]
        self.history, self.twin = (catenc.History(texts, "t", **self.options) for _ in range(2))
        shared = ("lateness", "ties", "id", "unlabelled")
        self.oracle = Oracle(features, **{k: v for k, v in self.options.items() if k in shared})
        reaches = (own.options.get("delay", 0) + own.options.get("window", 0) for own in features)
        self.reach = max(reaches) + self.oracle.lateness
        if any(own.kind == "target" and "window" not in own.options for own in features):
            self.reach = math.inf
        self.y = "y" if self.has_target else None
        self.large_share = rng.choice([0, 0, 1]) if self.options.keys() & NEVER_IN_BULK else 6
        self.steps = [0, 0, 0, 1, 1, 2, rng.choice([3, 3, 0.5])]
        self.made = self.seen = 0

    @property
    def newest(self):
        return self.oracle.newest or 0

    def question(self, time):
        return {"a": self.rng.choice("pqr"), "b": self.rng.choice([1, 2, None]), "t": time}

    def time(self, may_be_late=True):
        rng, lateness = self.rng, self.oracle.lateness
        if rng.random() < 0.3:
            beyond = rng.choice([0, 2, 12]) if may_be_late and "late" in self.options else 0
            return self.newest - rng.randint(0, lateness + beyond)
        return self.newest + (45 if rng.random() < 0.02 else rng.choice(self.steps))

    def kept(self):
        recent = self.rng.choice([self.oracle.events[-8:], self.oracle.events])
        return [own for own in recent if own["t"] >= self.newest - self.reach]

    def event(self, time, may_repeat=True):
        rng = self.rng
        self.made += 1
        self.seen = max(self.seen + rng.randrange(2), time)
        event = self.question(time) | {
            "u": rng.choice([*"wxyz", None]),
            "x": rng.choice([None, 0.0, -0.0, -2.5, 0.1, 1e15, rng.random()]),
            "txn": f"t{self.made}",
            "seen": self.seen,
            "known": rng.choice([None, time, time - 2, time + rng.randrange(12)]),
            "y": rng.choice([0, 1, 1, 2.5, rng.random(), 1e15]),
        }
        if may_repeat and self.oracle.id and rng.random() < 0.15 and (kept := self.kept()):
            first = rng.choice(kept)
            if not self.oracle.is_late(event):
                event |= {name: first[name] for name in rng.choice([["txn"], ["txn", "a", "b"]])}
        return event

    def labels(self, event):
        known = event["known"] if "label_time" in self.options else -math.inf
        return [] if known is None or not self.has_target else [(known, event["y"])]

    def expect(self, row):
        return self.oracle.encode(row), self.oracle.is_late(row)

    def check(self, values, expected):
        """A row that is too late may find that its events are gone."""
        wanted, is_late = expected
        if not (is_late and np.isnan(values).all()):
            assert list(values) == pytest.approx(wanted, rel=1e-13, abs=0, nan_ok=True)

    def table(self, is_labelled=True, cutoffs=()):
        """Events in the order of their taking, with what a sample and the cutoffs should get."""
        size = self.rng.choice([1, 2, 3, 5, 9, 20, 20, 40] * 8 + [LARGE] * self.large_share)
        events, expected, answers = [], {}, {}

        def answer(until):
            without_ties = dataclasses.replace(self.oracle, ties="none")
            for i, cutoff in enumerate(cutoffs):
                if i not in answers and cutoff["t"] <= until:
                    answers[i] = without_ties.encode(cutoff), False

        for i in range(size):
            time = self.time()
            if events and "arrival_time" not in self.options:
                time = max(time, events[-1]["t"])
            events.append(event := self.event(time))
            answer(self.order(event))
            if self.rng.random() < 12 / size:
                expected[i] = self.expect(event)
            self.oracle.record(event, self.labels(event) if is_labelled else ())
        answer(math.inf)
        return events, answers if cutoffs else expected

    def order(self, event):
        return event[self.options.get("arrival_time", "t")]

    def shuffled(self, events):
        """Places in an order that keeps that of ties."""
        ranks = {self.order(event): self.rng.random() for event in events}
        is_shuffled = self.rng.random() < 0.5
        return sorted(range(len(events)), key=lambda i: is_shuffled * ranks[self.order(events[i])])

    def replay(self):
        events, expected = self.table()
        places = self.shuffled(events)
        values = self.history.replay([events[i] for i in places], self.y)[np.argsort(places)]
        for i, own in expected.items():
            self.check(values[i], own)
        assert same_bits(values, [self.twin.replay([event], self.y) for event in events])

    def replay_at(self):
        cutoffs = [self.question(self.newest + self.rng.randrange(25)) for _ in range(4)]
        events, expected = self.table(cutoffs=cutoffs)
        events = [events[i] for i in self.shuffled(events)]
        values = self.history.replay(events, self.y, at=cutoffs)
        for i, own in expected.items():
            self.check(values[i], own)
        assert same_bits(values, self.twin.replay(events, self.y, at=cutoffs))

    def record(self):
        y = self.rng.choice([None, self.y])
        events, _ = self.table(is_labelled=y is not None)
        self.history.record([events[i] for i in self.shuffled(events)], y)
        for event in events:
            self.twin.record(event, y)

    def serve(self):
        for _ in range(self.rng.randint(1, 6)):
            event = self.event(self.time())
            self.check(values := self.history.serve(event), self.expect(event))
            assert same_bits(values, self.twin.serve(event))
            self.oracle.record(event)

    def record_row(self):
        event = self.event(self.time())
        self.history.record(event, event["y"] if self.has_target else None)
        self.twin.record([event], self.y)
        self.oracle.record(event, self.labels(event))

    def record_labels(self):
        oracle, rng = self.oracle, self.rng
        events = [
            own
            for own in (self.kept() if oracle.id else oracle.events)
            if not own["forgotten"] and (oracle.id or not own["labels"])
        ]
        if not (self.has_target and events):
            return
        has_times, rows = rng.random() < 0.6, []
        for event in rng.sample(events, min(len(events), rng.randint(1, 4))):
            when = self.newest + has_times * rng.randint(-5, 8)
            event["labels"].append((when, label := rng.choice([0, 1, 0.3])))
            names = ["txn"] if oracle.id else "abt"
            rows.append({name: event[name] for name in names} | {"y": label, "when": when})
        self.history.record_labels(rows, "y", "when" if has_times else None)
        for row in rows:
            self.twin.record_labels(row, row["y"], row["when"])

    def encode(self):
        size = self.rng.choice([1, 3, 8] * 20 + [LARGE] * self.large_share)
        ahead = self.rng.choice([1, 1, 40])
        rows = [self.question(self.time(False) + self.rng.randrange(ahead)) for _ in range(size)]
        values = self.history.encode(rows) if size > 1 else [self.history.encode_row(rows[0])]
        for row, own in zip(rows[:8], values, strict=False):
            self.check(own, self.expect(row))
        assert same_bits(values, [self.twin.encode_row(row) for row in rows])

    def forget(self):
        column, key = self.rng.choice([("a", "p"), ("b", 2)])
        if self.rng.random() < 0.3 and column in self.history.inputs:
            for own in (self.history, self.twin):
                own.forget(**{column: key})
            self.oracle.forget(column, key)

    def save(self):
        saved = pickle.dumps(self.history)
        if self.rng.random() < 0.7:
            self.history = pickle.loads(saved)

    def refuse(self):
        rng, lateness = self.rng, self.oracle.lateness
        faults = [{"t": "soon"}, {"t": None}]
        if any("of" in own.options for own in self.oracle.features):
            faults += [{"x": "many"}, {"x": 1e31}]
        if self.oracle.id:
            faults.append({"txn": None})
        if self.oracle.events and "late" not in self.options:
            faults += [{"t": self.newest - lateness - 1}] * 3
        if self.oracle.events and "max_jump" in self.options:
            faults += [{"t": self.newest + 20 + 51}] * 3
        events = [self.event(self.newest + i % 21, False) for i in range(rng.choice([1, 4, 30]))]
        events[0] |= {"a": "never kept"}
        events[-1] |= rng.choice(faults)
        calls = [
            lambda: self.history.serve(events[-1]),
            lambda: self.history.record(events[-1]),
            lambda: self.history.record(events, self.y),
            lambda: self.history.replay(events, self.y),
            lambda: self.history.replay(events, self.y, at=[self.question(self.newest + 9)]),
        ]
        if self.has_target and self.oracle.id and "late" not in self.options:
            ids = [own["txn"] for own in self.kept()[-2:] if not own["forgotten"]]
            calls.append(lambda: self.history.record_labels([*ids, "never recorded"], 9))
        before = pickle.dumps(self.history) if rng.random() < 0.3 else None
        with pytest.raises(ValueError):
            rng.choice(calls)()
        assert before is None or pickle.dumps(self.history) == before

    def run(self, steps):
        calls = [self.replay, self.replay, self.replay_at, self.record, self.serve, self.record_row]
        calls += [self.record_labels, self.encode, self.forget, self.save, self.refuse]
        for call in self.rng.choices(calls, k=steps):
            call()
        self.encode()
        assert self.history.facts == self.twin.facts
        assert {name: self.history.facts[name] for name in self.oracle.counts} == self.oracle.counts


@pytest.mark.parametrize("seed", range(100))
def test_any_mix_of_calls_equals_the_oracle(seed):
    Stream(seed).run(steps=20)
