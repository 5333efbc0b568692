#!/usr/bin/env bash
# Shows that the set-up checks are not fooled by names. It installs nothing: apt and micromamba are mocks.
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/../cross/host.sh"

libclang=$("$repository/cross/try-libclang.sh")
mkdir -p "$cache"
work=$(mktemp --directory "$cache/scratch.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir mocks clang
export CENTROIDD_CACHE=$work/cache PATH=$work/mocks:$PATH CALLS=$work/calls
# shellcheck source=cross/host.sh
source "$repository/cross/host.sh"

# mock NAME: makes a program of standard input.
mock() {
    { echo '#!/bin/bash' && cat; } >"mocks/$1"
    chmod +x "mocks/$1"
}

mock sudo <<'END'
[ "$1" = --version ] || exec "$@"
END
mock dpkg-query <<<'exit 1'
mock apt-get <<'END'
[[ " $* " != *" install "* ]] || { echo "apt ${*: -1}" >>"$CALLS" && eval "${ON_INSTALL:-}"; }
END
mock micromamba <<'END'
[ "$1" != create ] || { echo "conda ${*: -1}" >>"$CALLS" && mkdir "${*: -2:1}" && cp /bin/true "${*: -2:1}/tool"; }
END

# expect STATUS CALLS MESSAGE COMMAND...
expect() {
    local expected="$1: $2" message=$3 status=0 outcome
    shift 3
    : >calls
    ("$@") >log 2>&1 || status=$?
    outcome="$status: $(paste -sd ';' calls)"
    [ "$outcome" = "$expected" ] || die "$* gave '$outcome', not '$expected': $(cat log)"
    [[ $(cat log) == *"$message"* ]] || die "$* did not say '$message': $(cat log)"
}

setup=$repository/cross/setup.sh
with_clang_folder=(env LIBCLANG_PATH="$work/clang" "$setup")
expect 0 "" "" "$setup"

# libclang-cpp is Clang's C++ interface, which has none of libclang's functions.
cc -shared -x c /dev/null -o clang/libclang-cpp.so.14
expect 1 "apt libclang-dev" "there is no libclang" "${with_clang_folder[@]}"
ON_INSTALL="ln -s '$libclang' '$work/clang/libclang-14.so.1'" expect 0 "apt libclang-dev" "" "${with_clang_folder[@]}"
expect 0 "" "" "${with_clang_folder[@]}"
# bindgen passes over what is no library, and otherwise takes the newest, whether that works or not.
: >clang/libclang-99.so
expect 0 "" "" "${with_clang_folder[@]}"
cp clang/libclang-cpp.so.14 clang/libclang-99.so
expect 1 "apt libclang-dev" clang_createIndex "${with_clang_folder[@]}"

mkdir -p headers/linux
echo '#error broken' >headers/linux/videodev2.h
CPATH=$work/headers expect 1 "" "cannot parse" "$repository/cross/try-libclang.sh"
CPATH=$work/headers expect 1 "apt linux-libc-dev" broken "$setup"
CXX=false expect 1 "apt g++" "even with g++" "$setup"

mock rustc <<<'echo "rustc 1.63.0"'
expect 1 "" "rustc is 1.63.0" "$setup"
rm mocks/rustc

mkdir -p conda/conda-meta
expect 0 "conda tool" "" need_conda "$work/conda" tool conda/tool
expect 0 "" "" need_conda "$work/conda" tool conda/tool

# A wheel is a zip file, so this one needs no index and no build tools.
make_wheel() {
    local info=sample-1.dist-info
    mkdir "$info"
    printf 'Metadata-Version: 2.1\nName: sample\nVersion: 1\n' >"$info/METADATA"
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >"$info/WHEEL"
    touch sample.py "$info/RECORD"
    python3 -m zipfile --create sample-1-py3-none-any.whl sample.py "$info"
}

if works python3 -m ensurepip --version; then
    make_wheel
    export PIP_NO_INDEX=1 PIP_FIND_LINKS=$work
    install -D /bin/true "$python_prefix/bin/pip"
    expect 0 "" "" need_pip sample imports sample
    rm sample.py "$python_prefix"/lib/python*/site-packages/sample.py
    expect 0 "" "" need_pip sample imports sample
    imports sample
else
    say "Skipped the checks of a half-made Python environment, which need python3-venv"
fi
say "The set-up checks notice what is missing or half made"
