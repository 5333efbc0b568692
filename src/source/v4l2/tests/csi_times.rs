//! A CSI camera's times, and the frames that it misses.

use super::models::{csi, csi_on};
use super::script::{Mishap, READOUT_US};
use super::tegra_video::{NANO, ORIN, TX2, XAVIER};
use super::*;
use crate::source::Clock::{Arrival, Corrected, Driver};
use crate::source::v4l2::L4t;

const AT_50_FPS: &str = "width = 100; height = 60; fps = 50";
const PERIOD_US: u64 = 20_000;

/// NTP has slewed its clock by less than a frame, so a stamp is credible whether or not it is corrected.
fn jetson(script: Script, hides_release: bool, toml: &str) -> (Bench, Scripted) {
    let machine = Machine { raw_lead_us: 3000, counter_lead_us: 29_000_000, hides_release, ..Machine::default() };
    let bench = Bench::on(machine, Arc::new(Heap), toml);
    let camera = bench.machine.plug(0, script);
    (bench, camera)
}

#[test]
fn times_are_moved_onto_the_monotonic_clock_or_taken_on_arrival() {
    let (usual, careful) = ("", "controls.low_latency_mode = false");
    for (bus, l4t, hides_release, toml, clock) in [
        (NANO, L4t(28, 2, 0), false, usual, Driver),
        (NANO, L4t(32, 4, 4), false, usual, Driver),
        (NANO, L4t(32, 5, 0), false, usual, Corrected),
        (NANO, L4t(32, 6, 1), false, usual, Corrected),
        (NANO, L4t(32, 7, 1), false, usual, Arrival),
        (NANO, L4t(32, 7, 1), false, careful, Corrected),
        (NANO, L4t(32, 7, 1), true, usual, Arrival),
        (NANO, L4t(32, 4, 4), true, careful, Arrival),
        (TX2, L4t(28, 1, 0), false, usual, Driver),
        (TX2, L4t(32, 7, 4), false, usual, Corrected),
        (XAVIER, L4t(35, 5, 0), true, usual, Corrected),
        (ORIN, L4t(36, 4, 0), false, usual, Arrival),
    ] {
        let (mut bench, _) = jetson(csi_on(l4t, "imx219", bus, b"RG10"), hides_release, toml);
        let age_us = if clock == Arrival { 0 } else { READOUT_US };
        for _ in 0..50 {
            let t_us = bench.frame().t_us;
            assert_eq!((bench.source.describe().clock, bench.now_us() - t_us), (clock, age_us), "{bus} {l4t} {toml}");
        }
    }
}

#[test]
fn a_driver_that_stamps_by_the_monotonic_clock_after_all_is_believed() {
    let (mut bench, camera) = jetson(csi("imx219", XAVIER, b"RG10"), false, "");
    camera.script().stamp_lead_us = 0;
    let t_us = bench.frame().t_us;
    assert_eq!((bench.source.describe().clock, bench.now_us() - t_us), (Driver, READOUT_US));
}

#[test]
fn frames_that_found_no_buffer_are_counted() {
    let boards = [(NANO, L4t(32, 7, 4)), (TX2, L4t(32, 6, 1)), (ORIN, L4t(36, 4, 0))];
    // One long pause, a short one, and work that always takes longer than a frame.
    for (pauses, pause_us) in [(1, 700_000), (1, 85_000), (200, 31_000)] {
        for (bus, l4t) in boards {
            let (mut bench, _) = jetson(csi_on(l4t, "imx219", bus, b"RG10"), false, AT_50_FPS);
            bench.settle();
            let (start_us, frames) = (bench.now_us(), pauses + 10);
            for frame in 0..frames {
                bench.machine.time.pass(if frame < pauses { pause_us } else { 0 });
                bench.frame();
            }
            assert!(!bench.losses.is_empty() && bench.losses.iter().all(|&(_, cause)| cause == Loss::Driver));
            let lost: u64 = bench.losses.iter().map(|(frames, _)| frames).sum();
            assert_eq!(frames + lost, (bench.now_us() - start_us) / PERIOD_US, "{bus}, {pauses} of {pause_us} µs");
        }
    }
}

#[test]
fn an_uneven_trigger_or_a_false_stamp_is_no_loss() {
    let (mut bench, camera) = jetson(csi("imx296", ORIN, b"RG10"), false, AT_50_FPS);
    bench.settle();
    for fps in [50.0, 3.0, 40.0, 2.0, 2.0, 50.0, 7.0].repeat(10) {
        camera.script().fps = fps;
        bench.frame();
    }
    for stamp_us in [0, i64::MAX, i64::MIN, 9000 * SECOND_US as i64] {
        camera.script().mishaps.push_back(Mishap::Stamped(stamp_us));
        (0..5).for_each(|_| drop(bench.frame()));
    }
    assert_eq!(bench.losses, []);
}
