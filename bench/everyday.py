"""Races catenc on everyday columns (W7, W10), whole tables (W8) and a few rows (W9)."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any

import numpy as np
import pyarrow as pa
from catenc import CatencWarning, Encoder

from bench import forms
from bench.data import FOLDS, Array, Job, M
from bench.harness import flat, race, report, standing
from bench.peers import tables

JOBS = ("fit", "lookup")


@dataclass(frozen=True)
class Choice:
    repeat: int
    forms: str  # a regular expression over the names of forms, tables and frames
    only: str  # one over the names of the contenders

    def pick(self, named: dict[str, Any]) -> list[tuple[str, Any]]:
        return [(name, item) for name, item in named.items() if re.search(self.forms, name)]

    def race(self, ours: Job, peers: dict[str, Job], calls: int = 1) -> dict[str, Any]:
        """catenc always runs, and is checked against a peer even if none is timed."""
        expected = flat(next(iter(peers.values()))())
        timed = {name: job for name, job in peers.items() if re.search(self.only, name)}
        best = race({"catenc": ours} | timed, self.repeat, expected, calls)
        result: dict[str, Any] = {"ms": {name: round(1e3 * best[name], 3) for name in best}}
        return result | standing(best)


def encoder_of(columns: Iterable[str]) -> Encoder:
    warnings.simplefilter("ignore", CatencWarning)  # the forms hold ids and rare keys on purpose
    return Encoder([f for name in columns for f in (f"count({name})", f"target({name}, m={M:g})")])


def race_table(table: pa.Table, container: forms.Container, choice: Choice) -> dict[str, Any]:
    rng = np.random.default_rng(1)
    y = (rng.random(len(table)) < 0.25).astype(np.float64)
    fold = rng.integers(0, FOLDS, len(table), np.int8)
    rows = tables.Rows(table, container.fill(table), container.holding, y, fold)
    encoder = encoder_of(table.column_names)
    fit = choice.race(lambda: encoder.fit_transform(rows.ours, y, folds=fold), tables.fit(rows))
    lookup = choice.race(lambda: encoder.model_.transform(rows.ours), tables.lookup(rows))
    return {"rows": len(table), "fit": fit, "lookup": lookup}


def run_forms(workload: str, rows: int, choice: Choice) -> None:
    ratios: dict[str, list[float]] = {job: [] for job in JOBS}
    for name, form in choice.pick(forms.EVERYDAY if workload == "W7" else forms.FURTHER):
        for size in form.sizes:
            table = pa.table({"key": form.column(np.random.default_rng(0), size, rows)})
            result = race_table(table, form.container, choice)
            report(workload=workload, form=name, keys=size, **result)
            for job in JOBS:
                ratios[job] += result[job].get("times_as_fast", {}).values()
    summary = {
        job: {"geometric_mean": round(geometric_mean(own), 2), "least": min(own), "most": max(own)}
        for job, own in ratios.items()
        if own
    }
    if summary:
        report(workload=workload, rows=rows, **summary)


def run_tables(rows: int, choice: Choice) -> None:
    for name, (make, container) in choice.pick(forms.TABLES):
        table = make(np.random.default_rng(0), rows)
        report(workload="W8", table=name, **race_table(table, container, choice))


def race_few_rows(encoder: Encoder, table: pa.Table, frame: Any, choice: Choice) -> dict[str, Any]:
    """The peer holds a dict for each output, and reads each column of the frame as a list."""
    outputs = iter(encoder.model_.transform(table).T.tolist())
    dicts = {
        name: [dict(zip(table[name].to_pylist(), next(outputs), strict=True)) for _ in range(2)]
        for name in table.column_names
    }

    def with_dicts() -> Array:
        columns = []
        for name, pair in dicts.items():
            keys = frame[name].to_list()
            columns += [[values[key] for key in keys] for values in pair]
        return np.array(columns).T

    return choice.race(lambda: encoder.transform(frame), {"dicts": with_dicts}, calls=200)


def run_few_rows(choice: Choice) -> None:
    rng, names = np.random.default_rng(0), forms.Form(forms.NAMES, forms.ARROW)
    table = pa.table({f"c{i}": names.column(rng, 1_000, 50_000) for i in range(10)})
    encoder = encoder_of(table.column_names).fit(table, rng.random(len(table)))
    for name, container in choice.pick({"pandas": forms.PANDAS, "polars": forms.POLARS}):
        for rows in (1, 100):
            result = race_few_rows(encoder, table, container.fill(table.slice(7, rows)), choice)
            report(workload="W9", frame=name, rows=rows, **result)
