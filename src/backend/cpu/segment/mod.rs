//! Decides which pixels of a strip belong to each class. Later stages see only the resulting [`Band`]s.
//!
//! Opening, closing and local means look past a strip's ends. Each strip reads those rows for itself, so
//! that threads share nothing.

mod background;
mod brightness;
mod byte_rgb;
mod byte_yuv;
mod class;
mod color;
mod histogram;
mod kind;
mod lane;
mod levels;
mod local;
mod marks;
mod memory;
mod morphology;
mod pairs;
mod rgb;
mod rows;
mod sample;
mod sieve;
mod source;
mod total;
mod yuv_sieve;

pub use memory::Memory;

use super::band::{BAND_ROWS, Band, bands};
use super::exports::SharedPlanes;
use super::mask::BitPlane;
use super::simd::Simd;
use super::values::{ValueReader, ValueRows};
use crate::backend::Plan;
use class::Class;
use color::Colors;
use histogram::Histogram;
use kind::Needs;
use source::PixelSource;
use std::ops::Range;

/// How many rows above a strip, and as many below, some class reads.
pub fn rows_around(plan: &Plan) -> u32 {
    plan.classes.iter().map(|class| Needs::of(class).rows_around + morphology::margin(class)).max().unwrap_or(0)
}

pub struct Segmentation {
    rows: Range<u32>,
    /// With the rows around them that any class marks.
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
    pub fn new(simd: impl Simd, plan: &Plan, rows: Range<u32>, memory: &Memory, planes: &SharedPlanes) -> Self {
        let class = |index| Class::new(simd, plan, index, &rows, memory, planes);
        let classes: Vec<_> = (0..plan.classes.len()).map(class).collect();
        let padded_rows = classes.iter().map(|class| class.rows.clone()).max_by_key(Range::len).unwrap_or_default();
        Self {
            reader: ValueReader::new(plan.layout, plan.roi, BAND_ROWS),
            needs_values: plan.classes.iter().any(|class| class.baseline.is_some() || Needs::of(class).values),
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
        plan.classes.iter().any(|class| Needs::of(class).histogram)
    }

    pub fn count(&mut self, simd: impl Simd, pixels: &[u8]) {
        simd.run(
            #[inline(always)]
            || self.histogram.count(simd, pixels, &mut self.reader, self.rows.clone(), self.allowed.as_ref()),
        );
    }

    /// `counts` has an entry for each value up to full scale.
    pub fn add_counts_to(&self, counts: &mut [u32]) {
        self.histogram.add_to(counts);
    }

    /// `least` is the first value above the whole ROI's threshold.
    pub fn set_thresholds(&mut self, least: u16) {
        self.classes.iter_mut().for_each(|class| class.kind.set_threshold(least));
    }

    /// Gives `take` each class's bands from the top down, with the class's index.
    pub fn scan(&mut self, simd: impl Simd, pixels: &[u8], take: &mut dyn FnMut(usize, &Band)) {
        let allowed = self.allowed.as_ref();
        self.reader.begin();
        self.classes.iter_mut().for_each(|class| class.begin(pixels, allowed));
        for rows in bands(self.padded_rows.clone()) {
            let values =
                if self.needs_values { self.reader.rows(simd, pixels, rows.clone()) } else { ValueRows::default() };
            if let Some(colors) = &mut self.colors {
                colors.read(simd, pixels, rows.clone());
            }
            let source = PixelSource { pixels, values, colors: self.colors.as_ref(), allowed };
            for (index, class) in self.classes.iter_mut().enumerate() {
                if let Some(band) = class.segment(simd, rows.clone(), &source) {
                    take(index, &band);
                }
            }
        }
        for (index, class) in self.classes.iter_mut().enumerate() {
            if class.reshape(simd, allowed) {
                for rows in bands(self.rows.clone()) {
                    let values = class.is_weighted().then(|| self.reader.rows(simd, pixels, rows.clone()));
                    take(index, &class.band(rows, values));
                }
            }
            class.learn(simd, pixels, allowed);
        }
    }

    /// Hands back what the classes have learned.
    pub fn save_to(&self, memory: &mut Memory) {
        self.classes.iter().enumerate().for_each(|(index, class)| class.save_to(memory.states_mut(index)));
    }
}
