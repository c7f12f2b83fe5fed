#!/bin/sh
# Usage: packages.sh check|install GROUP...
# Names the Debian or Ubuntu packages that the groups need and this machine lacks. `check` then
# fails; `install` installs just those.
set -eu

# A line a package: its name, then a command that succeeds when it is not needed. Probing for the
# tools themselves accepts those that came from elsewhere, and works on other systems too.
needs() {
    case $1 in
    build)
        echo "gcc have ${CC:-cc}"
        echo "g++ have ${CXX:-c++}"
        echo "libc6-dev header stdio.h"
        echo "cmake have cmake"
        ;;
    optional)
        echo "libarchive-dev header archive.h"
        echo "zlib1g-dev header zlib.h"
        echo "libutf8proc-dev header utf8proc.h"
        ;;
    test)
        echo "libcmocka-dev header cmocka.h"
        echo "pkg-config have pkg-config"
        echo "strace have strace"
        echo "abigail-tools have abidiff"
        ;;
    python)
        echo "python3-venv ${PYTHON:-python3} -c 'import ensurepip'"
        echo "python3-dev python_headers"
        echo "ca-certificates test -s /etc/ssl/certs/ca-certificates.crt -o ! -d /etc/apt"
        ;;
    java)
        echo "default-jre-headless java_17"
        echo "procps have ps"
        ;;
    postgres)
        echo "postgresql postgres_server"
        ;;
    lint)
        echo "clang-format have clang-format"
        echo "clang-tidy have clang-tidy"
        ;;
    fuzz)
        echo "clang have clang"
        echo "libclang-rt-dev fuzzer_runtime"
        ;;
    bench)
        echo "time env time -f %M true"
        ;;
    arm)
        echo "g++-aarch64-linux-gnu have aarch64-linux-gnu-g++"
        echo "qemu-user have qemu-aarch64"
        ;;
    wine)
        echo "wine have wine"
        echo "wine64 have wine"
        ;;
    sources)
        echo "dpkg-dev have dpkg-source"
        ;;
    git)
        echo "git have git"
        ;;
    esac
}

have() {
    command -v "$1"
}

header() {
    test -e "/usr/include/$1" || echo "#include <$1>" | ${CC:-cc} -E -x c -
}

python_headers() {
    test -e "$(${PYTHON:-python3} -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h"
}

fuzzer_runtime() {
    ls "$(clang -print-runtime-dir)"/libclang_rt.fuzzer*
}

postgres_server() {
    have initdb || ls /usr/lib/postgresql/*/bin/initdb
}

java_17() {
    java --version | grep -qE '^[a-z]+ (1[7-9]|[2-9][0-9])'
}

give_up() {
    echo "$1 On Debian or Ubuntu, run as root:" >&2
    echo "    apt-get update && apt-get install$missing" >&2
    exit 1
}

action=$1
shift
missing=$(for group; do needs "$group"; done | while read -r package probe; do
    eval "$probe" >/dev/null 2>&1 </dev/null || printf ' %s' "$package"
done)
[ -n "$missing" ] || exit 0

echo "Missing system packages:$missing" >&2
[ "$action" = install ] || give_up "'make demo' and 'make test' install them; this target does not."
have apt-get >/dev/null || give_up "There is no apt-get here: install their equivalents."
as_root=
if [ "$(id -u)" != 0 ]; then
    have sudo >/dev/null || give_up "Installing them needs root, and there is no sudo here."
    as_root=sudo
fi
# An unrelated broken source fails the update, and need not stop the install.
$as_root apt-get update -q || echo "apt-get update failed; trying the lists at hand." >&2
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $missing ||
    give_up "They could not be installed."
