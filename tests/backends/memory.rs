//! What the CPU back end asks of the allocator. The counts cover the whole process, so this is a binary with one test.

#[expect(dead_code, reason = "the suite uses the rest")]
mod cases;

use cases::{Case, Pattern};
use centroidd::backend::{Blob, Demand};
use centroidd::backend::{
    ClassSettings, ComputeSettings, Connectivity, DetectSettings, Detections, Images, Mask, Plan, Reference, Weighting,
    cpu,
};
use centroidd::bodies::{Bodies, BodySettings};
use centroidd::calibration::Intrinsics;
use centroidd::frame::{Depth, Format, Layout, Rect, Stamp};
use centroidd::objects::Objects;
use centroidd::ring::{Frame, Slots};
use centroidd_client::Field;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::alloc::System;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
fn memory_is_bounded_and_only_the_first_frame_allocates() {
    let layout = Layout::packed(1920, 1080, Format::Yuyv, Depth::EIGHT).unwrap();
    let detect = DetectSettings { connectivity: Connectivity::Four, ..DetectSettings::default() };
    let weighted = ClassSettings { weighting: Weighting::Intensity, ..ClassSettings::default() };
    let plan = cases::plan(layout, &detect, &[ClassSettings::default(), weighted]);
    let scene = |pattern| Case::new(layout, pattern, &detect, &[]).pixels;
    let (empty, noise) = (scene(Pattern::Empty), scene(Pattern::Noise { grain: 3, percent: 50, seed: 1 }));
    let flood = scene(Pattern::Checkerboard { cell: 1 });

    for threads in [1, 3] {
        let since_opening = Region::new(ALLOCATOR);
        let mut backend = cpu::open(&ComputeSettings { threads, ..ComputeSettings::default() }).unwrap();
        let (mut slots, mut objects) = (Slots::new(backend.allocator(), 0), Objects::default());
        let mut process = |pixels: &[u8]| {
            let mut slot = slots.take_for(pixels.len()).unwrap();
            slot[..pixels.len()].copy_from_slice(pixels);
            backend.submit(Frame { slot, layout, stamp: Stamp::default(), input: None }, &plan).unwrap();
            objects.refill(plan.max_objects, |detections| backend.collect(detections)).unwrap();
            objects.found()
        };
        assert_eq!(process(&empty), 0);

        let mut allocations = || {
            let region = Region::new(ALLOCATOR);
            assert!(process(&noise) > 2048);
            assert_eq!((process(&flood), process(&empty)), (1920 * 1080, 0));
            region.change().allocations + region.change().reallocations
        };
        // A thread allocates when it starts and when it first sleeps, which the scheduler may put off.
        let rounds = if threads == 1 { 1 } else { 20 };
        assert!((0..rounds).any(|_| allocations() == 0), "{threads} threads allocate for each frame");
        let requested = since_opening.change().bytes_allocated;
        assert!(requested < 15 << 20, "{threads} threads asked for {requested} bytes");
    }
    other_stages_allocate_only_for_the_first_frame(layout, &[empty, noise, flood]);
    poses_allocate_only_for_the_first_frame();
}

fn other_stages_allocate_only_for_the_first_frame(layout: Layout, scenes: &[Vec<u8>]) {
    let classes = r#"
        a = { kind = "color", hue = [340, 20], open = 1 }
        b = { kind = "background", learn_rate = 0.1, weighting = "intensity", close = 2 }
        c = { kind = "local", weighting = "intensity", min_fill = 0.5 }
        d = { min = "otsu" }
        e = { kind = "background", learn_rate = 0.1, protect = true, normalize = true, smooth = 2, min = "4 sigma" }
        f = { min = "otsu", smooth = 3, separate = "peaks" }"#;
    let images = Images {
        mask: Some(Mask::from_fn(layout.size(), |x, y| x > y).into()),
        references: ["b", "e"].map(|name| (name.into(), Reference::from_fn(layout.size(), 8, |_, _| 0).into())).into(),
    };
    let plan = Plan::with_images(layout, &DetectSettings::default(), &toml::from_str(classes).unwrap(), &images);
    let plan = Plan { demand: Demand::of(Field::Channels), ..plan.unwrap() }.into();
    let mut backend = cpu::open(&ComputeSettings::default()).unwrap();
    let (mut slots, mut detections) = (Slots::new(backend.allocator(), 0), Detections::default());
    for (index, pixels) in scenes.iter().enumerate() {
        let region = Region::new(ALLOCATOR);
        let mut slot = slots.take_for(pixels.len()).unwrap();
        slot[..pixels.len()].copy_from_slice(pixels);
        backend.submit(Frame { slot, layout, stamp: Stamp::default(), input: None }, &plan).unwrap();
        backend.collect(&mut detections).unwrap();
        assert_eq!(region.change().allocations + region.change().reallocations > 0, index == 0, "frame {index}");
    }
}

/// The body is searched for, followed, lost among the other lights, and found again.
fn poses_allocate_only_for_the_first_frame() {
    let markers = vec![[0.6, 0.4, 0.0], [0.3, -0.5, 0.0], [-0.9, -0.6, 1.0], [-0.5, 0.2, 0.0], [0.0, 0.1, -1.0]];
    let lights = markers.iter().map(|[x, y, z]| [x, y].map(|it| (99.5 + 100.0 * it / (z + 2.0)) as u16));
    let lights = lights.chain((1..20).map(|index| [9 * index, 5 + index * index % 23]));
    let blob = |[left, top]: [u16; 2]| Blob { area: 4, left, top, right: left + 1, bottom: top + 1, ..Blob::default() };
    let blobs = Vec::from_iter(lights.map(blob));
    let (settings, mut bodies) = (BodySettings { markers: Some(markers), ..Default::default() }, Bodies::default());
    let region = Rect { x: 0, y: 0, width: 200, height: 200 };
    bodies.configure(Some(Intrinsics::with_field_of_view(90.0, [200; 2])), region, [("a", &settings, 0)]);
    let mut objects = Objects::default();
    for (seq, (shown, found)) in (0..).zip([(5..24, 0), (0..5, 1), (1..20, 1), (5..24, 0), (0..6, 1)]) {
        let region = Region::new(ALLOCATOR);
        objects.refill(u32::MAX, |detections| detections.blobs.extend(&blobs[shown]));
        bodies.find(&mut objects, seq);
        let allocations = region.change().allocations + region.change().reallocations;
        assert_eq!((allocations > 0, objects.poses.found.len()), (seq == 0, found), "frame {seq}");
    }
}
