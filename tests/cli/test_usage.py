import pytest
from program import catenc

FIT = ("fit", "train.csv", "-o", "model", "-f", "count(shop)")


@pytest.mark.parametrize("command", [(), ("fit",), ("transform",), ("inspect",)])
def test_help_has_examples_and_fits_a_screen(command):
    text = catenc(*command, "--help").text
    assert "Examples:\n  catenc " in text
    assert max(map(len, text.splitlines())) <= 100
    assert catenc("help", *command).text == text
    assert catenc(*command, "--version").text.startswith("catenc 0.")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "Usage: catenc COMMAND"),
        (("fti",), "did you mean fit?"),
        (("fit",), "a file is missing"),
        (("inspect", "a", "b"), '"b" is one argument too many'),
        (("fit", "train.csv", "-o", "model"), "-f 'count(shop)'"),
        (("fit", "train.csv", "-f", "count(shop)"), "-o shop.catenc"),
        ((*FIT, "--traget", "y"), "did you mean --target?"),
        ((*FIT, "-z"), 'no option "-z"'),
        ((*FIT, "--target"), "--target needs a value"),
        ((*FIT, "--quiet=1"), "--quiet takes no value"),
        ((*FIT, "-o", "again"), "--output is given twice"),
        ((*FIT, "--folds", "1"), '--folds "1"'),
        ((*FIT, "--seed", "x"), '--seed "x"'),
        ((*FIT, "--keys", "loose"), '--keys "loose"'),
        ((*FIT, "--target-type", "multiclass", "--positive", "a"), "--positive or --target-type"),
        ((*FIT, "--threads", "-1"), "--threads must be"),
        ((*FIT, "--delimiter", "ab"), "--delimiter must be"),
        ((*FIT, "--decimal", ";"), "--decimal must be"),
        ((*FIT, "--totals", "yes"), "--totals must be"),
        ((*FIT, "--encoding", "klingon"), '--encoding "klingon" is not known'),
        ((*FIT, "--group", "a", "--row-id", "b"), "do not go together"),
        ((*FIT, "--keep", "shop"), "add --encoded"),
        ((*FIT, "target(city)"), "--target"),
        ((*FIT, "cuont(city)"), "did you mean count?"),
        (("transform", "-", "-"), "only one"),
    ],
)
def test_bad_usage(arguments, message):
    result = catenc(*arguments, status=2)
    assert message in result.messages
    assert result.data == b""
