"""Whole weights count rows. The scale of any others changes no automatic value."""

import pickle
import struct
import warnings
import zlib

import catenc
import numpy as np
import pytest
from catenc._files import from_bytes
from numpy.testing import assert_allclose

ROWS = 600
FEATURES = ["target(k, unknown=rare)", "target(k, missing=nan, min_frequency=0.004, name=pooled)"]
NEW = {"k": np.arange(-1, 150)}


def table(classes=False):
    rng = np.random.default_rng(3)
    keys = np.floor(150 * rng.random(ROWS) ** 3)
    y = np.sin(keys) + rng.normal(size=ROWS)
    return {
        "k": np.where(rng.random(ROWS) < 0.1, np.nan, keys),
        "y": np.array(list("abc"))[np.digitize(y, [-0.5, 0.5])] if classes else y,
        "w": rng.lognormal(size=ROWS),
        "fold": rng.integers(0, 3, ROWS),
    }


def pick(rows, chosen):
    return {name: values[chosen] for name, values in rows.items()}


def all_values(rows, weights):
    encoder = catenc.Encoder(FEATURES)
    training = encoder.fit_transform(rows, "y", sample_weight=weights)
    return np.vstack([training, [encoder.model_.encode_row([key]) for key in NEW["k"]]])


def values_of(tally):
    model = tally.freeze()
    return [model.encode_row([key]) for key in NEW["k"]]


def warnings_of(feature, weight):
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        catenc.Encoder([feature]).fit(table(), "y", sample_weight=np.full(ROWS, weight))
    return [str(warning.message) for warning in heard]


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("scale", [1e-30, 1 / ROWS, 0.5, 12345.678])
def test_the_scale_changes_nothing(scale, classes):
    rows = table(classes)
    assert_allclose(all_values(rows, np.full(ROWS, scale)), all_values(rows, None), atol=1e-9)
    assert_allclose(all_values(rows, rows["w"] * scale), all_values(rows, rows["w"]), atol=1e-9)


def test_a_fold_gets_the_values_of_a_fit_on_the_others():
    rows, encoder = table(), catenc.Encoder(FEATURES[:1])
    training = encoder.fit_transform(rows, "y", folds="fold", sample_weight="w")
    for fold in range(3):
        held = rows["fold"] == fold
        model = encoder.fit(pick(rows, ~held), "y", sample_weight="w").model_
        assert_allclose(training[held], [model.encode_row([key]) for key in rows["k"][held]])


def test_parts_with_no_whole_and_fractional_weights_merge_in_any_order():
    rows = table()
    rows["w"][:200], rows["w"][200:400] = 1, np.ceil(rows["w"][200:400])
    expected = values_of(catenc.Tally(FEATURES).add(rows, "y", sample_weight="w"))
    for order in ([0, 200, 400], [400, 200, 0], [200, 0, 400]):
        grown, merged = catenc.Tally(FEATURES), catenc.Tally(FEATURES)
        for at in order:
            part = pick(rows, slice(at, at + 200))
            roles = {"sample_weight": "w" if at else None, "folds": "fold"}
            grown = pickle.loads(pickle.dumps(grown.add(part, "y", **roles)))
            merged.merge(pickle.loads(pickle.dumps(catenc.Tally(FEATURES).add(part, "y", **roles))))
        assert_allclose(values_of(grown), expected, atol=1e-9)
        assert_allclose(values_of(merged), expected, atol=1e-9)


def test_a_tally_with_no_row_counts_warns_until_it_is_given_fractions():
    rows, weights = table(), np.full(ROWS, 1 / ROWS)
    tally = catenc.Tally(FEATURES).add(rows, "y", sample_weight=weights)
    data = tally._to_bytes()
    body = bytearray(data[: data.index(b"WGHT")])
    struct.pack_into("<Q", body, 16, len(body) + 4)
    old = from_bytes(bytes(body) + struct.pack("<I", zlib.crc32(body)))
    with pytest.warns(catenc.CatencWarning, match="tally the rows again"):
        old.freeze()
    old.merge(tally)
    assert_allclose(values_of(old), values_of(tally.merge(from_bytes(data))), atol=1e-9)


@pytest.mark.parametrize(
    ("feature", "weight", "words"),
    [
        ("target(k, m=10)", 1 / ROWS, "m=10, but the mean weight is 0.00167"),
        ("target(k, m=1)", 0.099, "m=auto"),
        ("target(k, m=0.5)", 1e-4, "5000 rows"),
        ("label(k, min_count=2)", 0.01, "min_frequency"),
    ],
)
def test_an_option_in_rows_warns_of_small_weights(feature, weight, words):
    (said,) = warnings_of(feature, weight)
    assert words in said
    assert '"k_' in said


@pytest.mark.parametrize(
    ("feature", "weight"),
    [
        ("target(k, m=10)", 0.1),
        ("target(k, m=10)", 1000.5),
        ("target(k, m=0.02)", 1 / ROWS),
        ("target(k, m=0)", 1 / ROWS),
        ("target(k)", 1 / ROWS),
        ("label(k, min_count=2)", 0.1),
        ("count(k, unit=fold, min_count=2)", 1 / ROWS),
    ],
)
def test_honest_weights_are_quiet(feature, weight):
    assert warnings_of(feature, weight) == []
