//! Turns colour ranges into the linear inequalities of `kernels/match_colors.cuh`, which explains the fields.

use super::job::Job;
use super::pixels::{Bound, Colors, Pixels, Region, repeat};
use crate::backend::{ColorRange, MAX_CLASSES, Plan, Segmenter};
use crate::frame::{Format, YuvToRgb};

const SECTOR: i32 = ColorRange::HUE_SECTOR as i32;
const FULL_SATURATION: i32 = ColorRange::FULL_SATURATION as i32;

/// a, b and c of ax + by + c ≥ 0.
type HalfPlane = [i32; 3];

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct ColorClass {
    matches: u64,
    tones: [HalfPlane; 4],
    hues: [HalfPlane; 3],
    tone_count: u32,
    hue_count: u32,
    takes_any_hue: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ColorJob {
    pub pixels: Pixels,
    pub region: Region,
    colors: Colors,
    least_tint: Bound,
    neutral: u32,
    class_count: u32,
    classes: [ColorClass; MAX_CLASSES],
}

const _: () = assert!(size_of::<ColorJob>() == 1040);

impl ColorJob {
    /// `None` if no class is of this kind. `planes` are where each class's matches go.
    pub fn new(plan: &Plan, job: &Job, planes: [u64; MAX_CLASSES]) -> Option<Self> {
        let (mut classes, mut count, mut least_spread) = ([ColorClass::default(); MAX_CLASSES], 0, u32::MAX);
        for (class, matches) in plan.classes.iter().zip(planes) {
            if let Segmenter::Color(range) = &class.segmenter {
                classes[count] = ColorClass { matches, ..ColorClass::new(range, plan) };
                least_spread = least_spread.min(self::least_spread(range));
                count += 1;
            }
        }
        let depth = plan.layout.depth();
        (count > 0).then(|| Self {
            pixels: job.pixels,
            region: job.region,
            colors: job.colors,
            least_tint: Bound::at_least(least_tint(least_spread, plan.yuv), depth),
            neutral: repeat(plan.yuv.unwrap_or_default().chroma_zero as u16, depth),
            class_count: count as u32,
            classes,
        })
    }
}

impl ColorClass {
    fn new(range: &ColorRange, plan: &Plan) -> Self {
        let [palest, purest] = range.saturation.map(u32::cast_signed);
        // Black has saturation 0.
        let (darkest, lightest) = (i32::from(*range.value.start()).max(palest.min(1)), *range.value.end());
        let tones = [
            match palest {
                0 => (least_spread(range) > 0).then_some([0, 1, -1]),
                _ => Some([-palest, FULL_SATURATION, 0]),
            },
            (purest < FULL_SATURATION).then_some([purest, -FULL_SATURATION, 0]),
            (darkest > 0).then_some([1, 0, -darkest]),
            (lightest < plan.layout.depth().full_scale()).then_some([-1, 0, lightest.into()]),
        ];
        let mut class = Self::default();
        for tone in tones.into_iter().flatten() {
            class.tones[class.tone_count as usize] = tone;
            class.tone_count += 1;
        }
        let [from, to] = range.hue.map(u32::cast_signed);
        let span = if from <= to { to - from } else { to - from + 6 * SECTOR };
        let ([from_x, from_y], [to_x, to_y]) = (ray(from), ray(to));
        // The two sides of a single hue also enclose its opposite, which the third rules out.
        class.hues = [[-from_y, from_x, 0], [to_y, -to_x, 0], [from_x, from_y, 0]];
        if plan.layout.format() == Format::Bgr {
            class.hues = class.hues.map(|[a, b, c]| [-b, -a, c]);
        }
        if span < 6 * SECTOR {
            (class.hue_count, class.takes_any_hue) = (if span == 0 { 3 } else { 2 }, (span > 3 * SECTOR).into());
        }
        class
    }
}

/// Red less green, and green less blue, of a colour with this hue. Hues go round this plane anticlockwise.
fn ray(hue: i32) -> [i32; 2] {
    let (up, down) = (hue % SECTOR, SECTOR - hue % SECTOR);
    let sectors =
        [[SECTOR, up, 0], [down, SECTOR, 0], [0, SECTOR, up], [0, down, SECTOR], [up, 0, SECTOR], [SECTOR, 0, down]];
    let [red, green, blue] = sectors[(hue / SECTOR % 6) as usize];
    [red - green, green - blue]
}

/// How far apart the channels of a matching pixel are at least. Grey has hue 0 and saturation 0.
fn least_spread(range: &ColorRange) -> u32 {
    let ([from, to], [palest, _]) = (range.hue, range.saturation);
    let excludes_grey = palest > 0 || (0 < from && from <= to);
    (palest * u32::from(*range.value.start())).div_ceil(ColorRange::FULL_SATURATION).max(excludes_grey.into())
}

/// What one of the kernel's two distances reaches in every pixel whose channels are `spread` apart.
fn least_tint(spread: u32, yuv: Option<YuvToRgb>) -> u16 {
    let Some(YuvToRgb { rv, gu, gv, bu, .. }) = yuv else { return spread.div_ceil(2) as u16 };
    let steepest = (rv + bu).max(rv - gv - gu).max(bu - gu - gv).cast_unsigned();
    // Rounding may have added less than 1.
    spread.checked_sub(1).map_or(0, |exceeded| (exceeded << YuvToRgb::FRACTION_BITS) / steepest + 1) as u16
}
