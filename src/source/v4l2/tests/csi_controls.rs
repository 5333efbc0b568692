//! What reaches a CSI sensor, and what is done to the capture engine.

use super::models::{csi, csi_on};
use super::script::Mishap;
use super::tegra_video::{NANO, ORIN, TX2};
use super::*;
use crate::source::v4l2::{L4t, settable_controls};
use rustix::io::Errno;

const RELEASES: [L4t; 5] = [L4t(28, 1, 0), L4t(28, 2, 1), L4t(31, 1, 0), L4t(32, 7, 4), L4t(36, 4, 0)];

#[test]
fn gain_exposure_and_rate_reach_the_sensor_in_every_stream_of_every_release() {
    for l4t in RELEASES {
        let script = csi_on(l4t, "imx185", TX2, b"RG12");
        // 30 ms, which the last stream's frames had no room for.
        let (unit, exposure) = (script.unit(), script.unit() * 3 / 100 / 4 * 4 + 1);
        let toml = format!("width = 100; height = 60; fps = 30; controls = {{ gain = 170, exposure = {exposure} }}");
        let (mut bench, camera) = Bench::with(script, &toml);
        for _ in 0..2 {
            bench.settle();
            let sensor = ["gain", "exposure", "frame_rate"].map(|name| camera.script().in_sensor(name));
            assert_eq!((sensor, bench.source.describe().fps), ([170, exposure, 30 * unit], Some(30.0)), "{l4t}");
            camera.script().mishaps.push_back(Mishap::Fails(Errno::IO));
        }
        assert_eq!((bench.log().lines().count(), &*bench.losses), (1, &[][..]), "{}", bench.log());
    }
}

#[test]
fn a_sensor_that_counts_rows_gets_its_values_too() {
    let mut script = csi_on(L4t(28, 2, 1), "ov5693", TX2, b"BG10");
    for (control, name) in script.controls[2..].iter_mut().zip(["coarse_time", "frame_length"]) {
        (control.name, control.min, control.step) = (name.into(), 0, 1);
    }
    let (mut bench, camera) = Bench::with(script, "controls = { coarse_time = 0, frame_length = 2000 }");
    bench.settle();
    assert_eq!(["coarse_time", "frame_length"].map(|name| camera.script().in_sensor(name)), [0, 2000]);
}

#[test]
fn a_fixed_point_sensor_runs_at_its_modes_rate_with_an_exposure_that_shows_something() {
    for (toml, fps) in [("", 21.0), ("width = 100; height = 60; fps = 29.97", 30.0)] {
        let (mut bench, camera) = Bench::with(csi_on(L4t(28, 2, 1), "imx185", TX2, b"RG12"), toml);
        bench.settle();
        let share_of_frame = camera.script().in_sensor("exposure") as f64 / f64::from(1 << 22) * fps;
        assert!((share_of_frame - 0.5).abs() < 0.001, "{share_of_frame}");
        assert_eq!((camera.script().fps, bench.source.describe().fps), (fps, Some(fps)));
        assert_eq!(bench.log().lines().count(), 1, "{}", bench.log());
    }
}

#[test]
fn a_rate_is_understood_in_each_unit_that_drivers_use() {
    for unit in [1, 1000, 1_000_000, 1 << 22] {
        let mut script = csi_on(L4t(28, 2, 1), "vendor", TX2, b"RG12");
        let rate = &mut script.controls[3];
        (rate.min, rate.max, rate.step) = (unit * 3 / 2, 60 * unit, 1);
        let (mut bench, camera) = Bench::with(script, "fps = 20");
        bench.frame();
        assert_eq!((camera.script().value("frame_rate"), bench.source.describe().fps), (Some(20 * unit), Some(20.0)));
    }
}

#[test]
fn a_live_change_of_rate_is_reported_and_makes_room_for_the_exposure() {
    let (mut bench, camera) = Bench::with(csi("imx219", NANO, b"RG10"), "controls.exposure = 80000");
    bench.settle();
    assert_eq!(camera.script().in_sensor("exposure"), 1_000_000 / 21);
    bench.set("controls = { exposure = 80000, frame_rate = 10000000 }");
    bench.settle();
    assert_eq!((camera.script().in_sensor("exposure"), bench.source.describe().fps), (80000, Some(10.0)));
    assert_eq!((camera.script().streams, &*bench.losses), (1, &[][..]));
}

#[test]
fn controls_of_64_bits_are_written_and_overrule_the_presets() {
    let toml = "controls = { exposure = 5000000000, gain = 32, low_latency_mode = false }";
    let (mut bench, camera) = Bench::with(csi("imx219", ORIN, b"RG10"), toml);
    bench.settle();
    let values = ["exposure", "gain", "low_latency_mode"].map(|name| camera.script().value(name).unwrap());
    assert_eq!(values, [5_000_000_000, 32, 0]);
}

/// The scripted driver panics if one is written in mid-stream.
#[test]
fn the_capture_engine_changes_only_between_streams_and_goes_back_when_unset() {
    for (name, value, usual) in
        [("preferred_stride", 1024, 256), ("low_latency_mode", 0, 1), ("height_align", 16, 1), ("sensor_mode", 2, 1)]
    {
        let (mut bench, camera) = Bench::with(csi("imx219", NANO, b"RG10"), "width = 100; height = 60");
        bench.frame();
        for (toml, expected, streams) in [(&*format!("controls.{name} = {value}"), value, 2), ("", usual, 3)] {
            assert!(bench.set(toml).is_empty());
            bench.frame();
            let script = camera.script();
            assert_eq!((script.value(name), script.streams), (Some(expected), streams), "{name}");
        }
    }
}

#[test]
fn the_sensor_changes_without_a_restart_and_the_list_tells_the_two_apart() {
    for l4t in RELEASES {
        let (mut bench, camera) = Bench::with(csi_on(l4t, "imx219", TX2, b"RG10"), "");
        bench.settle();
        bench.set("controls.gain = 100");
        bench.frame();
        let listed = settable_controls(&bench.source.controls().unwrap().list());
        let live: Vec<_> = listed.iter().filter(|it| !it.needs_restart).map(|it| &*it.name).collect();
        let script = camera.script();
        assert_eq!((live, listed.len()), (vec!["gain", "exposure", "frame_rate"], script.controls.len()));
        assert_eq!((script.in_sensor("gain"), script.streams), (100, 1), "{l4t}");
    }
}

#[test]
fn the_capture_engine_is_left_as_it_was_found() {
    for start_error in [None, Some(Errno::IO)] {
        let (mut bench, camera) = Bench::with(Script { start_error, ..csi("imx219", NANO, b"RG10") }, "fps = 120");
        let names = ["sensor_mode", "bypass_mode", "override_enable", "low_latency_mode", "preferred_stride"];
        let before = names.map(|name| camera.script().value(name));
        assert_eq!(matches!(bench.event(), Event::Frame(_)), start_error.is_none());
        drop(bench);
        assert_eq!(names.map(|name| camera.script().value(name)), before);
    }
}
