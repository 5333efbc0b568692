//! Decides which pixels of a row belong to a class. Later stages see only the resulting [`MaskRow`].

use super::mask::{Mask, MaskRow};
use super::simd::Simd;
use super::values::Values;
use super::weights::Weights;
use crate::backend::Plan;

pub struct Segmenter {
    min: u16,
    max: u16,
    baseline: Option<u16>,
    full_scale: u16,
    mask: Mask,
}

impl Segmenter {
    pub fn new(plan: &Plan, class: usize) -> Self {
        let class = &plan.classes[class];
        let [min, max] = class.segmenter.matched(plan.layout.depth().full_scale());
        Self {
            min,
            max,
            baseline: class.baseline,
            full_scale: plan.layout.depth().full_scale(),
            mask: Mask::new(plan.roi.width as usize),
        }
    }

    #[inline(always)]
    pub fn row<'a>(&'a mut self, simd: impl Simd, values: Values<'a>) -> MaskRow<'a> {
        let (min, max) = (self.min, self.max);
        self.mask.write(
            #[inline(always)]
            |words| match values {
                _ if max - min == self.full_scale => words.fill(u64::MAX),
                Values::Bytes(blocks) => simd.bytes_within(blocks, min as u8, max as u8, words),
                Values::Words(blocks) => simd.words_within(blocks, min, max, words),
            },
        );
        let weights = self.baseline.map(|baseline| Weights { values, baseline, full_scale: self.full_scale });
        MaskRow { mask: &mut self.mask, weights }
    }
}
