"""A compressed file gives all of its rows as they were written, or an error."""

import bz2
import gzip
import io
import lzma
import random
import subprocess
import zipfile

import pytest
from program import PROGRAM, catenc, long_table

FIT = ("fit", "-", "-f", "count(shop)", "target(city)", "--target", "amount", "-o", "-", "--quiet")


def zipped(data, comment=b""):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", data)
        archive.comment = comment
    return packed.getvalue()


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zip": zipped}
TABLE = long_table(60).encode()


@pytest.mark.parametrize("kind", PACKERS)
def test_no_flipped_bit_or_cut_gives_other_values(kind):
    rng, packed = random.Random(kind), PACKERS[kind](TABLE)
    expected = catenc(*FIT, stdin=TABLE).data
    damaged = [packed[: rng.randrange(1, len(packed))] for _ in range(4)] + [packed[:-1]]
    for _ in range(15):
        flipped = bytearray(packed)
        flipped[rng.randrange(len(packed))] ^= 1 << rng.randrange(8)
        damaged.append(flipped)
    for data in damaged:
        done = subprocess.run([PROGRAM, *FIT], input=data, capture_output=True)
        assert done.stderr.startswith(b"catenc") if done.returncode else done.stdout == expected


@pytest.mark.parametrize("kind", PACKERS)
@pytest.mark.parametrize("rows", [60, 25_000])
def test_only_zeros_may_follow_the_last_member(kind, rows):
    table = long_table(rows).encode()
    packed = PACKERS[kind](table)
    assert catenc(*FIT, stdin=packed + bytes(200_000)).data == catenc(*FIT, stdin=table).data
    for rest in (b"a,b,1,0\n", bytes(200_000) + b"\n"):
        assert "damaged" in catenc(*FIT, stdin=packed + rest, status=1).messages


@pytest.mark.parametrize("kind", ["gz", "bz2", "xz"])
def test_every_member_is_read(kind):
    pack = PACKERS[kind]
    assert catenc(*FIT, stdin=pack(TABLE[:500]) + pack(TABLE[500:])).data == (
        catenc(*FIT, stdin=TABLE).data
    )
    catenc(*FIT, stdin=pack(TABLE[:500]) + b"?" + pack(TABLE[500:])[1:], status=1)


def test_a_zip_may_have_a_comment_or_be_packed_again_but_not_be_followed_by_another():
    expected = catenc(*FIT, stdin=TABLE).data
    assert catenc(*FIT, stdin=zipped(TABLE, b"made today")).data == expected
    assert catenc(*FIT, stdin=gzip.compress(zipped(TABLE))).data == expected
    catenc(*FIT, stdin=zipped(TABLE) + zipped(TABLE), status=1)
