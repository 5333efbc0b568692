//! What every back end must get right beyond fixed brightness ranges.

use super::cases::{Case, FORMATS, Pattern, pick, random_detect};
use super::stage_cases::{Setup, Stage, paint, random_mask, random_reference};
use super::{Bench, Factory, gray, weighted};
use centroidd::backend::{
    ClassKind, ClassSettings, DetectSettings, Images, Level, Plan, Polarity, Reference, Threshold,
};
use centroidd::frame::{BayerOrder, Depth, Format, Layout, MAX_SIDE};
use fastrand::Rng;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Two frames for each of `count` plans that use `stage`.
pub fn random_frames(open: Factory, stage: Stage, count: u64) {
    let (mut bench, mut frames_with_objects) = (Bench::new(open), 0);
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed << 8 | stage as u64);
        let plan = Setup::random(stage, rng).plan();
        for frame in 0..2 {
            let expected = bench.check(&paint(&plan, rng), &format!("{stage:?}, seed {seed}, frame {frame}"));
            frames_with_objects += u64::from(!expected.blobs.is_empty());
        }
    }
    assert!(frames_with_objects >= count / 2, "too few of the frames hold objects to test {stage:?}");
}

/// Runs of frames in flight, between which the settings change around backgrounds that adapt.
pub fn backgrounds_adapt_across_plans(open: Factory, count: u64) {
    let mut bench = Bench::new(open);
    for seed in 0..count {
        let rng = &mut Rng::with_seed(!seed);
        let mut setup = Setup::random(Stage::Adapting, rng);
        let mut cases = Vec::new();
        for _ in 0..6 {
            let plan = setup.plan();
            cases.extend((0..rng.u8(1..3)).map(|_| paint(&plan, rng)));
            let index = rng.usize(..setup.classes.len());
            match rng.u8(..8) {
                0 | 1 => setup.detect = random_detect(rng, &setup.layout),
                2 => setup.images.mask = Some(random_mask(rng, &setup.layout)),
                3 => {
                    drop(setup.images.references.insert(format!("class{index}"), random_reference(rng, &setup.layout)))
                }
                4 if index > 0 => drop(setup.classes.pop_first()),
                _ => setup.draw_class(index, pick(rng, &[Stage::Adapting, Stage::Adapting, Stage::Mixed]), rng),
            }
        }
        bench.check_in_flight(&cases, &format!("adapting, seed {seed}"));
    }
}

/// Runs of frames in a changing light, over a scene that has not changed, but for some objects.
pub fn backgrounds_follow_the_light(open: Factory, count: u64) {
    let mut bench = Bench::new(open);
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed);
        // The first is large enough for only some rows to be sampled.
        let (width, height) = if seed == 0 { (700, 400) } else { (rng.u32(20..200), rng.u32(20..90)) };
        let (bits, format) = pick(rng, &[(8, Format::Gray), (8, Format::Nv12), (10, Format::Gray), (16, Format::Gray)]);
        let layout = Layout::packed(width & !1, height & !1, format, Depth::bits(bits)).unwrap();
        let (mut setup, full_scale) = (Setup::for_layout(layout, Stage::Sums, rng), layout.depth().full_scale());
        let reference = Arc::new(Reference::from_fn(layout.size(), bits, |_, _| rng.u16(..=full_scale)));
        let class = ClassSettings {
            kind: ClassKind::Background,
            min: Some(pick(rng, &[Level::Percent(9.0).into(), Threshold::Sigmas(4.0)])),
            smooth: Some(rng.u32(..3)),
            learn_rate: Some(0.3),
            normalize: Some(rng.u8(..4) > 0),
            protect: Some(rng.u8(..4) > 0),
            ..weighted(true)
        };
        setup.classes.insert("class0".into(), class);
        setup.images.references.insert("class0".into(), Arc::clone(&reference));
        setup.detect.roi.take_if(|_| seed == 0);
        let plan = setup.plan();
        let frame = |gain: f32| {
            let (mut pixels, bytes) = (vec![128; layout.byte_len()], layout.depth().bytes());
            let (left, top) = (rng.u32(..width), rng.u32(..height));
            for (x, y) in (0..layout.height()).flat_map(|y| (0..layout.width()).map(move |x| (x, y))) {
                let gain = if x.abs_diff(left).max(y.abs_diff(top)) < 5 { 0.1 } else { gain };
                let value = ((f32::from(reference.value(x, y)) * gain) as u16).saturating_add(rng.u16(..3));
                pixels[layout.row(0, y as usize)][x as usize * bytes..][..bytes]
                    .copy_from_slice(&value.min(full_scale).to_le_bytes()[..bytes]);
            }
            Case { plan: Arc::clone(&plan), pixels, pattern: Pattern::Solid }
        };
        bench.check_in_flight(&[1.0, 0.93, 0.4, 1.3].map(frame), &format!("light, seed {seed}"));
    }
}

/// The largest differences that there are, which fill the integers that hold their sums.
pub fn smoothing_reaches_full_scale(open: Factory) {
    let mut bench = Bench::new(open);
    for (bits, is_darker) in [(8, false), (8, true), (16, false), (16, true)] {
        let (layout, [base, byte]) =
            (gray(20, 10, bits), if is_darker { [u16::MAX >> (16 - bits), 0] } else { [0, 255] });
        let class = |smooth| ClassSettings { kind: ClassKind::Background, smooth: Some(smooth), ..weighted(true) };
        let classes: BTreeMap<_, _> = (0..=ClassSettings::MAX_SMOOTH).map(|n| (n.to_string(), class(n))).collect();
        let reference = Arc::new(Reference::from_fn(layout.size(), bits, |_, _| base));
        let references = classes.keys().map(|name| (name.clone(), Arc::clone(&reference))).collect();
        let plan = Plan::with_images(layout, &DetectSettings::default(), &classes, &Images { mask: None, references });
        let case =
            Case { plan: plan.unwrap().into(), pixels: vec![byte as u8; layout.byte_len()], pattern: Pattern::Solid };
        let weights: Vec<_> =
            bench.check(&case, "full scale").blobs.iter().map(|blob| blob.moments.exact()[0]).collect();
        assert_eq!(weights, [200 * u128::from(layout.depth().full_scale()); 5]);
    }
}

/// A class that sorts earlier comes and goes, which moves the adapting one to another index.
pub fn adaptation_outlasts_other_classes(open: Factory) {
    let (mut bench, layout) = (Bench::new(open), gray(37, 5, 8));
    let black = Arc::new(Reference::from_fn(layout.size(), 8, |_, _| 0));
    let images = Images { mask: None, references: ["a", "b"].map(|name| (name.into(), Arc::clone(&black))).into() };
    let class = ClassSettings { kind: ClassKind::Background, learn_rate: Some(1.0), ..Default::default() };
    let frames: [(&[&str], &[u32]); 4] = [(&["b"], &[1]), (&["a", "b"], &[1, 0]), (&["b"], &[0]), (&["a"], &[1])];
    for (names, found) in frames {
        let classes = names.iter().map(|&name| (name.to_owned(), class.clone())).collect();
        let plan = Arc::new(Plan::with_images(layout, &DetectSettings::default(), &classes, &images).unwrap());
        let white = Case { plan, pixels: vec![255; layout.byte_len()], pattern: Pattern::Solid };
        assert_eq!(bench.check(&white, &format!("classes {names:?}")).found, found);
    }
}

/// Pure red lies at both ends of the hue circle.
pub fn red_is_at_0_and_360_degrees(open: Factory) {
    let (mut bench, layout) = (Bench::new(open), Layout::packed(3, 1, Format::Rgb, Depth::EIGHT).unwrap());
    let just_below_at_and_just_above = vec![255, 0, 9, 255, 0, 0, 255, 9, 0];
    for (hue, columns) in [
        ([350.0, 360.0], (0, 1)),
        ([350.0, 0.0], (0, 1)),
        ([360.0, 360.0], (1, 1)),
        ([360.0, 0.0], (1, 1)),
        ([0.0, 0.0], (1, 1)),
        ([360.0, 10.0], (1, 2)),
        ([0.0, 360.0], (0, 2)),
    ] {
        let class = ClassSettings { kind: ClassKind::Color, hue: Some(hue), ..Default::default() };
        let blank = Case::new(layout, Pattern::Solid, &DetectSettings::default(), &[class]);
        let blobs = bench.check(&Case { pixels: just_below_at_and_just_above.clone(), ..blank }, "red").blobs;
        assert_eq!(blobs.iter().map(|blob| (blob.left, blob.right)).collect::<Vec<_>>(), [columns], "{hue:?}");
    }
}

/// One sample at the signal's limit saturates its object, and one just below does not.
pub fn one_clipped_channel_saturates(open: Factory) {
    let mut bench = Bench::new(open);
    let class = [ClassSettings { min: Some(Level::Sample(0).into()), ..weighted(true) }];
    let layouts =
        FORMATS.into_iter().flat_map(|format| [8, 10].map(|bits| Layout::packed(70, 4, format, Depth::bits(bits))));
    for layout in layouts.flatten() {
        let mut case = Case::new(layout, Pattern::Solid, &DetectSettings::default(), &class);
        let (depth, is_yuv) = (layout.depth(), case.plan.yuv.is_some());
        let bytes = |sample: u16| sample.to_le_bytes()[..depth.bytes()].to_vec();
        for (index, channel) in layout.channels().into_iter().enumerate().take(if is_yuv { 1 } else { 4 }) {
            let is_alpha = layout.format() == Format::Rgba && index == 3;
            for (sample, is_saturated) in [(layout.white(), !is_alpha), (layout.white() - 1, false)] {
                case.pixels = bytes(1 << (depth.bits - 1)).repeat(layout.byte_len() / depth.bytes());
                case.pixels[channel.at_pixel(67, 3)..][..depth.bytes()].copy_from_slice(&bytes(sample));
                let saturated = bench.check(&case, "clipped").blobs[0].saturated;
                assert_eq!(saturated, u32::from(is_saturated), "{sample} in channel {index} of {layout}");
            }
        }
    }
}

/// Evenly spaced values that are equally common can be split in two ways, between which only rounding decides.
pub fn otsu_ties_fall_the_same_way(open: Factory) {
    let mut bench = Bench::new(open);
    let class = [ClassSettings { min: Some(Threshold::Otsu), ..Default::default() }];
    for (seed, bits) in (0..60).zip([8, 8, 12].into_iter().cycle()) {
        let rng = &mut Rng::with_seed(seed);
        let (levels, first, step) = (pick(rng, &[3, 5, 7]), rng.u16(..100), rng.u16(1..25));
        let layout = gray(levels.into(), rng.u32(1..40), bits);
        let row = (0..levels).flat_map(|x| (first + x * step).to_le_bytes().into_iter().take(layout.depth().bytes()));
        let pixels = row.cycle().take(layout.byte_len()).collect();
        bench.check(&Case { pixels, ..Case::new(layout, Pattern::Solid, &DetectSettings::default(), &class) }, "a tie");
    }
}

/// Every stage at once, on frames that span many tiles and strips.
pub fn large_mixed_frames(open: Factory) {
    let mut bench = Bench::new(open);
    let bayer = Format::Bayer(BayerOrder::Grbg);
    for (seed, (format, bits)) in (0..).zip([(Format::Yuyv, 8), (Format::Rgb, 8), (Format::Nv12, 8), (bayer, 10)]) {
        let rng = &mut Rng::with_seed(seed);
        let mut setup =
            Setup::for_layout(Layout::packed(1030, 518, format, Depth::bits(bits)).unwrap(), Stage::Mixed, rng);
        for (index, stage) in
            [Stage::Color, Stage::Adapting, Stage::Local, Stage::Morphology, Stage::Otsu, Stage::Levels]
                .into_iter()
                .enumerate()
        {
            setup.draw_class(index, stage, rng);
        }
        let plan = setup.plan();
        bench.check_in_flight(&[paint(&plan, rng), paint(&plan, rng)], "large");
    }
}

/// Window sums past 32 bits, and moments past 64 bits that only closing brings about.
pub fn wide_stage_sums(open: Factory) {
    let mut bench = Bench::new(open);
    let detect = DetectSettings::default();
    let local = |polarity, window| ClassSettings {
        kind: ClassKind::Local,
        polarity: Some(polarity),
        window: Some(window),
        min: Some(Level::Sample(1).into()),
        ..weighted(true)
    };
    let noise = Pattern::Noise { grain: 3, percent: 97, seed: 5 };
    let classes =
        [local(Polarity::Lighter, 181), local(Polarity::Darker, 257), local(Polarity::Both, ClassSettings::MAX_WINDOW)];
    bench.check(&Case::new(gray(700, 400, 16), noise, &detect, &classes), "wide windows");
    let smoothed = classes.clone().map(|class| ClassSettings { smooth: Some(1), ..class });
    bench.check(&Case::new(gray(300, 270, 16), noise, &detect, &smoothed[1..2]), "wide windows under levels");
    bench.check(&Case::new(gray(6400, 9, 16), noise, &detect, &smoothed[1..]), "levels in several bands");
    bench.check(&Case::new(gray(6400, 20, 16), noise, &detect, &classes[2..]), "a wide window in a wider frame");
    let closed = ClassSettings { max: Some(Level::Sample(1)), close: 9, ..weighted(true) };
    let mut case = Case::new(gray(MAX_SIDE, 12, 16), Pattern::Solid, &detect, &[closed]);
    case.pixels.chunks_mut(14).for_each(|seven_pixels| seven_pixels[..2].fill(0));
    assert!(bench.check(&case, "closed").blobs[0].moments.exact()[6] > u64::MAX.into());
}
