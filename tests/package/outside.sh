#!/bin/sh
# Gets tfops as users do, from a copy of the last commit that is then removed. With it, it builds the
# classifier and runs that from a bundle, and runs the tfops command. outside.sh conda|fetch
set -eu
source=$(cd "$(dirname "$0")/../.." && pwd)
deps=$("$source/scripts/environment" "$source/environment.yml")
. "$source/tests/package/checks.sh"
git clone --quiet "$source" checkout
copy_consumer checkout/examples/classify/*.[ch]
cmake=$deps/bin/cmake
configure="$cmake -S consumer -B build -G Ninja -DCMAKE_MAKE_PROGRAM=$deps/bin/ninja -DENABLE_CXX=ON"

case $1 in
  conda)
    make -C checkout package PACKAGES="$work/channel"
    rm -rf checkout
    printf 'name: trial\nchannels: [file://%s, conda-forge, nodefaults]\ndependencies: [tfops]\n' \
      "$work/channel" >trial.yml
    prefix=$(TFOPS_CACHE=$work/cache "$source/scripts/environment" trial.yml)
    export PKG_CONFIG_PATH="$prefix/lib/pkgconfig"
    check_pkg_config
    sh "$here/shipping.sh" "$cmake" "$prefix"
    $configure -DCMAKE_PREFIX_PATH="$prefix"
    command=$prefix/bin/tfops
    ;;
  fetch)
    prefix=$deps
    $configure -DTensorFlow_ROOT="$deps" -DTFOPS_URL="file://$work/checkout" \
      -DTFOPS_TAG="$(git -C checkout rev-parse HEAD)"
    rm -rf checkout
    command=build/_deps/tfops-build/bin/tfops
    ;;
esac

"$cmake" --build build
check_consumer build
has_own_run_path build/engine
expect Neg "$work/build/engine"
$command doc TensorArraySplitV3
$command compile consumer/model --output-dir compiled --check

quietly "$cmake" --install build --prefix installed
rm -rf build
expect Neg "$work/installed/bin/engine"

cp -r "$deps/include/absl" headers
cp -r "$deps"/share/cmake-*/Modules modules
XDG_CACHE_HOME=$work/snapshots without "$prefix $work/installed" shipped/program headers modules
