# shellcheck shell=dash
# Each fault that vivid can inject. One client listens throughout, and must see every frame accounted for.

listen() {
    background centroidd watch --json --socket "${socket:?}" >/tmp/heard 2>&1
    eventually status_has '"subscribers":1'
}

inject() { v4l2-ctl --set-ctrl "$1"; }

# heard_in_order PATTERN...: the client has received lines that match, in this order.
heard_in_order() { tr '\n' ' ' </tmp/heard | grep -Eq "$(printf '%s.*' "$@")"; }

# Every frame shows the square, follows from the one before, and has a latency that is no clock's error.
frames_are_sound() {
    awk -v square="${square:?}" '
        function field(name) { return substr($0, index($0, "\"" name "\":") + length(name) + 3) + 0 }
        !/"type":"frame".*}$/ { next }
        !index($0, square) { print "no square: " $0; exit 1 }
        frames && field("seq") != seq + 1 + field("dropped") + field("skipped") { print "miscounted: " $0; exit 1 }
        frames && field("t_us") <= t_us || field("latency_us") > 20e6 { print "mistimed: " $0; exit 1 }
        { frames++; seq = field("seq"); t_us = field("t_us") }
        END { if (!frames) exit 1 }
    ' /tmp/heard
}

# survives IO FAULT...: runs FAULT on a streaming camera, which must then give frames again.
survives() {
    load_webcam
    film_square "source.io=$1"
    shift
    listen
    eventually heard_in_order '"frame"'
    "$@"
    sees_square
    frames_are_sound
    stop_daemon
}

recovers_from() { eventually heard_in_order "source $1" "source streaming" '"frame"'; }

gaps() {
    inject percentage_of_dropped_buffers=50
    eventually status_has '"driver":[1-9][0-9]'
    eventually heard_in_order '"dropped":[1-9]'
}

flagged_frame() {
    inject inject_v4l2_buf_flag_error=1
    eventually status_has '"corrupt":1[,}]'
    logged "the driver flagged it as bad"
}

impatiently() {
    export stall_ms=1000
    "$@"
}

stall() {
    inject percentage_of_dropped_buffers=100
    eventually status_has '"state":"stalled"'
    exits_with 1 centroidd status --socket "$socket"
    sleep 3
    inject percentage_of_dropped_buffers=0
    recovers_from "stalled.*no frames are coming"
}

# fatal_error [CONTROL]: the stream fails, and with CONTROL so does a step of the next start.
fatal_error() {
    inject "${1:+$1=1,}inject_fatal_streaming_error=1"
    # Whichever of DQBUF and QBUF comes next meets the error.
    recovers_from "stalled.*cannot (read a frame|queue a buffer): Input/output error${2:+.*$2}"
}

refused_buffer() {
    inject inject_vidioc_qbuf_error=1
    recovers_from "stalled.*cannot queue a buffer"
}

disconnection() {
    # The control's own ioctl is the last that this node answers.
    inject disconnect=1 || true
    recovers_from lost
}

replugged() {
    unplug
    eventually status_has '"state":"lost"'
    plug_in
    recovers_from lost
}

renumbered() {
    unplug
    eventually status_has '"state":"lost"'
    load_webcam vid_cap_nr=7
    recovers_from lost
    logged "vivid (/dev/video7)"
}

for io in userptr mmap; do
    check "$io: gaps in the sequence are counted" survives $io gaps
    check "$io: a flagged frame is dropped and counted" survives $io flagged_frame
    check "$io: a stall" impatiently survives $io stall
    check "$io: EIO" survives $io fatal_error
    check "$io: EIO, then REQBUFS fails" survives $io fatal_error inject_vidioc_reqbufs_error "cannot get buffers"
    check "$io: EIO, then STREAMON fails" survives $io fatal_error inject_vidioc_streamon_error "cannot start"
    check "$io: QBUF fails" survives $io refused_buffer
    check "$io: ENODEV" survives $io disconnection
    check "$io: unplugged and plugged in, with its controls set again" survives $io replugged
    check "$io: back under another number" survives $io renumbered
done

flapping() {
    for round in 1 2 3 4 5 6 7 8; do
        inject inject_fatal_streaming_error=1
        eventually has_resumed $round
    done
    # Each of the two wordings has an allowance of its own.
    [ "$(grep -o "cannot [a-z ]*: Input/output error" /tmp/daemon.log | sort | uniq -c | awk '{ print $1 }' |
        sort -n | tail -n 1)" = 3 ]
    # Three lines of start-up, and three each for the mode, the stream and the two wordings.
    [ "$(wc -l </tmp/daemon.log)" -le 15 ]
}

# has_resumed TIMES
has_resumed() { [ "$(sed -n '/source stalled/,$p' /tmp/heard | grep -c "source streaming")" -ge "$1" ]; }

check "a camera that keeps failing does not flood the log" survives auto flapping

absent_at_start() {
    load_webcam
    unplug
    film_square source.input=/dev/video0
    listen
    eventually status_has '"waiting".*/dev/video0 is not connected'
    plug_in
    eventually heard_in_order "source streaming" '"frame"'
    frames_are_sound
}
check "a camera that is absent at the start" absent_at_start

userptr_refused() {
    load_webcam
    inject inject_vidioc_qbuf_error=1
    film_square
    sees_square
    logged "MMAP"
}
check "MMAP stands in when USERPTR is refused" userptr_refused

# vivid starts 128 frames before the wrap.
sequence_wrap() {
    load_webcam
    inject wrap_sequence_number=1
    film_square
    listen
    eventually heard_in_order '"seq":(1[4-9][0-9]|[2-9][0-9][0-9]),'
    frames_are_sound
    status_has '"captured":[0-9]{3,4},'
}
check "the sequence number wraps" sequence_wrap

# false_clock WRAP: the clock of vivid jumps to just before that wrap, yet still claims to be monotonic.
false_clock() {
    load_webcam
    film_square "source.controls.wrap_timestamp=$1"
    listen
    eventually heard_in_order '"seq":[0-9][0-9]'
    frames_are_sound
    status_has '"clock":"arrival"'
}
check "timestamps at the end of 64 bits" false_clock "64 Bit"
check "timestamps at the end of 32 bits" false_clock "32 Bit"

true_clock() {
    load_webcam
    film_square 'source.controls.timestamp_source="Start of Exposure"'
    eventually status_has '"clock":"driver"'
}
check "true timestamps are used" true_clock
