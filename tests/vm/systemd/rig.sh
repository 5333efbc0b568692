# shellcheck shell=dash
# Ways to look at the service and to act on it.

export config=/etc/centroidd/centroidd.toml socket=/run/centroidd/centroidd.sock

# The guest's packages were only unpacked, so dpkg does not know of them.
dpkg() { command dpkg --ignore-depends=libc6,passwd "$@"; }

# property NAME [UNIT]
property() { systemctl show --value --property "$1" "${2:-centroidd.service}"; }

# has_property NAME VALUE
has_property() { [ "$(property "$1")" = "$2" ]; }

# property_differs NAME VALUE
property_differs() { [ "$(property "$1")" != "$2" ]; }

status_line_has() { property StatusText | grep -q -- "$1"; }

# frame_has TEXT [SOCKET]
frame_has() { timeout 180 centroidd watch --json --count 1 ${2:+--socket "$2"} | grep -Fq -- "$1"; }

# logged TEXT [PRIORITY]
logged() { journalctl --unit centroidd.service --output cat --priority "${2:-debug}" | grep -Fq -- "$1"; }

# Differs for a socket that was made again.
socket_identity() { stat --format '%i %y' "$socket"; }

# as USER COMMAND...
as() {
    local user="$1"
    shift
    setpriv --reuid "$user" --regid "$(id -g "$user")" --init-groups "$@"
}

# equal ACTUAL EXPECTED
equal() { [ "$1" = "$2" ] || fail "expected $2, not $1"; }
