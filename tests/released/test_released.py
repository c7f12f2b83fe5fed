"""What each release stored still opens with the same values, and what it offered is still there."""

import json
import struct
import zlib
from pathlib import Path

import catenc
import numpy as np
import pytest
from record import public_names, values_of

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
STORED = {
    release / name: rows
    for release in RELEASES
    for name, rows in json.loads((release / "values.json").read_text()).items()
}
FILES = [path for path in STORED if path.suffix != ".pickle"]

pytestmark = pytest.mark.filterwarnings("ignore::catenc.CatencWarning")


def label(path):
    return f"{path.parent.name}/{path.name}"


@pytest.mark.parametrize("path", STORED, ids=label)
def test_the_values_are_the_same(path):
    # A logarithm may differ in its last bit from one C library to another.
    np.testing.assert_allclose(values_of(path), STORED[path], rtol=1e-14)


def test_no_name_is_gone():
    promised = {name for own in RELEASES for name in (own / "names.txt").read_text().splitlines()}
    assert promised
    assert promised - public_names() == set()


@pytest.mark.parametrize("path", FILES, ids=label)
def test_a_cut_or_altered_file_is_refused(path, tmp_path):
    whole, damaged = path.read_bytes(), tmp_path / "damaged"
    for at in range(0, len(whole), 7):
        for data in (whole[:at], whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :]):
            damaged.write_bytes(data)
            with pytest.raises(ValueError, match=r"damaged|not a catenc|newer catenc"):
                catenc.load(damaged)


@pytest.mark.parametrize("path", FILES, ids=label)
def test_a_file_from_a_newer_version_is_called_so(path, tmp_path):
    body = bytearray(path.read_bytes()[:-4])
    struct.pack_into("<I", body, 12, 1000)
    (tmp_path / "newer").write_bytes(body + struct.pack("<I", zlib.crc32(body)))
    with pytest.raises(ValueError, match=r"version 1000.*newer catenc.*upgrade"):
        catenc.load(tmp_path / "newer")
