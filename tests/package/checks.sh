# What the scripts of this folder share. They set `source` first, and go on in a scratch folder.
here=$source/tests/package
strict="-Wall -Wextra -Wpedantic -Werror"
first_graph="11 | 3 4 5 | 2"
work=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset LD_LIBRARY_PATH

fail() {
  echo "$*" >&2
  exit 1
}

# expect TEXT COMMAND...
expect() {
  text=$1
  shift
  printed=$(cd / && "$@")
  [ "$printed" = "$text" ] || fail "$* printed '$printed', not '$text'"
  echo "ok: $*"
}

# refuses TEXT COMMAND...: it fails, with that in its message.
refuses() {
  text=$1
  shift
  if printed=$("$@" 2>&1); then fail "$* did not fail"; fi
  echo "$printed" | tr -s ' \n' ' ' | grep -qF -- "$text" || fail "$* failed with: $printed"
}

# quietly COMMAND...: its output goes to the file `log`, and is shown if it fails.
quietly() { "$@" >log 2>&1 || fail "$(cat log)"; }

loaded() { ldd "$1" | awk -v name="$2" '$1 == name { print $3 }'; }

# has_own_run_path PROGRAM: its run path has no library but tfops's, and those that the manual names.
has_own_run_path() {
  folders=$(readelf -d "$1" | sed -n 's/.*PATH.*\[\(.*\)\]/\1/p' | tr : ' ')
  [ -n "$folders" ] || fail "$1 has no run path"
  for folder in $folders; do
    for library in "$folder"/*.so*; do
      name=${library##*/}
      case $name in
        libtfops* | '*.so*') ;;
        *) grep -qF "\`$name\`" "$source/docs/linking.md" || fail "$1 has $library on its run path" ;;
      esac
    done
  done
}

# Flags for those of the system's libraries that the engine has too.
system_libraries=
for name in libz.so.1 libsqlite3.so.0 libcurl.so.4 libpng16.so.16 libjansson.so.4 libssl.so.3; do
  [ "$(cc -print-file-name=$name)" = $name ] || system_libraries="$system_libraries -l:$name"
done

# gets_system_libraries PROGRAM: which links all of those.
gets_system_libraries() {
  for flag in $system_libraries; do
    name=${flag#-l:}
    path=$(loaded "$1" "$name")
    [ "$name" = libssl.so.3 ] || [ "$path" -ef "$(cc -print-file-name="$name")" ] ||
      fail "$1 gets $path, and not the system's"
  done
}

# check_pkg_config: programs that are built with the flags of the tfops on PKG_CONFIG_PATH.
check_pkg_config() {
  flags=$(pkg-config --cflags --libs tfops)
  cc -std=c11 $strict -c "$source/examples/first_graph.c" $(pkg-config --cflags tfops)
  cc first_graph.o -Wl,--no-as-needed $flags $system_libraries -o tfops-first
  cc first_graph.o -Wl,--no-as-needed $system_libraries $flags -o tfops-last
  for program in tfops-first tfops-last; do
    has_own_run_path $program
    gets_system_libraries $program
  done
  expect "$first_graph" "$work/tfops-first"

  # A C++ program links the system's C++ runtime, which may be older than the engine's.
  if command -v c++ >/dev/null; then
    c++ -std=c++20 $strict "$here/consumer/engine.cc" $(pkg-config --cflags --libs tfops-engine) \
      -o engine
    has_own_run_path engine
    expect Neg "$work/engine"
  fi

  cc -std=c11 $strict -shared -fPIC "$here/plugin.c" $flags -o plugin.so
  cc -std=c11 $strict "$here/host.c" -ldl -o host
  expect "1 4 9 " env -u TF_CPP_MIN_LOG_LEVEL "$work/host" "$work/plugin.so"
}

# Copies the project of someone else's, with a program of these sources, and a model.
copy_consumer() {
  cp -r "$here/consumer" .
  mkdir consumer/program
  cp "$@" consumer/program
  cp -r "$source/tests/stored/model-v1" consumer/model
}

# without FOLDERS COMMAND...: runs a command where those folders are empty, if this machine can.
without() {
  hidden=$1
  shift
  unshare --map-root-user --mount true 2>/dev/null || hidden=
  ${hidden:+unshare --map-root-user --mount} sh -ec \
    'for folder in $0; do mount -t tmpfs none "$folder"; done; exec "$@"' "$hidden" "$@"
}

# check_consumer BUILD: what the consumer's build has made. Its bundle is moved to `shipped`.
check_consumer() {
  has_own_run_path "$1/program"
  expect "7.5 9.5 | 3 6" "$work/$1/predict"
  [ -z "$(loaded "$1/predict" libtfops.so.1)" ] || fail "a compiled model links tfops"

  mv "$1/program-bundle" shipped
  ldd shipped/program | awk -v lib="$work/shipped/lib/" 'index($3, lib) == 1 { print $1 }' | sort >used
  ls shipped/lib | sort | diff used - || fail "the bundle has other libraries than it loads"
  if ldd shipped/program | grep -v -e "$work/shipped/" -e '^\s*\(/\|linux-vdso\)' \
    -e '^\s*lib\(c\|m\|dl\|rt\|pthread\|resolv\)\.so'; then
    fail "the bundle loads those from elsewhere"
  fi
}
