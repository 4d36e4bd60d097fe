#!/bin/sh
# Compares what the library exports with the committed list: symbols.sh LIBRARY LIST
set -eu
export LC_ALL=C
exported=$(nm -D --defined-only "$1" | awk '$3 !~ /^__/ {print $3}' | sort)
gone=$(echo "$exported" | comm -13 - "$2")
new=$(echo "$exported" | comm -23 - "$2")
[ -z "$gone" ] || printf 'Released programs need these symbols, which are gone:\n%s\n' "$gone"
[ -z "$new" ] || printf 'These symbols are new. If they are meant for good, add them to %s:\n%s\n' "$2" "$new"
[ -z "$gone$new" ]
