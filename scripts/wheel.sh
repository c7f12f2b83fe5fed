#!/bin/sh
# Usage: wheel.sh BUILD, with the Python of pyproject.toml's group "release" on the PATH.
# Makes dist/*.whl for this machine's processor and any Linux with glibc 2.17 or later.
#
# zig links against that glibc's symbols, so no old system or container is needed. The other libraries
# are linked statically: were they shared, auditwheel would put a Python script in the program's
# place, and each command would wait for Python to start.
set -eu

mkdir -p "$1"
build=$(cd "$1" && pwd)
target=$(uname -m)-linux-gnu.2.17
folder=$build/manylinux
. scripts/toolchain.sh

libraries="utf8proc zlib bzip2 libzstd xz-utils libarchive"
# shellcheck disable=SC2086
sh scripts/sources.sh "$build/sources" $libraries
# shellcheck disable=SC2086
sh scripts/libraries.sh "$build/sources" "$folder/root" $libraries

rm -rf "$folder/unrepaired" dist/catenc-*.whl
CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-2} python -m build --wheel --no-isolation \
    --outdir "$folder/unrepaired" -Cbuild-dir="$folder/build" -Ccmake.define.CATENC_BUNDLE="$folder/root"
auditwheel repair --plat "manylinux_2_17_$(uname -m)" --wheel-dir dist "$folder"/unrepaired/*.whl
