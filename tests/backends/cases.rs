//! Frames and settings to test with, fixed or drawn from a seed.

use centroidd::backend::{
    ClassSettings, Connectivity, DetectSettings, Level, MAX_CLASSES, MAX_OBJECTS, Plan, Weighting,
};
use centroidd::frame::{BayerOrder, Depth, Format, Layout, Plane};
use fastrand::Rng;
use std::sync::Arc;

pub const FORMATS: [Format; 17] = [
    Format::Gray,
    Format::Yuyv,
    Format::Uyvy,
    Format::Yuv,
    Format::Nv12,
    Format::Planar { x_shift: 0, y_shift: 0 },
    Format::Planar { x_shift: 1, y_shift: 0 },
    Format::Planar { x_shift: 1, y_shift: 1 },
    Format::Planar { x_shift: 0, y_shift: 1 },
    Format::Planar { x_shift: 2, y_shift: 2 },
    Format::Rgb,
    Format::Bgr,
    Format::Rgba,
    Format::Bayer(BayerOrder::Rggb),
    Format::Bayer(BayerOrder::Grbg),
    Format::Bayer(BayerOrder::Gbrg),
    Format::Bayer(BayerOrder::Bggr),
];

/// A frame, and what to look for in it.
pub struct Case {
    pub plan: Arc<Plan>,
    pub pixels: Vec<u8>,
    pub pattern: Pattern,
}

/// Which pixels are bright.
#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    Empty,
    Solid,
    /// Square cells, of which a share are bright.
    Noise {
        grain: usize,
        percent: u64,
        seed: u64,
    },
    /// Noise that thickens and thins on its way down, and is cut off now and then.
    Tides {
        grain: usize,
        period: usize,
    },
    Checkerboard {
        cell: usize,
    },
    /// Pixels that touch no other.
    Dots,
    /// One line that winds inward, so that its turns join late.
    Spiral,
    /// Objects inside the holes of others.
    Rings {
        pitch: usize,
    },
    /// Teeth on a spine along the last row, or the first.
    Comb {
        pitch: usize,
        upright: bool,
    },
    /// Columns joined at the top and the bottom in turn.
    Serpentine,
    /// Lines whose pixels touch only at corners.
    Diagonals {
        pitch: usize,
        rising: bool,
    },
    /// Branches that merge two by two on their way down.
    Tree,
    Discs {
        pitch: usize,
    },
}

impl Pattern {
    pub fn random(rng: &mut Rng) -> Self {
        match rng.u8(..20) {
            0 => Self::Empty,
            1 => Self::Solid,
            2 => Self::Checkerboard { cell: rng.usize(1..4) },
            3 => Self::Dots,
            4 => Self::Spiral,
            5 => Self::Rings { pitch: rng.usize(1..6) },
            6 => Self::Comb { pitch: rng.usize(2..5), upright: rng.bool() },
            7 => Self::Serpentine,
            8 => Self::Diagonals { pitch: rng.usize(3..7), rising: rng.bool() },
            9 => Self::Tree,
            10 | 11 => Self::Discs { pitch: rng.usize(5..150) },
            _ => Self::Noise {
                grain: pick(rng, &[1, 1, 1, 2, 3, 4, 16, 70]),
                percent: rng.u64(2..99),
                seed: rng.u64(..),
            },
        }
    }

    pub fn is_bright(self, x: usize, y: usize, width: usize, height: usize) -> bool {
        let inset = x.min(y).min(width - 1 - x).min(height - 1 - y);
        match self {
            Self::Empty => false,
            Self::Solid => true,
            Self::Noise { grain, percent, seed } => {
                Rng::with_seed(seed ^ ((y / grain) << 20 | (x / grain)) as u64).fork().u64(..100) < percent
            }
            Self::Tides { grain, period } => {
                let percent = 15 + (y % period).abs_diff(period / 2) * 140 / period;
                !y.is_multiple_of(2 * period + 7)
                    && Self::Noise { grain, percent: percent as u64, seed: 5 }.is_bright(x, y, width, height)
            }
            Self::Checkerboard { cell } => (x / cell + y / cell).is_multiple_of(2),
            Self::Dots => (x | y).is_multiple_of(2),
            // Each ring is cut below its top left corner, and led into the next.
            Self::Spiral => inset.is_multiple_of(2) != (x == inset && y == x + 1),
            Self::Rings { pitch } => (inset / pitch).is_multiple_of(2),
            Self::Comb { pitch, upright } => x.is_multiple_of(pitch) || y == if upright { height - 1 } else { 0 },
            Self::Serpentine => x.is_multiple_of(2) || y == if x % 4 == 1 { height - 1 } else { 0 },
            Self::Diagonals { pitch, rising } => (x + if rising { y } else { height - y }).is_multiple_of(pitch),
            Self::Tree => {
                let gap = 2 << (y / 2 % 12);
                x.is_multiple_of(gap) || (y % 2 == 1 && x % (2 * gap) < gap)
            }
            Self::Discs { pitch } => {
                let from_centre = |at: usize| (at % pitch).abs_diff(pitch / 2).pow(2);
                from_centre(x) + from_centre(y) < (pitch * (3 + (x / pitch + y / pitch) % 4) / 11).pow(2)
            }
        }
    }
}

impl Case {
    /// Bright samples are in the upper half of the scale. Padding, unused bits and chroma hold garbage.
    pub fn new(layout: Layout, pattern: Pattern, detect: &DetectSettings, classes: &[ClassSettings]) -> Self {
        Self::painted(plan(layout, detect, classes), pattern, &mut Rng::with_seed(0))
    }

    pub fn random(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let layout = random_layout(rng);
        let detect = random_detect(rng, &layout);
        let class_count = pick(rng, &[1, 1, 1, 1, 1, 2, 3, MAX_CLASSES]);
        let classes: Vec<_> = (0..class_count).map(|_| random_class(rng, layout.depth().full_scale())).collect();
        Self::painted(plan(layout, &detect, &classes), Pattern::random(rng), rng)
    }

    /// Another frame for the same plan.
    pub fn repainted(&self, seed: u64) -> Self {
        let rng = &mut Rng::with_seed(!seed);
        Self::painted(Arc::clone(&self.plan), Pattern::random(rng), rng)
    }

    pub fn painted(plan: Arc<Plan>, pattern: Pattern, rng: &mut Rng) -> Self {
        let layout = plan.layout;
        let (width, height, depth) = (layout.width() as usize, layout.height() as usize, layout.depth());
        let (full_scale, samples) = (depth.full_scale(), layout.format().samples_per_pixel());
        let brightness = match layout.format() {
            Format::Uyvy => 1..2,
            Format::Rgb | Format::Bgr | Format::Rgba => 0..3,
            _ => 0..1,
        };
        let spread = pick(rng, &[0, 3, full_scale / 2, full_scale / 2]);
        let mut pixels = vec![0; layout.byte_len()];
        rng.fill(&mut pixels);
        for y in 0..height {
            let row = &mut pixels[layout.row(0, y)];
            for x in 0..width {
                let flip = if pattern.is_bright(x, y, width, height) { full_scale } else { 0 };
                for index in brightness.clone().map(|channel| x * samples + channel) {
                    let garbage = rng.u16(..) & !(full_scale << depth.shift);
                    let word = (rng.u16(..=spread) ^ flip) << depth.shift | garbage;
                    row[index * depth.bytes()..][..depth.bytes()].copy_from_slice(&word.to_le_bytes()[..depth.bytes()]);
                }
            }
        }
        Self { plan, pixels, pattern }
    }
}

pub fn plan(layout: Layout, detect: &DetectSettings, classes: &[ClassSettings]) -> Arc<Plan> {
    let named = classes.iter().enumerate().map(|(index, class)| (format!("class{index}"), class.clone()));
    Arc::new(Plan::new(layout, detect, &named.collect()).unwrap())
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub fn random_detect(rng: &mut Rng, layout: &Layout) -> DetectSettings {
    let (width, height) = (layout.width(), layout.height());
    let (x, y) = (rng.u32(..width), rng.u32(..height));
    DetectSettings {
        connectivity: pick(rng, &[Connectivity::Four, Connectivity::Eight]),
        roi: (rng.u8(..3) == 0).then(|| [x, y, rng.u32(1..=width - x), rng.u32(1..=height - y)]),
        max_objects: pick(rng, &[1, 2, 7, 100, 1024, 1024, MAX_OBJECTS]),
        mask: None,
    }
}

pub fn random_layout(rng: &mut Rng) -> Layout {
    let format = if rng.u8(..4) == 0 { Format::Gray } else { pick(rng, &FORMATS) };
    loop {
        // Sizes near a power of two find the edges of vectors, words and tiles.
        let side = |rng: &mut Rng, longest: u32| match rng.u8(..6) {
            0 => rng.u32(1..5),
            1 | 2 => (16 << rng.u32(..5)) + rng.u32(..5) - 2,
            _ => rng.u32(1..longest),
        };
        let (width, height) = match rng.u8(..20) {
            0 => (rng.u32(2000..=16_384), rng.u32(1..8)),
            1 => (rng.u32(1..8), rng.u32(2000..=16_384)),
            _ => (side(rng, 420), side(rng, 140)),
        };
        let bits = pick(rng, &[8, 8, 8, 8, 9, 10, 12, 14, 16, 16]);
        let depth = Depth { bits, shift: if bits > 8 { rng.u8(..=16 - bits) } else { 0 } };
        if let Ok(packed) = Layout::packed(width, height, format, depth) {
            return if rng.bool() { packed } else { padded(packed, rng) };
        }
    }
}

fn padded(packed: Layout, rng: &mut Rng) -> Layout {
    let (format, depth) = (packed.format(), packed.depth());
    let mut gap = || depth.bytes() * rng.usize(..70);
    let mut end = 0;
    let planes = (0..format.plane_count()).map(|index| {
        let plane = Plane { offset: end + gap(), stride: packed.row_bytes(index) + gap() };
        end = plane.offset + plane.stride * packed.rows(index);
        plane
    });
    Layout::with_planes(packed.width(), packed.height(), format, depth, &planes.collect::<Vec<_>>()).unwrap()
}

pub fn random_class(rng: &mut Rng, full_scale: u16) -> ClassSettings {
    let (one, other) = (rng.u16(..=full_scale), rng.u16(..=full_scale));
    let (min, max) = match rng.u8(..10) {
        0 | 1 => (one.min(other), one.max(other)),
        2 => pick(rng, &[(0, 0), (full_scale, full_scale), (0, full_scale), (1, full_scale - 1)]),
        3 | 4 => (0, full_scale / 2),
        _ => (full_scale / 2 + 1, full_scale),
    };
    let min_area = pick(rng, &[1, 1, 1, 1, 2, 5, 40]);
    ClassSettings {
        min: Some(Level::Sample(min).into()),
        max: Some(Level::Sample(max)),
        weighting: pick(rng, &[Weighting::None, Weighting::Intensity]),
        baseline: Some(Level::Sample(pick(rng, &[0, 0, min, one, full_scale]))),
        split: rng.u8(..6) > 0,
        min_area,
        max_area: (rng.u8(..5) == 0).then(|| min_area + rng.u32(..200)),
        ..ClassSettings::default()
    }
}
