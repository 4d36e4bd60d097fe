#!/bin/sh
# Installs a build, and uses the result as programs outside the project do.
# install.sh CMAKE SOURCE BUILD
set -eu
cmake=$1 source=$2 build=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset LD_LIBRARY_PATH

"$cmake" --install "$build" --prefix prefix >/dev/null
export PKG_CONFIG_PATH=prefix/lib/pkgconfig
flags=$(pkg-config --cflags --libs tfops)
strict="-Wall -Wextra -Wpedantic -Werror"

expect() {
  printed=$(cd / && "$work/$1")
  [ "$printed" = "$2" ] || { echo "$1 printed '$printed', not '$2'" >&2 && exit 1; }
  echo "ok: $1"
}

for compiler in gcc clang; do
  command -v $compiler >/dev/null || continue
  $compiler -std=c11 $strict "$source/examples/first_graph.c" $flags -o $compiler-program
  expect $compiler-program "11 | 3 4 5 | 2"
done

# A C++ program links the system's C++ runtime, which may be older than the engine's.
if command -v c++ >/dev/null; then
  cat >engine.cc <<'END'
#include <tfops/engine.h>
#include <tfops/tfops.h>
#include <iostream>
int main() {
  TfoScope *s = tfo_scope_new();
  std::cout << TF_OperationOpType(tfo_engine_op(tfo_neg(s, tfo_f32(s, 1), .name = "y").op));
  tfo_scope_free(s);
}
END
  c++ -std=c++20 $strict engine.cc $(pkg-config --cflags --libs tfops-engine) -o engine
  expect engine Neg
fi

cp -r "$source/tests/package/consumer" .
cp "$source/examples/first_graph.c" consumer
"$cmake" -S consumer -B consumer/build -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
"$cmake" --build consumer/build >/dev/null
expect consumer/build/program "11 | 3 4 5 | 2"

prefix/bin/tfops --version
test -f prefix/lib/libtfops_embedding.so
readelf -d prefix/lib/libtfops.so | grep -q 'soname: \[libtfops\.so\.1\]'
if readelf -d prefix/lib/*.so prefix/bin/tfops | grep -F -e "$build" -e "$source/"; then
  echo "an installed file points back at the checkout" >&2
  exit 1
fi
