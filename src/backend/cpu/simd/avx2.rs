//! x86-64 with AVX2, and the bit instructions that came with it.
#![allow(unsafe_code)]

use super::avx2_smoothing::{judge_sums, smooth_across};
use super::avx2_totals::{accumulate_bytes, accumulate_words};
use super::avx2_weights::{total_lanes, weigh_bytes, weigh_words};
use super::forward::forward;
use super::operations::{BLOCK, GROUP, PREFETCH, REACH, STRIPE, Simd, Weighed};
use crate::backend::LUMA;
use bytemuck::{cast, cast_slice_mut, pod_read_unaligned};
use std::arch::asm;
use std::arch::x86_64::*;
use std::array::from_fn;
use std::num::Wrapping;

#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }
}

impl Simd for Avx2 {
    type Lanes = [i32; 8];

    const CACHED_BYTES: usize = 8 << 20;

    #[inline(always)]
    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,fma,popcnt")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` proves that the processor has these features.
        unsafe { enabled(work) }
    }

    forward!();

    forward! {
        fn words_under(numbers: &[[u16; BLOCK]], samples: &[[u16; BLOCK]], factor: [u16; 2], mask: &mut [u64]);
        fn not_negative(numbers: &[Wrapping<i32>; BLOCK]) -> u64;
    }
}

/// Asks for what lies [`PREFETCH`] bytes after each cache line of `data`.
#[inline]
#[target_feature(enable = "avx2")]
fn prefetch_after<T>(data: &[T]) {
    for line in (0..size_of_val(data)).step_by(64) {
        _mm_prefetch::<_MM_HINT_T0>(data.as_ptr().wrapping_byte_add(PREFETCH + line).cast());
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn bytes_within(blocks: &[[u8; BLOCK]], min: u8, max: u8, mask: &mut [u64]) {
    if max == u8::MAX {
        // The usual threshold takes one step: this mean reaches 128 just where the value reaches `min`.
        let partner = _mm256_set1_epi8(!min as i8);
        return byte_signs(blocks, mask, |values| means(values, partner));
    }
    // Mirroring `max` onto the lowest signed value leaves one comparison.
    let (bias, limit) = (_mm256_set1_epi8((max ^ 0x80) as i8), _mm256_set1_epi8(((max - min + 1) ^ 0x80) as i8));
    byte_signs(blocks, mask, |values| _mm256_cmpgt_epi8(limit, _mm256_sub_epi8(bias, values)));
}

#[inline]
#[target_feature(enable = "avx2")]
fn means(mut bytes: __m256i, others: __m256i) -> __m256i {
    // SAFETY: this only combines registers. It is assembly because the compiler widens `_mm256_avg_epu8`.
    unsafe {
        asm!(
            "vpavgb {bytes}, {bytes}, {others}",
            bytes = inout(ymm_reg) bytes,
            others = in(ymm_reg) others,
            options(pure, nomem, nostack, preserves_flags)
        );
    }
    bytes
}

#[inline]
#[target_feature(enable = "avx2")]
fn byte_signs(blocks: &[[u8; BLOCK]], mask: &mut [u64], test: impl Fn(__m256i) -> __m256i) {
    for (halves, block) in cast_slice_mut::<_, [i32; 2]>(mask).iter_mut().zip(blocks) {
        let [low, high] = cast(*block);
        *halves = [_mm256_movemask_epi8(test(low)), _mm256_movemask_epi8(test(high))];
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn words_within(blocks: &[[u16; BLOCK]], min: u16, max: u16, mask: &mut [u64]) {
    let (bias, limit) = (splat_words(max ^ 0x8000), splat_words((max - min + 1) ^ 0x8000));
    let inside = |values| _mm256_cmpgt_epi16(limit, _mm256_sub_epi16(bias, values));
    for (halves, block) in cast_slice_mut::<_, [i32; 2]>(mask).iter_mut().zip(blocks) {
        for (half, [low, high]) in halves.iter_mut().zip(cast::<_, [[__m256i; 2]; 2]>(*block)) {
            *half = word_signs(inside(low), inside(high));
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn words_under(numbers: &[[u16; BLOCK]], samples: &[[u16; BLOCK]], factor: [u16; 2], mask: &mut [u64]) {
    let (whole, fraction) = (splat_words(factor[0]), splat_words(factor[1]));
    for ((halves, numbers), samples) in cast_slice_mut::<_, [i32; 2]>(mask).iter_mut().zip(numbers).zip(samples) {
        let (numbers, samples): ([__m256i; 4], [__m256i; 4]) = (cast(*numbers), cast(*samples));
        let room = |quarter: usize| {
            let samples = _mm256_max_epu16(samples[quarter], splat_words(1));
            let limits = _mm256_add_epi16(_mm256_mullo_epi16(samples, whole), high_products(samples, fraction));
            _mm256_sub_epi16(limits, numbers[quarter])
        };
        *halves = [!word_signs(room(0), room(1)), !word_signs(room(2), room(3))];
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn high_products(mut words: __m256i, factors: __m256i) -> __m256i {
    // SAFETY: this only combines registers. It is assembly because the compiler widens `_mm256_mulhi_epu16` in a loop.
    unsafe {
        asm!(
            "vpmulhuw {words}, {words}, {factors}",
            words = inout(ymm_reg) words,
            factors = in(ymm_reg) factors,
            options(pure, nomem, nostack, preserves_flags)
        );
    }
    words
}

#[inline]
#[target_feature(enable = "avx2")]
fn word_signs(low: __m256i, high: __m256i) -> i32 {
    _mm256_movemask_epi8(_mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi16(low, high)))
}

#[inline]
#[target_feature(enable = "avx2")]
fn not_negative(numbers: &[Wrapping<i32>; BLOCK]) -> u64 {
    let half = |[a, b, c, d]: [__m256i; 4]| {
        let fours = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
        _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(fours, cast([0, 4, 1, 5, 2, 6, 3, 7])))
    };
    let [low, high] = cast(*numbers);
    !cast::<_, u64>([half(low), half(high)])
}

#[inline]
#[target_feature(enable = "avx2")]
fn splat_words(word: u16) -> __m256i {
    _mm256_set1_epi16(word.cast_signed())
}

#[inline]
#[target_feature(enable = "avx2")]
fn find_edges(words: &[u64; GROUP + 1], edges: &mut [u64; GROUP]) -> u8 {
    let four = |first: usize| cast::<[u64; 4], __m256i>(from_fn(|lane| words[first + lane]));
    let mut flat = 0;
    for (half, edges) in edges.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let (before, words) = (four(4 * half), four(4 * half + 1));
        let moved = _mm256_or_si256(_mm256_add_epi64(words, words), _mm256_srli_epi64::<63>(before));
        *edges = cast(_mm256_xor_si256(words, moved));
        flat |= _mm256_movemask_pd(cast(_mm256_cmpeq_epi64(words, moved))) << (4 * half);
    }
    !flat as u8
}

#[inline]
#[target_feature(enable = "avx2")]
fn luma<const N: usize, const RED: usize>(row: &[u8], out: &mut [[u8; BLOCK]]) {
    // Green's share is too large for a signed byte, so it is split between red's pair and blue's.
    let [red, _, blue] = LUMA;
    let shares = cast([[red, 128 - red, blue, 128 - blue]; 8]);
    let pairs = cast(from_fn::<u8, 32, _>(|lane| (lane / 4 % 4 * N + [RED, 1, 2 - RED, 1][lane % 4]) as u8));
    for (index, out) in out.as_flattened_mut().as_chunks_mut::<32>().0.iter_mut().enumerate() {
        let pixels = &row[index * 32 * N..][..28 * N + 16];
        prefetch_after(pixels);
        let four = |first: usize| pod_read_unaligned::<__m128i>(&pixels[first * N..][..16]);
        // Each half of a vector takes its own 16 pixels, so that they end up in order.
        let products = |first: usize| {
            _mm256_maddubs_epi16(_mm256_shuffle_epi8(_mm256_set_m128i(four(first + 16), four(first)), pairs), shares)
        };
        let values = |first: usize| {
            let sums = _mm256_hadd_epi16(products(first), products(first + 4));
            _mm256_srli_epi16::<8>(_mm256_add_epi16(sums, splat_words(128)))
        };
        *out = cast(_mm256_packus_epi16(values(0), values(8)));
    }
}
