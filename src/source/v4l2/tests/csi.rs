//! Cameras on NVIDIA's CSI driver.

use super::models::{NANO, ORIN, TX2, XAVIER, csi};
use super::scripted::READOUT_US;
use super::*;
use crate::backend::{Blob, ClassSettings, ComputeSettings, DetectSettings, Detections, Plan, cpu};
use crate::frame::{Format, Stamp};
use crate::ring::Frame;
use crate::source::Clock;
use crate::source::v4l2::tegra::{EXPOSURE, FRAME_RATE, GAIN, LOW_LATENCY_MODE, SENSOR_MODE};

#[test]
fn a_sensor_that_argus_left_behind_streams_at_full_rate_with_padded_rows() {
    let (mut bench, camera) = Bench::with(csi("imx219", NANO, b"RG10"), "");
    let layout = bench.frame().layout;
    assert_eq!((layout.to_string().as_str(), layout.planes()[0].stride), ("200x120 10-bit Bayer RGGB", 512));
    let sensor = camera.script().sensor.clone();
    assert_eq!([FRAME_RATE, EXPOSURE, LOW_LATENCY_MODE].map(|id| sensor[&id]), [21_000_000, 2495, 1]);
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
        assert_eq!((camera.script().sensor[&SENSOR_MODE], bench.source.describe().fps), (mode, Some(fps)), "{toml}");
        assert_eq!(bench.log().lines().count(), 1, "{}", bench.log());
    }
}

#[test]
fn controls_of_64_bits_reach_the_sensor_and_overrule_the_presets() {
    let toml = "controls = { exposure = 5000000000, gain = 32, low_latency_mode = false }";
    let (mut bench, camera) = Bench::with(csi("imx219", ORIN, b"RG10"), toml);
    bench.frame();
    let sensor = camera.script().sensor.clone();
    assert_eq!([EXPOSURE, GAIN, LOW_LATENCY_MODE].map(|id| sensor[&id]), [5_000_000_000, 32, 0]);
}

#[test]
fn a_live_change_restarts_the_stream_only_for_a_new_sensor_mode() {
    let (mut bench, camera) = Bench::with(csi("imx219", NANO, b"RG10"), "");
    bench.frame();
    for (toml, width, streams) in [("controls.exposure = 100", 200, 1), ("controls.sensor_mode = 1", 100, 2)] {
        bench.source.controls().unwrap().set(&settings(toml).controls).unwrap();
        assert_eq!((bench.frame().layout.width(), camera.script().streams), (width, streams));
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
fn times_are_moved_onto_the_monotonic_clock_or_taken_on_arrival() {
    let (raw_lead_us, counter_us) = (-3000, 29 * SECOND_US as i64);
    for (bus, counter_lead_us, clock_lead_us, clock, age_us) in [
        (NANO, Some(counter_us), raw_lead_us, Clock::Corrected, READOUT_US),
        (XAVIER, Some(counter_us), raw_lead_us + counter_us, Clock::Corrected, READOUT_US),
        (XAVIER, Some(counter_us), 0, Clock::Driver, READOUT_US),
        (ORIN, None, raw_lead_us + counter_us, Clock::Arrival, 0),
        (ORIN, None, -counter_us, Clock::Arrival, 0),
    ] {
        let mut bench = Bench::on(Machine { raw_lead_us, counter_lead_us, ..Machine::default() }, Arc::new(Heap), "");
        bench.machine.plug(0, Script { clock_lead_us, ..csi("imx219", bus, b"RG10") });
        for _ in 0..50 {
            let t_us = bench.frame().t_us;
            assert_eq!((bench.source.describe().clock, bench.now_us() - t_us), (clock, age_us), "{bus}");
        }
    }
}
