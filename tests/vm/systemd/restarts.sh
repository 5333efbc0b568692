# shellcheck shell=dash
# What systemd restarts, and what it leaves alone.

waits_for_camera() {
    local process
    process=$(property MainPID)
    echo vivid.0 >/sys/bus/platform/drivers/vivid/unbind
    eventually status_line_has '^lost'
    for _ in 1 2; do eventually property_differs WatchdogTimestampMonotonic "$(property WatchdogTimestampMonotonic)"; done
    echo vivid.0 >/sys/bus/platform/drivers/vivid/bind
    eventually status_line_has '^streaming'
    has_property MainPID "$process"
}
check "the watchdog is fed while the camera is unplugged" waits_for_camera

watchdog_restarts() {
    local process
    process=$(property MainPID)
    kill -STOP "$process"
    eventually property_differs MainPID "$process"
    eventually frame_has '"type":"frame"'
    eventually logged "Watchdog timeout"
}
check "the watchdog restarts a daemon that hangs" watchdog_restarts

drop_in=/run/systemd/system/centroidd.service.d

remove_drop_in() {
    journalctl --unit centroidd.service --output cat --lines 15
    rm -r "$drop_in"
    systemctl daemon-reload
}

runs_without_fault() {
    local environment
    environment=$(tr '\0' ' ' <"/proc/$(property MainPID)/environ") || return 1
    case $environment in *STAND_IN_FAIL_AT*) return 1 ;; esac
    echo "$environment" | grep -q /share/stand-in
}

restarts_after_gpu_fault() {
    local before
    before=$(socket_identity)
    mkdir "$drop_in"
    trap remove_drop_in EXIT
    # A GPU that is emulated on an emulated CPU is too slow for whole frames, or for the watchdog.
    centroidd set --save 'detect.roi=[0,0,32,32]'
    printf '%s\n' '[Service]' Environment=LD_LIBRARY_PATH=/share/stand-in EnvironmentFile=/run/fault WatchdogSec=0 \
        >"$drop_in/gpu.conf"
    echo STAND_IN_FAIL_AT=70 >/run/fault
    systemctl daemon-reload
    systemctl restart centroidd.service
    eventually property_differs NRestarts 0
    eventually logged "failed with CUDA error 700" err
    eventually logged "status=1/FAILURE"

    : >/run/fault
    eventually runs_without_fault
    eventually frame_has '"type":"frame"'
    contains "$(centroidd status --json)" '"backend":"cuda"'
    equal "$(socket_identity)" "$before"
}
check "a sticky CUDA error restarts the daemon, and the socket is kept" restarts_after_gpu_fault

does_not_loop() {
    local before
    echo 'misspelt = 1' >>"${config:?}"
    exits_with 1 systemctl restart centroidd.service
    before=$(property ExecMainStartTimestampMonotonic)
    # A client left in the socket's queue would start the service for ever.
    exits_with 1 timeout 30 centroidd status
    eventually property_differs ExecMainStartTimestampMonotonic "$before"
    eventually has_property ActiveState failed
    before=$(property ExecMainStartTimestampMonotonic)
    # Three times RestartSec.
    sleep 3
    has_property ExecMainStartTimestampMonotonic "$before"
    has_property ActiveState failed
    has_property ExecMainStatus 2

    sed -i '/^misspelt/d' "$config"
    eventually frame_has '"type":"frame"'
}
check "a bad configuration starts no loop, even with a client, and the socket is kept" does_not_loop
