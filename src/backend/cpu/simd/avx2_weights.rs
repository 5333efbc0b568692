//! Weighted sums of a block with AVX2.

use super::operations::{BLOCK, FACTORS, LOWERED, MIDDLE, MIRRORED, Weighed};
use bytemuck::cast;
use std::arch::x86_64::*;
use std::array::from_fn;

#[inline]
#[target_feature(enable = "avx2")]
pub fn weigh_bytes(block: &[u8; BLOCK], bits: u64, baseline: u8) -> Weighed<[i32; 8]> {
    let mut weights = chosen_bytes(cast(*block), bits);
    let full = _mm256_cmpeq_epi8(_mm256_max_epu8(weights[0], weights[1]), _mm256_set1_epi8(-1));
    if baseline != 0 {
        let baseline = _mm256_set1_epi8(baseline.cast_signed());
        let distance = |values| _mm256_or_si256(_mm256_subs_epu8(values, baseline), _mm256_subs_epu8(baseline, values));
        weights = chosen_bytes([distance(weights[0]), distance(weights[1])], bits);
    }
    // Each pixel is paired with its mirror image, which halves the multiplications.
    let backward = cast(from_fn::<u8, 32, _>(|lane| 15 - lane as u8 % 16));
    let (right, left) = (weights[1], _mm256_shuffle_epi8(_mm256_permute4x64_epi64::<0x4e>(weights[0]), backward));
    let (near, far) = (_mm256_unpacklo_epi8(right, left), _mm256_unpackhi_epi8(right, left));
    let paired =
        |signs: [i8; 2]| (_mm256_maddubs_epi16(near, cast([signs; 16])), _mm256_maddubs_epi16(far, cast([signs; 16])));
    let (even, odd) = (paired([1, 1]), paired([1, -1]));
    // Unpacking within each half of a vector swaps its middle quarters, so the factors are swapped too.
    let sum = |(near, far), p: usize| {
        let [a, b, c, d]: [__m128i; 4] = cast(MIRRORED[p]);
        _mm256_add_epi32(_mm256_madd_epi16(near, cast([a, c])), _mm256_madd_epi16(far, cast([b, d])))
    };
    let plain = _mm256_madd_epi16(_mm256_add_epi16(even.0, even.1), _mm256_set1_epi16(1));
    Weighed { sums: cast([plain, sum(odd, 0), sum(even, 1), sum(odd, 2)]), saturated: _mm256_movemask_epi8(full) != 0 }
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn total_lanes(sums: [[i32; 8]; 4]) -> [i32; 4] {
    let [low, high] = add_across(cast(sums));
    cast(_mm_add_epi32(low, high))
}

/// Clears the bytes whose bits are not set.
#[inline]
#[target_feature(enable = "avx2")]
fn chosen_bytes(mut bytes: [__m256i; 2], bits: u64) -> [__m256i; 2] {
    if bits != u64::MAX {
        let lane_bits: __m256i = cast(from_fn::<u8, 32, _>(|lane| 1 << (lane % 8)));
        for (half, bytes) in bytes.iter_mut().enumerate() {
            let lane_bytes = cast(from_fn::<u8, 32, _>(|lane| (4 * half + lane / 8) as u8));
            let spread = _mm256_shuffle_epi8(_mm256_set1_epi64x(bits.cast_signed()), lane_bytes);
            *bytes = _mm256_and_si256(*bytes, _mm256_cmpeq_epi8(_mm256_and_si256(spread, lane_bits), lane_bits));
        }
    }
    bytes
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn weigh_words(block: &[u16; BLOCK], bits: u64, baseline: u16, full_scale: u16) -> Weighed<i64> {
    let (baseline, lane_bits) =
        (_mm256_set1_epi16(baseline.cast_signed()), cast(from_fn::<u16, 16, _>(|lane| 1 << lane)));
    let (mut weights, mut full): ([__m256i; 4], _) = (cast(*block), _mm256_setzero_si256());
    for (quarter, values) in weights.iter_mut().enumerate() {
        let spread = _mm256_and_si256(_mm256_set1_epi16((bits >> (16 * quarter)) as i16), lane_bits);
        let chosen = _mm256_cmpeq_epi16(spread, lane_bits);
        full = _mm256_max_epu16(full, _mm256_and_si256(*values, chosen));
        let distance = _mm256_or_si256(_mm256_subs_epu16(*values, baseline), _mm256_subs_epu16(baseline, *values));
        *values = _mm256_xor_si256(_mm256_and_si256(distance, chosen), _mm256_set1_epi16(MIDDLE.cast_signed()));
    }
    let sum = |p: usize| products(weights, FACTORS[p]);
    // Half a block's sums fit in 32 bits.
    let [low, high] = add_across([sum(0), sum(1), sum(2), sum(3)]);
    let sums = _mm256_add_epi64(_mm256_cvtepi32_epi64(low), _mm256_cvtepi32_epi64(high));
    Weighed {
        sums: cast(_mm256_add_epi64(sums, cast(LOWERED))),
        saturated: _mm256_movemask_epi8(_mm256_cmpeq_epi16(full, _mm256_set1_epi16(full_scale.cast_signed()))) != 0,
    }
}

/// A block's signed 16-bit weights times their factors, summed into eight 32-bit lanes.
#[inline]
#[target_feature(enable = "avx2")]
fn products(weights: [__m256i; 4], factors: [i16; BLOCK]) -> __m256i {
    let factors: [__m256i; 4] = cast(factors);
    let product = |quarter: usize| _mm256_madd_epi16(weights[quarter], factors[quarter]);
    _mm256_add_epi32(_mm256_add_epi32(product(0), product(1)), _mm256_add_epi32(product(2), product(3)))
}

/// The sum of each vector's 32-bit lanes, for each of its halves.
#[inline]
#[target_feature(enable = "avx2")]
fn add_across([a, b, c, d]: [__m256i; 4]) -> [__m128i; 2] {
    let fold = |one, other| _mm256_add_epi32(_mm256_unpacklo_epi32(one, other), _mm256_unpackhi_epi32(one, other));
    let (first, second) = (fold(a, b), fold(c, d));
    cast(_mm256_add_epi32(_mm256_unpacklo_epi64(first, second), _mm256_unpackhi_epi64(first, second)))
}
