"""Checks catenc against scikit-learn and DuckDB on real tables, and audits their random halves.

    python -m bench.real_tables FOLDER

FOLDER holds amazon.csv (Kaggle's Amazon Employee Access Challenge), flights.csv (a sample of
nycflights13, with a 0/1 column `late`), employee_salaries.csv (OpenML 42125), westnile.csv
(Kaggle's West Nile Virus Prediction) and midwest_survey.csv (OpenML 42805).
They are not shipped with catenc.
"""

import argparse
import io
import sys
import tempfile
import warnings
from pathlib import Path

import catenc
import duckdb
import numpy as np
import pandas as pd
import polars as pl
from sklearn.feature_extraction import FeatureHasher
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from bench import program
from bench.data import FOLDS, Array, M
from bench.harness import report

TOLERANCE = 1e-9
TABLES = {  # target, categorical columns
    "amazon": (
        "ACTION",
        "RESOURCE MGR_ID ROLE_ROLLUP_1 ROLE_ROLLUP_2 ROLE_DEPTNAME ROLE_TITLE ROLE_FAMILY_DESC "
        "ROLE_FAMILY ROLE_CODE",
    ),
    "flights": ("late", "carrier tailnum flight origin dest month day"),
    "employee_salaries": (
        "current_annual_salary",
        "gender department division assignment_category employee_position_title",
    ),
    "westnile": ("WnvPresent", "Address Species Block Street Trap"),
}


def difference(encoded: str, columns: list[str], expected: Array) -> float:
    table = pl.read_csv(io.StringIO(encoded), infer_schema=False)
    actual = table[[f"{column}_target" for column in columns]].cast(pl.Float64).to_numpy()
    return float(np.abs(actual - expected).max())


def check(path: Path, target: str, columns: list[str], scratch: Path) -> bool:
    """Fits on a random three quarters, then encodes the whole file, which has unseen keys."""
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    train = table.sample(frac=0.75, random_state=0)
    train = train.assign(fold=np.random.default_rng(0).integers(0, FOLDS, len(train)))
    source, model = scratch / "train.csv", scratch / "model.catenc"
    train.to_csv(source, index=False)

    def keys(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[columns].apply(lambda column: column.str.strip())

    peer = TargetEncoder(smooth=M, target_type="continuous", cv=PredefinedSplit(train["fold"]))
    out_of_fold = peer.fit_transform(keys(train), train[target].astype(float))

    features = [f"target({column}, m={M:g})" for column in columns]
    flags = ["--target", target, "--fold-column", "fold", *program.feature_flags(features)]
    fitted, fit_cost = program.run("fit", source, "-o", model, "--encoded", "-", *flags)
    transformed, transform_cost = program.run("transform", model, path)
    summary, _ = program.run("inspect", model)

    differences = {
        "out_of_fold": difference(fitted, columns, out_of_fold),
        "transform": difference(transformed, columns, peer.transform(keys(table))),
    }
    passed = all(value <= TOLERANCE for value in differences.values()) and all(
        f"{column}_target" in summary for column in columns
    )
    seconds = {"fit": round(fit_cost.seconds, 3), "transform": round(transform_cost.seconds, 3)}
    report(table=path.stem, rows=len(table), largest=differences, seconds=seconds, passed=passed)
    return passed


def check_kinds(path: Path, target: str, columns: list[str]) -> bool:
    """One-hot, hashing and a target of several classes, with the keys taken as they are written."""
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    # scikit-learn sorts digits as text, so none is left to look like a number.
    keys, folds = "k" + table[columns], np.arange(len(table)) % FOLDS
    classes = table[target if 2 < table[target].nunique() < 20 else columns[-1]]
    classes = "c" + classes.where(classes.isin(classes.value_counts().index[:9]), "other")

    def ours(features: list[str], sparse: bool) -> catenc.Encoder:
        return catenc.Encoder(features, keys="exact", sparse_output=sparse)

    onehot = ours([f"onehot({column})" for column in columns], True).fit_transform(keys)
    means = ours([f"target({column}, m={M:g})" for column in columns], False)
    peer = TargetEncoder(smooth=M, target_type="multiclass", cv=PredefinedSplit(folds))
    differences = {
        "onehot": abs(onehot - OneHotEncoder().fit_transform(keys)).max(),
        "hash": max(
            abs(
                ours([f"hash({column}, buckets=1024)"], True).fit_transform(keys)
                - FeatureHasher(1024).transform(keys[[column]].to_dict("records"))
            ).max()
            for column in columns
        ),
        "multiclass": np.abs(
            means.fit_transform(keys, classes, folds=folds) - peer.fit_transform(keys, classes)
        ).max(),
    }
    drifts = 0
    for seed in range(10):
        half = table.sample(frac=0.5, random_state=seed)
        model = catenc.Encoder([f"count({column})" for column in columns]).fit(half).model_
        drifts += sum(found["check"] == "drift" for found in model.audit(table.drop(half.index)))
    passed = bool(drifts == 0 and max(differences.values()) <= TOLERANCE)
    report(table=path.stem, largest=differences, drifts_between_halves=drifts, passed=passed)
    return passed


def check_history(path: Path, time: str, key: str, unit: str, target: str) -> bool:
    """The command line and Python against DuckDB's window functions."""
    features = [
        f"count({key}, window=7d)",
        f"frequency({key}, window=30d, delay=1d)",
        f"count({key}, window=14d, unit={unit}, name=units)",
        f"target({key}, window=30d, delay=1d)",
    ]

    def frame(far: str, near: str) -> str:
        ends = f"interval {far} preceding and interval {near} preceding"
        return f"order by {time}::timestamp range between {ends}"

    month, own = frame("'31 days'", "'1 day 1 microsecond'"), f"partition by {key}"
    week, fortnight = (frame(f"'{days} days'", "'1 microsecond'") for days in (7, 14))
    query = f"""
        select count(*) over ({own} {week}),
            coalesce(count(*) over own / nullif(count(*) over pool, 0), 0),
            count(distinct {unit}) over ({own} {fortnight}),
            (coalesce(sum({target}) over own, 0) + 10 * avg({target}) over pool)
                / (count(*) over own + 10)
        from events window own as ({own} {month}), pool as ({month}) order by place"""
    events = pd.read_csv(path).assign(place=lambda table: range(len(table)))
    expected = duckdb.execute(query).df().to_numpy(float, na_value=np.nan)
    flags = [
        "--time",
        time,
        "--target",
        target,
        "--features-only",
        *program.feature_flags(features),
    ]
    text = io.StringIO(program.run("history", path, *flags)[0])
    written = pl.read_csv(text, infer_schema=False).cast(pl.Float64).to_numpy()
    replayed = catenc.History(features, time).replay(events, target)
    passed = bool(
        np.allclose(replayed, expected, rtol=TOLERANCE, atol=0, equal_nan=True)
        and np.array_equal(written, replayed, equal_nan=True)
    )
    report(table=path.stem, history=np.nanmax(np.abs(replayed - expected)), passed=passed)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch:
        results = [
            check(folder / f"{name}.csv", target, columns.split(), Path(scratch))
            for name, (target, columns) in TABLES.items()
        ]
    warnings.simplefilter("ignore", catenc.CatencWarning)
    survey = {"midwest_survey": ("Census_Region", "region_name")}
    for name, (target, columns) in (TABLES | survey).items():
        results.append(check_kinds(folder / f"{name}.csv", target, columns.split()))
    results.append(check_history(folder / "flights.csv", "dep_ts", "dest", "tailnum", "late"))
    results.append(check_history(folder / "westnile.csv", "Date", "Trap", "Species", "WnvPresent"))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
