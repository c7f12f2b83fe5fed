#!/bin/sh
# Usage: cross.sh BUILD TARGET, with the Python of pyproject.toml's group "release" on the PATH.
# Builds for one of toolchain.sh's targets in BUILD/cross/TARGET. Where an emulator can run them, it
# then runs the C tests.
set -eu

mkdir -p "$1"
build=$(cd "$1" && pwd)
target=$2
folder=$build/cross/$target
. scripts/toolchain.sh

# Takes conda-forge's name for the system, and the headers' folder there.
with_python() {
    [ -e "$folder/python/$2/Python.h" ] || python scripts/foreign_python.py "$1" "$folder/python"
    echo "set(CATENC_BUILD_PYTHON ON CACHE BOOL \"\")
set(Python_INCLUDE_DIR \"$folder/python/$2\")" >>"$CMAKE_TOOLCHAIN_FILE"
}

case $target in
aarch64-linux-gnu)
    set -- -DCATENC_BUILD_TESTS=ON "-DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64;-L;/usr/$target"
    ;;
x86_64-windows-gnu)
    with_python win-64 include
    set -- -DCATENC_BUILD_TESTS=ON -DCMAKE_CROSSCOMPILING_EMULATOR=wine \
        -DPython_LIBRARY="$folder/python/libs/python311.lib"
    export WINEPREFIX="$folder/wine" WINEDEBUG=-all LC_ALL=C.UTF-8
    ;;
aarch64-macos*)
    with_python osx-arm64 include/python3.11
    set -- -DCMAKE_C_FLAGS=-Werror
    ;;
*)
    echo "There is no recipe for $target. The Makefile's CROSS lists the targets." >&2
    exit 2
    ;;
esac

sh scripts/sources.sh "$build/sources" cmocka utf8proc
sh scripts/libraries.sh "$build/sources" "$folder/root" utf8proc
[ $system = Darwin ] || sh scripts/libraries.sh "$build/sources" "$folder/root" cmocka
cmake -S . -B "$folder/build" --log-level=WARNING -DCMAKE_TARGET_MESSAGES=OFF "$@"
cmake --build "$folder/build" --parallel "${JOBS:-2}"
[ $system != Darwin ] || exit 0

# Programs that start together would each set up Wine's folder.
[ $system != Windows ] || wine wineboot --init
ctest --test-dir "$folder/build" --parallel "${JOBS:-2}" --output-on-failure --no-tests=error \
    --test-output-size-passed 1000000 --output-junit "$folder/tests.xml"
python scripts/totals.py "$folder" 0
