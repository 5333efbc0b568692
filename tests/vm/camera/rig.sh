# shellcheck shell=dash
# The camera, the daemon and a client, for use inside a check. What they start ends with the check.

socket=/tmp/centroidd.sock
square='"x":319.5,"y":239.5,"area":65536,"bbox":[192,112,256,256]'
started=

# background COMMAND...
background() {
    "$@" &
    started="$! $started"
    trap clean_up EXIT
}

clean_up() {
    local process
    for process in $started; do
        kill -KILL "$process" 2>/dev/null || true
        wait "$process" 2>/dev/null || true
    done
    cat /tmp/daemon.log
}

# load_vivid PARAMETER...
load_vivid() {
    [ ! -d /sys/module/vivid ] || rmmod vivid
    modprobe vivid "$@"
}

# load_webcam [PARAMETER...]: a webcam and its metadata node.
load_webcam() { load_vivid node_types=0x20001 num_inputs=1 input_types=0 "$@"; }

unplug() { echo vivid.0 >/sys/bus/platform/drivers/vivid/unbind; }

plug_in() { echo vivid.0 >/sys/bus/platform/drivers/vivid/bind; }

# start_daemon KEY=VALUE...: unless told otherwise, it does not take a slow guest for a stalled camera.
start_daemon() {
    local setting
    for setting; do
        set -- "$@" --set "$setting"
        shift
    done
    rm -f "$socket"
    background centroidd run --socket "$socket" --set "source.stall_ms=${stall_ms:-30000}" "$@" 2>/tmp/daemon.log
    daemon=$!
    eventually status_has '"version"'
}

stop_daemon() {
    kill -TERM "$daemon"
    wait "$daemon"
}

# film_square [KEY=VALUE...]: the daemon itself sets the controls that make vivid draw a white square on black.
film_square() {
    start_daemon source.format=GREY source.width=640 source.height=480 source.fps=25 \
        'source.controls={test_pattern="100% Black",osd_text_mode="none",show_square=true}' "$@"
}

# read_frames COUNT
read_frames() { timeout 180 centroidd watch --json --count "$1" --socket "$socket"; }

sees_square() { contains "$(read_frames 1)" "$square"; }

status() { centroidd status --json --socket "$socket" 2>/dev/null || true; }

# status_has PATTERN
status_has() { status | grep -Eq "$1"; }

logged() { contains "$(cat /tmp/daemon.log)" "$1"; }
