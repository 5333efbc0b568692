#!/usr/bin/env bash
# Fails unless the libclang that bindgen would choose loads, and parses the kernel's V4L2 header. Prints its path.
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/host.sh"
shopt -s nullglob

# These are the places and names of clang-sys, the crate that loads it.
if [ -n "${LIBCLANG_PATH+set}" ]; then
    files=("$LIBCLANG_PATH" "$LIBCLANG_PATH"/libclang*)
else
    IFS=: read -ra folders <<<"${LD_LIBRARY_PATH:-}:${LIBRARY_PATH:-}"
    if prefix=$("${LLVM_CONFIG_PATH:-llvm-config}" --prefix 2>/dev/null); then
        folders=("$prefix"/{bin,lib,lib64} "${folders[@]}")
    fi
    files=()
    for folder in "${folders[@]}"; do files+=("$folder"/libclang*); done
    files+=(/usr/local/llvm*/lib*/libclang* /usr/{local/,}lib*/{*/*/,*/,}libclang*)
fi

# Each line is a version and a path.
candidates() {
    local file
    for file in "${files[@]}"; do
        [[ ${file##*/} != *-cpp.* && ${file##*/} =~ ^libclang(-(.*))?\.so(\.(.*))?$ ]] || continue
        printf '%s\t%s\n' "${BASH_REMATCH[2]:-${BASH_REMATCH[4]:-0}}" "$(realpath --no-symlinks --canonicalize-missing "$file")"
    done
}
mapfile -t newest_first < <(candidates | sort --stable --key 1,1Vr | cut -f 2-)
[ ${#newest_first[@]} -gt 0 ] || die "there is no libclang${LIBCLANG_PATH+ in LIBCLANG_PATH, which is $LIBCLANG_PATH}"

parse() { cc "$repository/cross/try-libclang.c" -o try -ldl && ./try "${newest_first[@]}"; }
in_scratch parse
