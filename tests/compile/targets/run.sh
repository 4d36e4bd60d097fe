#!/bin/sh
# Usage: run.sh EVERY_STEP_DRIVER TARGET...
# Writes one model that has every kind of step. Builds that same file for each target, with
# warnings as errors, and runs it.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
driver=$(realpath "$1")
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
TF_CPP_MIN_LOG_LEVEL=2 "$driver" . >driver.log 2>&1 || { cat driver.log; exit 1; }

fail() { echo "$*" >&2; exit 1; }

for kind in $(sed -n 's/.*\] = \(run_[a-z_]*\),.*/\1/p' "$here/../../../native/kernels/all.h"); do
  grep -q "^    $kind,\$" net.c || fail "the model has no step for $kind"
done
! grep -q run_dense step.c || fail "step.c has a kernel that it does not use"

# need "PROGRAM..." PACKAGE...
need() {
  programs=$1
  shift
  for program in $programs; do
    command -v "$program" >/dev/null || fail "$target needs $program: apt-get install $*"
  done
}

warnings="-Wall -Wextra -Wpedantic -Werror"

# build COMPILER [FLAG...] makes ./main
build() {
  "$@" -std=c11 -O2 $warnings -c net.c
  "$@" -std=c11 -O2 $warnings -I"$here" "$here/main.c" case.c step.c net.o -lm -o main
}

check_symbols() {
  ! nm -g --defined-only net.o | grep -v ' net_' || fail "net.o exports more than its calls"
  ! nm -u net.o | grep -E 'alloc|free|mmap|print|getenv' || fail "net.o needs more than it may"
  [ "$(size -A net.o | awk '$1 == ".data" || $1 == ".bss" { n += $2 } END { print n }')" -le 8 ] ||
    fail "net.o has more state than one pointer"
}

for target; do
  printf '%s: ' "$target"
  case $target in
    native)
      ! "${CC:-cc}" -Ofast -E net.c >/dev/null 2>&1 || fail "net.c takes -Ofast"
      if command -v gcc >/dev/null && gcc -funsafe-math-optimizations -E net.c >/dev/null 2>&1; then
        fail "net.c lets gcc reorder its sums"
      fi
      build "${CC:-cc}"
      check_symbols
      if command -v c++ >/dev/null; then
        echo '#include <cerrno>
#include "net.h"
#include "step.h"
int main() { return !step_workspace_bytes(1) || !net_workspace_bytes(1); }' >main.cc
        "${CC:-cc}" -c step.c -DSTEP_INSTRUCTIONS_AVX2
        c++ $warnings main.cc net.o step.o -o from_cxx
        ./from_cxx
      fi
      ./main ;;
    clang-warnings)
      command -v clang >/dev/null || { echo "there is no clang"; continue; }
      clang -std=c11 -O2 $warnings -fsyntax-only -I"$here" case.c net.c step.c
      echo none ;;
    clang)
      need clang clang
      # gcc refuses these flags. clang does not tell of them, so the file must undo them.
      build clang -fassociative-math -fno-signed-zeros -fno-trapping-math
      ./main >/dev/null
      build clang
      check_symbols
      ./main ;;
    aarch64)
      need "aarch64-linux-gnu-gcc qemu-aarch64" gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
      build aarch64-linux-gnu-gcc -static
      qemu-aarch64 ./main ;;
    wasm)
      need "clang wasm-ld node" clang lld wasi-libc libclang-rt-dev-wasm32 nodejs
      build clang --target=wasm32-wasi -msimd128
      node --no-warnings "$here/wasi.mjs" main ;;
    windows)
      need "x86_64-w64-mingw32-gcc wine" gcc-mingw-w64-x86-64-win32 wine wine64
      build x86_64-w64-mingw32-gcc
      # Wine gets no network, and its server ends with the namespace.
      HOME="$work" TMPDIR="$work" WINEPREFIX="$work/wine" WINEDEBUG=-all \
        unshare --map-root-user --net --pid --fork --kill-child --mount-proc wine main.exe ;;
    *) fail "there is no such target" ;;
  esac
done
