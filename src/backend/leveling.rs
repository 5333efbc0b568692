//! The arithmetic of levels, which both back ends follow.
//!
//! A pixel's *level* is its smoothed value less its base, signed and in 128ths. Classes that need more than whole
//! numbers are compared by their levels: see [`ClassPlan::has_levels`](super::ClassPlan::has_levels).

use super::images::Mask;
use super::settings::{ClassSettings, Threshold};
use crate::frame::Rect;

pub const FRACTION_BITS: u32 = 7;
/// Of the histograms from which a median is taken.
pub const BINS: usize = 4096;
/// How far around a class's pixels `protect` reaches.
pub const PROTECTED_RADIUS: u32 = 7;
/// A normal distribution's σ over its median absolute deviation.
const SIGMA_PER_DEVIATION: f64 = 1.4826;

/// What a class does to its values before it compares them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Leveling {
    /// Of [1 2 1] / 4 along each axis. The ROI is mirrored about its outermost pixels, and the exact sum is rounded
    /// down once. A background is subtracted before that, and a local mean afterwards.
    pub passes: u32,
    /// If set, a level matches from this many 65536ths of the frame's deviation past the frame's median.
    pub deviations: Option<u32>,
    pub normalizes: bool,
    pub protects: bool,
}

impl Leveling {
    pub(super) fn new(class: &ClassSettings) -> Self {
        let sigmas = class.min.and_then(Threshold::sigmas);
        Self {
            passes: class.smooth.unwrap_or(0),
            deviations: sigmas.map(|sigmas| (sigmas * SIGMA_PER_DEVIATION * 65_536.0).round() as u32),
            normalizes: class.normalize == Some(true),
            protects: class.protect == Some(true),
        }
    }

    /// Whole samples cannot show a deviation below half of one. This is what smoothing leaves of that half.
    pub fn least_deviation(self) -> u32 {
        [64, 24, 18, 14, 13][self.passes as usize]
    }
}

/// A frame's median level, and the median distance from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Noise {
    pub median: i32,
    pub deviation: u32,
}

impl Noise {
    /// Each round counts the levels in narrower bins around the median. The last resolves 1/1000 of the deviation.
    pub fn rounds(bits: u8) -> u32 {
        if bits > 13 { 3 } else { 2 }
    }

    /// In sample units.
    pub fn sigma(self) -> f64 {
        SIGMA_PER_DEVIATION * f64::from(self.deviation) / f64::from(1 << FRACTION_BITS)
    }
}

/// The rows over which a frame's noise and brightness are judged: all that are watched, up to 512×512 pixels, and
/// beyond that enough for 130,000.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SampledRows {
    pub first: u32,
    /// It is odd, so that it keeps in step with no Bayer cell, field or JPEG block.
    pub step: u32,
    pub count: u32,
}

impl SampledRows {
    pub fn new(roi: Rect, mask: Option<&Mask>) -> Self {
        let watched = |y| mask.map_or(roi.width, |mask| mask.count(y, roi.x..roi.right()));
        let rows = roi.y..roi.bottom();
        let step = rows.clone().map(watched).sum::<u32>().saturating_sub(1) >> 17 | 1;
        let first = rows.clone().find(|&y| watched(y) > 0).unwrap_or(roi.y);
        Self { first, step, count: (rows.end - first).div_ceil(step) }
    }

    pub fn iter(self) -> impl Iterator<Item = u32> {
        (0..self.count).map(move |index| self.first + index * self.step)
    }
}
