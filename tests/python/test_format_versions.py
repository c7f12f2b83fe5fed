"""A file has the lowest format version that can hold it."""

import struct
import zlib

import catenc
import pytest

ROWS = {"k": list("aabb"), "y": [0, 1, 1, 1]}


def saved(thing, path):
    thing.save(path)
    return path.read_bytes()


@pytest.mark.parametrize(
    ("feature", "roles", "version"),
    [
        ("target(k)", {}, 1),
        ("target(k, m=1)", {"sample_weight": [0.5, 1, 1, 1]}, 1),
        ("target(k)", {"sample_weight": [0.5, 1, 1, 1]}, 2),
        ("target(k)", {"groups": [2023, 2023, 2024, 2024]}, 2),
    ],
)
def test_only_an_optional_section_raises_the_version(feature, roles, version, tmp_path):
    tally = catenc.Tally([feature]).add(ROWS, "y", **roles)
    data = saved(tally, tmp_path / "tally")
    assert struct.unpack_from("<I", data, 12) == (version,)
    assert saved(catenc.load(tmp_path / "tally"), tmp_path / "again") == data
    assert struct.unpack_from("<I", saved(tally.freeze(), tmp_path / "model"), 12) == (1,)


@pytest.mark.parametrize("kind", ["tally", "model", "history"])
def test_a_section_from_a_later_release_is_named(kind, tmp_path):
    tally = catenc.Tally(["count(k)"]).add(ROWS)
    history = catenc.History(["count(k)"], time="t")
    thing = {"tally": tally, "model": tally.freeze(), "history": history}[kind]
    body = bytearray(saved(thing, tmp_path / "file")[:-4] + b"NEXT" + struct.pack("<Q", 1) + b"x")
    struct.pack_into("<IQ", body, 12, 2, len(body) + 4)
    (tmp_path / "file").write_bytes(body + struct.pack("<I", zlib.crc32(body)))
    with pytest.raises(ValueError, match=r'section "NEXT".*upgrade'):
        catenc.load(tmp_path / "file")
