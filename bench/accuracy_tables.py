"""The tables of the accuracy benchmark: real ones from a folder, and constructed ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from bench.data import Array
from bench.forms import read_flights
from bench.real_tables import TABLES

SPLITS = 5
MANY_KEYS = 30
SURVEY = {"midwest_survey": ("Census_Region", "")}


@dataclass(frozen=True)
class Task:
    keys: pd.DataFrame  # of text
    y: Array
    is_in_time_order: bool = False

    @property
    def kind(self) -> str:
        if self.y.dtype.kind not in "if":
            return "multiclass"
        return "binary" if len(np.unique(self.y)) == 2 else "continuous"

    def splits(self) -> Iterator[tuple[Array, Array]]:
        """The last quarter is tested: of all rows shuffled, or of half of them in time order."""
        rows = len(self.y)
        for split in range(SPLITS):
            order = np.random.default_rng(split).permutation(rows)
            if self.is_in_time_order:
                order = np.arange(split * rows // 8, (split + 4) * rows // 8)
            yield order[: len(order) * 3 // 4], order[len(order) * 3 // 4 :]

    def columns_of_many_keys(self) -> list[str]:
        return [name for name in self.keys if self.keys[name].nunique() > MANY_KEYS]

    def unseen_splits(self, column: str) -> Iterator[tuple[Array, Array]]:
        """The rows of each quarter of the column's keys are tested in turn."""
        codes, keys = pd.factorize(self.keys[column])
        quarters = (np.random.default_rng(0).permutation(len(keys)) % 4)[codes]
        for quarter in range(4):
            yield np.flatnonzero(quarters != quarter), np.flatnonzero(quarters == quarter)

    def without(self, column: str) -> "Task":
        return replace(self, keys=self.keys.drop(columns=column))


def from_folder(folder: Path, name: str) -> Task:
    target, columns = (TABLES | SURVEY)[name]
    table = pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)
    y = table.pop(target)
    labels = y.to_numpy(object) if name in SURVEY else y.to_numpy(float)
    return Task(table[columns.split()] if columns else table, labels)


def all_flights() -> Task:
    table = (
        read_flights().dropna(subset="arr_delay").sort_values(["month", "day", "sched_dep_time"])
    )
    keys = table[["carrier", "tailnum", "flight", "origin", "dest", "hour"]].astype(str)
    return Task(keys, (table["arr_delay"] > 15).to_numpy(int), is_in_time_order=True)


def constructed(sizes: list[int], effects: list[tuple[int, ...]], rows: int = 20_000) -> Task:
    """Each listed column, or cross of columns, has a normal effect. The other columns are noise."""
    rng = np.random.default_rng(len(sizes))
    codes = np.column_stack([(size * rng.random(rows) ** 2).astype(int) for size in sizes])
    logits = np.full(rows, -0.5)
    for columns in effects:
        cells = np.unique(codes[:, columns], axis=0, return_inverse=True)[1]
        logits += rng.normal(0, 0.9, cells.max() + 1)[cells]
    keys = pd.DataFrame(codes).add_prefix("c").astype(str)
    return Task(keys, (rng.random(rows) < 1 / (1 + np.exp(-logits))).astype(int))


def ratings(users: int = 1000, items: int = 400, rank: int = 3, rows: int = 40_000) -> Task:
    """A user's and an item's own effects, the product of their vectors, and noise."""
    rng = np.random.default_rng(0)
    user, item = ((size * rng.random(rows) ** 1.5).astype(int) for size in (users, items))
    tastes, traits = rng.normal(size=(users, rank)), rng.normal(size=(items, rank))
    y = rng.normal(0, 0.5, users)[user] + rng.normal(0, 0.5, items)[item] + rng.normal(0, 0.7, rows)
    y += 0.7 * (tastes[user] * traits[item]).sum(axis=1) / np.sqrt(rank)
    keys = pd.DataFrame({"user": user, "item": item, "weekday": rng.integers(0, 7, rows)})
    return Task(keys.astype(str), y)


def tasks(folder: Path) -> dict[str, Callable[[], Task]]:
    def reader(name: str) -> Callable[[], Task]:
        return lambda: from_folder(folder, name)

    return {name: reader(name) for name in TABLES | SURVEY} | {
        "nycflights13": all_flights,
        "made_singles": lambda: constructed([5, 30, 300, 3000, 8, 100], [(0,), (1,), (2,), (3,)]),
        "made_pairs": lambda: constructed([10, 40, 25, 6, 500] * 4, [(0, 6), (2, 13), (4,)]),
        "made_triple": lambda: constructed([6, 8, 10, 50, 200, 4, 12], [(0, 1, 2), (3,)]),
        "made_ratings": ratings,
    }
