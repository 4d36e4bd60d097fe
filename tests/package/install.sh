#!/bin/sh
# Installs a build, and uses the result as programs outside the project do.
# install.sh CMAKE SOURCE BUILD ENGINE_FOLDER
set -eu
cmake=$1 source=$2 build=$3 engine=$4
. "$source/tests/package/checks.sh"

quietly env DESTDIR="$work/staged" "$cmake" --install "$build" --prefix "$work/prefix"
mv "staged$work/prefix" prefix
export PKG_CONFIG_PATH="$work/prefix/lib/pkgconfig"
check_pkg_config
if command -v clang >/dev/null; then
  clang -std=c11 $strict "$source/examples/first_graph.c" $(pkg-config --cflags --libs tfops) -o clang
  expect "$first_graph" "$work/clang"
fi

test -f prefix/lib/libtfops_embedding.so
readelf -d prefix/lib/libtfops.so | grep -q 'soname: \[libtfops\.so\.1\]'
if { readelf -d prefix/lib/*.so prefix/lib/tfops/*.so* prefix/bin/tfops &&
  find prefix -type l -printf '%l\n'; } | grep -F -e "$build" -e "$source/"; then
  fail "an installed file points back at the checkout"
fi

mv prefix moved
copy_consumer "$source/examples/first_graph.c"
quietly "$cmake" -S consumer -B build -DCMAKE_PREFIX_PATH="$work/moved"
quietly "$cmake" --build build
check_consumer build
expect "$first_graph" without "$engine $work/moved" "$work/shipped/program"
