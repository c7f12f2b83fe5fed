import pytest
from program import FEATURES, TRAIN, catenc, write


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Each test runs in a folder of its own, which holds train.csv."""
    monkeypatch.chdir(tmp_path)
    write("train.csv", TRAIN)


@pytest.fixture
def model(scratch):
    catenc("fit", "train.csv", *FEATURES, "-o", "model")
    return "model"
