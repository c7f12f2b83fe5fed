import os
import subprocess
from pathlib import Path

import catenc
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::catenc.CatencWarning")
PROGRAM = os.environ.get("CATENC_PROGRAM", Path(__file__).parents[2] / "build/catenc")
FEATURES = ["count(a, dropout=0.2)", "target(a)", "target(a*b)", "count(a*b)", "count(b)"]


def table(rows=6000):
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 30, rows), rng.integers(0, 4, rows)
    frame = "k" + pd.DataFrame({"a": a, "b": b}).astype(str)
    return frame.assign(
        id=np.arange(rows), part=rng.integers(0, 5, rows), y=a + rng.integers(0, 9, rows)
    )


def test_a_dropped_row_reads_as_a_new_key_would_from_the_other_folds():
    frame = table()
    features = [
        *FEATURES,
        *("label(a)", "onehot(a)", "woe(b*a, of=flag)", "mean(a, unknown=nan)", "text(a)"),
        *("affinity(a*b)", "target(a, unknown=-7, name=own)", "label(b*a, unknown=-2)"),
    ]
    frame["flag"] = frame["y"] % 2
    plain = [feature.replace(", dropout=0.2", "") for feature in features]
    encoder, usual = catenc.Encoder(features), catenc.Encoder(plain)
    values = encoder.fit_transform(frame, "y", folds="part")
    expected = usual.fit_transform(frame, "y", folds="part")
    dropped = values[:, 0] == 0
    assert 0.13 < dropped.mean() < 0.27
    changes = [name not in ("b_count", "a_text") for name in encoder.get_feature_names_out()]
    for fold in range(5):
        own = (frame["part"] == fold).to_numpy()
        others = catenc.Encoder(plain).fit(frame[~own], "y")
        served = others.transform(frame[own & dropped].assign(a="new"))
        expected[np.ix_(own & dropped, changes)] = served[:, changes]
    np.testing.assert_allclose(values, expected, rtol=1e-9, atol=1e-9)
    np.testing.assert_array_equal(encoder.transform(frame), usual.transform(frame))


def test_columns_drop_partly_together_seeds_apart_and_labels_play_no_part():
    frame = table()
    features = ["count(a, dropout=0.2)", "count(b, dropout=0.5)", "target(a)"]

    def dropped(rows, seed=0):
        return catenc.Encoder(features, random_state=seed).fit_transform(rows, "y")[:, :2] == 0

    first = dropped(frame)
    assert first.mean(axis=0) == pytest.approx([0.2, 0.5], abs=0.02)
    strange, other = 0.15 * (2 / 3) ** 2, (0.225 * 2 / 3 + 0.625 * 0.4) * 0.1 / 0.85
    assert first.all(axis=1).mean() == pytest.approx(strange + other, abs=0.01)
    assert (first & dropped(frame, 1)).mean(axis=0) == pytest.approx([0.04, 0.25], abs=0.02)
    assert np.array_equal(first, dropped(frame.assign(y=frame["id"])))


@pytest.mark.parametrize("role", [{"groups": "id"}, {"folds": "part"}, {}], ids=str)
def test_the_order_of_rows_matters_only_to_seeded_folds(role):
    frame = table()
    encoder = catenc.Encoder(FEATURES if role else ["count(a, dropout=0.2)", "count(b)"])
    forward = encoder.fit_transform(frame, "y", **role)
    backward = encoder.fit_transform(frame[::-1], "y", **role)[::-1]
    assert (forward[:, 0] == 0).any()
    np.testing.assert_allclose(forward, backward, rtol=1e-12)


@pytest.mark.parametrize(("flags", "role"), [([], {}), (["--group", "id"], {"groups": "id"})])
def test_batches_threads_and_the_command_line_drop_the_same_rows(tmp_path, flags, role):
    frame = table(100_000)
    expected = catenc.Encoder(FEATURES, n_jobs=1).fit_transform(frame, "y", **role)
    parts = pa.Table.from_batches(pa.Table.from_pandas(frame).to_batches(7001))
    assert np.array_equal(catenc.Encoder(FEATURES).fit_transform(parts, "y", **role), expected)
    source, encoded = tmp_path / "rows.csv", tmp_path / "encoded.csv"
    frame.to_csv(source, index=False)
    command = [PROGRAM, "fit", source, "-f", ",".join(FEATURES), "--target", "y", *flags]
    outputs = ["-o", tmp_path / "model", "--encoded", encoded, "--features-only"]
    subprocess.run([*command, *outputs], capture_output=True, check=True)
    assert np.array_equal(np.loadtxt(encoded, delimiter=",", skiprows=1), expected)


def test_a_missing_key_is_never_dropped():
    frame = pd.DataFrame({"a": ["x", None, "x"], "b": ["p", "p", None]})
    features = ["count(a, dropout=1)", "count(a*b, missing=-1)"]
    assert catenc.Encoder(features).fit_transform(frame).tolist() == [[0, 0], [1, -1], [0, -1]]


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        ("count(a*b, dropout=0.1)", "a feature of one column"),
        ("count(words(a), dropout=0.1)", "one key in a row"),
        ("count(a, dropout=3)", "from 0 to 1"),
        ("hash(a, buckets=4, dropout=0.1)", "no option"),
    ],
)
def test_what_cannot_be_dropped(feature, message):
    with pytest.raises(ValueError, match=message):
        catenc.Encoder([feature]).fit(table(50))
