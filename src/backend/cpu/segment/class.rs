//! One class's way from pixels to its final mask.

use super::kind::{Kind, Needs};
use super::levels::{self, Levels};
use super::marks::intersect;
use super::memory::Memory;
use super::morphology::{Morphology, margin};
use super::rows::Rows;
use super::source::PixelSource;
use crate::backend::Plan;
use crate::backend::cpu::band::{BAND_ROWS, Band};
use crate::backend::cpu::exports::{Exporter, SharedPlanes};
use crate::backend::cpu::mask::BitPlane;
use crate::backend::cpu::simd::Simd;
use crate::backend::cpu::values::ValueRows;
use crate::backend::cpu::weights::Weights;
use crate::backend::leveling::PROTECTED_RADIUS;
use std::ops::Range;

pub struct Class {
    /// The strip's rows, and those around it that opening and closing look at.
    pub rows: Range<u32>,
    pub kind: Kind,
    levels: Option<Box<dyn Levels>>,
    morphology: Option<Morphology>,
    /// Widens the finished mask to the pixels that are not learned.
    protection: Option<Morphology>,
    exporter: Exporter,
    /// These two hold all of `rows` for opening and closing, and otherwise one band.
    mask: BitPlane,
    differences: Rows,
    baseline: Option<u16>,
    full_scale: u16,
}

impl Class {
    pub fn new(
        simd: impl Simd,
        plan: &Plan,
        index: usize,
        strip: &Range<u32>,
        memory: &Memory,
        planes: &SharedPlanes,
    ) -> Self {
        let (class, roi, depth) = (&plan.classes[index], plan.roi, plan.layout.depth());
        let margin = margin(class);
        let rows = strip.start.saturating_sub(margin).max(roi.y)..(strip.end + margin).min(roi.bottom());
        let protects = class.leveling.protects && class.has_levels();
        let is_held_whole = margin > 0 || protects;
        let held = if is_held_whole { rows.clone() } else { 0..BAND_ROWS };
        let keeps_differences = Needs::of(class).differences && class.baseline.is_some();
        Self {
            kind: Kind::new(plan, index, &rows, memory.states(index)),
            levels: class.has_levels().then(|| levels::new(simd, plan, class, memory.states(index))),
            morphology: is_held_whole.then(|| Morphology::new(class, roi.width, &rows)),
            protection: protects.then(|| Morphology::dilation(PROTECTED_RADIUS, roi.width, &rows)),
            exporter: Exporter::new(plan, index, planes),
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

    /// Starts a new frame.
    pub fn begin(&mut self, pixels: &[u8], allowed: Option<&BitPlane>) {
        self.levels.iter_mut().for_each(|levels| levels.begin(pixels, allowed, &self.exporter));
    }

    /// Takes the next rows, and returns them unless they must wait for [`Self::reshape`] or are not this class's.
    pub fn segment<'a>(&'a mut self, simd: impl Simd, rows: Range<u32>, source: &PixelSource<'a>) -> Option<Band<'a>> {
        let rows = rows.start.max(self.rows.start)..rows.end.min(self.rows.end);
        if self.morphology.is_none() {
            self.mask.move_to(rows.start);
            self.differences.move_to(rows.start);
        }
        if let Some(levels) = &mut self.levels {
            levels.mark(source.pixels, rows.clone(), &mut self.mask, &mut self.differences, &self.exporter);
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

    /// Ends the frame, once its bands have been taken.
    pub fn learn(&mut self, simd: impl Simd, pixels: &[u8], allowed: Option<&BitPlane>) {
        let Some(levels) = &mut self.levels else { return };
        self.protection.iter_mut().for_each(|protection| protection.apply(simd, self.mask.words_mut()));
        levels.learn(pixels, allowed, self.protection.is_some().then_some(&self.mask));
    }

    pub fn save_to(&self, states: &mut [u32]) {
        self.kind.save_to(states);
        self.levels.iter().for_each(|levels| levels.save_to(states));
    }

    /// Hands over finished rows, and exports them. A weighted class needs their `values`.
    pub fn band<'a>(&'a self, rows: Range<u32>, values: Option<ValueRows<'a>>) -> Band<'a> {
        self.exporter.put_bits(&self.mask, rows.clone());
        let (differences, full_scale) = (self.differences.kept(), self.full_scale);
        let weights =
            self.baseline.zip(values).map(|(baseline, values)| Weights { values, differences, baseline, full_scale });
        Band { rows, mask: &self.mask, weights }
    }
}
