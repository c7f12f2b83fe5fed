"""Scores catenc's automatic features beside other encoders and CatBoost, on five splits a table.

    python -m bench.accuracy FOLDER

FOLDER is as for bench.real_tables. Scores are AUC, R² for amounts, and one-against-rest AUC for
many classes. Every model has its default settings.

Each column of over 30 keys also has unseen splits: a quarter of its keys in turn is kept out of
training. They give one score over all the rows, beside that of `auto` without the column.
"""

import argparse
import re
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import catenc
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from bench.accuracy_tables import Task, tasks
from bench.data import Array
from bench.harness import report


def category_encoders_of(task: Task) -> Any:
    import category_encoders
    from category_encoders.wrapper import PolynomialWrapper

    encoder = category_encoders.CatBoostEncoder()
    return PolynomialWrapper(encoder) if task.kind == "multiclass" else encoder


ENCODERS: dict[str, Callable[[Task], Any]] = {
    "catenc": lambda task: catenc.Encoder("auto", columns=list(task.keys)),
    "sklearn": lambda task: TargetEncoder(
        target_type=task.kind, cv=KFold(5, shuffle=True, random_state=0)
    ),
    "category_encoders": category_encoders_of,
}


def score(task: Task, y: Array, predicted: Array) -> float:
    if task.kind == "continuous":
        return float(r2_score(y, predicted))
    chances = predicted[:, 1] if task.kind == "binary" else predicted
    return float(roc_auc_score(y, chances, multi_class="ovr"))


def predict(contender: str, task: Task, train: Array, test: Array) -> tuple[Array, list[float]]:
    """The predictions, and the CPU seconds of encoding and of encoding and the model together."""
    is_numeric, start = task.kind == "continuous", time.process_time()
    fitted, tested = (task.keys.iloc[rows].reset_index(drop=True) for rows in (train, test))
    if contender == "catboost":
        import catboost

        model = (catboost.CatBoostRegressor if is_numeric else catboost.CatBoostClassifier)(
            cat_features=list(task.keys), random_seed=0, verbose=False, allow_writing_files=False
        )
    else:
        encoder = ENCODERS[contender](task)
        fitted = encoder.fit_transform(fitted, pd.Series(task.y[train], name="y"))
        tested = encoder.transform(tested)
        trees = HistGradientBoostingRegressor if is_numeric else HistGradientBoostingClassifier
        model = trees(random_state=0)
    encoded = time.process_time()
    model.fit(fitted, task.y[train])
    predicted = model.predict(tested) if is_numeric else model.predict_proba(tested)
    return predicted, [encoded - start, time.process_time() - start]


def run_split(contender: str, task: Task, train: Array, test: Array) -> list[float]:
    predicted, seconds = predict(contender, task, train, test)
    return [score(task, task.y[test], predicted), *seconds]


def score_together(task: Task, splits: list[tuple[Array, Array]]) -> float:
    """One score of `auto` over the tested rows of all the splits."""
    predicted = [predict("catenc", task, *split)[0] for split in splits]
    tested = np.concatenate([test for _, test in splits])
    return round(score(task, task.y[tested], np.concatenate(predicted)), 4)


def summary(values: Array) -> list[float]:
    """The mean, and the half width of its 95% interval."""
    margin = stats.sem(values) * stats.t.ppf(0.975, len(values) - 1)
    return [round(float(values.mean()), 4), round(float(margin), 4)]


def report_splits(name: str, task: Task, contenders: list[str]) -> None:
    ours = None
    for contender in contenders:
        runs = np.array([run_split(contender, task, *split) for split in task.splits()])
        ours = runs[:, 0] if contender == "catenc" else ours
        report(
            table=name,
            contender=contender,
            score=summary(runs[:, 0]),
            catenc_ahead=None if ours is None else summary(ours - runs[:, 0]),
            cpu_seconds=runs[:, 1:].mean(axis=0).round(2).tolist(),
            splits=runs[:, 0].round(4).tolist(),
        )


def report_unseen(name: str, task: Task) -> None:
    for column in task.columns_of_many_keys():
        splits = list(task.unseen_splits(column))
        report(
            table=name,
            unseen=column,
            score=score_together(task, splits),
            without_the_column=score_together(task.without(column), splits),
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", default="", help="a regular expression over their names")
    parser.add_argument("--only", default="", help="a regular expression over contenders' names")
    parser.add_argument("--splits", choices=["all", "usual", "unseen"], default="all")
    options = parser.parse_args()
    warnings.simplefilter("ignore", catenc.CatencWarning)
    contenders = [name for name in [*ENCODERS, "catboost"] if re.search(options.only, name)]
    for name, make in tasks(options.folder).items():
        if not re.search(options.tables, name):
            continue
        task = make()
        if options.splits != "unseen":
            report_splits(name, task, contenders)
        if options.splits != "usual" and "catenc" in contenders:
            report_unseen(name, task)


if __name__ == "__main__":
    main()
