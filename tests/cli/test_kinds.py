"""Units, pooling, one-hot, hashing, woe, classes and weights, through the command line."""

import math
from pathlib import Path

import pytest
from program import TRAIN, catenc, encode, long_table, refusal, write

WIDE_KINDS = (
    "onehot(city, max_categories=4)",
    "hash(shop, buckets=3)",
    "target(shop, min_count=70, unknown=rare)",
    "frequency(city, unit=shop)",
)


def transform(table, *arguments):
    return catenc("transform", "fitted", write("new.csv", table), "--features-only", *arguments)


def test_units_are_counted_and_not_needed_later():
    encode(TRAIN, "-f", "count(shop, unit=city)", "frequency(city, unit=shop)")
    result = transform("shop,city\nA,Lyon\nD,Zürich\n")
    assert result.numbers("shop_count") == [2, 0]
    assert result.numbers("city_frequency") == [1, 1 / 3]
    encode(TRAIN, "-f", "count(shop, unit=city)")
    assert transform("shop\nB\n").text == "shop_count\n2\n"


def test_a_misspelt_unit_gets_a_suggestion():
    assert '"city"' in refusal(TRAIN, "-f", "count(shop, unit=ctiy)")


def test_exclude_self_is_for_the_encoded_rows_alone():
    table = "k,w\na,1\na,2.5\nb,4\n"
    feature = ("-f", "count(k, exclude_self=true)")
    assert encode(table, *feature).numbers("k_count") == [1, 1, 0]
    assert encode(table, *feature, "--weight", "w").numbers("k_count") == [2.5, 1, 0]
    assert transform(table).numbers("k_count") == [3.5, 3.5, 4]


def test_onehot_with_a_rare_group():
    encode("k,n\nb,1\nb,1\na,1\na,1\nc,1\n,1\n", "-f", "onehot(k, min_count=2, unknown=rare)")
    assert transform("k,n\na,1\nc,1\n,1\nnew,1\n").text.splitlines() == [
        "k_onehot_a,k_onehot_b,k_onehot_missing,k_onehot_rare",
        "1,0,0,0",
        "0,0,0,1",
        "0,0,1,0",
        "0,0,0,1",
    ]


def test_keys_cannot_break_the_header():
    result = encode('k\n"a,b"\n"a\nb"\n"a""b"\n', "-f", "onehot(k)", "--features-only")
    assert result.text.splitlines()[0] == "k_onehot_a_b,k_onehot_a_b_2,k_onehot_a_b_3"


def test_hash_equals_feature_hasher():
    from sklearn.feature_extraction import FeatureHasher

    result = encode(TRAIN, "-f", "hash(city, buckets=7)")
    expected = FeatureHasher(7).transform([{"city": city} for city in result.column("city")])
    columns = [result.numbers(f"city_hash_{bucket}") for bucket in range(7)]
    assert columns == expected.toarray().T.tolist()


def test_woe_of_yes_and_no():
    encode("k,y\na,Yes\na,yes\nb,no\nb,NO\n", "-f", "woe(k, m=2)", "--target", "y")
    values = transform("k\na\nb\nnew\n").numbers("k_woe")
    assert values == pytest.approx([math.log(3), -math.log(3), 0])


def test_woe_names_the_line_that_is_not_binary():
    message = refusal(TRAIN, "-f", "woe(shop)", "--target", "amount")
    assert "line 2" in message and "binary" in message


def test_text_classes_get_a_column_each():
    table = "k,y,f\na,yes,1\na,no,2\nb,maybe,1\nb,maybe,2\n"
    flags = ("-f", "target(k, m=0)", "--target", "y", "--fold-column", "f", "--features-only")
    result = encode(table, *flags)
    assert result.text == "k_target_maybe,k_target_no,k_target_yes\n0,1,0\n0,0,1\n1,0,0\n1,0,0\n"
    assert "multiclass" in result.messages
    assert transform("k\na\nnew\n").text.splitlines()[1:] == ["0,0.5,0.5", "0.5,0.25,0.25"]


def test_numbers_are_classes_only_when_asked():
    table = "k,y\na,10\na,9\nb,9.0\n"
    flags = ("-f", "target(k)", "--target", "y", "--features-only")
    assert encode(table, *flags).text.startswith("k_target\n")
    result = encode(table, *flags, "--target-type", "multiclass")
    assert result.text.startswith("k_target_9,k_target_10\n")


def test_too_many_classes():
    table = "k,y\n" + "".join(f"a,class {i}\n" for i in range(1001))
    message = refusal(table, "-f", "target(k)", "--target", "y")
    assert "line 1002" in message and "1,000" in message


def test_whole_weights_equal_repeated_rows():
    header, *rows = long_table(3000).splitlines()
    weighted = f"{header},w\n" + "".join(f"{row},{i % 3}\n" for i, row in enumerate(rows))
    repeated = f"{header}\n" + "".join(f"{row}\n" * (i % 3) for i, row in enumerate(rows))
    flags = ("-f", *WIDE_KINDS, "count(shop)", "woe(city)", "--target", "returned")
    encode(repeated, *flags)
    expected = transform(weighted)
    encode(weighted, *flags, "--weight", "w")
    actual = transform(weighted)
    names = expected.text.partition("\n")[0]
    assert actual.text.startswith(names + "\n")
    for name in names.split(","):
        assert actual.numbers(name) == pytest.approx(expected.numbers(name), abs=1e-12)


def test_weights_that_are_all_zero():
    assert "every weight is zero" in refusal("k,w\na,0\n", "-f", "count(k)", "--weight", "w")


def test_threads_change_nothing_under_classes_and_weights():
    table = long_table(30_000)
    features = (*WIDE_KINDS, "count(shop, exclude_self=true)")
    flags = ("-f", *features, "--target", "city", "--weight", "amount", "--features-only")
    expected = encode(table, *flags, "--threads", 1).data, Path("fitted").read_bytes()
    assert (encode(table, *flags, "--threads", 3).data, Path("fitted").read_bytes()) == expected


def test_an_option_that_makes_no_sense_is_bad_usage():
    assert "buckets=" in refusal(TRAIN, "-f", "hash(shop)", status=2)
    assert "unit" in refusal(TRAIN, "-f", "count(shop, unit=city, exclude_self=true)", status=2)


@pytest.mark.parametrize("buckets", [100_000, 2**30])
def test_too_many_buckets_are_refused_before_the_input_is_opened(buckets):
    features = ("-f", f"hash(shop, buckets={buckets})", "count(shop)")
    early = catenc("fit", "absent.csv", *features, "-o", "fitted", "--encoded", "-", status=1)
    catenc("fit", "train.csv", *features, "-o", "fitted")
    later = catenc("transform", "fitted", "absent.csv", "-o", "out.csv", status=1)
    for message in (early.messages, later.messages):
        assert str(buckets + 1) in message and "100,000" in message
        assert "sparse" in message and "output=index" in message
    assert not Path("out.csv").exists()


def test_the_widest_table_and_any_bucket_index_are_written():
    result = encode("shop\nA\n", "-f", "hash(shop, buckets=100000)", "--features-only")
    assert result.column("shop_hash_71464") == ["-1"]
    result = encode("shop\nA\n", "-f", f"hash(shop, buckets={2**30}, output=index)")
    assert result.numbers("shop_hash") == [1126171464 % 2**30]


def test_too_many_categories_are_refused_before_anything_is_written():
    write("in.csv", "k\n" + "".join(f"{i}\n" for i in range(100_001)))
    result = catenc("fit", "in.csv", "-f", "onehot(k)", "-o", "-", "--encoded", "out", status=1)
    assert "100001" in result.messages and "hash" in result.messages
    assert result.data == b"" and not Path("out").exists()


def test_features_that_make_no_column():
    assert "drop=first" in refusal("k\na\n", "-f", "onehot(k, drop=first)")
