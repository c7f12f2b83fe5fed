"""skops, which MLflow saves with, takes an object's state and runs none of its code."""

import catenc
import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

X = pd.DataFrame({"shop": list("aabbc") * 8, "city": list("xy") * 20})
Y = [0, 0, 1, 1, 1, 0, 1, 1] * 5
KINDS = [name for name in catenc.__all__ if name.endswith("Encoder")]
KINDS = [name for name in KINDS if name not in ("Encoder", "HistoryEncoder")]


def reloaded(saved):
    data = skops.io.dumps(saved)
    types = skops.io.get_untrusted_types(data=data)
    assert all(name.startswith("catenc.") for name in types)
    return skops.io.loads(data, trusted=types)


@pytest.mark.parametrize(
    "encoder", [catenc.Encoder("auto"), *(getattr(catenc, k)() for k in KINDS)]
)
def test_a_fitted_pipeline_is_saved_and_can_go_on(encoder):
    pipeline = make_pipeline(encoder, LogisticRegression()).fit(X, Y)
    loaded = reloaded(pipeline)
    assert np.array_equal(loaded.predict_proba(X[:7]), pipeline.predict_proba(X[:7]))
    assert loaded[0].model_.encode_row(X.iloc[0]) == encoder.model_.encode_row(X.iloc[0])
    grown = reloaded(loaded[0].partial_fit(X, Y))
    assert np.array_equal(grown.transform(X[:7]), encoder.partial_fit(X, Y).transform(X[:7]))


def test_a_history_encoder_is_saved():
    events = X.assign(t=range(len(X)))
    encoder = catenc.HistoryEncoder("count(shop, window=9)", time="t").fit(events[:30])
    assert np.array_equal(reloaded(encoder).transform(events[30:]), encoder.transform(events[30:]))
