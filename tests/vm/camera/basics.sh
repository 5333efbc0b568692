# shellcheck shell=dash
# Finding the camera, setting it up, and reading its frames through each back end.

reads_square() {
    load_webcam
    film_square
    sees_square
    logged "GREY 640x480 at 25 fps, stride 640, USERPTR"
    status_has '"fps":25.0'
    stop_daemon
}
check "a client reads the square's centroid" reads_square

no_settings() {
    load_webcam vid_cap_nr=3 meta_cap_nr=0
    start_daemon
    contains "$(read_frames 1)" '"width":640,"height":360'
    logged "vivid (/dev/video3)"
}
check "with no settings it takes the first camera as it is" no_settings

# on_stand_in CAPABILITY IS_INTEGRATED MEMORY
on_stand_in() {
    load_webcam
    export LD_LIBRARY_PATH=/share/stand-in STAND_IN_CAPABILITY="$1" STAND_IN_INTEGRATED="$2"
    film_square compute.backend=cuda
    [ "$(read_frames 3 | grep -Fc "${square:?}")" = 3 ]
    status_has '"backend":"cuda"'
    logged "$3"
    stop_daemon
}
check "stand-in CUDA driver as a Nano: one copy into the pinned ring" on_stand_in 53 1 MMAP
check "stand-in CUDA driver as a Xavier: straight into the pinned ring" on_stand_in 72 1 USERPTR

listing() {
    load_webcam
    mkdir -p /dev/v4l/by-id
    ln -sf ../../video0 /dev/v4l/by-id/vivid-video-index0
    film_square source.input=/dev/v4l/by-id/vivid-video-index0
    sees_square
    centroidd cameras | tee /share/cameras.txt >/tmp/table
    grep -Eq '^ +640x480 +25 15 12.5 10 5 4 2 1 fps$' /tmp/table
    grep -Eq '^ +osd_text_mode +2 +0 +0: All, 1: Counters Only, 2: None$' /tmp/table
    centroidd cameras --json >/tmp/json
    [ -c /dev/video1 ]
    [ "$(wc -l </tmp/json)" = 1 ] || fail "the metadata node is listed"
    contains "$(cat /tmp/json)" '{"path":"/dev/video0","stable_paths":["/dev/v4l/by-id/vivid-video-index0"],'
    rm -r /dev/v4l
}
check "cameras lists paths, modes and controls while the daemon streams" listing

controls() {
    load_webcam
    film_square source.controls.integer_64_bits=-5000000000 source.controls.gain=7 source.controls.integer_menu=7 \
        source.controls.bitmask=0x80000010 source.controls.saturation=999
    sees_square
    logged "the control saturation is 255, not 999"
    [ "$(grep -c "the control" /tmp/daemon.log)" = 1 ]
    v4l2-ctl --get-ctrl integer_64_bits,gain,gain_automatic,integer_menu >/tmp/values
    for value in "integer_64_bits: -5000000000" "gain: 7" "gain_automatic: 0" "integer_menu: 7"; do
        contains "$(cat /tmp/values)" "$value"
    done
}
check "controls of every kind are set, and a clamped one is reported" controls

replaced_mode() {
    load_webcam
    start_daemon source.format=MJPG source.width=650 source.height=480 source.fps=120
    contains "$(read_frames 1)" '"width":640,"height":480'
    logged "asked for MJPG 650x480 at 120 fps, but the camera gives YUYV 640x480 at 25 fps. It offers YUYV UYVY"
}
check "a replaced mode is reported with what the camera offers" replaced_mode

two_daemons() {
    load_webcam
    film_square
    sees_square
    first=${daemon:?} socket=${socket:?}.second
    film_square
    eventually status_has '"waiting".*another program is using the camera'
    kill -TERM "$first"
    sees_square
}
check "a busy camera is waited for" two_daemons

no_permission() {
    load_webcam
    chmod 600 /dev/video0
    mkdir -p /etc
    echo nobody:x:65534:65534::/:/bin/sh >/etc/passwd
    contains "$(su nobody -c "centroidd cameras")" "/dev/video0: cannot open it: permission denied; add the user"
}
check "cameras explains a node that it may not open" no_permission
