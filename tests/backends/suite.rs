//! What every back end must get right. Including this file by `#[path]` brings in all that it needs.

#[path = "cases.rs"]
pub mod cases;
#[path = "levels.rs"]
mod levels;
#[path = "matching.rs"]
pub mod matching;
#[path = "reference.rs"]
pub mod reference;
#[path = "samples.rs"]
mod samples;
#[path = "stage_cases.rs"]
pub mod stage_cases;
#[path = "stages.rs"]
pub mod stages;

use cases::{Case, Pattern};
use centroidd::backend::{Backend, Blob, ClassSettings, Connectivity, DetectSettings, Level, MAX_OBJECTS, Weighting};
use centroidd::frame::{Depth, Format, Layout, MAX_PIXELS, MAX_SIDE, Stamp};
use centroidd::moments::ORDERS;
use centroidd::objects::Objects;
use centroidd::ring::{Frame, Slots};
use matching::Backgrounds;
use reference::Expected;

/// Opens each of the back ends to test. They share the cost of the reference.
pub type Factory<'a> = &'a dyn Fn() -> Vec<Box<dyn Backend>>;

/// How many random cases to run: `usual`, unless `CENTROIDD_TEST_CASES` says otherwise.
pub fn case_count(usual: u64) -> u64 {
    std::env::var("CENTROIDD_TEST_CASES").map_or(usual, |count| count.parse().expect("CENTROIDD_TEST_CASES"))
}

/// Two frames for each of `count` plans, so that both a change of plan and its reuse are tested.
pub fn random_frames(open: Factory, count: u64) {
    let mut bench = Bench::new(open);
    for seed in 0..count {
        let case = Case::random(seed);
        bench.check(&case, &format!("seed {seed}"));
        bench.check(&case.repainted(seed), &format!("seed {seed}, repainted"));
    }
}

/// As many frames in flight as the back end takes, each with a plan and a layout of its own.
pub fn plans_change_in_flight(open: Factory) {
    let cases: Vec<_> = (0..24).map(|seed| Case::random(u64::MAX - seed)).collect();
    Bench::new(open).check_in_flight(&cases, "changing plans");
}

/// Shapes whose parts join late, at a size that spans many tiles and strips.
pub fn winding_shapes(open: Factory) {
    let mut bench = Bench::new(open);
    let patterns = [
        Pattern::Spiral,
        Pattern::Serpentine,
        Pattern::Tree,
        Pattern::Rings { pitch: 1 },
        Pattern::Comb { pitch: 2, upright: true },
        Pattern::Comb { pitch: 2, upright: false },
        Pattern::Diagonals { pitch: 3, rising: true },
        Pattern::Diagonals { pitch: 3, rising: false },
        // Near where noise starts to span the frame, for each connectivity.
        Pattern::Noise { grain: 1, percent: 41, seed: 1 },
        Pattern::Noise { grain: 1, percent: 59, seed: 2 },
    ];
    for connectivity in [Connectivity::Four, Connectivity::Eight] {
        let detect = DetectSettings { connectivity, max_objects: MAX_OBJECTS, ..DetectSettings::default() };
        for pattern in patterns {
            bench.check(&Case::new(gray(1030, 517, 8), pattern, &detect, &[]), "winding");
        }
    }
}

/// As many runs as a row can have, row after row, at the widths that leave the least room.
#[allow(dead_code, reason = "it is aimed at the CPU back end")]
pub fn densest_rows(open: Factory) {
    let mut bench = Bench::new(open);
    for (width, height) in [(511, 4200), (2046, 1100), (2047, 1100), (MAX_SIDE - 2, 140), (MAX_SIDE - 1, 140)] {
        let stripes = Pattern::Comb { pitch: 2, upright: true };
        bench.check(&Case::new(gray(width, height, 8), stripes, &DetectSettings::default(), &[]), "dense");
    }
}

/// Objects that take over whole rows, dwindle and end, at sizes whose sums need 52, 64 and more bits.
#[allow(dead_code, reason = "it is aimed at the CPU back end")]
pub fn sprawling_objects(open: Factory) {
    let mut bench = Bench::new(open);
    let classes = [ClassSettings::default(), weighted(true)];
    for (size, roi, grain, period) in [
        ([1920, 400], None, 1, 150),
        ([1024, 700], None, 2, 300),
        ([2100, 300], Some([37, 5, 2047, 290]), 1, 61),
        ([MAX_SIDE, 40], None, 1, 17),
        ([MAX_SIDE, 1100], Some([MAX_SIDE - 512, 0, 512, 1100]), 1, 500),
    ] {
        for connectivity in [Connectivity::Four, Connectivity::Eight] {
            let detect = DetectSettings { connectivity, roi, max_objects: MAX_OBJECTS, ..DetectSettings::default() };
            let case = Case::new(gray(size[0], size[1], 8), Pattern::Tides { grain, period }, &detect, &classes);
            bench.check(&case, "sprawling");
        }
    }
}

/// Far more objects than the cap: the count is true, the survivors are right, and the next frame is unharmed.
pub fn floods_past_the_cap(open: Factory) {
    let mut bench = Bench::new(open);
    let floods = [
        (Pattern::Checkerboard { cell: 1 }, Connectivity::Four, 1024),
        (Pattern::Dots, Connectivity::Eight, MAX_OBJECTS),
        (Pattern::Noise { grain: 1, percent: 30, seed: 3 }, Connectivity::Four, 1000),
    ];
    for (pattern, connectivity, max_objects) in floods {
        let detect = DetectSettings { connectivity, max_objects, ..DetectSettings::default() };
        let frame = |pattern| Case::new(gray(1920, 1080, 8), pattern, &detect, &[]);
        let flood = frame(pattern);
        assert!(bench.check(&flood, "flood").found[0] > 4 * max_objects);
        bench.check(&Case { plan: flood.plan, ..frame(Pattern::Discs { pitch: 140 }) }, "after a flood");
    }
    let whole = ClassSettings { split: false, ..ClassSettings::default() };
    let dark = ClassSettings { max: Some(Level::Sample(127)), ..whole.clone() };
    for classes in [&[][..], &[whole, dark]] {
        bench.check(&Case::new(gray(200, 100, 8), Pattern::Dots, &DetectSettings::default(), classes), "after a crowd");
    }
}

/// Weighted sums past 64 bits along each axis, in one object and in many.
pub fn wide_sums(open: Factory) {
    let mut bench = Bench::new(open);
    let classes = [weighted(true), weighted(false), ClassSettings::default()];
    for (width, height, bits) in [(MAX_SIDE, 40, 16), (40, MAX_SIDE, 16), (MAX_SIDE, 12, 8), (1500, 700, 16)] {
        for pattern in [Pattern::Solid, Pattern::Noise { grain: 5, percent: 55, seed: 4 }] {
            bench.check(&Case::new(gray(width, height, bits), pattern, &DetectSettings::default(), &classes), "wide");
        }
    }
}

/// The largest sums there can be. They have a closed form, which spares the reference 64 megapixels.
pub fn largest_frames(open: Factory) {
    let mut bench = Bench::new(open);
    let short_side = (MAX_PIXELS / u64::from(MAX_SIDE)) as u32;
    for (width, height, bits) in [(MAX_SIDE, short_side, 16), (short_side, MAX_SIDE, 8)] {
        let layout = gray(width, height, bits);
        let plan = cases::plan(layout, &DetectSettings::default(), &[weighted(true), ClassSettings::default()]);
        let powers = |side: u32, power: u32| (0..u128::from(side)).map(|at| at.pow(power)).sum::<u128>();
        let whole = |class: u16, weight: u16| Blob {
            moments: ORDERS.map(|(p, q)| u128::from(weight) * powers(width, p) * powers(height, q)).into(),
            area: width * height,
            right: width as u16 - 1,
            bottom: height as u16 - 1,
            class,
            saturated: u32::from(weight > 1),
            ..Blob::default()
        };
        let expected = Expected {
            blobs: vec![whole(0, layout.depth().full_scale()), whole(1, 1)],
            found: vec![1, 1],
            sums: [0; 4],
            matches: Vec::new(),
        };
        bench.expect(
            &Case { plan, pixels: vec![255; layout.byte_len()], pattern: Pattern::Solid },
            &expected,
            "largest",
        );
    }
}

fn gray(width: u32, height: u32, bits: u8) -> Layout {
    Layout::packed(width, height, Format::Gray, Depth::bits(bits)).unwrap()
}

fn weighted(split: bool) -> ClassSettings {
    ClassSettings { weighting: Weighting::Intensity, split, ..ClassSettings::default() }
}

/// The back ends under test.
struct Bench {
    rigs: Vec<Rig>,
    backgrounds: Backgrounds,
}

impl Bench {
    fn new(open: Factory) -> Self {
        let rigs: Vec<_> = open().into_iter().map(Rig::new).collect();
        assert!(!rigs.is_empty(), "there is no back end to test");
        Self { rigs, backgrounds: Backgrounds::default() }
    }

    fn check(&mut self, case: &Case, name: &str) -> Expected {
        let expected = reference::detect(&case.pixels, &case.plan, &mut self.backgrounds);
        self.expect(case, &expected, name);
        expected
    }

    /// Keeps as many of `cases` in flight as each back end takes.
    fn check_in_flight(&mut self, cases: &[Case], name: &str) {
        let detect = |case: &Case| reference::detect(&case.pixels, &case.plan, &mut self.backgrounds);
        let expected: Vec<_> = cases.iter().map(detect).collect();
        for rig in &mut self.rigs {
            let ahead = rig.backend.capacity() - 1;
            cases[..ahead].iter().for_each(|case| rig.submit(case));
            for (index, case) in cases.iter().enumerate() {
                cases.get(index + ahead).into_iter().for_each(|later| rig.submit(later));
                rig.expect(case, &expected[index], &format!("{name}, frame {index}"));
            }
        }
    }

    fn expect(&mut self, case: &Case, expected: &Expected, name: &str) {
        for rig in &mut self.rigs {
            rig.backend.warm_up().unwrap();
            rig.submit(case);
            rig.expect(case, expected, name);
        }
    }
}

/// A back end with the stages on either side of it.
struct Rig {
    backend: Box<dyn Backend>,
    slots: Slots,
    objects: Objects,
}

impl Rig {
    fn new(backend: Box<dyn Backend>) -> Self {
        Self { slots: Slots::new(backend.allocator(), backend.capacity() - 1), backend, objects: Objects::default() }
    }

    fn submit(&mut self, case: &Case) {
        let mut slot = self.slots.take_for(case.pixels.len()).unwrap();
        slot[..case.pixels.len()].copy_from_slice(&case.pixels);
        let frame = Frame { slot, layout: case.plan.layout, stamp: Stamp::default(), input: None };
        self.backend.submit(frame, &case.plan).unwrap();
    }

    /// Collects the oldest frame, which is `case`.
    fn expect(&mut self, case: &Case, expected: &Expected, name: &str) {
        let context = format!("{name} on {}: {:?}, {:?}", self.backend.description(), case.pattern, case.plan);
        let found = self.objects.refill(case.plan.max_objects, |detections| {
            assert_eq!(self.backend.collect(detections).expect(&context).layout, case.plan.layout, "{context}");
            assert_eq!(detections.sums, expected.sums, "the sums of {context}");
            expected.assert_planes(&case.plan, &detections.planes, &context);
            detections.found
        });
        let (used, unused) = found.split_at(expected.found.len());
        assert_eq!(used, expected.found, "the counts of {context}");
        assert!(unused.iter().all(|&count| count == 0), "the unused counts of {context}");
        assert_eq!(self.objects.iter().len(), expected.blobs.len(), "the objects kept of {context}");
        for (index, (got, wanted)) in self.objects.iter().zip(&expected.blobs).enumerate() {
            assert_eq!(got, *wanted, "object {index} of {context}");
        }
    }
}
