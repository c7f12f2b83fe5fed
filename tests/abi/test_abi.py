"""A program that was linked against any release runs with today's shared library."""

import ctypes
import re
import shutil

import pytest
from binary_interface import HERE, breaks, build_probe
from toolchain import BUILD, ROOT, run

LIBRARY = BUILD / "libcatenc.so.0"
RELEASES = sorted(folder.name for folder in (ROOT / "tests" / "released").glob("[0-9]*"))
FIRST = HERE / "0.1.0"


@pytest.mark.parametrize("release", RELEASES)
def test_the_library_keeps_the_soname_symbols_and_types_of(release, tmp_path):
    assert breaks(HERE / release / "symbols.abi", LIBRARY) == ""
    assert breaks(HERE / release / "types.abi", build_probe(ROOT / "include", tmp_path)) == ""


@pytest.mark.parametrize(
    ("old", "new", "reported"),
    [
        ("CATENC_NO_MEMORY = 8", "CATENC_NO_MEMORY = 80", "CATENC_NO_MEMORY"),
        ("struct catenc_matrix {", "struct catenc_matrix { long extra;", "catenc_matrix"),
        ("} catenc_error;", "long extra; } catenc_error;", "catenc_error"),
        ("catenc_version(void)", "catenc_version(int form)", "catenc_version"),
        ("size_t catenc_table_rows(", "int catenc_table_rows(", "catenc_table_rows"),
        ("CATENC_KEY_BUFFER 128", "CATENC_KEY_BUFFER 256", "CATENC_KEY_BUFFER"),
    ],
)
def test_a_changed_type_is_reported(tmp_path, old, new, reported):
    header = shutil.copytree(ROOT / "include", tmp_path / "include") / "catenc" / "catenc.h"
    header.write_text(header.read_text().replace(old, new))
    assert reported in breaks(FIRST / "types.abi", build_probe(tmp_path / "include", tmp_path))


@pytest.mark.parametrize(
    ("soname", "dropped", "reported"),
    [("libcatenc.so.1", "", "SONAME"), ("libcatenc.so.0", "catenc_tally_add", "catenc_tally_add")],
)
def test_another_soname_or_a_lost_symbol_is_reported(tmp_path, soname, dropped, reported):
    names = set(re.findall(r"catenc_\w+", run("nm", "--dynamic", "--defined-only", LIBRARY)))
    source = "".join(f"void {name}(void) {{}}\n" for name in names - {dropped})
    (tmp_path / "fake.c").write_text(source)
    run("cc", "-shared", f"-Wl,-soname,{soname}", "fake.c", "-o", "fake.so", cwd=tmp_path)
    assert reported in breaks(FIRST / "symbols.abi", tmp_path / "fake.so")


def test_the_version_s_number_agrees_with_its_text():
    library = ctypes.CDLL(LIBRARY)
    library.catenc_version.restype = ctypes.c_char_p
    major, minor, patch = map(int, library.catenc_version().split(b"."))
    assert library.catenc_version_number() == major * 1_000_000 + minor * 1000 + patch
