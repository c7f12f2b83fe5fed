#!/bin/sh
# Usage: arm-cmocka.sh FOLDER
# Unpacks Debian's cmocka for 64-bit Arm into FOLDER. It keeps package lists of its own, so the
# machine gains no foreign architecture.
set -eu

[ ! -e "$1/usr/include/cmocka.h" ] || exit 0
mkdir -p "$1/apt/lists/partial"
cd "$1/apt"
: >status

arm_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o Dir::State::Lists="$PWD/lists" -o Dir::State::status="$PWD/status" \
        -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)" "$@"
}

arm_apt update || true
arm_apt download libcmocka0 libcmocka-dev || {
    echo "This machine's package sources have no cmocka for arm64. Unpack one into $1." >&2
    exit 1
}
for package in libcmocka0_*.deb libcmocka-dev_*.deb; do
    dpkg-deb --extract "$package" ..
done
cd ..
rm -rf apt
