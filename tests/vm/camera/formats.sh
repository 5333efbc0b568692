# shellcheck shell=dash
# Known frames in every format. vivid loops what is played into its output, /dev/video1, back to its camera.

# load_loop PLANAR: 1 is single-planar, 2 multi-planar.
load_loop() {
    load_vivid node_types=0x101 num_inputs=1 input_types=3 num_outputs=1 output_types=1 \
        ccs_cap_mode=0 ccs_out_mode=0 "multiplanar=$1"
    for node in 0 1; do v4l2-ctl --device $node --set-dv-bt-timings index=0 >/dev/null; done
    v4l2-ctl --set-ctrl loop_video=1,osd_text_mode=2
}

# offered IS_SUPPORTED: vivid's formats, as centroidd lists them.
offered() { centroidd cameras --json | grep -o "\"format\":\"[^\"]*\",\"supported\":$1" | cut -d '"' -f 4 | sort -u; }

play() {
    local bytes
    v4l2-ctl --device 1 --set-fmt-video-out "width=640,height=480,field=none,pixelformat=$(printf %-4s "$1")"
    # v4l2-ctl reads whole buffers, and vivid makes some longer than their frame.
    bytes=$(v4l2-ctl --device 1 --get-fmt-video-out | awk '/Size Image/ { sum += $NF } END { print sum }')
    cp "/share/frames/$1.raw" /tmp/frame
    truncate -s "$bytes" /tmp/frame
    background v4l2-ctl --device 1 --stream-out-mmap --stream-from /tmp/frame --stream-loop >/dev/null 2>&1
}

# Until the output has started, vivid shows noise.
sees_known_frame() { read_frames 1 | grep -F '"found":1,' | grep -Fq "\"moments\":$(cat "/share/frames/$1.json")"; }

# captures FORMAT IO STRIDE_ALIGN
captures() {
    play "$1"
    start_daemon "source.format=\"$1\"" "source.io=$2" "source.stride_align=$3" class.shape.weighting=intensity
    eventually sees_known_frame "$1"
    grep -iq "$1 640x480.*, $2$" /tmp/daemon.log
    [ $(($(sed -n 's/.*stride \([0-9]*\).*/\1/p' /tmp/daemon.log) % $3)) = 0 ]
}

# check_formats PLANAR IO ROWS FORMAT...: no row of 640 pixels is a multiple of 448 bytes.
check_formats() {
    local planar="$1" io="$2" rows="$3" align=1 format
    [ "$rows" = plain ] || align=448
    shift 3
    for format; do
        check "$format, $planar, $io, $rows rows" captures "$format" "$io" "$align"
    done
}

# Every format goes through both interfaces and both kinds of memory. The other pairings get one of each layout.
load_loop 1
# shellcheck disable=SC2046 # a list of words
check_formats single-planar mmap plain $(offered true)
check_formats single-planar userptr padded Y10 NV12 YV12
load_loop 2
# shellcheck disable=SC2046 # a list of words
check_formats multi-planar userptr padded $(offered true)
check_formats multi-planar mmap padded YUYV NM12 YM21

every_frame_is_played() { [ "$(offered true)" = "$(cd /share/frames && printf '%s\n' *.raw | cut -d . -f 1)" ]; }
check "the supported formats are those with known frames" every_frame_is_played

others_are_refused() {
    [ "$(offered false | wc -l)" -gt 40 ]
    for format in $(offered false); do
        exits_with 2 centroidd run --socket "${socket:?}" --set "source.format=\"$format\"" 2>/tmp/refusal
        contains "$(cat /tmp/refusal)" "source.format must be one of GREY"
    done
}
check "every other format is refused, with a list of those that work" others_are_refused
