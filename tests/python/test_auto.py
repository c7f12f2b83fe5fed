import os
import pickle
import subprocess
from pathlib import Path

import catenc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

pytestmark = pytest.mark.filterwarnings("ignore::catenc.CatencWarning")
PROGRAM = os.environ.get("CATENC_PROGRAM", Path(__file__).parents[2] / "build/catenc")


def table(rows=6000, seed=0):
    """The label depends on a, b and c together."""
    rng = np.random.default_rng(seed)
    a, b, c, noise = (rng.integers(0, size, rows) for size in (12, 10, 3, 40))
    effects = rng.normal(size=(12, 10, 1)) + rng.normal(size=(12, 10, 3))
    columns = {"a": a, "b": b, "c": c, "noise": noise, "again": 20 - a, "row": np.arange(rows)}
    frame = "k" + pd.DataFrame(columns).astype(str)
    return frame.assign(
        same="x",
        flag=rng.random(rows) < 0.5,
        amount=rng.random(rows).round(2),
        age=rng.binomial(80, 0.5, rows),
        shop=rng.integers(0, 50, rows) * 977,
        user_id=rng.integers(0, 900, rows),
        y=(rng.random(rows) < 1 / (1 + np.exp(-effects[a, b, c]))).astype(int),
    )


def uses(encoder):
    return {choice["column"]: choice["use"] for choice in encoder.choices_}


def test_each_column_is_used_or_left_with_a_reason():
    frame = table().assign(
        when=pd.Timestamp("2024-01-01"), span=pd.Timedelta(1), lists=[[1]] * 6000
    )
    with pytest.warns(catenc.CatencWarning, match=r"columns=\[.*'flag', 'shop', 'user_id'\]"):
        encoder = catenc.Encoder("auto").fit(frame, "y")
    reasons = {choice["column"]: choice["reason"] for choice in encoder.choices_}
    assert [name for name in frame if uses(encoder).get(name) == "yes"] == [
        "a",
        "b",
        "c",
        "noise",
        "flag",
    ]
    assert reasons["again"] == 'it repeats "a"' and reasons["same"] == "it has one value"
    assert "twice" in reasons["row"] and "fractions" in reasons["amount"]
    assert "amounts" in reasons["age"] and "dates" in reasons["when"] and "type" in reasons["lists"]
    assert uses(encoder)["a*b"] == uses(encoder)["a*b*c"] == "yes"
    assert not any(name in uses(encoder) for name in ("a*noise", "b*noise", "noise*flag"))


def test_the_list_is_an_ordinary_one():
    frame = table()
    chosen = catenc.Encoder("auto", columns=["a", "b", "shop"])
    values = chosen.fit_transform(frame, "y")
    assert chosen.model_.inputs == ["a", "b", "shop"]
    assert np.array_equal(values, catenc.Encoder(chosen.features_).fit_transform(frame, "y"))
    assert pickle.loads(pickle.dumps(chosen)).choices_ == chosen.choices_


def test_every_front_end_and_batching_chooses_the_same(tmp_path):
    frame = table(230_000)[["a", "b", "c", "flag", "amount", "shop", "y"]]
    expected = catenc.Encoder("auto").fit(frame, "y")
    assert "at least" in expected.choices_[0]["reason"]
    parts = iter(pa.Table.from_pandas(frame).to_batches(7001))
    for other in (pl.from_pandas(frame), parts, frame.to_dict("list")):
        assert catenc.Encoder("auto", n_jobs=1).fit(other, "y").choices_ == expected.choices_
    command = [PROGRAM, "fit", "-", "--auto", "--target", "y", "-o", tmp_path / "model"]
    subprocess.run(
        command, input=frame.to_csv(index=False).encode(), capture_output=True, check=True
    )
    assert pickle.dumps(catenc.load(tmp_path / "model")) == pickle.dumps(expected.model_)


def test_digits_are_categories_where_their_type_says_so():
    digits = np.arange(400) % 7
    frame = pd.DataFrame(
        {"text": digits.astype(str), "levels": pd.Categorical(digits % 3), "n": digits}
    )
    assert uses(catenc.Encoder("auto").fit(frame)) | {"text*levels": "yes"} == {
        "text": "yes",
        "levels": "yes",
        "n": "no",
        "text*levels": "yes",
    }


def test_with_no_target_there_are_only_counts():
    features = catenc.Encoder("auto").fit(table().drop(columns="y")).features_
    assert features and all(feature.startswith("count(") for feature in features)


@pytest.mark.parametrize(
    "labels",
    [lambda y, a: y * 1e80 + 1e85, lambda y, a: a.where(y > 0, "none"), lambda y, a: 0 * y],
)
def test_any_target(labels):
    frame = table(3000)
    encoder = catenc.Encoder("auto", columns=["a", "b", "noise"])
    y = labels(frame["y"], frame["c"])
    assert np.isfinite(encoder.fit_transform(frame, y)).all()
    assert ("a*b" in uses(encoder)) == (y.nunique() > 1)


def test_names_that_would_clash_are_kept_apart():
    frame = table().rename(columns={"noise": "a_x_b", "c": 'say "c", (twice)'})
    names = catenc.Encoder("auto").fit(frame, "y").get_feature_names_out()
    assert len(set(names)) == len(names) and "a_x_b_count_2" in names


def test_noise_predicts_nothing():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 300, (4000, 20))).add_prefix("c").astype(str)
    pipeline = make_pipeline(catenc.Encoder("auto"), StandardScaler(), LogisticRegression())
    scores = cross_val_score(pipeline, X, rng.integers(0, 2, 4000), cv=3, scoring="roc_auc")
    assert scores.mean() == pytest.approx(0.5, abs=0.03)


def test_a_wide_table_stays_within_the_budget():
    rng = np.random.default_rng(0)
    hidden = rng.integers(0, 20, (1000, 1))
    X = ((hidden + rng.integers(0, 3, (1000, 120))) % 20).astype(str)
    assert len(catenc.Encoder("auto").fit(X, hidden[:, 0] % 7).features_) <= 3 * 120 + 2 * 40


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (["age", "shop"], {}, 'no column is usable.*"age", "shop".*columns='),
        (["same", "row", "amount"], {}, "no column is usable"),
        (["a"], {"columns": ["y"]}, "is the target"),
        (["a"], {"columns": ["A"]}, 'did you mean "a"'),
        (["a"], {"columns": []}, "is empty"),
    ],
)
def test_nothing_to_choose_from(columns, options, message):
    with pytest.raises(ValueError, match=message):
        catenc.Encoder("auto", **options).fit(table(500)[[*columns, "y"]], "y")


def jobs(rows, titles):
    """Pay adds up the worth of a title's words. A code says as much, but not by its spelling."""
    rng = np.random.default_rng(0)
    words = np.array(["".join(rng.choice(list("abcdefghij"), 6)) for _ in range(30)])
    picks = rng.integers(0, 30, (titles, 3))[rng.integers(0, titles, rows)]
    code = rng.integers(0, 100, rows)
    y = rng.normal(size=30)[picks].sum(axis=1) + rng.normal(size=100)[code] + rng.normal(size=rows)
    title = [" ".join(own) for own in words[picks]]
    return pd.DataFrame({"title": title, "code": [f"c{own}" for own in code]}), y


def test_text_is_chosen_where_spelling_predicts():
    X, y = jobs(3000, 200)
    for labels in (y, np.digitize(y, [-1, 1]).astype(str)):
        encoder = catenc.Encoder("auto").fit(X, labels)
        assert [own for own in encoder.features_ if own.startswith("text")] == ["text(title)"]
        assert "spelling explains" in encoder.choices_[0]["reason"]


def test_phrases_that_never_recur_are_used_for_their_spelling():
    X, y = jobs(1000, 200)
    X["title"] += [f" {row}" for row in range(1000)]
    X["rank"] = [f"r{place}" for place in y.argsort().argsort()]
    assert catenc.Encoder("auto", columns=["title", "rank"]).fit(X, y).features_ == ["text(title)"]


def test_affinity_is_chosen_for_a_low_rank_target_alone():
    rng = np.random.default_rng(0)
    user, item, other = rng.integers(0, 120, (3, 8000))
    X = "k" + pd.DataFrame({"user": user, "item": item, "other": other}).astype(str)
    low_rank = rng.normal(size=120)[user] * rng.normal(size=120)[item]
    unrelated = rng.normal(size=(120, 120))[user, item]
    for effect, expected in [(low_rank, ["affinity(user*item)"]), (unrelated, [])]:
        features = catenc.Encoder("auto").fit(X, effect + rng.normal(0, 0.5, 8000)).features_
        assert [own for own in features if own.startswith(("affinity", "text"))] == expected


def test_training_rows_meet_unseen_keys_in_each_column_of_many():
    frame = table()
    frame["rare"] = np.random.default_rng(1).integers(0, 5000, len(frame))
    encoder = catenc.Encoder("auto", columns=["a", "c", "rare"]).set_output(transform="pandas")
    values = encoder.fit_transform(frame, "y")
    assert [own for own in encoder.features_ if "dropout" in own] == [
        "count(a, log=true, dropout=0.03)"
    ]
    assert (values["a_count"] == 0).mean() == pytest.approx(0.03, abs=0.01)
    assert (values["rare_count"] == 0).mean() > 0.03
