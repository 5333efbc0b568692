//! Decides which pixels of a strip belong to each class. Later stages see only the resulting [`MaskRow`]s.
//!
//! Opening and closing look past a strip's ends. Each strip segments those rows for itself, so
//! that threads share nothing.

mod background;
mod class;
mod color;
mod histogram;
mod lane;
mod local;
mod marks;
mod memory;
mod morphology;
mod plane;
mod rgb;
mod rows;
mod sample;
mod sieve;
mod total;

pub use memory::Memory;

use super::mask::MaskRow;
use super::simd::Simd;
use super::values::{ValueReader, Values};
use crate::backend::{Plan, Segmenter};
use class::{Class, Matcher};
use color::Colors;
use histogram::Histogram;
use plane::BitPlane;
use std::ops::Range;

pub struct Segmentation {
    rows: Range<u32>,
    /// With the rows around them that any class looks at.
    padded_rows: Range<u32>,
    reader: ValueReader,
    needs_values: bool,
    colors: Option<Colors>,
    /// `detect.mask`, for `padded_rows`.
    allowed: Option<BitPlane>,
    classes: Vec<Class>,
    histogram: Histogram,
}

impl Segmentation {
    pub fn new(plan: &Plan, rows: Range<u32>, memory: &Memory) -> Self {
        let classes: Vec<_> = (0..plan.classes.len()).map(|class| Class::new(plan, class, &rows, memory)).collect();
        let padded_rows = classes.iter().map(|class| class.rows.clone()).max_by_key(Range::len).unwrap_or_default();
        let is_color = |segmenter: &Segmenter| matches!(segmenter, Segmenter::Color(_));
        Self {
            reader: ValueReader::new(plan.layout, plan.roi),
            needs_values: plan.classes.iter().any(|class| class.baseline.is_some() || !is_color(&class.segmenter)),
            colors: Colors::new(plan),
            allowed: plan.mask.as_ref().map(|mask| BitPlane::cut_from(mask, plan.roi, &padded_rows)),
            histogram: Histogram::default(),
            rows,
            padded_rows,
            classes,
        }
    }

    /// Whether each frame must be counted, and the thresholds set, before it is scanned.
    pub fn needs_histogram(plan: &Plan) -> bool {
        plan.classes.iter().any(|class| matches!(class.segmenter, Segmenter::Otsu { .. }))
    }

    #[inline(always)]
    pub fn count(&mut self, simd: impl Simd, pixels: &[u8]) {
        self.histogram.count(simd, pixels, &mut self.reader, self.rows.clone(), self.allowed.as_ref());
    }

    /// `counts` has an entry for each value up to full scale.
    pub fn add_counts_to(&self, counts: &mut [u32]) {
        self.histogram.add_to(counts);
    }

    /// `least` is the first value above the whole ROI's threshold.
    pub fn set_thresholds(&mut self, least: u16) {
        self.classes.iter_mut().for_each(|class| class.set_threshold(least));
    }

    /// Gives `take` each class's rows from the top down, with the class's index and the row's.
    #[inline(always)]
    pub fn scan(&mut self, simd: impl Simd, pixels: &[u8], mut take: impl FnMut(usize, u32, MaskRow)) {
        let allowed = |y| self.allowed.as_ref().map(|plane| plane.row(y));
        self.reader.begin();
        for y in self.padded_rows.clone() {
            let values = if self.needs_values { self.reader.row(simd, pixels, y) } else { Values::Bytes(&[]) };
            if let Some(colors) = &mut self.colors {
                colors.read(simd, pixels, y);
            }
            let source = class::Source { pixels, values, colors: self.colors.as_ref(), allowed: allowed(y) };
            for (index, class) in self.classes.iter_mut().enumerate() {
                if let Some(row) = class.segment(simd, y, &source) {
                    take(index, y, row);
                }
            }
        }
        for (index, class) in self.classes.iter_mut().enumerate() {
            if class.reshape(simd) {
                for y in self.rows.clone() {
                    let values = class.is_weighted().then(
                        #[inline(always)]
                        || self.reader.row(simd, pixels, y),
                    );
                    take(index, y, class.reshaped_row(y, values, allowed(y)));
                }
            }
        }
    }

    /// Hands back what the adapting backgrounds have learned.
    pub fn save_to(&self, memory: &mut Memory) {
        for (index, class) in self.classes.iter().enumerate() {
            if let Matcher::Background(background) = &class.matcher {
                background.save_to(memory.states_mut(index));
            }
        }
    }
}
