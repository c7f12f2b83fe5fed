"""Targets and weights with a currency in letters."""

import pytest
from program import catenc, encode, refusal

MEAN = ("-f", "target(k, m=0)", "--target", "y", "--folds", 2)


def table(values):
    return "k\ty\n" + "".join(f"a\t{value}\n" for value in values)


def fitted_mean():
    return catenc("transform", "fitted", "in.csv", "--features-only").numbers("k_target")[0]


@pytest.mark.parametrize(
    ("values", "mean"),
    [
        (["US$16,185.00", "USD 15", "-US$200"], 16000 / 3),
        (["R$ 10,50", "R$ 1.000,50", "(R$ 3)"], 336),
        (["EUR\u00a012", "EUR-2", "5 EUR"], 5),
        (["Rs. 1,00,000", "Rs.500", "Rs 3"], 33501),
        (["12,50 zł", "1\u00a0000,50\u00a0zł"], 506.5),
        (["CHF 1'200.50", "CHF -"], 600.25),
        ([" $12.00 ", " $-   ", "$ \u2013"], 4),
        (["9,00 €", "-   €"], 4.5),
    ],
)
def test_amounts_are_averaged(values, mean):
    encode(table(values), *MEAN)
    assert fitted_mean() == pytest.approx(mean)


@pytest.mark.parametrize("names", ["A1,B2,C3", "RM1,RM2,RM3", "ICD 9,ICD 10,ICD 11", "A-,B-,-"])
def test_classes_stay_classes(names):
    header = encode(table(names.split(",") * 2), *MEAN).text.splitlines()[0]
    assert all(name in header for name in names.split(","))


def test_a_positive_class_is_named_as_it_is_written():
    encode(table(["PHP 7", "PHP 8", "PHP 8", "PHP 8"]), *MEAN, "--positive", "PHP 7")
    assert fitted_mean() == 0.25


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["EUR 12", "USD 15"], "another currency"),
        (["Rs. 5", "Rs. 1,234"], "--decimal"),
        (["5", "5 M$"], "unit"),
    ],
)
def test_doubtful_amounts_are_refused(values, cause):
    message = refusal(table(values), *MEAN)
    assert "line 3:" in message and cause in message


def test_text_in_a_measure_may_be_named_as_a_gap():
    table, feature = 'shop,x\nA,"$1,200.50"\nA,NA\nA,(0.5)\n', ("-f", "sum(shop, of=x)")
    message = refusal(table, *feature)
    assert "line 3" in message and "--missing" in message
    assert encode(table, *feature, "--missing", "NA").numbers("shop_x_sum") == [1200] * 3
