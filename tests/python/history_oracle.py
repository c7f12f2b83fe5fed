"""A history the slow, obvious way: every event is kept, and each question looks through them.

Times are whole numbers or halves. Sums are exact, and are rounded once.
"""

import itertools
import math
import operator
from dataclasses import dataclass, field

SCALE = 2.0**120  # which makes every number here whole
TIME = operator.itemgetter("t")
POOLED = ("frequency", "target")


@dataclass
class Feature:
    kind: str
    key: tuple
    options: dict

    def __post_init__(self):
        """Features with one view see the same events."""
        shaping = map(self.options.get, ("window", "delay", "unit", "missing"))
        self.view = repr((self.key, self.kind in POOLED, *shaping))

    def text(self, name):
        options = "".join(f", {option}={value}" for option, value in self.options.items())
        return f"{self.kind}({'*'.join(self.key)}, name={name}{options})"

    def is_excused(self, event):
        return "missing" in self.options and any(event[column] is None for column in self.key)

    def counts(self, event):
        reads = (*self.key, self.options.get("unit"))
        return not self.is_excused(event) and event["forgotten"].isdisjoint(reads)


def deviation(numbers):
    if len(numbers) < 2:
        return math.nan
    n, whole = len(numbers), [int(number * SCALE) for number in numbers]
    spread = n * sum(number**2 for number in whole) - sum(whole) ** 2
    return math.sqrt(spread / (n * (n - 1))) / SCALE


STATISTICS = {
    "sum": math.fsum,
    "mean": lambda numbers: math.fsum(numbers) / len(numbers),
    "std": deviation,
    "min": min,
    "max": max,
    "last": lambda numbers: numbers[-1],
}


@dataclass
class Oracle:
    """The time is in "t", and a recorded event's labels in "labels", as (when known, label)."""

    features: list
    lateness: int = 0
    ties: str = "none"
    id: str | None = None
    unlabelled: float | None = None
    newest: int | None = None
    counts: dict = field(default_factory=lambda: {"late": 0, "repeated": 0})
    events: list = field(default_factory=list)
    by_id: dict = field(default_factory=dict)
    by_key: dict = field(default_factory=dict)

    def is_late(self, row):
        return self.newest is not None and row["t"] < self.newest - self.lateness

    def record(self, event, labels=()):
        is_repeat = self.id and event[self.id] in self.by_id
        if is_repeat or self.is_late(event):
            self.counts["repeated" if is_repeat else "late"] += 1
            return
        event = event | {"labels": list(labels), "forgotten": set()}
        self.newest = event["t"] if self.newest is None else max(self.newest, event["t"])
        self.events.append(event)
        if self.id:
            self.by_id[event[self.id]] = event
        for key in {feature.key for feature in self.features}:
            self.by_key.setdefault((key, *map(event.get, key)), []).append(event)

    def labels_of(self, event, time):
        """With ids the latest label replaces the others; without, each one counts."""
        known = event["labels"]
        if self.id:
            known = itertools.takewhile(lambda own: own[0] < time, known)
        labels = [label for when, label in known if when < time][-1 if self.id else 0 :]
        return labels or ([] if self.unlabelled is None else [self.unlabelled])

    def in_sight(self, feature, row):
        """The key's events in time order, and for a pooled kind every key's."""
        end = row["t"] - feature.options.get("delay", 0)
        start = end - feature.options.get("window", math.inf)
        end += 0.25 if self.ties == "arrival" and end == row["t"] else 0
        itself = self.by_id.get(row.get(self.id))  # which a repeat does not see
        alike = self.by_key.get((feature.key, *map(row.get, feature.key)), ())
        own, pool = [
            [e for e in events if start <= e["t"] < end and e is not itself and feature.counts(e)]
            for events in (alike, self.events if feature.kind in POOLED else ())
        ]
        return sorted(own, key=TIME), pool

    def value(self, feature, row, own, pool):
        kind, options = feature.kind, feature.options
        if "missing" in options and feature.is_excused(row):
            return float(options["missing"])
        if kind == "target":
            own, pool = (
                [label for event in events for label in self.labels_of(event, row["t"])]
                for events in (own, pool)
            )
        elif "unit" in options:
            own, pool = ({e[options["unit"]] for e in events} - {None} for events in (own, pool))
        elif "of" in options:
            own = [number for event in own if (number := event[options["of"]]) is not None]
        if not own and "unknown" in options:
            return float(options["unknown"])
        if kind == "count":
            return math.log1p(len(own)) if "log" in options else len(own)
        if kind == "frequency":
            return len(own) / max(len(pool), 1)
        if kind == "target":
            if not pool:
                return options.get("prior", math.nan)
            mu, m = math.fsum(pool) / len(pool), options.get("m", 10)
            return (math.fsum(own) + m * mu) / (len(own) + m) if own else mu
        if not own:
            return 0 if kind == "sum" else math.nan
        if kind == "since":
            return row["t"] - own[-1]["t"]
        return STATISTICS[kind](own)

    def encode(self, row, first=None):
        values, sights = [], {}
        for feature in self.features[:first]:
            if feature.view not in sights:
                sights[feature.view] = self.in_sight(feature, row)
            values.append(self.value(feature, row, *sights[feature.view]))
        return values

    def forget(self, column, key):
        for event in self.events:
            if event[column] == key:
                event["forgotten"].add(column)
                if self.by_id.get(event.get(self.id)) is event:
                    del self.by_id[event[self.id]]
