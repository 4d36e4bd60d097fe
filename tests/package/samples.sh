#!/bin/sh
# Compiles each C block of the README and the manual. A block that does not start with #include
# gets the usual headers. One with a main is linked; if a "text" block comes next, it is also run
# and has to print that. samples.sh CC SOURCE BUILD LINK_FLAGS
set -eu
cc=$1 source=$2 build=$3 link=$4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

awk '
  /^```/ && inside { inside = 0; close(out); out = ""; next }
  /^```/ {
    inside = 1
    if ($0 == "```text" && sample) out = sample ".txt"
    sample = ""
    if ($0 == "```c") { sample = sprintf("sample%03d", ++count); out = sample ".c"; first = 1 }
    next
  }
  FNR == 1 || (!inside && /^#/) { sample = "" }
  out && first {
    if ($0 !~ /^#include/)
      print "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <tfops/tfops.h>" >out
    printf "#line %d \"%s\"\n", FNR, FILENAME >out
    first = 0
  }
  out { print >out }
' "$source/README.md" "$source"/docs/*.md

flags="-std=c11 -Wall -Wextra -Wpedantic -Werror -Wno-unused-function -I$source/include -I$build/include"
for sample in sample*.c; do
  name=${sample%.c}
  if grep -q '^int main' "$sample"; then
    "$cc" $flags "$sample" -L"$build/lib" -ltfops -lm -Wl,-rpath,"$build/lib:$build/lib/tfops/newer" $link -o "$name"
    if [ -f "$name.txt" ] && grep -q '^int main(void)' "$sample"; then
      "./$name" >printed
      diff "$name.txt" printed
    fi
  else
    "$cc" $flags -fsyntax-only "$sample"
  fi
done
echo "$(ls sample*.c | wc -l) samples compile"
