#!/usr/bin/env bash
# A wrapper for rustc that adds libFuzzer's coverage counters to this project's crates and to no dependency.
case ${CARGO_PKG_NAME:-} in
centroidd*)
    exec "$@" --cfg fuzzing -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-{level=4,inline-8bit-counters,pc-table,trace-compares}
    ;;
*) exec "$@" ;;
esac
