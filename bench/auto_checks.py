"""Measures what `auto` leaks on pure noise, and what it costs on a wide table.

python -m bench.auto_checks
"""

import tempfile
import warnings
from pathlib import Path

import catenc
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bench import program
from bench.harness import report


def id_table(rng: np.random.Generator, rows: int, columns: int) -> pd.DataFrame:
    sizes = np.geomspace(5, 5000, columns).astype(int)
    return "k" + pd.DataFrame(rng.integers(0, sizes, (rows, columns))).add_prefix("c").astype(str)


def measure_leak() -> None:
    """AUC on a noise target, with the list chosen inside each split and once on all the rows."""
    scores = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X, y = id_table(rng, 20_000, 50), rng.integers(0, 2, 20_000)
        lists = ["auto", catenc.Encoder("auto").fit(X, y).features_]
        pipelines = [
            make_pipeline(catenc.Encoder(own), StandardScaler(), LogisticRegression())
            for own in lists
        ]
        scores.append([cross_val_score(own, X, y, scoring="roc_auc").mean() for own in pipelines])
    inside, before = np.mean(scores, axis=0).round(4)
    report(check="noise", chosen_inside_each_split=inside, chosen_on_all_rows=before)


def measure_width() -> None:
    rng = np.random.default_rng(0)
    table = id_table(rng, 100_000, 200)
    table["y"] = (pd.factorize(table["c1"] + table["c9"])[0] % 2 + rng.random(len(table)) > 0.8) * 1
    with tempfile.TemporaryDirectory() as folder:
        source, model = Path(folder, "wide.csv"), Path(folder, "model")
        table.to_csv(source, index=False)
        outputs: list[str | Path] = ["-o", model, "--encoded", Path(folder, "out.csv")]
        _, cost = program.run("fit", source, "--auto", "--target", "y", *outputs)
        report(check="200 columns", features=len(catenc.load(model).features), **cost._asdict())


if __name__ == "__main__":
    warnings.simplefilter("ignore", catenc.CatencWarning)
    measure_leak()
    measure_width()
