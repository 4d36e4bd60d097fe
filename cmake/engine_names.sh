#!/bin/sh
# Writes an empty function for each one of the engine's C API. engine_names.sh NM OUTPUT LIBRARY...
set -eu
nm=$1 output=$2
shift 2
"$nm" --dynamic --defined-only --no-sort "$@" | awk '
  $2 == "T" && $3 ~ /^TFE?_/ { sub(/@.*/, "", $3); if (!seen[$3]++) print "void " $3 "(void) {}" }
  END { exit !("TF_Version" in seen) }' >"$output"
