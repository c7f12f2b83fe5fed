#!/bin/sh
# Usage: demo.sh BUILD_FOLDER
# Fits a model on the example table, encodes new rows with it, and looks inside it.
set -eu

PATH=$(cd "$1" && pwd):$PATH
mkdir -p "$1/demo"
cp examples/train.csv examples/new.csv "$1/demo"
cd "$1/demo"

show() {
    printf '\n$ %s\n' "$1"
    eval "$1"
}

show "catenc fit train.csv --target returned -o shop.catenc --encoded encoded.csv \\
    -f 'count(shop)' -f 'frequency(city)' -f 'label(device)' -f 'target(shop, m=10)'"
show "head -n 6 encoded.csv"
show "catenc transform shop.catenc new.csv"
show "catenc inspect shop.catenc --categories shop"
printf '\nThe program is %s/catenc, and these files are in %s/demo.\n' "$1" "$1"
