//! Intensity-weighted sums along one row.

use super::component::{Powers, Sum};
use super::mask::bits_from;
use super::simd::{BLOCK, Simd, Weighed, array_of};
use super::values::{ValueRows, Values};
use super::weighers::{Bytes, Ones, Weigher, Words};
use crate::frame::MAX_SIDE;
use std::ops::Range;

/// Over this many blocks, the running sums of bytes fit in 32 bits.
const STRETCH: usize = 32;
/// Up to this many columns, weighing each block by itself is faster.
const SHORT: usize = 3 * BLOCK;

/// A pixel weighs |value − baseline|, and is saturated if its value is `full_scale`.
#[derive(Clone, Copy)]
pub struct Weights<'a> {
    pub values: ValueRows<'a>,
    /// If set, they stand in for the values in the weights.
    pub differences: Option<ValueRows<'a>>,
    pub baseline: u16,
    pub full_scale: u16,
}

impl Weights<'_> {
    /// Σ w·xᵖ over the set bits of `mask` in `columns` of row `y`, where column 0 is at x = `left`,
    /// and whether one of those pixels is saturated.
    #[inline(always)]
    pub fn sum<S: Sum>(
        &self,
        simd: impl Simd,
        y: u32,
        mask: &[u64],
        columns: Range<usize>,
        left: u16,
    ) -> (Powers<S>, bool) {
        let (sums, mut saturated) =
            self.weigh(simd, self.differences.unwrap_or(self.values).row(y), mask, columns.clone(), left);
        if self.differences.is_some() {
            saturated = simd.run(
                #[inline(always)]
                || self.weigh::<S>(simd, self.values.row(y), mask, columns, left).1,
            );
        }
        (sums, saturated)
    }

    #[inline(always)]
    fn weigh<S: Sum>(
        &self,
        simd: impl Simd,
        values: Values,
        mask: &[u64],
        columns: Range<usize>,
        left: u16,
    ) -> (Powers<S>, bool) {
        let (baseline, full_scale) = (self.baseline, self.full_scale);
        match values {
            Values::Bytes(blocks) => {
                sum(simd, Bytes { simd, baseline: baseline as u8 }, blocks.as_flattened(), mask, columns, left)
            }
            Values::Words(blocks) => {
                sum(simd, Words { simd, baseline, full_scale }, blocks.as_flattened(), mask, columns, left)
            }
        }
    }
}

/// Σ xᵖ over the set bits of `mask` in `columns`, where column 0 is at x = `left`.
#[inline(always)]
pub fn sum_bits<S: Sum>(simd: impl Simd, mask: &[u64], columns: Range<usize>, left: u16) -> Powers<S> {
    let (Powers::<u64>(sums), _) = sum(simd, Ones(simd), &[(); MAX_SIDE as usize], mask, columns, left);
    Powers(array_of(|p| S::of(sums[p].into())))
}

#[inline(always)]
fn sum<W: Weigher, S: Sum>(
    simd: impl Simd,
    weigher: W,
    values: &[W::Value],
    mask: &[u64],
    Range { mut start, end }: Range<usize>,
    left: u16,
) -> (Powers<S>, bool) {
    let (mut sums, mut saturated) = ([S::default(); 4], false);
    let mut add = |weighed: Weighed<i64>, column: usize| {
        saturated |= weighed.saturated;
        let more = about_origin(weighed.sums, u32::from(left) + (column + BLOCK / 2) as u32);
        sums = array_of(|p| sums[p] + S::of(more[p]));
    };
    while end - start > SHORT {
        let words = start / BLOCK..end.div_ceil(BLOCK).min(start / BLOCK + STRETCH);
        let (after, stop) = (words.end * BLOCK, end.min(words.end * BLOCK));
        let (blocks, words) = (&values.as_chunks().0[words.clone()], &mask[words]);
        let ends = [u64::MAX << (start % BLOCK), u64::MAX >> (after - stop)];
        let stretch = simd.run(
            #[inline(always)]
            move || weigh_stretch(weigher, blocks, words, ends),
        );
        add(stretch, after);
        start = stop;
    }
    // Any 64 columns are one block wherever they lie, which is all that most spans need.
    while start < end {
        let stop = end.min(start + BLOCK);
        let column = stop.saturating_sub(BLOCK);
        let wanted = u64::MAX >> (BLOCK - (stop - start)) << (start - column);
        let Some(block) = values[column..].first_chunk() else { break };
        let Weighed { sums, saturated } = weigher.weigh(block, bits_from(mask, column) & wanted);
        add(Weighed { sums: weigher.powers(sums), saturated }, column);
        start = stop;
    }
    (Powers(sums), saturated)
}

/// Σ w·iᵖ, where i counts from the middle of the block after `blocks`. Of the first and the last, only the bits in
/// `ends` count.
///
/// Running sums of running sums give each block's share of a power of its distance, without multiplying.
#[inline(always)]
fn weigh_stretch<W: Weigher>(weigher: W, blocks: &[[W::Value; BLOCK]], words: &[u64], ends: [u64; 2]) -> Weighed<i64> {
    let ([mut a, mut b, mut c, mut d], mut saturated) = ([[W::Part::default(); 4]; 4], false);
    let [mut wanted, last] = ends;
    for (index, (block, word)) in blocks.iter().zip(words).enumerate() {
        let bits =
            word & std::mem::replace(&mut wanted, u64::MAX) & if index + 1 == words.len() { last } else { u64::MAX };
        if bits != 0 {
            let Weighed { sums, saturated: is_full } = weigher.weigh(block, bits);
            a = [W::add(a[0], sums[0]), W::add(a[1], sums[1]), W::add(a[2], sums[2]), W::add(a[3], sums[3])];
            saturated |= is_full;
        }
        (b[0], b[1], b[2]) = (W::add(b[0], a[0]), W::add(b[1], a[1]), W::add(b[2], a[2]));
        (c[0], c[1]) = (W::add(c[0], b[0]), W::add(c[1], b[1]));
        d[0] = W::add(d[0], c[0]);
    }
    let (a, b, c, d) = (weigher.powers(a), weigher.powers(b), weigher.powers(c), weigher.powers(d));
    // Each block's sums times its distance, and times the square and the cube of that.
    const STEP: i64 = -(BLOCK as i64);
    let (by_one, by_two) = (|p: usize| STEP * b[p], |p: usize| STEP.pow(2) * (2 * c[p] - b[p]));
    let by_three = STEP.pow(3) * (6 * (d[0] - c[0]) + b[0]);
    let cubes = a[3] + 3 * (by_one(2) + by_two(1)) + by_three;
    Weighed { sums: [a[0], a[1] + by_one(0), a[2] + 2 * by_one(1) + by_two(0), cubes], saturated }
}

/// Turns Σ w·(x − `middle`)ᵖ into Σ w·xᵖ.
#[inline(always)]
fn about_origin(sums: [i64; 4], middle: u32) -> [u128; 4] {
    let mut sums: [i128; 4] = array_of(|p| sums[p].into());
    for p in [3, 2, 1, 3, 2, 3] {
        sums[p] += sums[p - 1] * i128::from(middle);
    }
    array_of(|p| sums[p].cast_unsigned())
}
