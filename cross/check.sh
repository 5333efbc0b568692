#!/bin/bash
# check.sh BINARY: fails unless BINARY can start on a board with JetPack 3 and no GPU driver.
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/host.sh"

oldest_glibc=2.23
binary=${1:?usage: check.sh BINARY}
need_apt binutils readelf --version

elf=$(LC_ALL=C readelf --wide --dynamic --version-info "$binary")
needed=$(grep -oP 'Name: GLIBC_\K[0-9.]+' <<<"$elf" | sort --version-sort | tail -n 1) ||
    die "$binary is not linked against glibc"

printf '%s\n' "$needed" "$oldest_glibc" | sort --version-sort --check=quiet ||
    die "$binary needs glibc $needed, but JetPack 3 has $oldest_glibc"
! grep -E '\((RPATH|RUNPATH)\)' <<<"$elf" >&2 || die "$binary looks for libraries in a folder of the build machine"
! grep -E '\(NEEDED\).*libcuda' <<<"$elf" >&2 || die "$binary is linked to libcuda, so it cannot start without it"
say "$binary needs glibc $needed, and has no RPATH and no link to libcuda"
