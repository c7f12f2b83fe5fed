"""Races a replay of windowed statistics, and times a history's `serve` against its `encode_row`."""

import gc
import re
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
from catenc import CatencWarning, History

from bench.data import DAY, SPAN, WEEK, Array, Job, generate, zipf
from bench.harness import report, standing

WINDOWS = (3600, DAY, WEEK)
KINDS = ("count", "sum", "max")
NAMES = [f"{kind}_{window}" for kind in KINDS for window in WINDOWS]
DUCKDB_ROWS = 1_000_000  # past these it takes minutes, and is far behind polars

# bench/row_latency.c serves the same features to the same sort of stream.
SERVED = """count(card, window={short}), count(card, window={long}),
    sum(card, of=amount, window={long}), mean(card, of=amount, window={short}),
    std(card, of=amount, window={long}), max(card, of=amount, window={long}),
    since(card, window={long}), count(card, unit=shop, window={long}, name=shops),
    frequency(shop, window={long}), target(shop, window={long})"""
SHOPS, TIMED_EVENTS = 1_000, 50_000


def rolling(kind: str, by: str, window: int) -> pl.Expr:
    column = pl.col("one" if kind == "count" else "amount")
    method = column.rolling_max_by if kind == "max" else column.rolling_sum_by
    values = method(by, f"{window}i", closed="left")
    return (values if kind == "max" else values.fill_null(0)).alias(f"{kind}_{window}")


def polars_over(frame: pl.DataFrame) -> pl.DataFrame:
    columns = [rolling(kind, "t", window).over("key") for kind in KINDS for window in WINDOWS]
    return frame.lazy().with_columns(one=pl.lit(1, pl.Int32)).select(columns).collect()


def polars_line(frame: pl.DataFrame, subtracts: bool) -> pl.DataFrame:
    """All keys on one line of time. Sums by subtraction are quick, though they lose digits."""
    line = pl.col("i").first().over("key").cast(pl.Int64) * (SPAN + WEEK) + pl.col("t")
    rows = frame.lazy().with_row_index("i").select("i", "amount", line=line).sort("line")
    columns = [rolling(kind, "line", window) for kind in KINDS for window in WINDOWS]
    if subtracts:
        x, total, end = pl.col("line"), pl.col("total"), pl.col("w0")
        rows = rows.with_columns(
            *(x.search_sorted(x - w, "left").alias(f"w{w}") for w in (0, *WINDOWS)),
            total=pl.col("amount").cum_sum().shift(fill_value=0),
        )
        columns[: 2 * len(WINDOWS)] = [
            *((end - pl.col(f"w{w}")).alias(f"count_{w}") for w in WINDOWS),
            *((total.gather(end) - total.gather(f"w{w}")).alias(f"sum_{w}") for w in WINDOWS),
        ]
    values = rows.with_columns(one=pl.lit(1, pl.Int32)).select("i", *columns).collect()
    places = pl.zeros(len(frame), pl.UInt32, eager=True)
    places = places.scatter(values["i"], pl.int_range(len(frame), dtype=pl.UInt32, eager=True))
    return values.drop("i")[places]


def duckdb_window(connection: duckdb.DuckDBPyConnection) -> pl.DataFrame:
    frame = "partition by key order by t range between {} preceding and 1 preceding"
    calls = ("count(*) over ({})", "coalesce(sum(amount) over ({}), 0)", "max(amount) over ({})")
    columns = [call.format(frame.format(window)) for call in calls for window in WINDOWS]
    named = ", ".join(f"{column} {name}" for column, name in zip(columns, NAMES, strict=True))
    return pl.DataFrame(connection.sql(f"select {named} from d order by rowid").pl())


def agrees(theirs: pl.DataFrame, ours: Array) -> bool:
    """To a hundredth of a cent, since the peers' sums are not exact."""
    return all(
        np.allclose(theirs[name].to_numpy(), ours[:, i], rtol=0, atol=1e-4, equal_nan=True)
        for i, name in enumerate(NAMES)
    )


def run_windows(shape: str, rows: int, repeat: int, only: str) -> None:
    """A peer that is twice as slow as another is not repeated."""
    data = generate(shape, rows)
    amounts = np.random.default_rng(1).lognormal(3, 1, rows).round(2)
    table = pa.table({"key": data.key, "t": data.t, "amount": amounts})
    frame, connection = pl.DataFrame(table), duckdb.connect()
    connection.execute("set enable_progress_bar = false")
    connection.from_arrow(table).create("d")
    features = [
        f"{kind}(key, {'' if kind == 'count' else 'of=amount, '}window={list(WINDOWS)})"
        for kind in KINDS
    ]
    jobs: dict[str, Job] = {
        "polars_over": partial(polars_over, frame),
        "polars_line": partial(polars_line, frame, False),
        "polars_searchsorted": partial(polars_line, frame, True),
        "duckdb_window": partial(duckdb_window, connection),
        "catenc": lambda: History(features, time="t").replay(table),
    }
    if rows > DUCKDB_ROWS:
        del jobs["duckdb_window"]
    expected = jobs["catenc"]()
    best: dict[str, float] = {}
    for _ in range(repeat):
        for name, job in jobs.items():
            leader = min((best[peer] for peer in best if peer != "catenc"), default=np.inf)
            if not re.search(only, name) or best.get(name, 0) > 2 * leader:
                continue
            start = time.perf_counter()
            result = job()
            seconds = time.perf_counter() - start
            if name not in best and name != "catenc" and not agrees(result, expected):
                raise AssertionError(f"{name} disagrees with catenc")
            best[name] = min(seconds, best.get(name, seconds))
            del result
    report(workload="windows", shape=shape, rows=rows, seconds=best, **standing(best))


def spread(nanoseconds: list[int]) -> dict[str, float]:
    figures = np.percentile(nanoseconds, [50, 99.9, 100]) / 1000
    return dict(zip(("median", "p99.9", "max"), figures.round(1).tolist(), strict=True))


def time_serving(window: int) -> None:
    """An event a tick, so that each one that is served makes another expire. The two calls take
    turns, on different events: neither finds the other's key in the cache."""
    rng, rows = np.random.default_rng(0), window + 2 * TIMED_EVENTS
    cards, shops = zipf(rng, window // 10, 0.9, rows), zipf(rng, SHOPS, 1.0, rows)
    table = pa.table(
        {
            "card": np.char.add("c", cards.astype(str)),
            "shop": np.char.add("s", shops.astype(str)),
            "amount": rng.lognormal(3, 1, rows).round(2),
            "t": np.arange(rows),
        }
    )
    history = History([SERVED.format(short=window // 24, long=window)], time="t")
    history.record(table[:window], rng.random(window) < 0.05)
    calls: dict[str, Callable[[Any], Any]] = {"encode_row": history.encode_row}
    calls["serve"] = history.serve
    times: dict[str, list[int]] = {name: [] for name in calls}
    events = table[window:].to_pylist()
    gc.disable()
    for turn in range(TIMED_EVENTS):
        for (name, call), event in zip(calls.items(), events[2 * turn : 2 * turn + 2], strict=True):
            event["t"] = window + turn
            start = time.perf_counter_ns()
            call(event)
            times[name].append(time.perf_counter_ns() - start)
    gc.enable()
    asked, served = spread(times["encode_row"]), spread(times["serve"])
    report(
        workload="serve",
        events_in_window=window,
        microseconds={"encode_row": asked, "serve": served},
        times_encode_row=round(served["median"] / asked["median"], 2),
        tail_over_median=round(served["p99.9"] / served["median"], 1),
    )


def run_serving() -> None:
    warnings.simplefilter("ignore", CatencWarning)
    for window in (10**4, 10**6):
        time_serving(window)
