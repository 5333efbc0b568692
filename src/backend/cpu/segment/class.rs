//! One class's way from pixels to its final mask.

use super::background::Background;
use super::color::Colors;
use super::local::Local;
use super::marks::{intersect, mark_within};
use super::memory::Memory;
use super::morphology::Morphology;
use super::rows::Rows;
use crate::backend::cpu::mask::{Mask, MaskRow};
use crate::backend::cpu::simd::Simd;
use crate::backend::cpu::values::Values;
use crate::backend::cpu::weights::Weights;
use crate::backend::{Plan, Segmenter};
use crate::frame::Depth;
use std::ops::Range;

/// What all classes share of one row.
pub struct Source<'a> {
    pub pixels: &'a [u8],
    pub values: Values<'a>,
    pub colors: Option<&'a Colors>,
    pub allowed: Option<&'a [u64]>,
}

pub enum Matcher {
    Within([u16; 2]),
    /// The lower bound is set for each frame.
    Otsu([u16; 2]),
    /// The class's index, by which [`Colors`] knows it.
    Color(usize),
    Background(Background),
    Local(Box<Local>),
}

pub struct Class {
    /// The strip's rows, and those around it that opening and closing look at.
    pub rows: Range<u32>,
    pub matcher: Matcher,
    morphology: Option<Morphology>,
    /// For the matchers that have them.
    differences: Rows,
    baseline: Option<u16>,
    depth: Depth,
    mask: Mask,
}

impl Class {
    pub fn new(plan: &Plan, index: usize, strip: &Range<u32>, memory: &Memory) -> Self {
        let (class, roi, depth) = (&plan.classes[index], plan.roi, plan.layout.depth());
        let margin = 2 * (class.open + class.close);
        let rows = strip.start.saturating_sub(margin).max(roi.y)..(strip.end + margin).min(roi.bottom());
        let matcher = match &class.segmenter {
            Segmenter::Brightness(values) => Matcher::Within([*values.start(), *values.end()]),
            Segmenter::Nothing => Matcher::Within([1, 0]),
            Segmenter::Otsu { max } => Matcher::Otsu([0, *max]),
            Segmenter::Color(_) => Matcher::Color(index),
            Segmenter::Background { reference, rate, difference } => {
                Matcher::Background(Background::new(reference, *rate, *difference, roi, &rows, memory.states(index)))
            }
            Segmenter::Local { radius, difference } => {
                Matcher::Local(Box::new(Local::new(plan, class, *radius, *difference, rows.start)))
            }
        };
        let kept_rows = match matcher {
            Matcher::Background(_) | Matcher::Local(_) if margin > 0 && class.baseline.is_some() => rows.len(),
            Matcher::Background(_) | Matcher::Local(_) => 1,
            _ => 0,
        };
        Self {
            matcher,
            morphology: (margin > 0).then(|| Morphology::new(class, roi.width, &rows)),
            differences: Rows::new(depth, roi.width, kept_rows),
            baseline: class.baseline,
            depth,
            mask: Mask::new(roi.width as usize),
            rows,
        }
    }

    pub fn is_weighted(&self) -> bool {
        self.baseline.is_some()
    }

    pub fn set_threshold(&mut self, least: u16) {
        if let Matcher::Otsu([min, _]) = &mut self.matcher {
            *min = least;
        }
    }

    /// Takes the next row, and returns it unless it must wait for [`Self::reshape`] or is not this class's.
    #[inline(always)]
    pub fn segment<'a>(&'a mut self, simd: impl Simd, y: u32, source: &Source<'a>) -> Option<MaskRow<'a>> {
        if !self.rows.contains(&y) {
            return None;
        }
        self.mask.write(
            #[inline(always)]
            |words| {
                match &mut self.matcher {
                    Matcher::Within(bounds) | Matcher::Otsu(bounds) => mark_within(simd, source.values, *bounds, words),
                    Matcher::Color(class) => source.colors.iter().for_each(|colors| colors.mark(*class, words)),
                    Matcher::Background(background) => {
                        background.mark(simd, y, source.values, self.differences.row_mut(y), words);
                    }
                    Matcher::Local(local) => {
                        local.mark(simd, source.pixels, y, source.values, self.differences.row_mut(y), words);
                    }
                }
                intersect(words, source.allowed);
            },
        );
        match &mut self.morphology {
            Some(morphology) => morphology.set_row(y, self.mask.words()),
            None => return Some(self.finished_row(y, Some(source.values))),
        }
        None
    }

    /// Opens and closes the rows that have waited, and says whether there are any.
    #[inline(always)]
    pub fn reshape(&mut self, simd: impl Simd) -> bool {
        self.morphology.as_mut().map(|morphology| morphology.apply(simd)).is_some()
    }

    /// A weighted class needs the row's `values`.
    #[inline(always)]
    pub fn reshaped_row<'a>(&'a mut self, y: u32, values: Option<Values<'a>>, allowed: Option<&[u64]>) -> MaskRow<'a> {
        if let Some(morphology) = &self.morphology {
            self.mask.write(
                #[inline(always)]
                |words| {
                    words.copy_from_slice(morphology.row(y));
                    intersect(words, allowed);
                },
            );
        }
        self.finished_row(y, values)
    }

    #[inline(always)]
    fn finished_row<'a>(&'a mut self, y: u32, values: Option<Values<'a>>) -> MaskRow<'a> {
        let (differences, full_scale) = (&self.differences, self.depth.full_scale());
        let weights = self.baseline.zip(values).map(
            #[inline(always)]
            |(baseline, values)| Weights { values, differences: differences.row(y), baseline, full_scale },
        );
        MaskRow { mask: &mut self.mask, weights }
    }
}
