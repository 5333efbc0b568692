#!/usr/bin/env bash
# Usage: tests/fuzz/run.sh [SECONDS [TARGET...]]
# Runs the fuzz targets side by side, each for SECONDS of processor time (300). Findings go to artifacts/ here.
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/../../cross/host.sh"
cd "$repository/tests/fuzz"

seconds=${1:-300}
targets=("${@:2}")
[ ${#targets[@]} -gt 0 ] || mapfile -t targets < <(basename -s .rs fuzz_targets/*.rs)

need_apt g++ links c++ new c++
# The same versions as the product's.
[ Cargo.lock -nt ../../Cargo.lock ] || cp ../../Cargo.lock .
RUSTC_WRAPPER=$PWD/instrument.sh cargo build --bins

TMPDIR=$(mktemp -d)
export TMPDIR
trap 'rm -r "$TMPDIR"' EXIT

fuzz() {
    local target=$1 log=artifacts/$1/log status=0
    mkdir -p "corpus/$target" "artifacts/$target"
    # The braces send the shell's own notice of the time limit to the log too.
    { (
        ulimit -c 0 -S -t "$seconds"
        exec nice -n 19 "target/debug/$target" "corpus/$target" -artifact_prefix="artifacts/$target/" -max_len=32768
    ); } >"$log" 2>&1 || status=$?
    [ "$status" = $((128 + $(kill -l XCPU))) ] || die "$target failed; see tests/fuzz/$log"
    say "$target found nothing: $(grep '^#' "$log" | tail -n 1)"
}

runs=()
for target in "${targets[@]}"; do
    fuzz "$target" &
    runs+=($!)
done
status=0
for run in "${runs[@]}"; do
    wait "$run" || status=1
done
exit $status
