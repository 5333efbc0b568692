//! x86-64 with AVX2, and the bit instructions that came with it.
#![allow(unsafe_code)]

use super::{BLOCK, POWERS, Simd};
use bytemuck::cast;
use std::arch::x86_64::*;

#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }
}

impl Simd for Avx2 {
    #[inline(always)]
    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` proves that the processor has these features.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn bytes_within(self, block: &[u8; BLOCK], min: u8, max: u8) -> u64 {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { bytes_within(block, min, max) }
    }

    #[inline(always)]
    fn words_within(self, block: &[u16; BLOCK], min: u16, max: u16) -> u64 {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { words_within(block, min, max) }
    }

    #[inline(always)]
    fn weigh_bytes(self, block: &[u8; BLOCK], bits: u64, baseline: u8) -> [i64; 4] {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { weigh_bytes(block, bits, baseline) }
    }

    #[inline(always)]
    fn weigh_words(self, block: &[u16; BLOCK], bits: u64, baseline: u16) -> [i64; 4] {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { weigh_words(block, bits, baseline) }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn bytes_within(block: &[u8; BLOCK], min: u8, max: u8) -> u64 {
    // Moving `min` to the lowest signed value leaves one comparison.
    let (bias, limit) = (_mm256_set1_epi8((min ^ 0x80) as i8), _mm256_set1_epi8(((max - min) ^ 0x80) as i8));
    let [low, high]: [__m256i; 2] = cast(*block);
    let outside = |values| _mm256_cmpgt_epi8(_mm256_sub_epi8(values, bias), limit);
    !top_bits(outside(low), outside(high))
}

#[inline]
#[target_feature(enable = "avx2")]
fn words_within(block: &[u16; BLOCK], min: u16, max: u16) -> u64 {
    let (bias, limit) = (_mm256_set1_epi16((min ^ 0x8000) as i16), _mm256_set1_epi16(((max - min) ^ 0x8000) as i16));
    let [a, b, c, d]: [__m256i; 4] = cast(*block);
    let outside = |values| _mm256_cmpgt_epi16(_mm256_sub_epi16(values, bias), limit);
    let narrow = |low, high| _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi16(low, high));
    !top_bits(narrow(outside(a), outside(b)), narrow(outside(c), outside(d)))
}

#[inline]
#[target_feature(enable = "avx2")]
fn top_bits(low: __m256i, high: __m256i) -> u64 {
    u64::from(_mm256_movemask_epi8(low) as u32) | u64::from(_mm256_movemask_epi8(high) as u32) << 32
}

#[inline]
#[target_feature(enable = "avx2")]
fn weigh_bytes(block: &[u8; BLOCK], bits: u64, baseline: u8) -> [i64; 4] {
    let [a, b, c, d]: [__m128i; 4] = cast(*block);
    let values = [_mm256_cvtepu8_epi16(a), _mm256_cvtepu8_epi16(b), _mm256_cvtepu8_epi16(c), _mm256_cvtepu8_epi16(d)];
    cast(power_sums(weights(values, bits, baseline.into())))
}

#[inline]
#[target_feature(enable = "avx2")]
fn weigh_words(block: &[u16; BLOCK], bits: u64, baseline: u16) -> [i64; 4] {
    // The products of whole words would overflow, so their two bytes are summed apart.
    let [a, b, c, d] = weights(cast(*block), bits, baseline);
    let low = |words| _mm256_and_si256(words, _mm256_set1_epi16(255));
    let high = |words| _mm256_srli_epi16::<8>(words);
    let (low, high) = (power_sums([low(a), low(b), low(c), low(d)]), power_sums([high(a), high(b), high(c), high(d)]));
    cast(_mm256_add_epi64(low, _mm256_slli_epi64::<8>(high)))
}

/// |value − baseline| in each 16-bit lane whose bit is set, else 0.
#[inline]
#[target_feature(enable = "avx2")]
fn weights(mut values: [__m256i; 4], bits: u64, baseline: u16) -> [__m256i; 4] {
    let lane_bits: __m256i = cast(std::array::from_fn::<u16, 16, _>(|lane| 1 << lane));
    let baseline = _mm256_set1_epi16(baseline as i16);
    for (quarter, values) in values.iter_mut().enumerate() {
        let bits = _mm256_and_si256(_mm256_set1_epi16((bits >> (16 * quarter)) as i16), lane_bits);
        let distance = _mm256_or_si256(_mm256_subs_epu16(*values, baseline), _mm256_subs_epu16(baseline, *values));
        *values = _mm256_and_si256(distance, _mm256_cmpeq_epi16(bits, lane_bits));
    }
    values
}

/// Σ w·(i − 32)ᵖ in four 64-bit lanes, for weights under 256 in 16-bit lanes.
#[inline]
#[target_feature(enable = "avx2")]
fn power_sums(weights: [__m256i; 4]) -> __m256i {
    let sum = |p: usize| {
        let powers: [__m256i; 4] = cast(POWERS[p]);
        let product = |quarter: usize| _mm256_madd_epi16(weights[quarter], powers[quarter]);
        _mm256_add_epi32(_mm256_add_epi32(product(0), product(1)), _mm256_add_epi32(product(2), product(3)))
    };
    let halves = _mm256_hadd_epi32(_mm256_hadd_epi32(sum(0), sum(1)), _mm256_hadd_epi32(sum(2), sum(3)));
    _mm256_cvtepi32_epi64(_mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256::<1>(halves)))
}
