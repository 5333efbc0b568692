//! The seam between deciding which pixels match and finding the objects that they form.

use super::simd::{BLOCK, GROUP};
use super::weights::Weights;

/// One row of a class.
pub struct MaskRow<'a> {
    /// The next stage may keep this mask, and leave one with any bits in its place.
    pub mask: &'a mut Mask,
    /// `None` if every pixel weighs 1.
    pub weights: Option<Weights<'a>>,
}

/// A row of bits. Bit `i` of word `k` stands for the ROI's column `64k + i`.
pub struct Mask {
    /// At least one bit longer than the ROI, so that every run ends inside. Bits past the ROI are 0.
    groups: Vec<[u64; GROUP]>,
    width: usize,
}

impl Mask {
    pub fn new(width: usize) -> Self {
        Self { groups: vec![[0; GROUP]; width / (GROUP * BLOCK) + 1], width }
    }

    /// Lets `fill` replace the words that hold a pixel. It may leave anything in the bits past the ROI.
    #[inline(always)]
    pub fn write(&mut self, fill: impl FnOnce(&mut [u64])) {
        let words = self.groups.as_flattened_mut();
        fill(&mut words[..self.width.div_ceil(BLOCK)]);
        words[self.width / BLOCK] &= !(u64::MAX << (self.width % BLOCK));
    }

    #[inline(always)]
    pub fn words(&self) -> &[u64] {
        self.groups.as_flattened()
    }

    /// The 64 bits that start at `column`.
    #[inline(always)]
    pub fn bits_from(&self, column: usize) -> u64 {
        let word = |index: usize| self.words().get(index).copied().map_or(0, u128::from);
        ((word(column / BLOCK) | word(column / BLOCK + 1) << BLOCK) >> (column % BLOCK)) as u64
    }

    #[inline(always)]
    pub fn groups(&self) -> &[[u64; GROUP]] {
        &self.groups
    }

    /// Faster than `==`, which calls the C library.
    #[inline(always)]
    pub fn equals(&self, other: &Self) -> bool {
        let mut differences = 0;
        for (ours, theirs) in self.groups.iter().zip(&other.groups) {
            for word in 0..GROUP {
                differences |= ours[word] ^ theirs[word];
            }
        }
        differences == 0
    }
}
