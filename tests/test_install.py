"""Installs the build, and compiles examples/encode.c against it in each way a user might."""

import re

import pytest
from toolchain import BUILD, ROOT, STRICT, run

EXAMPLE = ROOT / "examples" / "encode.c"
EXPECTED = "B: count 3, frequency 0.3, target 0.76\n"
COMPILERS = {"C": ["cc", "-std=c99"], "CXX": ["c++", "-std=c++11", "-x", "c++"]}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """A staged install, so it also shows that nothing depends on the prefix named."""
    stage = tmp_path_factory.mktemp("stage")
    run("cmake", "--install", BUILD, "--prefix", "/opt/catenc", DESTDIR=stage)
    return stage / "opt" / "catenc"


@pytest.fixture(scope="module")
def libraries(prefix):
    return next(prefix.rglob("libcatenc.so")).parent


def pkg_config(libraries, *options):
    return run("pkg-config", *options, "catenc", PKG_CONFIG_PATH=libraries / "pkgconfig").split()


def test_the_program_and_the_package_agree_on_the_version(prefix, libraries):
    (version,) = pkg_config(libraries, "--modversion")
    assert version in run(prefix / "bin" / "catenc", "--version").split()


def test_the_shared_library_exports_the_header_and_nothing_else(prefix, libraries):
    symbols = run("nm", "--dynamic", "--defined-only", libraries / "libcatenc.so")
    exported = {line.split()[-1] for line in symbols.splitlines()}
    headers = "".join(path.read_text() for path in (prefix / "include" / "catenc").iterdir())
    assert exported == set(re.findall(r"^CATENC_API [^(]*\b(catenc_\w+)\(", headers, re.MULTILINE))


@pytest.mark.parametrize("language", COMPILERS)
def test_pkg_config(libraries, tmp_path, language):
    flags = pkg_config(libraries, "--cflags", "--libs")
    run(*COMPILERS[language], *STRICT, EXAMPLE, *flags, "-o", "encode", cwd=tmp_path)
    assert run("./encode", cwd=tmp_path, LD_LIBRARY_PATH=libraries) == EXPECTED


def test_pkg_config_names_all_that_the_static_library_needs(libraries, tmp_path):
    flags = pkg_config(libraries, "--cflags", "--libs", "--static")
    flags[flags.index("-lcatenc")] = "-l:libcatenc.a"
    run("cc", EXAMPLE, *flags, "-o", "encode", cwd=tmp_path)
    assert run("./encode", cwd=tmp_path) == EXPECTED


@pytest.mark.parametrize("language", COMPILERS)
def test_cmake_package(prefix, tmp_path, language):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(user {language})
        find_package(catenc 0.1 REQUIRED)
        set_source_files_properties("{EXAMPLE}" PROPERTIES LANGUAGE {language})
        foreach(library catenc catenc_static)
            add_executable(with_${{library}} "{EXAMPLE}")
            target_link_libraries(with_${{library}} PRIVATE catenc::${{library}})
        endforeach()
    """)
    run("cmake", ".", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", ".", cwd=tmp_path)
    assert run("./with_catenc", cwd=tmp_path) == EXPECTED
    assert run("./with_catenc_static", cwd=tmp_path) == EXPECTED


def test_the_demo_runs():
    assert "shop_count" in run("sh", "scripts/demo.sh", BUILD, cwd=ROOT)
