//! Choosing a mode, and listing what there is.

use super::models::{mode, webcam};
use super::*;
use crate::source::v4l2::list;
use rustix::io::Errno;
use serde_json::json;

#[test]
fn the_mode_is_raw_unless_only_mjpeg_reaches_the_rate() {
    for (toml, expected) in [
        ("", "YUYV 64x48 at 30 fps"),
        ("fps = 15", "YUYV 64x48 at 15 fps"),
        ("width = 128; height = 96", "YUYV 128x96 at 10 fps"),
        ("height = 96", "YUYV 128x96 at 10 fps"),
        ("width = 128; height = 96; fps = 29.97", "MJPG 128x96 at 30 fps"),
        ("fps = 60", "MJPG 128x96 at 60 fps"),
        ("format = 'mjpeg'", "MJPG 64x48 at 30 fps"),
    ] {
        let (mut bench, _) = Bench::with(webcam(USB), toml);
        bench.event();
        assert_says(bench.log().lines().next().unwrap(), &format!("Webcam (/dev/video0): {expected}"));
    }
}

#[test]
fn a_camera_left_in_an_unreadable_format_is_moved_to_a_readable_one() {
    let (mut bench, _) = Bench::with(Script { mode: 2, ..webcam(USB) }, "");
    assert_eq!(bench.frame().layout.to_string(), "128x96 8-bit YUYV");
}

#[test]
fn a_replaced_mode_is_used_and_reported_with_what_is_on_offer() {
    for (toml, expected) in [
        ("format = 'GREY'", "asked for GREY 64x48, but the camera gives YUYV 64x48 at 30 fps"),
        ("width = 120; height = 90", "asked for YUYV 120x90, but the camera gives YUYV 128x96 at 10 fps"),
        ("format = 'YUYV'; fps = 120", "asked for YUYV 64x48 at 120 fps, but the camera gives YUYV 64x48 at 30 fps"),
    ] {
        let (mut bench, _) = Bench::with(webcam(USB), toml);
        bench.frame();
        assert_says(&bench.log(), expected);
        assert_says(&bench.log(), "It offers YUYV: 64x48 (up to 30 fps), 128x96 (up to 10 fps); MJPG: 64x48");
    }
}

#[test]
fn a_camera_with_nothing_readable_says_what_it_has() {
    let (mut bench, _) = Bench::with(Script { modes: vec![mode(b"H264", 64, 48, &[30.0])], ..webcam(USB) }, "");
    assert_says(&bench.idle_for(1).1, "none of its formats can be read. It offers H264: 64x48");
}

#[test]
fn the_list_skips_metadata_nodes_and_explains_closed_ones() {
    let machine = Machine::default();
    let mut metadata = webcam(USB);
    metadata.capabilities.is_camera = false;
    machine.plug(0, webcam(USB)).script().values.insert(0x0098_0913, 44);
    machine.plug(1, metadata);
    machine.plug(2, Script { open_error: Some(Errno::ACCESS), ..webcam("usb-2") });

    let cameras = serde_json::to_value(list::cameras(&machine)).unwrap();
    let [open, closed] = &cameras.as_array().unwrap()[..] else { panic!("{cameras}") };
    assert_eq!(open["stable_paths"], json!([format!("/dev/v4l/by-path/{USB}")]));
    assert_eq!(
        open["modes"][0],
        json!({"format": "YUYV", "supported": true, "width": 64, "height": 48, "fps": [30.0, 15.0]})
    );
    assert_eq!(open["modes"][2]["supported"], false);
    let [gain, automatic, _, mode] = &open["controls"].as_array().unwrap()[..] else { panic!("{open}") };
    let expected = json!({
        "name": "gain", "kind": "integer", "min": 0, "max": 100, "step": 4, "default": 20, "value": 44,
        "active": true, "menu": [], "needs_restart": false,
    });
    assert_eq!(gain, &expected);
    assert_eq!([&automatic["kind"], &mode["kind"]], ["boolean", "menu"]);
    assert_eq!(mode["menu"][0], json!({"value": 1, "name": "Manual Mode"}));
    assert_says(closed["error"].as_str().unwrap(), "/dev/video2: cannot open it: permission denied; add the user");
}
