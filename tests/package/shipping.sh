#!/bin/sh
# tfops_add_model and bundles of an installed tfops, as things change and when they are misused.
# shipping.sh CMAKE PREFIX
set -eu
cmake=$1 prefix=$2
source=$(cd "$(dirname "$0")/../.." && pwd)
. "$source/tests/package/checks.sh"

# configure LINES: a project whose target `app` prints what the model makes of 1 and 2.
mkdir "a project"
cat >"a project/app.c" <<'END'
#include <stdio.h>
#include <stdlib.h>
#include "net.h"
int main(void) {
  static double file[1024];
  FILE *stream = fopen("net.weights", "rb");
  net_weights weights = {file, stream ? fread(file, 1, sizeof file, stream) : 0};
  float twice[2], y[2];
  void *workspace = malloc(net_workspace_bytes(1) + 1);
  if (net_run_with(1, (float[]){1, 2}, twice, y, workspace, &weights, NULL)) return 1;
  printf("%g %g\n", y[0], y[1]);
}
END
configure() {
  cat >"a project/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.16)
project(app C)
find_package(tfops 1.1 REQUIRED)
add_compile_definitions(NET_INSTRUCTIONS_PORTABLE)
add_executable(app app.c)
$1
END
  "$cmake" -S "a project" -B "a build" -DCMAKE_PREFIX_PATH="$prefix"
}
build() { "$cmake" --build "a build"; }
from_bundle() { cd "$work/a build/app-bundle" && ./app; }
model="a project/model [1]"

refuses "there is no target 'other'" configure 'tfops_add_model(other model)'
refuses "unknown arguments: SHAPES" configure 'tfops_add_model(app model SHAPES x=2)'
refuses "SIGNATURE needs a value" configure 'tfops_add_model(app model SIGNATURE)'
refuses "give another NAME" configure 'tfops_add_model(app a)
tfops_add_model(app b)'
quietly configure 'tfops_add_model(app "model [1]" SEPARATE_WEIGHTS BATCH 1)
tfops_add_bundle(app FILES app.c)'
refuses "model [1] does not exist" build

cp -r "$source/tests/stored/model-v1" "$model"
quietly build
expect "7.5 9.5" from_bundle
expect "app app.c net.weights" sh -c 'cd "$0" && echo *' "$work/a build/app-bundle"
quietly build
if grep -E '^wrote|Bundled|Building C' log; then fail "a build with no change did that"; fi

# A build tool would not notice a file that gets older.
touch -d 2001-01-01 "$model/variables/variables.index"
quietly build
grep -q '^wrote' log || fail "the model was not compiled again"
expect "7.5 9.5" from_bundle
echo nonsense >"$model/saved_model.pb"
refuses saved_model.pb build
refuses saved_model.pb build

# bundle PROGRAM DESTINATION [OPTION]
bundle() {
  "$cmake" -DPROGRAM="$1" -DDESTINATION="$2" ${3:-} -P "$prefix/lib/cmake/tfops/Bundle.cmake"
}
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig"
cc -shared -fPIC "$here/plugin.c" $(pkg-config --cflags --libs tfops) -o plugin.so
cc "$here/host.c" -ldl -o host
quietly bundle host dist -DLIBRARIES=plugin.so
expect "1 4 9 " without "$prefix" "$work/dist/host" "$work/dist/lib/plugin.so"
echo mine >dist/notes
quietly bundle host dist
expect "dist/host dist/notes" sh -c 'cd "$0" && echo $(find dist -type f ! -name ".*" | sort)' "$work"

echo other >notes
refuses "no part of an earlier bundle" bundle host dist -DFILES=notes
refuses "overlaps the bundle's folder" bundle host .
refuses "does not exist" bundle absent dist
refuses "neither a program nor a shared library" bundle notes other
cc "$here/host.c" -ldl -Wl,--no-as-needed -L. -l:plugin.so -Wl,--allow-shlib-undefined -o lost 2>log
refuses "needs plugin.so" bundle lost other
LD_LIBRARY_PATH=$work refuses "would not load its copy of plugin.so" bundle lost other
