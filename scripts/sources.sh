#!/bin/sh
# Usage: sources.sh FOLDER PACKAGE...
# Unpacks the source of each Debian or Ubuntu package, with its fixes, as FOLDER/PACKAGE. It keeps
# package lists of its own, so it needs no root and changes nothing on the machine.
set -eu

mkdir -p "$1"
cd "$1"
shift

own_apt() {
    "$@" -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$PWD/parts" \
        -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)"
}

update() {
    mkdir -p parts lists/partial
    for list in /etc/apt/sources.list /etc/apt/sources.list.d/*; do
        [ ! -f "$list" ] ||
            sed 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$list" >"parts/${list##*/}"
    done
    # An unrelated source that has only binaries fails the update, and need not stop us.
    own_apt apt-get update || true
}

# Newest first. A mirror may list a version whose files it lacks.
unpack() {
    for version in $(own_apt apt-cache showsrc --only-source "$1" | sed -n 's/^Version: //p' | sort -urV); do
        own_apt apt-get source --only-source "$1=$version" >/dev/null && mv "$1"-*/ "../$1" && return
        echo "Warning: $1 $version cannot be had, and an older version lacks its fixes." >&2
    done
    echo "apt has no source of $1 here. Unpack one as ${PWD%/apt}/$1." >&2
    return 1
}

rm -rf apt
mkdir apt
cd apt
for package; do
    [ ! -d "../$package" ] || continue
    [ -d lists ] || update
    unpack "$package"
done
rm -rf ../apt
