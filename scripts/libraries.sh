#!/bin/sh
# Usage: libraries.sh SOURCES PREFIX NAME...
# Builds static libraries from what sources.sh unpacked, with $CC, $AR and any
# $CMAKE_TOOLCHAIN_FILE, and keeps each one's licence in PREFIX/licenses.
set -eu

mkdir -p "$2/include" "$2/lib" "$2/licenses"
sources=$(cd "$1" && pwd)
prefix=$(cd "$2" && pwd)
shift 2

# Takes the library's name, then flags and C files.
compile() {
    library=$prefix/lib/lib$1.a
    shift
    # shellcheck disable=SC2086
    (cd "$work" && ${CC:-cc} -c -O2 -g0 -fPIC -fvisibility=hidden -w "$@" && ${AR:-ar} rcs "$library" ./*.o*)
}

# Takes a target, then options.
with_cmake() {
    target=$1
    shift
    cmake -S "$from" -B "$work" -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH="$prefix" \
        -DCMAKE_FIND_ROOT_PATH="$prefix" -DCMAKE_C_FLAGS='-g0 -fPIC -fvisibility=hidden -w' \
        -DCMAKE_POLICY_VERSION_MINIMUM=3.5 "$@" >/dev/null 2>"$work/log" &&
        cmake --build "$work" --parallel "${JOBS:-2}" --target "$target" >>"$work/log" 2>&1 && return
    cat "$work/log" >&2
    return 1
}

for name; do
    [ ! -e "$prefix/licenses/$name.txt" ] || continue
    echo "Building $name"
    from=$sources/$name
    work=$prefix/work
    rm -rf "$work"
    mkdir "$work"
    case $name in
    utf8proc)
        compile utf8proc -DUTF8PROC_STATIC "$from/utf8proc.c"
        (echo '#define UTF8PROC_STATIC' && cat "$from/utf8proc.h") >"$prefix/include/utf8proc.h"
        licence=LICENSE.md
        ;;
    cmocka)
        with_cmake cmocka-static -DWITH_STATIC_LIB=ON -DWITH_EXAMPLES=OFF
        cp "$work/src/libcmocka-static.a" "$prefix/lib/libcmocka.a"
        cp "$from/include/cmocka.h" "$prefix/include"
        licence=COPYING
        ;;
    zlib)
        compile z -DHAVE_UNISTD_H "$from"/*.c
        cp "$from/zlib.h" "$from/zconf.h" "$prefix/include"
        licence=LICENSE
        ;;
    bzip2)
        for part in blocksort bzlib compress crctable decompress huffman randtable; do
            compile bz2 "$from/$part.c"
        done
        cp "$from/bzlib.h" "$prefix/include"
        licence=LICENSE
        ;;
    libzstd)
        compile zstd -DZSTD_DISABLE_ASM "$from"/lib/common/*.c "$from"/lib/decompress/*.c
        cp "$from/lib/zstd.h" "$from/lib/zstd_errors.h" "$prefix/include"
        licence=LICENSE
        ;;
    xz-utils)
        with_cmake liblzma -DBUILD_SHARED_LIBS=OFF -DCREATE_XZ_SYMLINKS=OFF -DCREATE_LZMA_SYMLINKS=OFF
        cp "$work/liblzma.a" "$prefix/lib"
        cp -R "$from/src/liblzma/api/lzma.h" "$from/src/liblzma/api/lzma" "$prefix/include"
        licence=COPYING
        ;;
    libarchive)
        # A system's libarchive also brings XML, ICU and ciphers: 35 MB, some of it under the LGPL.
        # Only the readers are built, with its own settings for Linux, which spare 365 slow probes.
        # shellcheck disable=SC2046
        compile archive -I"$from/contrib/android/config" -I"$prefix/include" \
            -DPLATFORM_CONFIG_H='"linux_host.h"' -D__LIBARCHIVE_CONFIG_H_INCLUDED \
            -DHAVE_BZLIB_H -DHAVE_LZMA_H -DHAVE_ZSTD_H \
            -DHAVE_LIBZSTD "$from"/libarchive/archive_read_support_format_raw.c \
            "$from"/libarchive/archive_read_support_format_zip.c \
            $(find "$from/libarchive" -maxdepth 1 -name '*.c' | grep -vE '_(write|disk|extract|match|format|windows)[^/]*$')
        cp "$from/libarchive/archive.h" "$from/libarchive/archive_entry.h" "$prefix/include"
        licence=COPYING
        ;;
    esac
    rm -rf "$work"
    cp "$from/$licence" "$prefix/licenses/$name.txt"
done
