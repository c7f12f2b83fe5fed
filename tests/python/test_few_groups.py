"""Groups and row ids that all hash into one fold."""

import itertools
import pickle

import catenc
import numpy as np
import pytest
from catenc import _core
from catenc._batches import Role, batches
from catenc._tables import open_table
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::catenc.CatencWarning")

FEATURES = ["target(k, unknown=rare)", "target(k*j, m=2)", "count(k, exclude_self=true)"]


def mix(value):
    value = (value + 0x9E3779B97F4A7C15) % 2**64
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
    return value ^ value >> 31


def hash_of(group):
    return mix(mix(0) ^ int(group))


def naive_folds(groups):
    hashes = [hash_of(group) for group in groups]
    folds = [h * 5 >> 64 for h in hashes]
    if len(set(folds)) > 1:
        return folds
    bit = (min(hashes) ^ max(hashes)).bit_length() - 1
    return [h >> bit & 1 for h in hashes]


def in_fold(fold, count):
    return list(itertools.islice((g for g in range(999) if hash_of(g) * 5 >> 64 == fold), count))


def table(seed, groups, rows=120):
    rng = np.random.default_rng(seed)
    return {
        "k": rng.integers(0, 30, rows),
        "j": rng.integers(0, 2, rows),
        "y": rng.normal(size=rows) if seed % 2 else rng.choice(list("abc"), rows),
        "w": rng.random(rows) + 0.1,
        "g": rng.permutation(groups)[np.arange(rows) * len(groups) // rows],
    }


def cut(rows, size):
    starts = range(0, len(rows["k"]), size)
    return [{name: values[at : at + size] for name, values in rows.items()} for at in starts]


def training_values(tally, rows, role):
    model, training = tally._freeze(None, wants_training=True)
    parts = batches(open_table(rows), model.inputs, {role: "g", Role.sample_weight: "w"})
    encoder = _core.encoder_create(model._handle)
    return model._encode(encoder, training, parts, len(rows["k"]), False, None)


def test_any_two_groups_encode_each_other():
    for first, second in itertools.combinations([*range(2015, 2025), "a", "b", None], 2):
        groups = np.array([first, first, second, second], dtype=object)
        values = catenc.TargetEncoder(m=0).fit_transform({"k": list("abab")}, [1, 2, 3, 4], groups)
        assert values.ravel().tolist() == [3, 4, 1, 2]


@pytest.mark.parametrize("seed", range(20))
def test_any_batches_and_merges_give_the_naive_folds(seed):
    stray = in_fold((seed + 1) % 5, 1) if seed >= 15 else []
    rows = table(seed, in_fold(seed % 5, 2 + seed // 3) + stray)
    role = Role.groups if seed % 3 else Role.row_ids
    roles = {role.name: "g", "sample_weight": "w"}
    expected = catenc.Encoder(FEATURES).fit_transform(
        rows, "y", folds=naive_folds(rows["g"]), sample_weight="w"
    )
    whole = catenc.Tally(FEATURES).add(rows, "y", **roles)
    assert_allclose(training_values(whole, rows, role), expected, rtol=1e-9)
    assert_array_equal(
        catenc.Encoder(FEATURES).fit_transform(rows, "y", groups="g", sample_weight="w"),
        training_values(whole, rows, role),
    )

    for size in (7, 50):
        grown = catenc.Tally(FEATURES)
        for part in cut(rows, size):
            grown = pickle.loads(pickle.dumps(grown.add(part, "y", **roles)))
        assert grown._to_bytes() == whole._to_bytes()

        parts = [catenc.Tally(FEATURES).add(part, "y", **roles) for part in cut(rows, size)]
        parts.append(catenc.Tally(FEATURES))
        rng = np.random.default_rng(seed)
        while len(parts) > 1:
            first, second = (parts.pop(rng.integers(len(parts))) for _ in range(2))
            parts.append(pickle.loads(pickle.dumps(first.merge(second))))
        assert_allclose(training_values(parts[0], rows, role), expected, rtol=1e-9)


def test_the_model_does_not_depend_on_training_values():
    rows, encoder = table(1, in_fold(0, 2)), catenc.Encoder(FEATURES)
    plain = pickle.dumps(encoder.fit(rows, "y", groups="g").model_)
    encoder.fit_transform(rows, "y", groups="g")
    assert pickle.dumps(encoder.model_) == plain


def test_a_group_of_weight_0_is_no_second_group():
    groups = [*np.repeat(in_fold(0, 2), 2), *in_fold(1, 1)]
    encode = catenc.TargetEncoder(m=0).fit_transform
    X, y = {"k": list("ababa")}, [1, 2, 3, 4, 5]
    assert encode(X, y, groups, sample_weight=[1, 1, 1, 1, 0])[:4, 0].tolist() == [3, 4, 1, 2]
    with pytest.raises(ValueError, match="one fold"):
        encode(X, y, groups, sample_weight=[1, 1, 0, 0, 0])


def test_a_failed_batch_changes_nothing():
    first, second, third = (table(1, [group]) for group in in_fold(0, 3))
    tally = catenc.Tally(FEATURES)
    for rows in (first, second):
        before = tally.add(rows, "y", groups="g")._to_bytes()
        with pytest.raises(ValueError, match="missing"):
            tally.add(third, np.full(120, np.nan), groups="g")
        assert tally._to_bytes() == before
