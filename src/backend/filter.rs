//! Which objects a class keeps.

use super::blob::Blob;
use super::settings::ClassSettings;
use crate::frame::Rect;
use std::ops::RangeInclusive;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    /// It starts at 1 or more.
    pub areas: RangeInclusive<u32>,
    /// The box's width over its height, in thousandths.
    pub aspects: RangeInclusive<u32>,
    /// The area over the box's, in thousandths.
    pub fills: RangeInclusive<u32>,
    /// Whether objects may touch the ROI's border.
    pub allows_edge: bool,
}

impl Filter {
    const ANY_RATIO: RangeInclusive<u32> = 0..=u32::MAX;

    pub(super) fn new(class: &ClassSettings) -> Self {
        let thousandths = |ratio: f64| (ratio * 1000.0).round() as u32;
        let ratios =
            |min: Option<f64>, max: Option<f64>| min.map_or(0, thousandths)..=max.map_or(u32::MAX, thousandths);
        Self {
            areas: class.min_area.max(1)..=class.max_area.unwrap_or(u32::MAX),
            aspects: ratios(class.min_aspect, class.max_aspect),
            fills: ratios(class.min_fill, class.max_fill),
            allows_edge: class.allow_edge,
        }
    }

    /// Whether it looks at more than the area.
    pub fn judges_boxes(&self) -> bool {
        !self.allows_edge || self.aspects != Self::ANY_RATIO || self.fills != Self::ANY_RATIO
    }

    /// Whether `blob` passes all but the test of its area.
    pub fn accepts_box(&self, blob: &Blob, roi: &Rect) -> bool {
        let is_within = |above: u32, below: u32, bounds: &RangeInclusive<u32>| {
            let scaled = |bound: &u32| u64::from(*bound) * u64::from(below);
            (scaled(bounds.start())..=scaled(bounds.end())).contains(&(1000 * u64::from(above)))
        };
        let Rect { width, height, .. } = blob.bbox();
        is_within(width, height, &self.aspects)
            && is_within(blob.area, width * height, &self.fills)
            && (self.allows_edge || !blob.touches(roi))
    }
}
