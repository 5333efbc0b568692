//! Makes and narrows rows of bits.

use crate::backend::cpu::simd::Simd;
use crate::backend::cpu::values::Values;

/// Sets the bits of the values from `min` to `max`, and clears the rest.
#[inline(always)]
pub fn mark_within(simd: impl Simd, values: Values, [min, max]: [u16; 2], words: &mut [u64]) {
    match (values, min, max) {
        _ if min > max => words.fill(0),
        (Values::Bytes(_), 0, 0xff) | (Values::Words(_), 0, 0xffff) => words.fill(u64::MAX),
        (Values::Bytes(blocks), ..) => simd.bytes_within(blocks, min as u8, max as u8, words),
        (Values::Words(blocks), ..) => simd.words_within(blocks, min, max, words),
    }
}

#[inline(always)]
pub fn intersect(words: &mut [u64], others: Option<&[u64]>) {
    for (word, other) in words.iter_mut().zip(others.unwrap_or_default()) {
        *word &= other;
    }
}
