import re

from program import TRAIN, catenc, encode


def test_overview(model):
    text = catenc("inspect", model).text
    assert re.search(r"^rows +10$", text, re.MULTILINE)
    assert re.search(r"^shop_count +3 ", text, re.MULTILINE)
    assert "city_target = target(city, m=2" in text


def test_categories():
    encode(TRAIN, "-f", "frequency(shop)", "label(shop*city)")
    lines = catenc("inspect", "fitted", "--categories", "shop").text.splitlines()
    assert lines[1:] == ["A,4,0.4", "B,3,0.3", "C,3,0.3"]
    crossed = catenc("inspect", "fitted", "--categories", "shop*city", "--delimiter", "tab")
    assert crossed.text.splitlines()[1] == "A\tLyon\t1\t0"


def test_a_misspelt_column(model):
    assert '"shop"' in catenc("inspect", model, "--categories", "shpo", status=2).messages


def test_keys_cannot_be_formulas_or_control_codes():
    encode('k\n=1+1\n-5\n@x\n\x1b[2J\n"a,\r\nb"\n', "-f", "count(k)")
    keys = catenc("inspect", "fitted", "--categories", "k").column("k")
    assert sorted(keys) == sorted(["'=1+1", "-5", "'@x", "\\x1b[2J", "a,\r\nb"])


def test_made_up_names_cannot_be_formulas_or_control_codes():
    result = encode("=k\x1b\na\n", "-f", 'count("=k\x1b")', "--features-only")
    assert not result.text.startswith("=")
    assert "\x1b" not in result.text + result.messages + catenc("inspect", "fitted").text
