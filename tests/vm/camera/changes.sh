# shellcheck shell=dash
# Changing a camera's settings while the daemon runs.

change() { centroidd set --socket "${socket:?}" "$@"; }

live_controls() {
    load_webcam
    film_square
    sees_square
    change source.controls.show_square=false
    eventually status_has '"found":0'
    contains "$(change source.controls.saturation=999 2>&1)" "the control saturation is 255, not 999"
    exits_with 2 change source.controls.show_square=true source.controls.no_such_thing=1
    contains "$(v4l2-ctl --get-ctrl show_square)" "show_square: 0"
    [ "$(grep -c USERPTR /tmp/daemon.log)" = 1 ] || fail "the stream was started again"
}
check "controls change without a restart, all or none" live_controls

live_mode() {
    load_webcam
    film_square
    sees_square
    exits_with 2 change source.width=320 source.height=180 'detect.roi=[400,0,9,9]'
    sees_square
    change source.format=YUYV source.width=1280 source.height=720
    contains "$(read_frames 1)" '"x":639.5,"y":359.5,'
}
check "the mode changes live, and comes back if the change fails" live_mode
