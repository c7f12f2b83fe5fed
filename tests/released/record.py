"""Records what a release promises: python tests/released/record.py VERSION.

The folder that it writes is never changed again. test_released.py holds every later version to it.
"""

import importlib
import inspect
import json
import pickle
import re
import sys
from pathlib import Path

import catenc
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from toolchain import BUILD, run

TRAIN = {
    "shop": ["A", "B", "A", 7, None, "B", "A", "a shop with a long name", 7, "C", "A", "B"],
    "city": ["Nice", "Zürich", "Nice", "Lyon", "Lyon", None] * 2,
    "t": [0, 5, 5, 9, 12, 12, 15, 20, 21, 21.5, 30, 31],
    "known": [3, 40, 6, 45, 13, 12, 16, 22, 50, 23, 35, 33],
    "y": [0, 1, 1, 0, 1, 0, 0, 1, 1, 0, 1, 1],
    "amount": [1.5, 2, 0.1, 8, 3, 4.25, 1e9, 2, 0, -1, 6, 7],
    "size": ["S", "M", "L"] * 4,
    "weight": [1, 2, 0.5] * 4,
    "tags": ["x|y", "y", None, "z|x"] * 3,
    "day": [f"2024-03-{day:02}T{day:02}:00:00" for day in range(1, 13)],
}
NEW = {
    "shop": ["A", "7", None, "new", "a shop with a long name", "B"],
    "city": ["Nice", "Lyon", "Lyon", "Nice", "Zürich", None],
    "t": [31, 32, 36, 41, 46, 51],
    "amount": [1, 2.5, None, 9, 4, 0],
    "tags": ["y|x", "new", None, "z", "x|new", "y"],
    "day": [f"2024-04-{day:02}T{day:02}:30:00" for day in range(3, 9)],
}
FEATURES = [
    "count(shop, log=true, exclude_self=true)",
    "frequency(city, unit=shop, missing=nan)",
    "label(shop, order=random, start=1, unknown=0)",
    "label(city, order=[Nice, Lyon, Zürich], missing=9)",
    "target(shop*city, unknown=rare)",
    "onehot(shop, min_count=2, drop=first)",
    "hash(city, buckets=4)",
]
STATISTICS = [
    "sum(folded(shop), of=amount)",
    "mean(prefix(shop, 1))",
    "std(weekday(day), of=amount)",
    "min(month(day)*year(day), of=amount)",
    "max(day(day), of=amount)",
    "median(hour(day), of=amount)",
    'quantile(each(tags, sep="|"), q=0.25, of=amount)',
    "target(words(tags))",
    "target(bin(amount, [2, 5]), dropout=0.1)",
]
STREAM = [
    *(
        f"{kind}(shop, of=amount, window=25)"
        for kind in ("sum", "mean", "std", "min", "max", "last")
    ),
    "since(city)",
    "target(shop, window=[10, 25])",
]
ONLY_RETURNED = ("Audit", "Model", "Report", "SparkEncoderModel")


def stored_things():
    def tally(features, y, **roles):
        return catenc.Tally(features, cv=3, random_state=7).add(TRAIN, y, **roles)

    windows = ["count(shop, window=25, unit=city)", "frequency(city, delay=2)", "target(shop, m=1)"]
    history = catenc.History(windows, "t", label_time="known")
    history.record(TRAIN, "y")
    stream = catenc.History(STREAM, "t", id="day", lateness=5, late="drop", unlabelled=0)
    stream.record(TRAIN, "y")
    step = catenc.HistoryEncoder(STREAM, "t", label="y")
    keys = {name: TRAIN[name] for name in ("shop", "city")}
    return {
        "binary.model": tally([*FEATURES, "woe(city)"], "y").freeze(),
        "classes.model": tally(FEATURES, "size").freeze(),
        "weighted.tally": tally(FEATURES[4:], "amount", sample_weight="weight", folds="size"),
        "classes.tally": tally(FEATURES, "size", groups="city"),
        "late-labels.history": history,
        "history.pickle": history,
        "encoder.pickle": catenc.Encoder(FEATURES).fit(TRAIN, "amount"),
        "auto.pickle": catenc.Encoder("auto", columns=["shop", "city"]).fit(TRAIN, "y"),
        "target-encoder.pickle": catenc.TargetEncoder(m=2).fit(keys, TRAIN["y"]),
        "statistics.tally": tally(STATISTICS, "y", sample_weight="weight"),
        "statistics.model": tally(STATISTICS, "y").freeze(),
        "learnt.model": tally(["text(shop)", "affinity(shop*city, rank=2)"], "y").freeze(),
        "stream.history": stream,
        "model.pickle": tally(STATISTICS, "y").freeze(),
        "tally.pickle": tally(STATISTICS, "y"),
        "history-encoder.pickle": step.fit(TRAIN, TRAIN["y"]),
    }


def opened(path):
    return pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else catenc.load(path)


def values_of(path):
    """What a stored thing gives for NEW and, if it can grow, what it gives after more rows."""
    thing = opened(path)
    if isinstance(thing, catenc.Model):
        return thing.transform(NEW)
    if isinstance(thing, catenc.HistoryEncoder):
        return thing.transform(NEW | {"y": [1] * 6})
    if isinstance(thing, catenc.History):
        return np.hstack([thing.encode(NEW), thing.replay(NEW | {"known": NEW["t"]}, [1] * 6)])
    if isinstance(thing, catenc.Tally):
        return np.hstack(
            [thing.freeze().transform(NEW), thing.merge(opened(path)).freeze().transform(NEW)]
        )
    return np.hstack([thing.transform(NEW), thing.partial_fit(TRAIN, TRAIN["y"]).transform(NEW)])


def parameters(name, function):
    """A line for each, with its position if it can be given by one."""
    for place, found in enumerate(inspect.signature(function).parameters.values()):
        position = f" at {place}" if found.kind is not found.KEYWORD_ONLY else ""
        default = f" = {found.default!r}" if found.default is not found.empty else ""
        yield f"{name}({found.name}{position}{default})"


def python_names():
    spark = importlib.import_module("catenc.spark")
    for module, names in (
        (catenc, [*catenc.__all__, "evaluate", "Report"]),
        (spark, spark.__all__),
    ):
        for name in names:
            yield (dotted := f"{module.__name__}.{name}")
            public = getattr(module, name)
            if inspect.isfunction(public):
                yield from parameters(dotted, public)
            ours = [c for c in getattr(public, "__mro__", ()) if c.__module__.startswith("catenc")]
            for member in {member for owner in ours for member in vars(owner)}:
                is_constructor = member == "__init__" and name not in ONLY_RETURNED
                if is_constructor or not member.startswith(("_", "set_")):
                    yield f"{dotted}.{member}"
                    if inspect.isfunction(getattr(public, member)):
                        yield from parameters(f"{dotted}.{member}", getattr(public, member))


def public_names():
    """The library's symbols, the program's flags, and Python's names and parameters."""
    symbols = run("nm", "--dynamic", "--defined-only", BUILD / "libcatenc.so")
    names = {line.split()[-1] for line in symbols.splitlines()}
    for command in ("fit", "transform", "inspect", "audit", "history", "merge"):
        listed = run(BUILD / "catenc", command, "--help").split("Options:")[1].split("Examples:")[0]
        flags = re.findall(r"^ +(-\w)?,? (--[\w-]+)", listed, re.MULTILINE)
        names |= {f"catenc {command} {flag}" for pair in flags for flag in pair if flag}
    for command in ("evaluate", "export"):  # Python's argparse lays their help out
        listed = run(BUILD / "catenc", command, "--help", CATENC_PYTHON=sys.executable)
        flags = re.findall(r"(?m)(?:^ +|, )(--?\w[\w-]*)", listed)
        names |= {f"catenc {command} {flag}" for flag in flags}
    assert Path(sys.executable).with_name("catenc-evaluate").exists()
    return names | set(python_names())


if __name__ == "__main__":
    folder = Path(__file__).with_name(sys.argv[1])
    folder.mkdir()
    values = {}
    for name, thing in stored_things().items():
        if name.endswith(".pickle"):
            (folder / name).write_bytes(pickle.dumps(thing))
        else:
            thing.save(folder / name)
        values[name] = values_of(folder / name).tolist()
    lines = [f"{json.dumps(name)}: {json.dumps(rows)}" for name, rows in values.items()]
    (folder / "values.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    (folder / "names.txt").write_text("".join(f"{name}\n" for name in sorted(public_names())))
