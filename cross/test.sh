#!/bin/bash
# test.sh [--units]: on an emulated Cortex-A57, runs the CPU back end with NEON against the reference, or else the unit tests.
set -euo pipefail
# shellcheck source=cross/toolchain.sh
source "$(dirname "$0")/toolchain.sh"

need_apt qemu-user qemu-aarch64 --version
cd "$repository"
cargo_test=(cargo test --release --locked --target "$target")
if [ "${1:-}" != --units ]; then
    # This shares its build with build.sh, so it tests the code that ships.
    CENTROIDD_TEST_CASES=${CENTROIDD_TEST_CASES:-40} exec "${cargo_test[@]}" --test backends -- --skip largest_frames
fi
# Optimising the crate a second time would take longer than its tests do. The skipped test is 100 million rounds of
# integer arithmetic, which is the same on every processor.
"${cargo_test[@]}" --lib --config profile.release.package.centroidd.opt-level=0 -- --skip every_colour_in_every_encoding
