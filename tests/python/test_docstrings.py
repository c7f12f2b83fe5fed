"""The docstrings' examples. pytest's own search would miss the classes, which set __module__."""

import doctest

import catenc
import pytest

PUBLIC = {name: getattr(catenc, name) for name in catenc.__all__ if name != "__version__"}


@pytest.mark.parametrize("name", ["catenc", *PUBLIC])
def test_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    documented = PUBLIC.get(name, catenc)
    assert documented.__doc__
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    finder = doctest.DocTestFinder(recurse=documented is not catenc)
    for test in finder.find(documented, name, module=False, globs={}):
        runner.run(test)
    assert runner.failures == 0
    assert runner.tries > 0 or not name.endswith("Encoder")
