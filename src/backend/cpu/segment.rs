//! Decides which pixels of a row belong to a class. Later stages see only the resulting [`MaskRow`].

use super::simd::{BLOCK, Simd};
use super::values::Values;
use super::weights::Weights;
use crate::backend::Plan;

/// One row of a class.
pub struct MaskRow<'a> {
    /// Bit `i` of word `k` stands for the ROI's column `64k + i`. Bits past the ROI are 0.
    pub mask: &'a [u64],
    /// `None` if every pixel weighs 1.
    pub weights: Option<Weights<'a>>,
}

pub struct Segmenter {
    min: u16,
    max: u16,
    baseline: Option<u16>,
    full_scale: u16,
    mask: Vec<u64>,
    /// The bits of the last word that are inside the ROI.
    last_word: u64,
}

impl Segmenter {
    pub fn new(plan: &Plan, class: usize) -> Self {
        let (class, width) = (&plan.classes[class], plan.roi.width as usize);
        Self {
            min: *class.values.start(),
            max: *class.values.end(),
            baseline: class.baseline,
            full_scale: plan.layout.depth().full_scale(),
            mask: vec![0; width.div_ceil(BLOCK)],
            last_word: u64::MAX >> (width.next_multiple_of(BLOCK) - width),
        }
    }

    #[inline]
    pub fn row<'a>(&'a mut self, simd: impl Simd, values: Values<'a>) -> MaskRow<'a> {
        let (min, max, mask) = (self.min, self.max, &mut self.mask[..]);
        simd.run(
            #[inline(always)]
            || match values {
                Values::Bytes(blocks) => {
                    for (word, block) in mask.iter_mut().zip(blocks) {
                        *word = simd.bytes_within(block, min as u8, max as u8);
                    }
                }
                Values::Words(blocks) => {
                    for (word, block) in mask.iter_mut().zip(blocks) {
                        *word = simd.words_within(block, min, max);
                    }
                }
            },
        );
        if let Some(word) = mask.last_mut() {
            *word &= self.last_word;
        }
        let weights = self.baseline.map(|baseline| Weights { values, baseline, full_scale: self.full_scale });
        MaskRow { mask, weights }
    }
}
