//! Intensity-weighted sums along one row.

use super::component::Sum;
use super::simd::{BLOCK, Simd};
use super::values::Values;
use std::ops::Range;

/// A pixel weighs |value − baseline|, and is saturated if its value is `full_scale`.
#[derive(Clone, Copy)]
pub struct Weights<'a> {
    pub values: Values<'a>,
    pub baseline: u16,
    pub full_scale: u16,
}

impl Weights<'_> {
    /// Σ w·xᵖ for p = 0 to 3 over the set bits of `mask` in `columns`, where column 0 is at x = `left`,
    /// and whether one of those pixels is saturated.
    #[inline(always)]
    pub fn sum<S: Sum>(&self, simd: impl Simd, mask: &[u64], columns: Range<usize>, left: u32) -> ([S; 4], bool) {
        let (mut sums, mut saturated) = ([S::default(); 4], 0);
        let (first, last) = (columns.start / BLOCK, (columns.end - 1) / BLOCK);
        let mut wanted = u64::MAX << (columns.start % BLOCK);
        for (&word, index) in mask[first..=last].iter().zip(first..) {
            if index == last {
                wanted &= u64::MAX >> (columns.end.wrapping_neg() % BLOCK);
            }
            let bits = word & std::mem::replace(&mut wanted, u64::MAX);
            if bits == 0 {
                continue;
            }
            let (centred, at_full_scale) = match self.values {
                Values::Bytes(blocks) => (
                    simd.weigh_bytes(&blocks[index], bits, self.baseline as u8),
                    simd.bytes_within(&blocks[index], u8::MAX, u8::MAX),
                ),
                Values::Words(blocks) => (
                    simd.weigh_words(&blocks[index], bits, self.baseline),
                    simd.words_within(&blocks[index], self.full_scale, self.full_scale),
                ),
            };
            saturated |= at_full_scale & bits;
            let shifted = shift(centred, u64::from(left) + (index * BLOCK + BLOCK / 2) as u64);
            for p in 0..4 {
                sums[p] += S::from(shifted[p]);
            }
        }
        (sums, saturated != 0)
    }
}

/// Turns Σ w·iᵖ into Σ w·(i + by)ᵖ. The steps may wrap, but one block's results are under 2⁶⁴.
#[inline(always)]
fn shift(sums: [i64; 4], by: u64) -> [u64; 4] {
    let mut sums = sums.map(i64::cast_unsigned);
    for p in [3, 2, 1, 3, 2, 3] {
        sums[p] = sums[p].wrapping_add(sums[p - 1].wrapping_mul(by));
    }
    sums
}
