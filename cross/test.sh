#!/bin/bash
# test.sh [--large|--units]: on an emulated Cortex-A57, runs the CPU back end with NEON against the reference.
# With --large it runs the cases that are left out for their size, and with --units the unit tests.
set -euo pipefail
# shellcheck source=cross/toolchain.sh
source "$(dirname "$0")/toolchain.sh"

need_apt qemu-user qemu-aarch64 --version
cd "$repository"
# This shares its build with build.sh, so it tests the code that ships.
cargo_test=(cargo test --profile "$profile" --locked --target "$target")
large=(densest_rows floods_past_the_cap large_mixed_frames largest_frames sprawling_objects)

case ${1:-} in
"") CENTROIDD_TEST_CASES=${CENTROIDD_TEST_CASES:-40} "${cargo_test[@]}" --test backends -- "${large[@]/#/--skip=}" ;;
--large) "${cargo_test[@]}" --test backends -- "${large[@]}" ;;
# Optimising the crate a second time would take longer than its tests do. The skipped test is 100 million rounds of
# integer arithmetic, which is the same on every processor.
--units)
    "${cargo_test[@]}" --lib --config "profile.$profile.package.centroidd.opt-level=0" -- \
        --skip every_colour_in_every_encoding
    ;;
*) die "usage: cross/test.sh [--large|--units]" ;;
esac
