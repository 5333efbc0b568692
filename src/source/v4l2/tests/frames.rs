//! Single frames: their way into the ring, their checks and their times.

use super::models::{csi, webcam};
use super::script::{Mishap, READOUT_US, Userptr};
use super::tegra_video::NANO;
use super::*;
use crate::frame::{Format, YuvEncoding};
use crate::ring;
use crate::source::Clock;
use crate::source::v4l2::device::Memory::{Mapped, User};
use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Default)]
struct Pinned {
    is_uncached: bool,
    allocations: AtomicUsize,
}

impl Allocator for Pinned {
    fn allocate(&self, bytes: usize) -> anyhow::Result<Box<dyn ring::Memory>> {
        self.allocations.fetch_add(1, Ordering::Relaxed);
        Heap.allocate(bytes)
    }

    fn is_cpu_cached(&self) -> bool {
        !self.is_uncached
    }
}

#[test]
fn frames_go_straight_into_the_ring_where_that_is_safe_and_works() {
    let usb = |userptr| Script { userptr, ..webcam(USB) };
    for (script, is_uncached, toml, memory) in [
        (usb(Userptr::Works), false, "", User),
        (usb(Userptr::Works), true, "", Mapped),
        (csi("imx219", NANO, b"RG10"), true, "stride_align = 16", User),
        (usb(Userptr::Refused), false, "", Mapped),
        (usb(Userptr::NeverFilled), false, "", Mapped),
        (usb(Userptr::Works), false, "io = 'mmap'", Mapped),
        (usb(Userptr::Works), true, "io = 'userptr'", User),
    ] {
        let length = script.modes[0].widths.end() * script.modes[0].heights.end() * 2;
        let frame: Vec<_> = (0..length).map(|byte| (byte % 251) as u8).collect();
        let allocator = Arc::new(Pinned { is_uncached, ..Pinned::default() });
        let mut bench = Bench::on(Machine::default(), allocator.clone(), toml);
        let camera = bench.machine.plug(0, Script { frame: frame.clone(), ..script });
        // Later stages hold on to a few frames.
        let mut held = [bench.frame_within(4), bench.frame()];
        let counts = || (allocator.allocations.load(Ordering::Relaxed), camera.script().memory);
        let before = (counts().0, Some(memory));
        for turn in 0..100 {
            held[turn % 2] = bench.frame();
            assert!(held[turn % 2].slot.starts_with(&frame));
        }
        assert_eq!(counts(), before, "{toml}");
    }
}

#[test]
fn each_slot_is_pinned_once() {
    for script in [webcam(USB), csi("imx219", NANO, b"RG10")] {
        let (mut bench, camera) = Bench::with(script, "");
        (0..100).for_each(|_| drop(bench.frame()));
        assert_eq!(camera.script().pinnings, 4 + 3);
    }
}

#[test]
fn userptr_is_tried_again_after_a_start_that_failed_for_another_reason() {
    let (mut bench, camera) = Bench::with(Script { is_stalled: true, ..webcam(USB) }, "");
    bench.idle_for(1);
    camera.script().is_stalled = false;
    bench.frame_within(3);
    assert_eq!(camera.script().memory, Some(Mapped));
    camera.script().mishaps.push_back(Mishap::Fails(rustix::io::Errno::IO));
    bench.frame();
    assert_eq!(camera.script().memory, Some(User));
}

#[test]
fn userptr_is_given_up_when_it_has_failed_twice() {
    let (mut bench, camera) = Bench::with(Script { userptr: Userptr::NeverFilled, ..webcam(USB) }, "");
    let streams = [(); 4].map(|()| {
        bench.frame_within(4);
        camera.script().mishaps.push_back(Mishap::Fails(rustix::io::Errno::IO));
        std::mem::take(&mut camera.script().streams)
    });
    assert_eq!(streams, [2, 2, 1, 1]);
}

#[test]
fn a_forced_userptr_does_not_fall_back() {
    let (mut bench, _) = Bench::with(Script { userptr: Userptr::Refused, ..webcam(USB) }, "io = 'userptr'");
    assert_says(&bench.idle_for(1).1, "cannot queue a buffer");
}

#[test]
fn flagged_and_short_frames_are_counted_and_not_delivered() {
    for toml in ["io = 'userptr'", "io = 'mmap'"] {
        let (mut bench, camera) = Bench::with(Script { frame: vec![7; 64 * 48 * 2], ..webcam(USB) }, toml);
        let short = |length| Mishap::Replaced(vec![9; length]);
        camera.script().mishaps.extend([Mishap::Flagged, short(64 * 48 * 2 - 1), short(0), Mishap::Flagged]);
        assert_eq!(bench.frame().slot[0], 7);
        assert_eq!(bench.losses, [(1, Loss::Corrupt); 4]);
        assert_eq!(bench.log().matches("dropped a frame").count(), 2, "each cause is named");
    }
}

#[test]
fn gaps_are_counted_across_a_wrap_but_a_reset_is_no_gap() {
    let (mut bench, camera) = Bench::with(webcam(USB), "");
    let sequence = [u32::MAX - 4, u32::MAX - 3, u32::MAX - 1, 2, 2, 3, 0, 1, 9];
    camera.script().mishaps.extend(sequence.map(Mishap::Numbered));
    sequence.iter().for_each(|_| drop(bench.frame()));
    assert_eq!(bench.losses, [1, 3, 7].map(|frames| (frames, Loss::Driver)));
}

#[test]
fn a_false_stamp_is_replaced_until_the_driver_is_credible_again() {
    for stamp_us in [0, -1, i64::MAX, i64::MIN, 129 * SECOND_US as i64] {
        let (mut bench, camera) = Bench::with(webcam(USB), "");
        let (mut last_us, mut clocks) = (bench.frame().t_us, vec![bench.source.describe().clock]);
        camera.script().mishaps.push_back(Mishap::Stamped(stamp_us));
        for _ in 0..50 {
            let t_us = bench.frame().t_us;
            assert!(t_us > last_us && bench.now_us() - t_us <= READOUT_US);
            last_us = t_us;
            clocks.push(bench.source.describe().clock);
        }
        clocks.dedup();
        assert_eq!(clocks, [Clock::Driver, Clock::Arrival, Clock::Driver]);
    }
}

#[test]
fn a_frame_that_waited_for_a_paused_process_keeps_its_age() {
    let (mut bench, camera) = Bench::with(webcam(USB), "");
    let first_us = bench.frame().t_us;
    bench.machine.time.pass(60 * SECOND_US);
    assert_eq!((bench.frame().t_us - first_us, camera.script().streams), (33_333, 1));
}

/// A frame as webcams send it, without Huffman tables. Its left half is black and its right half white.
fn mjpeg(width: u16, height: u16) -> Vec<u8> {
    let row = (0..width).flat_map(|x| [if x < width / 2 { 0 } else { 255 }; 3]);
    let (pixels, mut jpeg) = (row.collect::<Vec<u8>>().repeat(height.into()), Vec::new());
    jpeg_encoder::Encoder::new(&mut jpeg, 90).encode(&pixels, width, height, jpeg_encoder::ColorType::Rgb).unwrap();
    while let Some(table) = jpeg.windows(2).position(|marker| marker == [0xff, 0xc4]) {
        jpeg.drain(table..table + 2 + usize::from(u16::from_be_bytes([jpeg[table + 2], jpeg[table + 3]])));
    }
    jpeg
}

#[test]
fn mjpeg_is_decoded_despite_padding_and_missing_tables() {
    let frame = [mjpeg(64, 48), vec![0; 100]].concat();
    let (mut bench, _) = Bench::with(Script { frame, ..webcam(USB) }, "format = 'MJPG'; io = 'userptr'");
    let Picture { slot, layout, .. } = bench.frame();
    assert_eq!((layout.format(), layout.encoding()), (Format::Yuv, YuvEncoding::JPEG));
    let last_row = &slot[layout.row(0, 47)];
    assert!(last_row[0] < 3 && last_row[63 * 3] > 252);
}

#[test]
fn mjpeg_that_is_cut_anywhere_or_of_another_size_is_counted() {
    let frame = mjpeg(64, 48);
    let mut bad: Vec<_> = (0..frame.len()).map(|length| frame[..length].to_vec()).collect();
    bad.extend([
        mjpeg(128, 96),
        mjpeg(63, 48),
        frame[2..].to_vec(),
        [&frame[..frame.len() - 40], &[0xff, 0xd9]].concat(),
    ]);
    let (mut bench, camera) = Bench::with(Script { frame, ..webcam(USB) }, "format = 'MJPG'");
    bench.frame();
    for bytes in bad {
        let length = bytes.len();
        camera.script().mishaps.push_back(Mishap::Replaced(bytes));
        bench.frame();
        assert_eq!(std::mem::take(&mut bench.losses), [(1, Loss::Corrupt)], "a frame of {length} bytes");
    }
}

#[test]
fn slow_decoding_skips_to_the_newest_frame_and_counts_the_others() {
    let script = Script { frame: mjpeg(64, 48), read_delay_us: 50_000, ..webcam(USB) };
    let (mut bench, _) = Bench::with(script, "format = 'MJPG'");
    let first_us = bench.frame().t_us;
    let last_us = (0..100).map(|_| bench.frame().t_us).last().unwrap();
    assert!(bench.now_us() - last_us < 100_000);
    assert!(bench.losses.iter().all(|&loss| loss == (1, Loss::Overload)));
    assert_eq!(100 + bench.losses.len() as u64, (last_us - first_us) / 33_333);
}

#[test]
fn catching_up_keeps_the_drivers_gaps_apart_and_the_frame_in_hand() {
    let script = Script { frame: mjpeg(64, 48), read_delay_us: 110_000, ..webcam(USB) };
    let (mut bench, camera) = Bench::with(script, "format = 'MJPG'");
    bench.frame();
    camera.script().mishaps.extend([Mishap::Numbered(1), Mishap::Numbered(7), Mishap::Fails(rustix::io::Errno::IO)]);
    bench.frame();
    assert_eq!(bench.losses, [(5, Loss::Driver), (1, Loss::Overload)]);
}
