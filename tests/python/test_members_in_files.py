"""Several keys in a cell of a CSV file."""

import catenc as package
import numpy as np
import pandas as pd
import pytest

from cli.program import catenc, encode, refusal

FEATURES = ["target(each(tags), m=2)", "count(words(title))", "onehot(each(tags), min_count=9)"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("holder", [list, np.array])
@pytest.mark.filterwarnings("ignore:.*rows that the encoder was fitted on")
def test_a_file_saved_by_pandas_gives_the_bits_of_its_frame(holder):
    rng = np.random.default_rng(0)
    rows = [[f"tag, {n}" for n in rng.zipf(1.5, rng.integers(0, 12)) % 50] for _ in range(500)]
    frame = pd.DataFrame({"tags": list(map(holder, rows)), "title": list(map(" ".join, rows))})
    frame["y"] = rng.integers(0, 2, len(rows))
    encoder, table = package.Encoder(FEATURES), frame.to_csv(index=False)
    training = encoder.fit_transform(frame, "y")
    names = encoder.get_feature_names_out()
    encoded = encode(table, "-f", *FEATURES, "--target", "y")
    assert np.array_equal(np.transpose([encoded.numbers(name) for name in names]), training)
    served = catenc("transform", "fitted", "in.csv")
    assert np.array_equal(
        np.transpose([served.numbers(n) for n in names]), encoder.transform(frame)
    )
    assert "rows that the encoder was fitted on" in served.messages
    assert "each(tags)" in catenc("audit", "fitted", "in.csv").text


def test_text_with_separators_needs_sep():
    assert 'line 3: column "tags" has "a|b"' in refusal("tags,n\n[],1\na|b,2\n", "-f", FEATURES[2])
