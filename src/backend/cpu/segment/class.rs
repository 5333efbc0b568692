//! One class's way from pixels to its final mask.

use super::kind::{Kind, Needs};
use super::marks::intersect;
use super::memory::Memory;
use super::morphology::{Morphology, margin};
use super::rows::Rows;
use super::source::PixelSource;
use crate::backend::Plan;
use crate::backend::cpu::band::{BAND_ROWS, Band};
use crate::backend::cpu::mask::BitPlane;
use crate::backend::cpu::simd::Simd;
use crate::backend::cpu::values::ValueRows;
use crate::backend::cpu::weights::Weights;
use std::ops::Range;

pub struct Class {
    /// The strip's rows, and those around it that opening and closing look at.
    pub rows: Range<u32>,
    pub kind: Kind,
    morphology: Option<Morphology>,
    /// These two hold all of `rows` for opening and closing, and otherwise one band.
    mask: BitPlane,
    differences: Rows,
    baseline: Option<u16>,
    full_scale: u16,
}

impl Class {
    pub fn new(plan: &Plan, index: usize, strip: &Range<u32>, memory: &Memory) -> Self {
        let (class, roi, depth) = (&plan.classes[index], plan.roi, plan.layout.depth());
        let margin = margin(class);
        let rows = strip.start.saturating_sub(margin).max(roi.y)..(strip.end + margin).min(roi.bottom());
        let held = if margin > 0 { rows.clone() } else { 0..BAND_ROWS };
        let keeps_differences = Needs::of(class).differences && class.baseline.is_some();
        Self {
            kind: Kind::new(plan, index, &rows, memory.states(index)),
            morphology: (margin > 0).then(|| Morphology::new(class, roi.width, &rows)),
            mask: BitPlane::new(roi.width, &held),
            differences: Rows::new(depth, roi.width, keeps_differences.then_some(held)),
            baseline: class.baseline,
            full_scale: depth.full_scale(),
            rows,
        }
    }

    pub fn is_weighted(&self) -> bool {
        self.baseline.is_some()
    }

    /// Takes the next rows, and returns them unless they must wait for [`Self::reshape`] or are not this class's.
    pub fn segment<'a>(&'a mut self, simd: impl Simd, rows: Range<u32>, source: &PixelSource<'a>) -> Option<Band<'a>> {
        let rows = rows.start.max(self.rows.start)..rows.end.min(self.rows.end);
        if self.morphology.is_none() {
            self.mask.move_to(rows.start);
            self.differences.move_to(rows.start);
        }
        self.kind.mark(simd, source, rows.clone(), &mut self.mask, &mut self.differences);
        (self.morphology.is_none() && !rows.is_empty()).then(|| self.band(rows, Some(source.values)))
    }

    /// Opens and closes the rows that have waited, and says whether there are any.
    pub fn reshape(&mut self, simd: impl Simd, allowed: Option<&BitPlane>) -> bool {
        let Some(morphology) = &mut self.morphology else { return false };
        morphology.apply(simd, self.mask.words_mut());
        if let Some(allowed) = allowed {
            self.rows.clone().for_each(|y| self.mask.write(y, |words| intersect(words, Some(allowed.row(y)))));
        }
        true
    }

    /// A weighted class needs the rows' `values`.
    pub fn band<'a>(&'a self, rows: Range<u32>, values: Option<ValueRows<'a>>) -> Band<'a> {
        let (differences, full_scale) = (self.differences.kept(), self.full_scale);
        let weights =
            self.baseline.zip(values).map(|(baseline, values)| Weights { values, differences, baseline, full_scale });
        Band { rows, mask: &self.mask, weights }
    }
}
