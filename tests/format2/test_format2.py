"""Files of format 2 keep their bytes and their meaning.

Between them, the fixtures have the accumulators, key functions and stream options that format 1
lacks. They are what `fresh` made, and are never changed. The fuzzer's tests damage them.
"""

import struct
import zlib
from pathlib import Path

import catenc
import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::catenc.CatencWarning")

FOLDER = Path(__file__).parent
ROWS = {
    "shop": ["A", "a", "B", "A", None, "B"],
    "tags": ["x|y", "y", None, "z|x", "x", "y|z"],
    "day": [f"2024-03-0{day}T0{day // 3}:00:00" for day in range(1, 7)],
    "amount": [1.5, 2, None, 8, 0.1, 4],
    "y": [0, 1, 1, 0, 1, 0],
    "weight": [1, 2, 0.5] * 2,
}
FEATURES = """
    sum(folded(shop), of=amount), mean(prefix(shop, 1)), std(hour(day), of=amount)
    min(weekday(day), of=amount), max(month(day)*year(day)), median(shop, of=amount)
    quantile(each(tags, sep="|"), q=0.25), target(words(tags), of=amount, missing=nan)
    target(bin(amount, [2, 5])), onehot(day(day), order=[1, 2, 3, 4, 5, 6])
"""
EVENT_FEATURES = (
    "std(shop, of=amount), since(shop), max(shop, of=amount, window=9), target(shop, window=9)"
)


def fresh():
    tally = catenc.Tally(FEATURES, cv=2).add(ROWS, "y", sample_weight="weight")
    history = catenc.History(EVENT_FEATURES, "t", id="day", lateness=1, late="drop", unlabelled=0)
    history.record(ROWS | {"t": [1, 2, 20, 21.5, 23, 23]})
    history.record({"shop": "A", "day": "old", "amount": 1, "t": 3})
    history.record_labels({"day": ROWS["day"][3]}, 1)
    learnt = catenc.Tally("text(tags), affinity(shop*tags, rank=2)").add(ROWS, "y").freeze()
    return {"all.tally": tally, "all.model": tally.freeze(), "all.history": history} | {
        "all.learnt": learnt
    }


@pytest.mark.parametrize("name", ["all.tally", "all.model", "all.history", "all.learnt"])
def test_the_same_rows_still_give_the_same_bytes(name, tmp_path):
    stored = (FOLDER / name).read_bytes()
    assert struct.unpack_from("<I", stored, 12) == (2,)
    for thing in (fresh()[name], catenc.load(FOLDER / name)):
        thing.save(tmp_path / name)
        assert (tmp_path / name).read_bytes() == stored


def test_the_stored_files_give_the_values_of_a_fit():
    expected = fresh()["all.model"].transform(ROWS)
    assert expected[0, 0] == 1.5 + 2 * 2 + 8
    for model in (catenc.load(FOLDER / "all.model"), catenc.load(FOLDER / "all.tally").freeze()):
        np.testing.assert_array_equal(model.transform(ROWS), expected)


@pytest.mark.parametrize(
    ("known", "later"), [(b"median(", b"mode_2("), (b"hour(", b"week("), (b"q=", b"r=")]
)
def test_a_word_from_a_later_release_is_named(known, later, tmp_path):
    body = (FOLDER / "all.model").read_bytes()[:-4].replace(known, later)
    (tmp_path / "later").write_bytes(body + struct.pack("<I", zlib.crc32(body)))
    with pytest.raises(ValueError, match=f'"{later[:-1].decode()}".*newer catenc'):
        catenc.load(tmp_path / "later")
