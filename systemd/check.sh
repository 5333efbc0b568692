#!/usr/bin/env bash
# Fails unless the units are confined, stay up, and suit systemd 229 and 237 with a GPU and a camera.
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/../cross/host.sh"

# Each line of a unit must match one of these. A directive joins them once it is known to work on both versions,
# or at worst to be ignored by 229, and to leave CUDA and V4L2 alone. These do not qualify:
#   PrivateDevices, DevicePolicy, DeviceAllow, ProtectClock  hide the GPU and the camera
#   MemoryDenyWriteExecute, ProcSubset, PrivateUsers         may break the GPU driver
#   SystemCallFilter with a @group or as an allow-list       kills the daemon where the group is unknown
#   SupplementaryGroups                                      fails on a board that lacks the group
#   RuntimeDirectory                                         takes the socket with it on a restart
#   CacheDirectory, StateDirectory, ReadWritePaths, StartLimitIntervalSec, ProtectSystem=strict  are not in 229
allowed=(
    '#.*' '' '\[(Unit|Service|Socket|Install)\]'
    '(Description|Documentation|Requires|After|WantedBy|Also)=.+'
    '(ExecStart|ExecReload|TimeoutStartSec|TimeoutStopSec|RestartSec)=.+'
    'SystemCallFilter=~[a-z0-9_ ]+' 'SystemCallErrorNumber=EPERM'
    '(LockPersonality|ProtectControlGroups|ProtectKernelModules|ProtectKernelTunables)=yes'
    '(RestrictNamespaces|RestrictRealtime|RemoveOnStop)=yes'
)
# And each of these must match a line.
required_of_log=(
    'Restart=always' 'RestartPreventExitStatus=2' 'StartLimitInterval=0' 'User=centroidd' 'UMask=0027'
    'Environment="OPTIONS=--max-size .+"' 'CapabilityBoundingSet=' 'NoNewPrivileges=yes' 'PrivateNetwork=yes'
    'RestrictAddressFamilies=AF_UNIX' 'PrivateTmp=yes' 'ProtectHome=yes' 'ProtectSystem=full'
    'SystemCallArchitectures=native'
)
required_of_service=(
    'Type=notify' 'WatchdogSec=[1-9][0-9]*' 'Restart=always' 'RestartPreventExitStatus=2' 'StartLimitInterval=0'
    'User=centroidd' 'Environment=CUDA_CACHE_PATH=/var/cache/centroidd .*' 'ReadWriteDirectories=/etc/centroidd'
    'CapabilityBoundingSet=' 'NoNewPrivileges=yes' 'PrivateNetwork=yes' 'RestrictAddressFamilies=AF_UNIX'
    'PrivateTmp=yes' 'ProtectHome=yes' 'ProtectSystem=full' 'SystemCallArchitectures=native'
)
required_of_socket=('SocketUser=centroidd' 'SocketGroup=centroidd' 'SocketMode=0660' 'TriggerLimitIntervalSec=0')
# A bridge uses neither the camera nor the GPU, and its groups are on every board.
required_of_bridge=(
    'Restart=always' 'RestartPreventExitStatus=2' 'StartLimitInterval=0' 'User=centroidd-bridge'
    'CapabilityBoundingSet=' 'NoNewPrivileges=yes' 'MemoryDenyWriteExecute=yes'
    'PrivateTmp=yes' 'ProtectHome=yes' 'ProtectSystem=full' 'SystemCallArchitectures=native'
)

# hold UNIT REQUIRED...
hold() {
    local unit=$1 pattern
    shift
    for pattern; do
        grep -Eqx -- "$pattern" "$unit" || die "${unit##*/} lacks $pattern"
    done
    ! grep -Evx -f <(printf '%s\n' "${allowed[@]}" "$@") "$unit" >&2 ||
        die "${unit##*/} has the lines above, which are not known to be safe on every board"
}

units=$(mktemp -d)
trap 'rm -rf "$units"' EXIT
"$repository/systemd/write-units.sh" "$units"

hold "$units/centroidd.service" "${required_of_service[@]}" 'Requires=centroidd\.socket'
hold "$units/centroidd@.service" "${required_of_service[@]}" 'Requires=centroidd@%i\.socket' 'ExecStart=.*/%i\.toml'
hold "$units/centroidd-log.service" "${required_of_log[@]}" 'ExecStart=.*/centroidd\.db .*/centroidd\.sock .*'
hold "$units/centroidd-log@.service" "${required_of_log[@]}" 'ExecStart=.*/%i\.db .*/%i\.sock .*'
hold "$units/centroidd.socket" "${required_of_socket[@]}" 'ListenStream=/run/centroidd/centroidd\.sock'
hold "$units/centroidd@.socket" "${required_of_socket[@]}" 'ListenStream=/run/centroidd/%i\.sock'

hold_bridge() { hold "$units/centroidd-$1@.service" "${required_of_bridge[@]}" 'Type=notify' "ExecStart=.* bridge $1" "${@:2}"; }
internet='RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6'
no_devices=('SupplementaryGroups=centroidd' 'PrivateDevices=yes')
hold_bridge osc "$internet" "${no_devices[@]}"
hold_bridge nt4 "$internet" "${no_devices[@]}"
hold_bridge ros2 'RestrictAddressFamilies=AF_UNIX AF_INET AF_NETLINK' "${no_devices[@]}"
hold_bridge mavlink "$internet" 'SupplementaryGroups=centroidd dialout'
hold_bridge mqtt "$internet" "${no_devices[@]}" 'Environment=CENTROIDD_BOOKMARK=/var/lib/centroidd-bridge/.*'
# Its clients connect again by themselves, so its socket may go with it.
hold "$units/centroidd-triangulate.service" "${required_of_bridge[@]}" "$internet" 'PrivateDevices=yes' \
    'Group=centroidd' 'UMask=0117' 'RuntimeDirectory=centroidd-rig' 'Environment="OPTIONS="'
say "The units use only what is safe on systemd 229 and 237"
