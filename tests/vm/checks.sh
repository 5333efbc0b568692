# shellcheck shell=dash
# Runs and counts a scenario's checks, in the guest. Source it.

only=$(cat /share/only)

is_chosen() { echo "$1" | grep -Eq -- "$only"; }

# check NAME COMMAND...: runs COMMAND in a subshell that stops at the first failure, whose output is then shown.
check() {
    local name="$1" status
    shift
    is_chosen "$name" || return 0
    (
        set -e
        "$@"
    ) >/tmp/check.log 2>&1
    status=$?
    if [ "$status" = 0 ]; then
        echo "ok     $name" | tee -a /share/results
    else
        echo "FAILED $name" | tee -a /share/results
        tail -n 30 /tmp/check.log | cut -c 1-600 | sed 's/^/    /'
    fi
}

fail() {
    echo "$*" >&2
    exit 1
}

# eventually COMMAND...: repeats COMMAND until it succeeds. The limit is there to end a hang, not to time anything.
eventually() {
    local start now
    read -r start _ </proc/uptime
    until "$@"; do
        read -r now _ </proc/uptime
        [ "${now%.*}" -lt $((${start%.*} + 180)) ] || fail "gave up waiting for: $*"
        sleep 0.1
    done
}

# contains TEXT PART
contains() {
    case $1 in
    *"$2"*) ;;
    *) fail "expected $2 in: $1" ;;
    esac
}

# exits_with STATUS COMMAND...
exits_with() {
    local expected="$1" status=0
    shift
    "$@" || status=$?
    [ "$status" = "$expected" ] || fail "$* exited with $status, not $expected"
}
