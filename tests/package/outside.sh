#!/bin/sh
# Gets tfops as users do, from a copy of the last commit that is then removed, and with it builds
# and runs the classifier and runs the tfops command. outside.sh conda|fetch
set -eu
source=$(cd "$(dirname "$0")/../.." && pwd)
deps=$("$source/scripts/environment" "$source/environment.yml")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
git clone --quiet "$source" checkout
cp -r checkout/tests/package/consumer .
cp checkout/examples/classify/*.[ch] consumer
configure="$deps/bin/cmake -S consumer -B build -G Ninja -DCMAKE_MAKE_PROGRAM=$deps/bin/ninja"

case $1 in
  conda)
    make -C checkout package PACKAGES="$work/channel"
    rm -rf checkout
    printf 'name: trial\nchannels: [file://%s, conda-forge, nodefaults]\ndependencies: [tfops]\n' \
      "$work/channel" >trial.yml
    prefix=$(TFOPS_CACHE=$work/cache "$source/scripts/environment" trial.yml)
    $configure -DCMAKE_PREFIX_PATH="$prefix"
    command=$prefix/bin/tfops
    ;;
  fetch)
    $configure -DTensorFlow_ROOT="$deps" -DTFOPS_URL="file://$work/checkout" \
      -DTFOPS_TAG="$(git -C checkout rev-parse HEAD)"
    rm -rf checkout
    command=build/_deps/tfops-build/bin/tfops
    ;;
esac

"$deps/bin/cmake" --build build
XDG_CACHE_HOME=$work/cache build/program "$deps/include/absl" "$deps"/share/cmake-*/Modules
$command doc TensorArraySplitV3
