//! Plain Rust, for any processor.

use super::operations::{BLOCK, FACTORS, GROUP, MIRRORED, REACH, STRIPE, Simd, Weighed, array_of};
use crate::backend::LUMA;

#[derive(Clone, Copy)]
pub struct Portable;

impl Simd for Portable {
    type Lanes = [i32; 1];

    const FUSES_PRODUCTS: bool = false;

    #[inline(always)]
    fn bytes_within(self, blocks: &[[u8; BLOCK]], min: u8, max: u8, mask: &mut [u64]) {
        for (word, block) in mask.iter_mut().zip(blocks) {
            *word = pack(block, |value| value.wrapping_sub(min) <= max - min);
        }
    }

    #[inline(always)]
    fn words_within(self, blocks: &[[u16; BLOCK]], min: u16, max: u16, mask: &mut [u64]) {
        for (word, block) in mask.iter_mut().zip(blocks) {
            *word = pack(block, |value| value.wrapping_sub(min) <= max - min);
        }
    }

    #[inline(always)]
    fn find_edges(self, words: &[u64; GROUP + 1], edges: &mut [u64; GROUP]) -> u8 {
        *edges = array_of(|k| words[k + 1] ^ (words[k + 1] << 1 | words[k] >> 63));
        edges.iter().rev().fold(0, |edged, &bits| edged << 1 | u8::from(bits != 0))
    }

    #[inline(always)]
    fn weigh_bytes(self, block: &[u8; BLOCK], bits: u64, baseline: u8) -> Weighed<[i32; 1]> {
        let Weighed { sums, saturated } = weigh(block, bits, baseline.into(), u8::MAX.into(), |pixel| {
            let (i, sign) = if pixel < BLOCK / 2 { (BLOCK / 2 - 1 - pixel, -1) } else { (pixel - BLOCK / 2, 1) };
            [1, sign * MIRRORED[0][i], MIRRORED[1][i], sign * MIRRORED[2][i]]
        });
        Weighed { sums: array_of(|p| [sums[p] as i32]), saturated }
    }

    #[inline(always)]
    fn total_lanes(self, sums: [[i32; 1]; 4]) -> [i32; 4] {
        bytemuck::cast(sums)
    }

    #[inline(always)]
    fn weigh_words(self, block: &[u16; BLOCK], bits: u64, baseline: u16, full_scale: u16) -> Weighed<i64> {
        weigh(block, bits, baseline, full_scale, |pixel| array_of(|p| FACTORS[p][pixel]))
    }

    #[inline(always)]
    fn smooth_across(self, bytes: &[u8; STRIPE + 2 * REACH], [far, near, own]: [u8; 3]) -> [u16; STRIPE] {
        let term = |x: usize, weight: u8| u16::from(bytes[x]) * u16::from(weight);
        array_of(|x| term(x, far) + term(x + 1, near) + term(x + 2, own) + term(x + 3, near) + term(x + 4, far))
    }

    #[inline(always)]
    fn judge_sums(self, sums: [u16; STRIPE], [min, max]: [u16; 2]) -> (u32, [u8; STRIPE]) {
        (pack(&sums, |sum| sum.wrapping_sub(min) <= max - min) as u32, array_of(|x| (sums[x] >> 8) as u8))
    }

    #[inline(always)]
    fn luma<const N: usize, const RED: usize>(self, row: &[u8], out: &mut [[u8; BLOCK]]) {
        for (out, pixel) in out.as_flattened_mut().iter_mut().zip(row.as_chunks::<N>().0) {
            let share = |byte: usize, channel: usize| u16::from(pixel[byte]) * u16::from(LUMA[channel]);
            *out = ((share(RED, 0) + share(1, 1) + share(2 - RED, 2) + 128) >> 8) as u8;
        }
    }
}

#[inline(always)]
fn pack<T: Copy, const N: usize>(block: &[T; N], matches: impl Fn(T) -> bool) -> u64 {
    /// Multiplying by this gathers the lowest bit of each byte in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; N];
    for (flag, &value) in flags.iter_mut().zip(block) {
        *flag = u8::from(matches(value));
    }
    let eights = flags.as_chunks().0.iter().rev();
    eights.fold(0, |bits, &eight| bits << 8 | u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56)
}

#[inline(always)]
fn weigh<T: Copy + Into<u16>>(
    block: &[T; BLOCK],
    mut bits: u64,
    baseline: u16,
    full_scale: u16,
    factors: impl Fn(usize) -> [i16; 4],
) -> Weighed<i64> {
    let mut weighed = Weighed { sums: [0; 4], saturated: false };
    while bits != 0 {
        let pixel = bits.trailing_zeros() as usize;
        let value: u16 = block[pixel].into();
        for (sum, factor) in weighed.sums.iter_mut().zip(factors(pixel)) {
            *sum += i64::from(value.abs_diff(baseline)) * i64::from(factor);
        }
        weighed.saturated |= value == full_scale;
        bits &= bits - 1;
    }
    weighed
}
