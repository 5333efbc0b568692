#!/usr/bin/env bash
# deploy.sh [USER@]BOARD [PACKAGE]: installs or upgrades centroidd over SSH, and runs `centroidd doctor` there.
#
# Without PACKAGE it builds the one that the board needs. Ports and keys belong in ~/.ssh/config.
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/host.sh"

board=${1:-} package=${2:-}
if [[ -z $board || $board == -* || $# -gt 2 ]]; then
    say "usage: deploy.sh [USER@]BOARD [PACKAGE]"
    exit 2
fi
[ -z "$package" ] || [ -f "$package" ] || die "there is no package at $package"
need_apt openssh-client ssh -V

# One connection serves every step and outlasts the build, so that SSH asks for a password once.
connection=$(mktemp -d)
options=(-o ControlMaster=auto -o "ControlPath=$connection/ssh" -o ControlPersist=1h)
trap 'ssh "${options[@]}" -O exit -- "$board" 2>/dev/null || true; rm -rf "$connection"' EXIT

# on_board COMMAND [SSH OPTION...]
on_board() { ssh "${options[@]}" "${@:2}" -- "$board" "$1"; }

architecture=$(on_board 'dpkg --print-architecture' -n) || die "cannot run dpkg on $board"
[ -n "$package" ] || package=$("$repository/cross/package.sh" "$architecture")

say "Installing ${package##*/} on $board"
copy=$(on_board 'mktemp --suffix .deb' -n)
on_board "cat >'$copy'" <"$package"
# A terminal lets sudo ask for its password. A configuration that was changed on the board is kept.
terminal=()
[ ! -t 0 ] || terminal=(-t)
on_board "trap \"rm -f '$copy'\" EXIT; [ \$(id -u) = 0 ] && sudo= || sudo=sudo
    \$sudo dpkg --force-confold --force-confdef --install '$copy' && \$sudo centroidd doctor" "${terminal[@]}"
