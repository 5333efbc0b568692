#!/usr/bin/env bash
# Installs what a native build and its tests need besides Rust.
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/host.sh"
cd "$repository"

oldest_rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
for tool in rustc cargo; do
    version=$("$tool" --version) || die "Rust $oldest_rust or later is needed; see https://rustup.rs"
    read -r _ version _ <<<"$version"
    printf '%s\n' "$oldest_rust" "$version" | sort --version-sort --check=quiet ||
        die "Rust $oldest_rust or later is needed, and $tool is $version; see https://rustup.rs"
done

need_apt "gcc libc6-dev linux-libc-dev" links c linux/videodev2.h cc
insist "Rust and gcc" builds_rust "$(rustc --print sysroot)/bin/rustc"
# The tests' stand-in CUDA driver is C++.
need_apt g++ links c++ new "${CXX:-c++}" -static-libstdc++
# The v4l crate generates its bindings with libclang.
need_apt libclang-dev cross/try-libclang.sh

fetch=(cargo fetch --locked --target "$(rustc --print host-tuple)")
if ! works "${fetch[@]}" --offline; then
    say "Fetching the crates"
    need_apt ca-certificates "${fetch[@]}"
fi
