"""`text`, against a dense solution, and in every way that it can be served."""

import pickle
import re
import unicodedata

import catenc as package
import numpy as np
import pandas as pd
import pytest
from catenc import Encoder
from sklearn.metrics import roc_auc_score

from cli.program import catenc, encode

WORDS = [
    "Senior",
    "bus",
    "driver",
    "II",
    "a",
    "7",
    "0",
    "Café",
    "東京都",
    "superintendent",
    "nurse",
]
WORDS += ["banana", "superintendents", "aide", "007"]
NEW = ["Senior Bus Pilot", "zzz", "driver driver", "?!", "12", "CAFÉ 東京", "nurses' aide", None]


def table(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    picks = [rng.choice(len(WORDS), rng.integers(1, 4)) for _ in range(rows // 3)]
    picks = [picks[i] for i in rng.integers(0, len(picks), rows)]
    worth = rng.normal(size=len(WORDS))
    titles = [" ".join(WORDS[i] for i in pick) for pick in picks]
    titles[:6] = [None, None, "--", "--", "bus-driver", "Driver, BUS"]
    y = np.array([worth[pick].mean() for pick in picks]) + rng.normal(size=rows)
    return pd.DataFrame({"title": titles, "y": y, "fold": rng.integers(0, 5, rows)})


def blocks(title):
    text = unicodedata.normalize("NFKC", title).casefold() if isinstance(title, str) else ""
    words = set(re.findall(r"[^\W_]+", text))
    return words, {f" {word} "[at : at + 3] for word in words for at in range(len(word))}


def design(titles):
    return pd.DataFrame(
        {(i, token): len(block) ** -0.5 for i, block in enumerate(blocks(title)) for token in block}
        for title in titles
    ).fillna(0)


def ridge(x, y, weights, penalty, new):
    mu = np.average(y, axis=0, weights=weights)
    normal = x.T * weights @ x + penalty * np.eye(x.shape[1])
    return mu + new @ np.linalg.solve(normal, x.T * weights @ (y - mu))


@pytest.mark.parametrize("penalty", ["auto", 0.5])
@pytest.mark.parametrize("target", ["numbers", "binary", "classes"])
@pytest.mark.parametrize("weighing", ["none", "whole", "real"])
def test_values_are_those_of_a_dense_solution(penalty, target, weighing):
    frame, rng = table(200), np.random.default_rng(1)
    y = frame[["y"]].to_numpy()
    if target != "numbers":
        codes = np.digitize(frame["y"], [0] if target == "binary" else [-0.5, 0.5])
        frame["y"] = np.array(["a", "b", "c"])[codes]
        y = np.eye(3)[codes][:, [1] if target == "binary" else [0, 1, 2]]
    weights = {"none": np.ones(200), "whole": rng.integers(0, 4, 200), "real": rng.random(200) / 3}
    w = weights[weighing]
    x = design([*frame["title"], *NEW]).to_numpy()

    def solve(rows, new):
        chosen = penalty
        if penalty == "auto":
            means = Encoder(["target(title)"]).fit(frame[rows], "y", sample_weight=w[rows])
            least = w[rows].mean() if weighing == "real" else 1
            chosen = 2 * max(least, means.model_.summary()[0]["m"])
        return ridge(x[:200][rows], y[rows], w[rows], chosen, new)

    encoder = Encoder([f"text(title, penalty={penalty})"])
    given = None if weighing == "none" else w
    training = encoder.fit_transform(frame, "y", folds="fold", sample_weight=given)
    served = encoder.transform(pd.DataFrame({"title": [*frame["title"], *NEW]}))
    np.testing.assert_allclose(served, solve(np.full(200, True), x), atol=1e-6)
    for fold in range(5):
        own = (frame["fold"] == fold).to_numpy()
        np.testing.assert_allclose(training[own], solve(~own, x[:200][own]), atol=1e-6)


def test_a_folds_labels_change_no_bit_of_its_values():
    frame = table()
    before = Encoder(["text(title)"]).fit_transform(frame, "y", folds="fold")
    for fold in range(5):
        own = frame["fold"] == fold
        changed = frame.assign(y=frame["y"].mask(own, 1e6 * frame["y"] ** 2))
        after = Encoder(["text(title)"]).fit_transform(changed, "y", folds="fold")
        assert np.array_equal(after[own], before[own])
        assert not np.any(after[~own] == before[~own])


def test_the_order_of_rows_changes_no_bit():
    frame, new = table(), {"title": NEW}
    one, other = (Encoder(["text(title)"]).fit(rows, "y") for rows in (frame, frame[::-1]))
    assert np.array_equal(one.transform(new), other.transform(new))


def test_groups_may_follow_the_column_and_its_keys_may_be_one_offs(recwarn):
    Encoder(["text(title)"]).fit_transform(table(), "y", groups="title")
    Encoder(["text(title)"]).fit({"title": [f"item {n}" for n in range(50)]}, np.arange(50) % 7)
    assert not recwarn.list


def test_small_weights_under_a_given_penalty_are_warned_of():
    with pytest.warns(package.CatencWarning, match="penalty=2.*penalty=auto"):
        Encoder(["text(title, penalty=2)"]).fit(table(), "y", sample_weight=np.full(400, 0.001))


def test_a_noise_target_scores_a_half():
    rng = np.random.default_rng(0)
    titles = [f"item {a} of {b}" for a, b in rng.integers(0, 90, (8000, 2))]
    y = rng.integers(0, 2, len(titles))
    encoder = Encoder(["text(title, penalty=1)"])
    values = encoder.fit_transform({"title": titles}, y)
    assert roc_auc_score(y, values[:, 0]) == pytest.approx(0.5, abs=0.025)
    assert roc_auc_score(y[1:], encoder.transform({"title": titles[1:]})[:, 0]) > 0.55


def test_an_unseen_key_has_the_same_bits_everywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame, features = table(), ["text(title)", "text(prefix(title, 9), penalty=3)"]
    new = pd.DataFrame({"title": [*NEW, "BUS (driver) bus", "bus-driver"] * 2, "n": 1})
    encoder = Encoder(features)
    training, values = encoder.fit_transform(frame, "y"), encoder.transform(new)
    assert values[-1, 0] == values[-2, 0]
    assert np.sum(values[:, 0] == encoder.model_.summary()[0]["prior"]) == 8  # no known token

    encoder.model_.save("saved")
    for model in (
        encoder.model_,
        package.load("saved"),
        pickle.loads(pickle.dumps(encoder.model_)),
    ):
        assert np.array_equal(model.transform(new.astype({"title": "category"})), values)
        assert np.array_equal([model.encode_row({"title": t}) for t in new["title"]], values)
    sparse = Encoder(features, sparse_output=True).fit(frame, "y")
    assert np.array_equal(sparse.transform(new).toarray(), values)
    assert encoder.transform({"title": [12]})[0, 0] == values[NEW.index("12"), 0]

    names = encoder.get_feature_names_out()
    encoded = encode(frame.to_csv(index=False), "-f", *features, "--target", "y")
    assert np.array_equal(np.transpose([encoded.numbers(name) for name in names]), training)
    new.to_csv("new.csv", index=False)
    served = catenc("transform", "fitted", "new.csv")
    assert np.array_equal(np.transpose([served.numbers(name) for name in names]), values)


def test_a_second_target_is_fitted_like_the_first():
    frame = table()
    second = Encoder(["text(title, of=y)"]).fit_transform(frame, folds="fold")
    assert np.array_equal(second, Encoder(["text(title)"]).fit_transform(frame, "y", folds="fold"))
