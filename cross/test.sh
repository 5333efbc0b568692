#!/bin/bash
# test.sh [CARGO TEST ARGUMENTS]: runs the unit tests on an emulated Cortex-A57.
set -euo pipefail
# shellcheck source=cross/toolchain.sh
source "$(dirname "$0")/toolchain.sh"

have qemu-aarch64 || apt_install qemu-user
cd "$repository"
# The release profile shares its dependencies with build.sh, and is the code that ships.
cargo test --release --locked --target "$target" --lib "$@"
