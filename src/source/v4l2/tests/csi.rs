//! Cameras on NVIDIA's CSI driver.

use super::models::{csi, csi_on};
use super::tegra_video::{NANO, ORIN, TX2, XAVIER};
use super::*;
use crate::backend::{Blob, ClassSettings, ComputeSettings, DetectSettings, Detections, Plan, cpu};
use crate::frame::{Format, Stamp};
use crate::ring::Frame;
use crate::source::v4l2::{Fourcc, L4t, Mode, list};

#[test]
fn a_sensor_that_argus_left_behind_streams_at_full_rate_with_padded_rows() {
    let (mut bench, camera) = Bench::with(csi("imx219", NANO, b"RG10"), "");
    let layout = bench.frame().layout;
    assert_eq!((layout.to_string().as_str(), layout.planes()[0].stride), ("200x120 10-bit Bayer RGGB", 512));
    assert_eq!(["frame_rate", "exposure"].map(|name| camera.script().in_sensor(name)), [21_000_000, 2495]);
    assert_eq!(camera.script().value("low_latency_mode"), Some(1));
    assert_eq!((bench.log().lines().count(), bench.source.describe().fps), (1, Some(21.0)));
}

#[test]
fn size_and_rate_choose_the_sensor_mode_unless_it_is_named() {
    for (toml, mode, fps) in [
        ("width = 100; height = 60", 1, 60.0),
        ("width = 100; height = 60; fps = 30", 1, 30.0),
        ("width = 100; height = 60; fps = 90", 2, 90.0),
        ("fps = 120", 2, 120.0),
        ("controls.sensor_mode = 2", 2, 120.0),
    ] {
        let (mut bench, camera) = Bench::with(csi("imx219", TX2, b"RG10"), toml);
        assert_eq!(bench.frame().layout.width(), 100, "{toml}");
        assert_eq!((camera.script().mode, bench.source.describe().fps), (mode, Some(fps)), "{toml}");
        assert_eq!(bench.log().lines().count(), 1, "{}", bench.log());
    }
}

#[test]
fn a_mono_sensor_is_grey_whatever_it_claims() {
    for (sensor, toml) in [("ov9281", ""), ("imx296", "mono = true")] {
        let (mut bench, _) = Bench::with(csi(sensor, NANO, b"BG10"), toml);
        assert_eq!(bench.frame().layout.format(), Format::Gray);
    }
}

/// The intensity-weighted objects of a scene with one bright ramp, each of whose samples is stored as `store` says.
fn objects(bus: &str, code: &[u8; 4], toml: &str, store: fn(u16) -> u16) -> Vec<Blob> {
    let sample =
        |x: u16, y: u16| if (40..60).contains(&x) && (10..20).contains(&y) { 900 + x + y } else { 17 + x % 64 };
    let frame = (0..120).flat_map(|y| (0..256).flat_map(move |x| store(sample(x, y)).to_le_bytes())).collect();
    let (mut bench, _) = Bench::with(Script { frame, ..csi("imx219", bus, code) }, &format!("mono = true; {toml}"));
    let Picture { slot, layout, .. } = bench.frame();

    let class: ClassSettings = toml::from_str("min = 512\nweighting = 'intensity'").unwrap();
    let plan = Plan::new(layout, &DetectSettings::default(), &[("ramp".into(), class)].into()).unwrap();
    let (mut backend, mut detections) = (cpu::open(&ComputeSettings::default()).unwrap(), Detections::default());
    backend.submit(Frame { slot, layout, stamp: Stamp::default(), input: None }, &Arc::new(plan)).unwrap();
    backend.collect(&mut detections).unwrap();
    detections.blobs
}

#[test]
fn a_scene_gives_the_same_objects_however_the_board_shifts_it() {
    let plain = objects(NANO, b"RG10", "", |v| v);
    assert_eq!(plain.iter().map(|blob| (blob.area, blob.left, blob.top)).collect::<Vec<_>>(), [(200, 40, 10)]);
    assert_eq!(objects(TX2, b"RG10", "", |v| v << 4 | v >> 6), plain);
    assert_eq!(objects(XAVIER, b"RG10", "", |v| v << 6 | v >> 4), plain);
    assert_eq!(objects(ORIN, b"RG10", "", |v| v << 6 | v >> 4), plain);
    assert_eq!(objects(TX2, b"RG12", "", |v| v << 2), plain);
    assert_eq!(objects(ORIN, b"RG12", "", |v| v << 4 | v >> 8), plain);
    assert_eq!(objects(XAVIER, b"RG10", "bit_shift = 5", |v| v << 5 | v >> 5), plain);
    assert_ne!(objects(XAVIER, b"RG10", "bit_shift = 0", |v| v << 6 | v >> 4), plain);
}

#[test]
fn a_shift_that_leaves_no_room_is_explained() {
    let (mut bench, _) = Bench::with(csi("imx477", XAVIER, b"RG12"), "bit_shift = 6");
    assert_says(&bench.idle_for(1).1, "source.bit_shift can be at most 4 for 12-bit samples");
}

#[test]
fn a_format_gets_a_mode_of_its_own_depth() {
    let two_depths = || {
        let mut script = csi("imx185", TX2, b"RG12");
        script.modes.extend(script.modes.clone().into_iter().map(|mode| Mode { fourcc: Fourcc(*b"RG10"), ..mode }));
        script.sensor_modes[2].0 = Fourcc(*b"RG10");
        script
    };
    for (toml, expected) in [
        ("format = 'RG10'", "100x60 10-bit"),
        ("format = 'RG12'; width = 100; height = 60", "100x60 12-bit"),
        ("controls.sensor_mode = 2", "100x60 10-bit"),
    ] {
        let (mut bench, _) = Bench::with(two_depths(), toml);
        assert_says(&bench.frame().layout.to_string(), expected);
        let listed: Vec<_> = list::cameras(&*bench.machine)[0].modes.iter().map(|it| it.fourcc.to_string()).collect();
        assert_eq!(listed, ["RG12", "RG12", "RG10"]);
    }
}

#[test]
fn a_table_of_modes_that_omits_a_format_does_not_hide_it() {
    let machine = Machine::default();
    machine.plug(0, Script { sensor_modes: vec![(Fourcc(*b"RG12"), 30); 3], ..csi("vendor", TX2, b"RG10") });
    assert_eq!(list::cameras(&machine)[0].modes.len(), 3);
}

#[test]
fn a_camera_that_another_program_has_is_not_touched() {
    let (mut bench, camera) = Bench::with(Script { is_taken: true, ..csi("imx219", NANO, b"RG10") }, "fps = 120");
    let before = camera.script().values.clone();
    assert_says(&bench.idle_for(2).1, "another program is using the camera");
    assert_eq!(camera.script().values, before);
    camera.script().is_taken = false;
    bench.frame();
}

#[test]
fn a_dead_camera_gives_no_old_frames_though_its_driver_says_nothing() {
    for (toml, hides_release) in [("io = 'userptr'", false), ("io = 'mmap'", false), ("", true)] {
        let mut bench = Bench::on(Machine { hides_release, ..Machine::default() }, Arc::new(Heap), toml);
        let camera = bench.machine.plug(0, csi_on(L4t(28, 1, 0), "imx185", TX2, b"RG12"));
        (0..20).for_each(|_| drop(bench.frame()));
        camera.script().is_stalled = true;
        assert_eq!(bench.idle_for(5).0, Idle::Stalled);
        assert_says(&bench.log(), "dropped a frame: the driver gave its buffer back unfilled");
        camera.script().is_stalled = false;
        bench.frame();
    }
}

#[test]
fn a_rate_below_the_drivers_timeout_is_explained() {
    for (bus, toml, timeout) in
        [(NANO, "fps = 4", "200 ms"), (TX2, "fps = 5", "200 ms"), (XAVIER, "fps = 0.25", "2500 ms")]
    {
        let (mut bench, _) = Bench::with(csi("imx219", bus, b"RG10"), toml);
        bench.idle_for(10);
        assert_says(&bench.log(), &format!("or none: this board's driver gives each up after {timeout}"));
    }
    let (mut bench, _) = Bench::with(csi("imx219", NANO, b"RG10"), "fps = 6");
    bench.settle();
    assert_eq!(bench.log().lines().count(), 1, "{}", bench.log());
    bench.set("controls.frame_rate = 2000000");
    bench.idle_for(1);
    assert_says(&bench.log(), "at 2 fps few frames will come");
}

#[test]
fn a_raised_timeout_lets_slow_frames_through() {
    let toml = "fps = 0.25; controls.override_capture_timeout_ms = 4500";
    let (mut bench, _) = Bench::with(csi("imx219", ORIN, b"RG10"), toml);
    bench.frame_within(5);
    assert_eq!(bench.log().lines().count(), 1, "{}", bench.log());
}

#[test]
fn the_list_names_the_capture_channel_where_the_driver_opens_it() {
    for (bus, l4t, is_needed) in [
        (XAVIER, L4t(32, 7, 2), false),
        (XAVIER, L4t(32, 7, 3), true),
        (ORIN, L4t(36, 4, 0), true),
        (TX2, L4t(32, 7, 4), false),
    ] {
        let machine = Machine::default();
        machine.plug(0, csi_on(l4t, "imx219", bus, b"RG10"));
        assert_eq!(list::cameras(&machine)[0].capture_channel.is_some(), is_needed, "{bus} {l4t}");
    }
}
