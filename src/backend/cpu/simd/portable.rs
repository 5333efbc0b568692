//! Plain Rust, for any processor.

use super::{BLOCK, POWERS, Simd};

#[derive(Clone, Copy)]
pub struct Portable;

impl Simd for Portable {
    #[inline(always)]
    fn bytes_within(self, block: &[u8; BLOCK], min: u8, max: u8) -> u64 {
        pack(block, |value| value.wrapping_sub(min) <= max - min)
    }

    #[inline(always)]
    fn words_within(self, block: &[u16; BLOCK], min: u16, max: u16) -> u64 {
        pack(block, |value| value.wrapping_sub(min) <= max - min)
    }

    #[inline(always)]
    fn weigh_bytes(self, block: &[u8; BLOCK], bits: u64, baseline: u8) -> [i64; 4] {
        weigh(bits, |i| block[i].abs_diff(baseline).into())
    }

    #[inline(always)]
    fn weigh_words(self, block: &[u16; BLOCK], bits: u64, baseline: u16) -> [i64; 4] {
        weigh(bits, |i| block[i].abs_diff(baseline).into())
    }
}

#[inline(always)]
fn pack<T: Copy>(block: &[T; BLOCK], matches: impl Fn(T) -> bool) -> u64 {
    /// Multiplying by this gathers the lowest bit of each byte in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; BLOCK];
    for (flag, &value) in flags.iter_mut().zip(block) {
        *flag = u8::from(matches(value));
    }
    let eights = flags.as_chunks().0.iter().rev();
    eights.fold(0, |bits, &eight| bits << 8 | u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56)
}

#[inline(always)]
fn weigh(mut bits: u64, weight: impl Fn(usize) -> i64) -> [i64; 4] {
    let mut sums = [0; 4];
    while bits != 0 {
        let i = bits.trailing_zeros() as usize;
        for (sum, powers) in sums.iter_mut().zip(&POWERS) {
            *sum += weight(i) * i64::from(powers[i]);
        }
        bits &= bits - 1;
    }
    sums
}
