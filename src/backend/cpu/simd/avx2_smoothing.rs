//! Smoothing of bytes with AVX2. A stripe's sums are those of its even pixels, and then those of its odd ones.

use super::operations::{REACH, STRIPE};
use bytemuck::{cast, pod_read_unaligned};
use std::arch::x86_64::*;

#[inline]
#[target_feature(enable = "avx2")]
pub fn smooth_across(bytes: &[u8; STRIPE + 2 * REACH], [far, near, own]: [u8; 3]) -> [u16; STRIPE] {
    let pairs = |from: usize, weights: [u8; 2]| {
        _mm256_maddubs_epi16(pod_read_unaligned(&bytes[from..][..STRIPE]), cast([weights; STRIPE / 2]))
    };
    let sum = |[a, b, c]: [[u8; 2]; 3]| _mm256_add_epi16(_mm256_add_epi16(pairs(0, a), pairs(2, b)), pairs(4, c));
    cast([sum([[far, near], [own, near], [far, 0]]), sum([[0, far], [near, own], [near, far]])])
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn judge_sums(sums: [u16; STRIPE], [min, max]: [u16; 2]) -> (u32, [u8; STRIPE]) {
    let [even, odd] = cast(sums);
    let in_turn = |even, odd| _mm256_blendv_epi8(even, odd, cast([0xff00_u16; STRIPE / 2]));
    // Mirroring `max` onto the lowest signed value leaves one comparison.
    let [bias, limit] = [max, max - min].map(|bound| cast([bound ^ 0x8000; STRIPE / 2]));
    let outside = |sums| _mm256_cmpgt_epi16(_mm256_sub_epi16(bias, sums), limit);
    let bits = !_mm256_movemask_epi8(in_turn(outside(even), outside(odd))).cast_unsigned();
    (bits, cast(in_turn(_mm256_srli_epi16::<8>(even), odd)))
}
