#!/bin/sh
# Runs each libFuzzer target. Its corpus, and any input that fails, stay in BUILD_DIR/corpus.
# Usage: fuzz.sh BUILD_DIR SECONDS
set -eu
tests=$(realpath "$1/tests") seconds=$2
LSAN_OPTIONS=suppressions=$(realpath "$(dirname "$0")/../support/leaks.txt")
export LSAN_OPTIONS

mkdir -p "$1/corpus"
cd "$1/corpus"
mkdir -p npy file axes
printf '\223NUMPY\1\0\63\0%s' "{'descr':'<U1','fortran_order':True,'shape':(1,1),}" >npy/seed
printf 'a\0\0\0' >>npy/seed
"$tests/weights/file_test" file
printf 'o (g=3[1,0,2] h=4[1:3] d) -> 2[1] (h d) g o' >axes/parts
printf 'block*/*/kernel\0block1/up/kernel' >axes/pattern

for target in io/npy weights/file weights/axes; do
  "$tests/${target}_fuzz" -max_total_time="$seconds" -timeout=10 -verbosity=0 -print_final_stats=1 \
    "${target#*/}"
done
