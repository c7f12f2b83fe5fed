"""affinity against a dense solution, and through every front end."""

import io
import pickle
import warnings

import catenc
import numpy as np
import pandas as pd
import pytest
from containers import assert_same_bits
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import PredefinedSplit
from toolchain import BUILD, run

pytestmark = pytest.mark.filterwarnings("ignore::catenc.CatencWarning")

PLAIN = ["affinity(user*item)"]
BITS = 2**64 - 1


def ratings(rows=3000, users=60, items=40, seed=0):
    rng = np.random.default_rng(seed)
    user, item = rng.integers(0, users, rows), rng.integers(0, items, rows)
    left, right = rng.normal(size=(users, 3)), rng.normal(size=(items, 3))
    y = 3 + left[user, 0] + (left[user, 1:] * right[item, 1:]).sum(1) + rng.normal(0, 0.3, rows)
    return pd.DataFrame({"user": user, "item": item, "y": y, "fold": rng.integers(0, 4, rows)})


def splits(frame):
    return PredefinedSplit(frame["fold"])


def mix(value):
    value = value + 0x9E3779B97F4A7C15 & BITS
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 & BITS
    value = (value ^ value >> 27) * 0x94D049BB133111EB & BITS
    return value ^ value >> 31


def dense(frame, y, weights, rank=8, penalty=15, seed=0, shape=(61, 41)):
    """The product and the prediction of every pair. The last user and item are unseen."""
    mean = np.average(y, weights=weights)
    deviation = np.sqrt(np.average((y - mean) ** 2, weights=weights))
    n, s = np.zeros(shape), np.zeros(shape)
    np.add.at(n, (frame["user"], frame["item"]), weights)
    np.add.at(s, (frame["user"], frame["item"]), weights * (y - mean) / deviation)
    b = np.zeros(shape[1])
    for _ in range(8):
        a = (s.sum(1) - n @ b) / (n.sum(1) + 5)
        b = (s.sum(0) - a @ n) / (n.sum(0) + 5)
    rest = s - n * (a[:, None] + b)

    def solve(n, rest, other):
        systems = np.einsum("kj,jr,js->krs", n, other, other) + penalty * np.eye(rank)
        return np.linalg.solve(systems, (rest @ other)[..., None])[..., 0]

    hashes = [mix(mix(seed) ^ item) for item in range(shape[1])]
    v = 0.2 * np.array([[(mix(h + r) >> 11) / 2**52 - 1 for r in range(rank)] for h in hashes])
    for _ in range(6):
        u = solve(n, rest, v)
        v = solve(n.T, rest.T, u)
    product = deviation * u @ v.T
    return np.stack([product, mean + deviation * (a[:, None] + b) + product], axis=-1)


EVERY_PAIR = pd.DataFrame(list(np.ndindex(61, 41)), columns=["user", "item"])


@pytest.mark.parametrize(
    ("rank", "penalty", "is_weighted", "is_binary"),
    [(8, 15, False, False), (1, 2, True, False), (5, 4, True, True), (19, 0.5, False, True)],
)
def test_it_agrees_with_a_dense_solution(rank, penalty, is_weighted, is_binary):
    frame = ratings()
    frame.loc[frame["user"] == 7, "fold"] = 2  # so that its own fold has never seen it
    weights = np.random.default_rng(1).uniform(0.1, 3, 3000) if is_weighted else np.ones(3000)
    weights[::50] *= not is_weighted
    y = (frame["y"] > 3).astype(float) if is_binary else frame["y"]
    labels = np.where(y, "yes", "no") if is_binary else y
    features = [f"affinity(user*item, rank={rank}, penalty={penalty})"]
    encoder = catenc.Encoder(features, cv=splits(frame), random_state=3)
    values = encoder.fit_transform(frame, labels, sample_weight=weights)

    expected = dense(frame, y, weights, rank, penalty, 3).reshape(-1, 2)
    np.testing.assert_allclose(encoder.model_.transform(EVERY_PAIR), expected, atol=1e-9)
    for fold in range(4):
        own = (frame["fold"] == fold).to_numpy()
        expected = dense(frame[~own], y[~own], weights[~own], rank, penalty, 3)
        expected = expected[frame["user"][own], frame["item"][own]]
        np.testing.assert_allclose(values[own], expected, atol=1e-9)


@pytest.mark.parametrize("label", [np.asarray, np.round, lambda y: np.where(y > 3, "b", "a")])
def test_a_folds_labels_change_no_bit_of_its_values(label):
    frame = ratings()
    own = (frame["fold"] == 1).to_numpy()
    changed = label(frame["y"].mask(own, 1e6 - 1e6 * frame["y"]))
    if changed.dtype.kind == "f":
        changed = changed + 0.1 * own
    first, second = (
        catenc.Encoder(PLAIN, cv=splits(frame)).fit_transform(frame, y)
        for y in (label(frame["y"]), changed)
    )
    assert_same_bits(first[own], second[own])
    assert not np.allclose(first[~own], second[~own])


def test_noise_scores_a_half():
    frame = ratings(20000, 200, 100)
    y = np.random.default_rng(5).integers(0, 2, len(frame))
    encoder = catenc.Encoder(["affinity(user*item, penalty=3)"])
    for values in encoder.fit_transform(frame, y).T:
        assert abs(roc_auc_score(y, values) - 0.5) < 0.015
    assert roc_auc_score(y, encoder.transform(frame)[:, 1]) > 0.7  # as a leak would


def test_it_predicts_pairs_never_seen_together_and_warns_of_nothing():
    frame = ratings(24000, 400, 300).drop_duplicates(["user", "item"])
    old, new = frame[:-2000], frame[-2000:]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        encoder = catenc.Encoder(PLAIN).fit(old, "y")
        values, counts = encoder.model_.transform(new, return_counts=True)
    assert encoder.model_.outputs == [
        "user_x_item_affinity_product",
        "user_x_item_affinity_prediction",
    ]
    assert r2_score(new["y"], values[:, 1]) > 0.7 > 0.4 > r2_score(new["y"], values @ [-1, 1])
    assert counts["user_x_item_affinity"]["unseen"] == 0


def test_it_follows_a_columns_dropout():
    features = ["count(user, dropout=0.1)", *PLAIN, "affinity(item*user, unknown=nan)"]
    values = catenc.Encoder(features).fit_transform(ratings(), "y")
    dropped = values[:, 0] == 0
    assert 200 < dropped.sum() < 400
    assert np.array_equal(values[:, 1] == 0, dropped)
    assert np.array_equal(np.isnan(values[:, 4]), dropped)


def test_it_warns_where_folds_or_weights_leave_it_nothing():
    frame, encoder = ratings(), catenc.Encoder(PLAIN)
    with pytest.warns(catenc.CatencWarning, match='folds follow column "user".*product is 0'):
        assert not encoder.fit_transform(frame, "y", groups="user")[:, 0].any()
    with pytest.warns(catenc.CatencWarning, match="penalty=15.*draws every vector to 0"):
        encoder.fit(frame, "y", sample_weight=np.full(3000, 1 / 3000))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        pairs = frame["user"] * 100 + frame["item"]
        assert encoder.fit_transform(frame, "y", groups=pairs)[:, 0].all()


def test_order_and_merges_matter_only_by_rounding():
    frame = ratings()
    expected = catenc.Encoder(PLAIN).fit(frame, "y").model_.transform(EVERY_PAIR)
    parts = [catenc.Tally(PLAIN), catenc.Tally(PLAIN)]
    for part, rows in zip(parts, (frame[:1000:-1], frame[1000::-1]), strict=True):
        part.add(rows, "y", folds="fold")
    parts[0].merge(pickle.loads(pickle.dumps(parts[1])))
    np.testing.assert_allclose(parts[0].freeze().transform(EVERY_PAIR), expected, atol=1e-10)


def test_the_embeddings_product_is_the_first_output():
    model = catenc.Encoder(PLAIN).fit(ratings(), "y").model_
    (users, u), (items, v) = model.embedding("user"), model.embedding("item")
    assert (users, items) == (model.categories("user"), model.categories("item"))
    products = model.transform(EVERY_PAIR)[:, 0].reshape(61, 41)
    np.testing.assert_allclose(u @ v.T, products[:60, :40], atol=1e-12)
    assert model.audit(ratings(seed=1), max_unseen=0.01).passed


def test_an_embedding_is_chosen_by_its_feature():
    features = ["affinity(user*item, rank=2, name=taste)", "affinity(fold*user, rank=3)"]
    model = catenc.Encoder(features).fit(ratings(), "y").model_
    assert model.embedding("user", "taste")[1].shape == (60, 2)
    assert model.embedding("user", "fold_x_user_affinity")[1].shape == (60, 3)
    with pytest.raises(ValueError, match='both "taste" and "fold_x_user_affinity"'):
        model.embedding("user")
    with pytest.raises(ValueError, match='did you mean "item"'):
        model.embedding("items")


def test_every_front_end_gives_the_same_bits(tmp_path, monkeypatch):
    def program(*arguments):
        output = run(BUILD / "catenc", *arguments, "--features-only", "--quiet")
        return pd.read_csv(io.StringIO(output), dtype=object).astype(float)

    features = [*PLAIN, "count(user)", "affinity(item*user, rank=11, unknown=-7, missing=-9)"]
    frame = ratings().astype({"user": "Int64"})
    frame.loc[::31, "user"] = None
    new = pd.concat([EVERY_PAIR[-300:].astype({"user": "Int64"}), frame[["user", "item"]][:100]])
    train, served, theirs, ours = (tmp_path / name for name in ("a.csv", "b.csv", "c", "d"))
    frame.to_csv(train, index=False)
    new.to_csv(served, index=False)
    with monkeypatch.context() as patch:
        patch.setenv("CATENC_PORTABLE", "1")
        expected = program(
            "fit", train, "-f", *features, "--target", "y", "-o", theirs, "--encoded", "-"
        )
    encoder = catenc.Encoder(features)
    assert_same_bits(encoder.fit_transform(frame, "y"), expected.to_numpy())
    assert list(encoder.get_feature_names_out()) == list(expected)
    encoder.model_.save(ours)
    assert ours.read_bytes() == theirs.read_bytes()

    expected, model = program("transform", ours, served).to_numpy(), catenc.load(theirs)
    assert_same_bits(encoder.transform(new), expected)
    assert_same_bits(model.transform(new, sparse_output=True).toarray(), expected)
    assert_same_bits(np.array([model.encode_row(row) for row in new.to_dict("records")]), expected)
