#!/usr/bin/env bash
# bridges.sh BINARY: times each bridge against its real peer, in a network of their own.
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/../cross/host.sh"

PATH=$PATH:/usr/sbin
need_apt mosquitto sh -c 'mosquitto -h | grep "mosquitto version"'
need_apt iproute2 ip -V
need_pip "pyntcore cyclonedds" imports ntcore cyclonedds.domain
as_root unshare --net env PATH="$PATH" sh -c 'ip link set lo up && exec "$@"' sh \
    "$python_prefix/bin/python" -B "$repository/bench/bridges.py" "${1:?usage: bridges.sh BINARY}"
