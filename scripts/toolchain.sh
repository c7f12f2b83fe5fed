# Usage: . toolchain.sh, with $target and an absolute $folder set, and Python's ziglang on the PATH.
# Makes $CC, $CXX, $AR and CMake build for $target, and find libraries only in $folder/root.
# A target is aarch64-linux-gnu, for Debian's GCC, or one of zig's, such as x86_64-windows-gnu.

# zig cannot link a Mac's bundle, and Python loads a shared library just as well.
wrap() {
    cat >"$folder/bin/$1" <<END
#!/bin/sh
for word; do shift; [ "\$word" != -bundle ] || word=-shared; set -- "\$@" "\$word"; done
exec $2 "\$@"
END
    chmod +x "$folder/bin/$1"
}

mkdir -p "$folder/bin" "$folder/root"
if [ "$target" = aarch64-linux-gnu ]; then
    wrap cc $target-gcc
    wrap c++ $target-g++
    wrap ar $target-ar
    wrap ranlib $target-ranlib
else
    zig=$(python -c 'import ziglang; print(ziglang.__path__[0])')/zig
    # Left alone, zig would add debugging information, and checks where it does not optimise.
    wrap cc "'$zig' cc -target $target -g0 -fno-sanitize=undefined"
    wrap c++ "'$zig' c++ -target $target -g0 -fno-sanitize=undefined"
    wrap ar "'$zig' ar"
    wrap ranlib "'$zig' ranlib"
fi

case $target in
*-linux-*) system=Linux ;;
*-windows-*) system=Windows ;;
*-macos*) system=Darwin ;;
esac

export CC="$folder/bin/cc" CXX="$folder/bin/c++" AR="$folder/bin/ar"
export CMAKE_TOOLCHAIN_FILE="$folder/toolchain.cmake"
cat >"$CMAKE_TOOLCHAIN_FILE" <<END
set(CMAKE_SYSTEM_NAME $system)
set(CMAKE_SYSTEM_PROCESSOR ${target%%-*})
set(CMAKE_AR "$AR" CACHE FILEPATH "")
set(CMAKE_RANLIB "$folder/bin/ranlib" CACHE FILEPATH "")
set(CMAKE_FIND_ROOT_PATH "$folder/root")
set(CMAKE_PREFIX_PATH "$folder/root")
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
END
