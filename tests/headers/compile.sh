#!/bin/sh
# Checks the public headers with one compiler, as C11 or as C++20.
# Usage: compile.sh COMPILER SOURCE_DIR BUILD_DIR TENSORFLOW_INCLUDE_DIR
set -eu
compiler=$1 source=$2 build=$3 engine=$4

if ! command -v "$compiler" >/dev/null; then
  echo "Skipped: $compiler is not installed."
  exit 77
fi
case $compiler in
  *++) language="-x c++ -std=c++20" ;;
  *) language="-x c -std=c11" ;;
esac
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

compile() {
  # shellcheck disable=SC2086
  "$compiler" $language -Wall -Wextra -Wpedantic -Werror -I"$source/include" -I"$build/include" \
    -isystem "$engine" "$@"
}

# Usage: refused WHY STATEMENT DIAGNOSTIC
refused() {
  echo "$1"
  printf '#include <tfops/ops.h>\nvoid f(TfoScope *s, TfoOutput x) { %s; }\n' "$2" >"$scratch/bad.c"
  if compile -fsyntax-only "$scratch/bad.c" 2>"$scratch/said" || ! grep -Eq "$3" "$scratch/said"; then
    cat "$scratch/said"
    exit 1
  fi
}

echo "Each header stands alone, and can be included twice."
for header in "$source"/include/tfops/*.h "$build/include/tfops/ops.h"; do
  name=$(basename "$header" .h)
  printf '#include <tfops/%s.h>\n#include <tfops/%s.h>\nint main(void) { return 0; }\n' \
    "$name" "$name" >"$scratch/alone_$name.c"
  printf '#include <tfops/%s.h>\n' "$name" >>"$scratch/all.c"
done
compile -fsyntax-only "$scratch"/alone_*.c

echo "All go together, after the standard headers."
compile -fsyntax-only -include assert.h -include complex.h -include errno.h -include iso646.h \
  -include math.h -include signal.h -include stdlib.h "$scratch/all.c"

echo "tfops.h has all but the two for special uses."
compile -M "$scratch/alone_tfops.c" >"$scratch/included"
for header in "$source"/include/tfops/*.h; do
  case $(basename "$header") in builder.h | engine.h) continue ;; esac
  grep -q "tfops/$(basename "$header")" "$scratch/included" || { echo "It lacks $header"; exit 1; }
done

echo "Every builder's macro compiles, with no fields and with all."
compile -fsyntax-only -I"$source/tests/ops" "$build/tests/ops/calls.c"

echo "The macros pass the right values."
compile -O1 -o "$scratch/macros" "$source/tests/headers/macros.c"
"$scratch/macros"

refused "A deprecated op warns." 'tfo_top_k(s, x, 2)' 'deprecated.*use TopKV2'
refused "A misspelt attr is an error." 'tfo_one_hot(s, x, x, x, x, .axes = 0)' 'axes'
refused "A missing input is an error." 'tfo_mat_mul(s, x)' 'error'
case $compiler in
  *++) ;;
  *) refused "A stray value is no attr." 'tfo_one_hot(s, x, x, x, x, 0)' 'excess elements' ;;
esac

# From here on there are no warning flags, so only an error refuses a statement.
compile() {
  # shellcheck disable=SC2086
  "$compiler" $language -I"$source/include" -I"$build/include" -include tfops/var.h "$@"
}
stray='excess elements|must be named'
refused "A stray flag is an error." 'tfo_mean(s, x, x, 1)' "$stray"
refused "So is a number that starts with a point." 'tfo_leaky_relu(s, x, .5f)' "$stray|narrow"
refused "So is one in a nested call." 'tfo_neg(s, tfo_add_v2(s, tfo_abs(s, x), tfo_mean(s, x, x, 1)))' "$stray"
refused "So is one after nested calls." 'tfo_mean(s, tfo_abs(s, x), tfo_neg(s, x), 1)' "$stray"
refused "So is one for a hand-written call." 'tfo_var_from(s, "v", x, 1)' "$stray"
if [ "$compiler" = clang++ ]; then
  refused "A list that dangles is an error." 'TfoShape shape = TFO_SHAPE(1, 64)' 'destroyed'
fi
