#!/usr/bin/env bash
# Runs cross/deploy.sh against a mock board: an `ssh` that runs its command here, among mocks that log their calls.
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/../cross/host.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir pc board tmp
head -c 100000 /dev/urandom >"a package.deb"

# mock PATH: makes a script of standard input.
mock() {
    { echo '#!/bin/bash' && cat; } >"$1"
    chmod +x "$1"
}

# The board's PATH holds nothing that could change this machine.
ln -s "$(command -v cat)" "$(command -v mktemp)" "$(command -v rm)" board/
mock pc/ssh <<'END'
[ "$1" != -V ] || exit 0
[[ " $* " != *" -O exit "* ]] || exec rm connected
[ "${*: -2:1}" = me@board.invalid ] || exit 255
touch connected
PATH=$PWD/board TMPDIR=$PWD/tmp exec /bin/sh -c "${*: -1}"
END
mock board/id <<'END'
echo "${BOARD_UID:-1000}"
END
mock board/sudo <<'END'
printf 'sudo ' >>calls && exec "$@"
END
mock board/dpkg <<'END'
[ "$1" != --print-architecture ] || { echo arm64 && exit; }
echo "dpkg $1" >>calls && cat "${*: -1}" >received.deb && exit "${DPKG_STATUS:-0}"
END
mock board/centroidd <<'END'
echo "centroidd $*" >>calls && exit "${DOCTOR_STATUS:-0}"
END

# expect STATUS CALLS ARGUMENT...
expect() {
    local expected="$1: $2" status=0 outcome
    shift 2
    : >calls
    PATH=$work/pc:$PATH "$repository/cross/deploy.sh" "$@" </dev/null 2>log || status=$?
    outcome="$status: $(paste -sd ';' calls)"
    [ "$outcome" = "$expected" ] || die "deploy.sh $* gave '$outcome', not '$expected': $(cat log)"
    [ -z "$(ls tmp)" ] || die "deploy.sh $* left its copy on the board"
    [ ! -e connected ] || die "deploy.sh $* left its connection open"
}

usual=(me@board.invalid "a package.deb")
expect 0 "sudo dpkg --force-confold;sudo centroidd doctor" "${usual[@]}"
cmp "a package.deb" received.deb
BOARD_UID=0 expect 0 "dpkg --force-confold;centroidd doctor" "${usual[@]}"
DPKG_STATUS=1 expect 1 "sudo dpkg --force-confold" "${usual[@]}"
DOCTOR_STATUS=1 expect 1 "sudo dpkg --force-confold;sudo centroidd doctor" "${usual[@]}"
expect 1 "" unreachable.invalid "a package.deb"
expect 1 "" me@board.invalid absent.deb
expect 2 "" --help
say "deploy.sh does the right thing on a mock board"
