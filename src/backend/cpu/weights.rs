//! Intensity-weighted sums along one row.

use super::component::Sum;
use super::mask::Mask;
use super::simd::{BLOCK, Simd, Weighed};
use super::values::Values;
use std::ops::Range;

/// A pixel weighs |value − baseline|, and is saturated if its value is `full_scale`.
#[derive(Clone, Copy)]
pub struct Weights<'a> {
    pub values: Values<'a>,
    /// If set, they stand in for the values in the weights.
    pub differences: Option<Values<'a>>,
    pub baseline: u16,
    pub full_scale: u16,
}

impl Weights<'_> {
    /// Σ w·xᵖ for p = 0 to 3 over the set bits of `mask` in `columns`, where column 0 is at x = `left`,
    /// and whether one of those pixels is saturated.
    #[inline(always)]
    pub fn sum<S: Sum>(&self, simd: impl Simd, mask: &Mask, columns: Range<usize>, left: u16) -> ([S; 4], bool) {
        let (sums, mut saturated) =
            self.weigh(simd, self.differences.unwrap_or(self.values), mask, columns.clone(), left);
        if self.differences.is_some() {
            saturated = simd.run(
                #[inline(always)]
                || self.weigh::<S>(simd, self.values, mask, columns, left).1,
            );
        }
        (sums, saturated)
    }

    #[inline(always)]
    fn weigh<S: Sum>(
        &self,
        simd: impl Simd,
        values: Values,
        mask: &Mask,
        columns: Range<usize>,
        left: u16,
    ) -> ([S; 4], bool) {
        let (baseline, full_scale) = (self.baseline, self.full_scale);
        match values {
            Values::Bytes(blocks) => sum(
                blocks.as_flattened(),
                mask,
                columns,
                left,
                #[inline(always)]
                |block, bits| simd.weigh_bytes(block, bits, baseline as u8),
            ),
            Values::Words(blocks) => sum(
                blocks.as_flattened(),
                mask,
                columns,
                left,
                #[inline(always)]
                |block, bits| simd.weigh_words(block, bits, baseline, full_scale),
            ),
        }
    }
}

#[inline(always)]
fn sum<T, S: Sum>(
    values: &[T],
    mask: &Mask,
    columns: Range<usize>,
    left: u16,
    weigh: impl Fn(&[T; BLOCK], u64) -> Weighed,
) -> ([S; 4], bool) {
    let (mut sums, mut saturated) = ([S::default(); 4], false);
    let mut add = |weighed: Weighed, column: usize| {
        saturated |= weighed.saturated;
        let more = about_origin(weighed.sums, u64::from(left) + (column + BLOCK / 2) as u64);
        (0..4).for_each(|p| sums[p] += S::from(more[p]));
    };
    // The last 64 columns are one block wherever they lie, which is all that most spans need.
    let tail = columns.end.saturating_sub(BLOCK);
    if columns.start < tail {
        let words = columns.start / BLOCK..tail.div_ceil(BLOCK);
        let mut wanted = u64::MAX << (columns.start % BLOCK);
        for ((block, &word), index) in
            values.as_chunks().0[words.clone()].iter().zip(&mask.words()[words.clone()]).zip(words)
        {
            let bits = word & std::mem::replace(&mut wanted, u64::MAX);
            if bits != 0 {
                add(weigh(block, bits), index * BLOCK);
            }
        }
    }
    let start = if columns.start < tail { tail.next_multiple_of(BLOCK) } else { columns.start };
    let wanted = u64::MAX >> (BLOCK - (columns.end - start)) << (start - tail);
    if let Some(block) = values[tail..].first_chunk() {
        add(weigh(block, mask.bits_from(tail) & wanted), tail);
    }
    (sums, saturated)
}

/// Turns a block's [`Weighed::sums`] into Σ w·xᵖ. The steps may wrap, but the results are under 2⁶⁴.
#[inline(always)]
fn about_origin([weight, linear, square, cubic]: [i64; 4], middle: u64) -> [u64; 4] {
    let mut sums = [weight, linear, square, 6 * cubic + linear].map(i64::cast_unsigned);
    for p in [3, 2, 1, 3, 2, 3] {
        sums[p] = sums[p].wrapping_add(sums[p - 1].wrapping_mul(middle));
    }
    sums
}
