//! A USB camera's controls.

use super::models::webcam;
use super::script::Deafness;
use super::*;
use v4l::v4l_sys::{V4L2_CID_EXPOSURE_ABSOLUTE as EXPOSURE, V4L2_CID_EXPOSURE_AUTO as AUTO, V4L2_CID_GAIN as GAIN};

fn sensor<const N: usize>(camera: &Scripted, ids: [u32; N]) -> [Option<i64>; N] {
    ids.map(|id| camera.script().sensor.get(&id).copied())
}

#[test]
fn exposure_is_set_under_any_name_after_its_automatic_mode_is_off() {
    for toml in [
        "controls.exposure_absolute = 50",
        "controls.exposure_time_absolute = 50",
        "controls.0x009a0902 = 50",
        "controls = { auto_exposure = 'manual', 'Exposure (Absolute)' = 50 }",
        "controls = { exposure_auto = 'Manual Mode', exposure_absolute = 50 }",
    ] {
        let (mut bench, camera) = Bench::with(webcam(USB), toml);
        bench.frame();
        assert_eq!(sensor(&camera, [AUTO, EXPOSURE]), [Some(1), Some(50)], "{toml}");
        assert_eq!(bench.log().lines().count(), 1, "{}", bench.log());
    }
}

#[test]
fn what_the_camera_does_not_take_is_reported_and_frames_flow() {
    for (controls, expected) in [
        ("gain = 4294967300", "the control gain is 100, not 4294967300: it goes from 0 to 100 in steps of 4"),
        ("gain = 10", "the control gain is 8, not 10"),
        ("gain = 'high'", "the control gain must be a number from 0 to 100"),
        ("gian = 1", "the camera has no control gian; did you mean gain?"),
        ("zoom = 1", "the camera has no control zoom; `centroidd cameras` lists"),
        ("privacy = true", "the control privacy is read-only"),
        ("auto_exposure = 0", "must be one of 1 (Manual Mode), 3 (Aperture Priority Mode)"),
        ("auto_exposure = 3, exposure_absolute = 9", "cannot set the control exposure_absolute to 9"),
    ] {
        let (mut bench, _) = Bench::with(webcam(USB), &format!("controls = {{ {controls} }}"));
        bench.frame();
        assert_says(&bench.log(), expected);
    }
}

#[test]
fn a_live_change_loses_no_frame_and_outlasts_a_reconnect() {
    let (mut bench, camera) = Bench::with(webcam(USB), "controls.gain = 40");
    bench.frame();
    let controls = bench.source.controls().unwrap();
    assert!(controls.set(&settings("controls = { gain = 40, exposure_absolute = 7 }").controls).unwrap().is_empty());
    assert!(matches!(bench.event(), Event::Frame(_)));
    assert_eq!((sensor(&camera, [EXPOSURE]), camera.script().streams), ([Some(7)], 1));
    assert_eq!(controls.list()[2].value, Some(7));

    bench.machine.unplug(0);
    bench.idle_for(1);
    assert!(controls.list().is_empty());
    let camera = bench.machine.plug(0, webcam(USB));
    bench.frame();
    assert_eq!(sensor(&camera, [GAIN, AUTO, EXPOSURE]), [Some(40), Some(1), Some(7)]);
}

#[test]
fn a_bad_live_change_changes_nothing() {
    let (mut bench, camera) = Bench::with(webcam(USB), "");
    bench.frame();
    let refusal = bench.source.controls().unwrap().set(&settings("controls = { gain = 8, zoom = 2 }").controls);
    assert_says(&refusal.unwrap_err().to_string(), "no control zoom");
    assert_eq!(sensor(&camera, [GAIN]), [None]);
}

#[test]
fn a_control_that_is_no_longer_set_goes_back_with_its_automatic_mode() {
    let (mut bench, camera) = Bench::with(webcam(USB), "controls = { gain = 8, exposure_absolute = 7 }");
    bench.frame();
    assert!(bench.source.controls().unwrap().set(&settings("controls.gain = 8").controls).unwrap().is_empty());
    assert_eq!(sensor(&camera, [GAIN, AUTO, EXPOSURE]), [Some(8), Some(3), Some(250)]);
}

#[test]
fn a_camera_that_ignores_its_exposure_at_first_gets_it_after_the_first_frame() {
    for deafness in [Deafness::UntilStreaming, Deafness::UntilToggled] {
        let (mut bench, camera) = Bench::with(Script { deafness, ..webcam(USB) }, "controls.exposure_absolute = 3");
        bench.frame();
        assert_eq!(sensor(&camera, [EXPOSURE]), [None]);
        bench.frame();
        assert_eq!(sensor(&camera, [AUTO, EXPOSURE]), [Some(1), Some(3)], "{deafness:?}");
        assert_eq!(bench.log().lines().count(), 1, "{}", bench.log());
    }
}

#[test]
fn automatic_exposure_stays_off_where_no_exposure_would_undo_its_work() {
    let script = Script { deafness: Deafness::UntilToggled, ..webcam(USB) };
    let (mut bench, camera) = Bench::with(script, "controls.auto_exposure = 'manual'");
    bench.settle();
    assert_eq!(camera.script().deafness, Deafness::UntilToggled);
}
