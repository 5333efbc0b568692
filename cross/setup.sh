#!/usr/bin/env bash
# Installs what a native build and its tests need besides Rust.
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/host.sh"

have cargo || die "Rust 1.94 or later is needed; see https://rustup.rs"
# The C++ compiler builds the tests' stand-in CUDA driver.
have c++ || apt_install build-essential
# The v4l crate generates its bindings with libclang.
compgen -G '/usr/lib/llvm-*/lib/libclang*.so*' >/dev/null || apt_install libclang-dev
