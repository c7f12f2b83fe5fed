"""Which codes of order=first last as the pool grows."""

import catenc


def codes(feature, *parts):
    tally = catenc.Tally([feature])
    for part in parts:
        tally.add({"k": list(part)})
    return tally.freeze().transform({"k": list("abc")}).ravel().tolist()


def test_first_keeps_its_codes():
    assert codes("label(k, order=first)", "abbcc") == [0, 1, 2]
    assert codes("label(k, order=first)", "abbcc", "dca") == [0, 1, 2]


def test_a_key_that_leaves_the_rare_group_takes_its_place_by_first_appearance():
    assert codes("label(k, order=first, min_count=2)", "abbcc") == [2, 0, 1]
    assert codes("label(k, order=first, min_count=2)", "abbcc", "a") == [0, 1, 2]
