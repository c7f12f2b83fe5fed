import catenc
import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::catenc.CatencWarning")

ORDERS = {"shop": list("AAAABBBCCC"), "y": [0, 1, 0, 1, 0, 0, 0, 1, 1, 0]}


def audit_of(features, table, new=None, **options):
    y = "y" if "y" in table else None
    return catenc.Encoder(features).fit(table, y).model_.audit(new, **options)


def found(audit, check):
    return [result for result in audit if result["check"] == check]


def one(audit, check):
    (result,) = found(audit, check)
    return result


def zipf(seed, rows, categories=2000):
    weights = 1 / np.arange(1, categories + 1)
    return np.random.default_rng(seed).choice(categories, rows, p=weights / weights.sum())


@pytest.mark.parametrize("target", ["target(shop)", "target(shop, m=3)", "woe(shop, m=1)"])
def test_equal_counts_collide_and_their_target_means_differ(target):
    audit = audit_of(["count(shop)", target], ORDERS)
    assert one(audit, "collisions")["value"] == 0.6
    assert '"B" and "C" both get 3' in one(audit, "collisions")["finding"]
    assert one(audit, "collision_gap")["value"] == pytest.approx(2 / 3)
    assert "means are 0 and 0.667" in one(audit, "collision_gap")["finding"]


def test_a_collision_warns_only_where_nothing_tells_the_keys_apart():
    assert one(audit_of(["frequency(shop)"], ORDERS), "collisions")["level"] == "warning"
    assert one(audit_of(["count(shop)", "onehot(shop)"], ORDERS), "collisions")["level"] == "note"
    assert not found(audit_of(["count(shop, min_count=4)"], ORDERS), "collisions")


@pytest.mark.parametrize("seed", range(3))
def test_the_colliding_share_equals_a_plain_count(seed):
    keys = zipf(seed, 3000)
    counts = np.unique(keys, return_counts=True)[1]
    values, ties = np.unique(counts, return_counts=True)
    expected = (values * ties)[ties > 1].sum() / len(keys)
    audit = audit_of(["count(x, log=true)"], {"x": keys})
    assert one(audit, "collisions")["value"] == pytest.approx(expected)
    assert one(audit, "expected_unseen")["value"] == pytest.approx((counts == 1).sum() / len(keys))


def test_twins_differ_in_case_accents_width_or_blanks():
    paris = ["Paris", "Paris", "paris", "PARÍS", "\uff30aris"]
    keys = [*paris, "New York", "New  York", "Z\u00fcrich", "Zu\u0308rich", "Lyon", b"\xff", 7]
    twins = one(audit_of(["label(x)"], {"x": keys}), "twins")
    assert twins["value"] == 5
    assert '"Paris" (2) and "paris" (1)' in twins["finding"]
    assert not found(audit_of(["label(shop)"], ORDERS), "twins")


def test_an_id_column_is_named():
    audit = audit_of(["count(x)", "count(z)"], {"x": np.arange(100), "z": np.arange(100) % 3})
    assert one(audit, "id_like")["column"] == "x"


def test_harmful_unknown_values():
    keys = zipf(0, 20_000)
    table = {"x": keys, "y": np.random.default_rng(1).random(len(keys)) < 0.8 + keys % 2 / 10}

    def checks(feature):
        return {r["check"] for r in audit_of([feature], table) if r["check"].startswith("unknown")}

    assert checks("label(x, order=first)") == {"unknown_beside_popular"}
    assert checks("label(x, order=count, min_count=2, unknown=rare)") == set()
    assert checks("label(x, order=count, start=-5000, unknown=0)") == {"unknown_far_outside"}
    assert checks("target(x, unknown=0)") == {"unknown_far_outside"}
    assert checks("target(x)") == checks("target(x, unknown=0.85)") == checks("count(x)") == set()


def test_new_rows_are_split_into_four_shares():
    train = {"x": ["a"] * 10 + ["b"] * 9 + [None]}
    new = {"x": ["a", "a", "a", "a", "b", "b", "b", "c", "c", None]}
    audit = audit_of(["count(x, unknown=error)"], train, new)
    shares = [one(audit, check)["value"] for check in ("frequent", "rare", "unseen", "missing")]
    assert shares == [0.4, 0.3, 0.2, 0.1]
    assert '"c" (2 rows)' in one(audit, "unseen_keys")["finding"]
    assert audit_of(["count(x)"], train, new, max_unseen=0.2).passed
    assert not audit_of(["count(x)"], train, new, max_unseen=0.19).passed


def test_a_changed_id_format_is_shown_beside_the_old():
    keys = zipf(0, 5000)
    audit = audit_of(["count(x)"], {"x": keys}, {"x": [f"{key:06}" for key in keys]})
    assert one(audit, "unseen")["level"] == "warning"
    assert '"000000"' in one(audit, "unseen_keys")["finding"]
    assert 'a seen key: "0"' in one(audit, "unseen_keys")["finding"]


@pytest.mark.parametrize("rows", [30, 1000, 100_000])
def test_samples_of_one_population_show_no_drift(rows):
    for seed in range(10):
        audit = audit_of(
            ["target(x)"],
            {"x": zipf(seed, 20_000), "y": np.zeros(20_000)},
            {"x": zipf(100 + seed, rows)},
        )
        assert "drift" not in str(audit)
        assert all(result["level"] in ("ok", "note") for result in audit)
        assert one(audit, "frequent")["value"] == pytest.approx(
            one(audit, "frequent")["expected"], abs=0.02 + 2 / rows**0.5
        )


def test_drift_names_the_category_that_moved_most():
    new = zipf(1, 5000)
    new[:500] = 40
    drift = one(audit_of(["count(x)"], {"x": zipf(0, 20_000)}, {"x": new}), "drift")
    assert 'most of all "40"' in drift["finding"]
    assert drift["value"] == pytest.approx(0.1, abs=0.05)


def test_every_kind_can_be_audited_and_every_finding_has_advice():
    table = {"a": list("xyzxyzxx"), "b": [1, 2, None, 1, 2, 2, 1, 1], "y": list("pqrpqrpq")}
    features = "count(a*b), target(a*b), onehot(a), hash(b, buckets=4), label(a, order=[z, y, x])"
    audit = audit_of(
        f"{features}, count(b, unit=a, missing=nan)", table, {"a": ["x", "w"], "b": [2, 9]}
    )
    assert all(result["finding"] for result in audit)
    assert all(found["advice"] for found in audit.findings if found["check"] != "file_size")
    assert {result["column"] for result in audit} == {"a", "b", "a*b", None}
    assert list(audit.table.columns[:4]) == ["column", "feature", "check", "level"]


def test_a_gate_needs_rows_keys_and_a_share():
    with pytest.raises(ValueError, match="no new rows"):
        audit_of(["count(shop)"], ORDERS, max_unseen=0.1)
    with pytest.raises(ValueError, match="from 0 to 1"):
        audit_of(["count(shop)"], ORDERS, ORDERS, max_unseen=5)
    with pytest.raises(ValueError, match="hash keeps no keys"):
        audit_of(["hash(shop, buckets=2)"], ORDERS, ORDERS, max_unseen=0.1)


@pytest.mark.parametrize("other", ["target(shop, min_count=4)", "onehot(shop, max_categories=2)"])
def test_a_feature_that_pools_colliding_keys_does_not_tell_them_apart(other):
    result = one(audit_of(["count(shop)", other], ORDERS), "collisions")
    assert result["level"] == "warning" and "tells them apart" not in result["advice"]


def test_equal_target_means_are_no_gap():
    audit = audit_of(["count(shop)", "target(shop)"], ORDERS | {"y": [5] * 10})
    assert not found(audit, "collision_gap")


def test_marks_that_make_another_word_are_not_accents():
    words = ["कम", "काम", "ปู", "ปี", "かき", "かぎ"]
    assert not found(audit_of(["count(word)"], {"word": words}), "twins")
