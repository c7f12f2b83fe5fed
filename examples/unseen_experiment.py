"""What unseen categories do to each encoding, on constructed data.

This repeats the experiment of "Winning Kaggle the Reproducible Way", chapter 36, through
catenc.evaluate. Give a file's name to save the figure there.
"""

import sys
from typing import Any

import catenc
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

KNOWN, TRAIN_ROWS, TEST_ROWS = 1500, 10_000, 6000
SEEDS, SHARES = range(3600, 3606), (0, 0.1, 0.25, 0.5)


def encoder(*features: str) -> catenc.Encoder:
    return catenc.Encoder(features, cv=KFold(5, shuffle=True, random_state=0))


TREES = HistGradientBoostingClassifier(max_iter=80, max_leaf_nodes=15, random_state=0)
SETS = {
    "label, first appearance": encoder("label(shop, order=first)"),
    "label, random order": encoder("label(shop, order=random)"),
    "count": encoder("count(shop)"),
    "target, unknown=prior": encoder("target(shop, m=10)", "count(shop)"),
    "target, unknown=0": encoder("target(shop, m=10, unknown=0)", "count(shop)"),
}
LINEAR_SETS = {
    "unknown=prior": encoder("target(shop, m=10)"),
    "unknown=rare": encoder("target(shop, m=10, unknown=rare)"),
}


def world(seed: int, new_share: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training and test rows. Rare shops have a higher effect, and new ones are like the rarest."""
    rng = np.random.default_rng(seed)
    popularity = np.arange(1, KNOWN + 1) ** -0.9
    popularity /= popularity.sum()
    z = np.log(popularity)
    z = (z - z.mean()) / z.std()
    effects = rng.normal(0, 0.7, 2 * KNOWN) - 0.45 * np.append(z, np.full(KNOWN, z[-1]))

    def rows(shops: Any) -> pd.DataFrame:
        x1, x2 = rng.normal(size=(len(shops), 2)).T
        chance = 1 / (1 + np.exp(1.2 - 0.7 * x1 + 0.3 * x2 - effects[shops]))
        y = rng.random(len(shops)) < chance
        return pd.DataFrame({"shop": shops, "x1": x1, "x2": x2, "y": y.astype(int)})

    train = rows(rng.choice(KNOWN, TRAIN_ROWS, p=popularity))
    new = round(new_share * TEST_ROWS)
    old = rng.choice(KNOWN, TEST_ROWS - new, p=popularity)
    return train, rows(np.append(old, rng.integers(KNOWN, 2 * KNOWN, new)))


def run(sets: dict[str, Any], estimator: Any, shares: tuple[float, ...]) -> pd.DataFrame:
    """The reports' tables for every world, with its seed and its share of new rows."""
    tables = []
    for share in shares:
        for seed in SEEDS:
            train, test = world(seed, share)
            options = {"keep": ["x1", "x2"], "estimator": estimator, "test": (test, "y")}
            for tried in sets.values():
                tried.set_params(random_state=seed)  # each world draws its own random order
            table = catenc.evaluate(train, "y", sets, **options).table
            tables.append(table.assign(new=share, seed=seed))
    return pd.concat(tables)


def mean_scores(table: pd.DataFrame, across: str) -> pd.DataFrame:
    return table.pivot_table("score", "features", across, sort=False).round(3)


def save_figure(scores: pd.DataFrame, path: str) -> None:
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = scores.T.plot(ax=figure.subplots(), marker="o", ylabel="AUC, the mean of six worlds")
    axes.lines[0].set(color="grey", linestyle="--")
    axes.set_xlabel("test rows from new shops")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def main() -> None:
    table = run(SETS, TREES, SHARES)
    scores = mean_scores(table[table["slice"] == "all"], "new")
    print(f"AUC by the share of new rows\n{scores}\n")

    quarter = table[table["new"] == 0.25]
    label = quarter[
        (quarter["features"] == "label, first appearance") & (quarter["slice"] == "all")
    ]
    print(f"At 25% new, {quarter['unseen_share'].mean():.0%} of the rows are unseen.")
    print(f"The label is below the baseline in {(label['difference'] < 0).sum()} worlds of six.")
    print(f"{mean_scores(quarter, 'slice')}\n")

    linear = run(LINEAR_SETS, LogisticRegression(C=100), SHARES[2:])
    print(f"A logistic model\n{mean_scores(linear[linear['slice'] == 'all'], 'new')}")
    if len(sys.argv) > 1:
        save_figure(scores, sys.argv[1])


if __name__ == "__main__":
    main()
