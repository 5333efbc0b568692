//! Compares the ratios of colour samples with bounds, exactly and in the narrowest integers that serve.

use super::marks::mark_within;
use super::sample::Sample;
use crate::backend::cpu::simd::{BLOCK, Simd, mark_each};
use crate::backend::cpu::values::Values;
use bytemuck::Pod;
use std::ops::{Add, Mul, Sub};

/// Holds six times a sample.
pub trait Lane: Pod + Ord + From<u16> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    type Sample: Sample;
    type Limit: Copy;

    fn limit(numerator: u32, denominator: u32, is_inclusive: bool) -> Self::Limit;

    /// Sets the bits of the `numbers` whose exact ratio to their `samples` is under `limit`. A sample of 0 counts as 1.
    fn mark_under(
        simd: impl Simd,
        numbers: &[[Self; BLOCK]],
        samples: &[[Self; BLOCK]],
        limit: Self::Limit,
        words: &mut [u64],
    );

    fn mark_within(simd: impl Simd, samples: &[[Self; BLOCK]], bounds: [u16; 2], words: &mut [u64]);
}

impl Lane for u32 {
    type Sample = u16;
    type Limit = [u32; 3];

    fn limit(numerator: u32, denominator: u32, is_inclusive: bool) -> [u32; 3] {
        [numerator, denominator, is_inclusive.into()]
    }

    #[inline(always)]
    fn mark_under(
        simd: impl Simd,
        numbers: &[[u32; BLOCK]],
        samples: &[[u32; BLOCK]],
        limit: [u32; 3],
        words: &mut [u64],
    ) {
        let [numerator, denominator, leeway] = limit;
        for ((word, numbers), samples) in words.iter_mut().zip(numbers).zip(samples) {
            let is_under = |(number, &sample): (&u32, &u32)| number * denominator < sample.max(1) * numerator + leeway;
            *word = mark_each(simd, numbers.iter().zip(samples), is_under);
        }
    }

    #[inline(always)]
    fn mark_within(simd: impl Simd, samples: &[[u32; BLOCK]], [min, max]: [u16; 2], words: &mut [u64]) {
        for (word, samples) in words.iter_mut().zip(samples) {
            *word = mark_each(simd, samples, |&sample| (min..=max).contains(&(sample as u16)));
        }
    }
}

/// For 8-bit samples, twice as many to a vector.
impl Lane for u16 {
    type Sample = u8;
    /// The whole part, and 65536ths.
    type Limit = [u16; 2];

    /// Fractions with denominators below 256 lie more than 1/65536 apart. So the least factor that
    /// reaches the largest number allowed with each sample exceeds none of them.
    fn limit(numerator: u32, denominator: u32, is_inclusive: bool) -> [u16; 2] {
        let largest = |sample: u32| (numerator * sample - u32::from(!is_inclusive)) / denominator;
        let factor = (1..256).map(|sample| (largest(sample) << 16).div_ceil(sample)).fold(0, u32::max);
        [(factor >> 16) as u16, factor as u16]
    }

    #[inline(always)]
    fn mark_under(
        simd: impl Simd,
        numbers: &[[u16; BLOCK]],
        samples: &[[u16; BLOCK]],
        limit: [u16; 2],
        words: &mut [u64],
    ) {
        simd.words_under(numbers, samples, limit, words);
    }

    #[inline(always)]
    fn mark_within(simd: impl Simd, samples: &[[u16; BLOCK]], bounds: [u16; 2], words: &mut [u64]) {
        mark_within(simd, Values::Words(samples), bounds, words);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::ColorRange;
    use crate::backend::cpu::simd::scale;

    #[test]
    fn every_bound_is_exact_for_every_8_bit_sample() {
        for (top, one) in [(6, ColorRange::HUE_SECTOR), (1, ColorRange::FULL_SATURATION)] {
            for bound in 1..=top * one {
                let limits = [true, false].map(|is_inclusive| u16::limit(bound, one, is_inclusive));
                for sample in 1..256 {
                    let product = bound * u32::from(sample);
                    let largest = limits.map(|limit| u32::from(scale(sample, limit)));
                    assert_eq!(largest, [product / one, product.div_ceil(one) - 1], "{bound}/{one} of {sample}");
                }
            }
        }
    }
}
