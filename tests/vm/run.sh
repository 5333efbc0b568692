#!/bin/bash
# run.sh [SCENARIO...]: builds for arm64 and runs scenarios, by default all, each in a guest of its own.
#
# A scenario is a folder here with two scripts. prepare.sh is sourced on this machine, adds files to the
# folder $share, and may set $disk (see boot_guest). test.sh runs in the guest and uses checks.sh.
# ONLY=PATTERN runs just the checks whose names match that regular expression. SHORT=1 leaves out the slow
# parts of the systemd scenario.
set -euo pipefail
# shellcheck source=tests/vm/guest.sh
source "$(dirname "$0")/guest.sh"
# shellcheck source=cross/toolchain.sh
source "$repository/cross/toolchain.sh"

if [ $# = 0 ]; then
    mapfile -t scenarios < <(cd "$vm" && dirname -- */test.sh)
    set -- "${scenarios[@]}"
fi
for scenario; do
    [ -f "$vm/$scenario/test.sh" ] || die "there is no scenario $scenario in $vm"
done

binary=$("$repository/cross/build.sh")
build_guest

work=$repository/target/vm
rm -rf "$work"
for scenario; do
    share=$work/$scenario disk=
    mkdir -p "$share"
    cp "$binary" "$vm/checks.sh" "$vm/$scenario"/*.sh "$share/"
    echo "${ONLY:-}" >"$share/only"
    [ -z "${SHORT:-}" ] || : >"$share/short"
    : >"$share/results"
    # shellcheck disable=SC1090 # each scenario's script is checked by itself
    source "$vm/$scenario/prepare.sh"
    say "Running the $scenario scenario on an emulated Cortex-A57"
    # A guest keeps about one core busy, so they run side by side.
    { (boot_guest "$share" "$disk") || echo "FAILED $scenario did not run to its end" | tee -a "$share/results"; } \
        >"$share.log" 2>&1 &
done
wait
cat "$work"/*.log

passed=$(cat "$work"/*/results | grep -c '^ok') || true
failed=$(cat "$work"/*/results | grep -c '^FAILED') || true
grep -h '^FAILED' "$work"/*/results || true
echo "$passed passed, $failed failed"
[ "$passed" -gt 0 ] && [ "$failed" = 0 ]
