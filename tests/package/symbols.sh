#!/bin/sh
# The library exports every released symbol, and no other that the public headers do not declare.
# symbols.sh LIBRARY RELEASED_LIST HEADER_FOLDER...
set -eu
export LC_ALL=C
library=$1 released=$2
shift 2
declared=$(mktemp)
trap 'rm -f "$declared"' EXIT

grep -rhoE '\btfo_\w+\(' "$@" | tr -d '(' | sort -u >"$declared"
exported=$(nm -D --defined-only "$library" | awk '$3 !~ /^__/ {print $3}' | sort)
gone=$(echo "$exported" | comm -13 - "$released")
stray=$(echo "$exported" | comm -23 - "$declared")
[ -z "$gone" ] || printf 'Released programs need these symbols, which are gone:\n%s\n' "$gone"
[ -z "$stray" ] || printf 'No public header declares these exported symbols:\n%s\n' "$stray"
[ -z "$gone$stray" ]
