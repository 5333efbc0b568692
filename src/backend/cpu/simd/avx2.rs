//! x86-64 with AVX2, and the bit instructions that came with it.
#![allow(unsafe_code)]

use super::avx2_totals::{accumulate_bytes, accumulate_words};
use super::forward::forward;
use super::{BLOCK, FACTORS, GROUP, LOWERED, LUMA, MIDDLE, PREFETCH, Simd, Weighed};
use bytemuck::{cast, cast_slice_mut, pod_read_unaligned};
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
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }
}

impl Simd for Avx2 {
    #[inline(always)]
    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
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
    // Mirroring `max` onto the lowest signed value leaves one comparison.
    let (bias, limit) = (_mm256_set1_epi8((max ^ 0x80) as i8), _mm256_set1_epi8(((max - min + 1) ^ 0x80) as i8));
    for (halves, block) in cast_slice_mut::<_, [i32; 2]>(mask).iter_mut().zip(blocks) {
        prefetch_after(block);
        for (half, values) in halves.iter_mut().zip(cast::<_, [__m256i; 2]>(*block)) {
            *half = _mm256_movemask_epi8(_mm256_cmpgt_epi8(limit, _mm256_sub_epi8(bias, values)));
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn words_within(blocks: &[[u16; BLOCK]], min: u16, max: u16, mask: &mut [u64]) {
    let (bias, limit) = (splat_words(max ^ 0x8000), splat_words((max - min + 1) ^ 0x8000));
    let inside = |values| _mm256_cmpgt_epi16(limit, _mm256_sub_epi16(bias, values));
    for (halves, block) in cast_slice_mut::<_, [i32; 2]>(mask).iter_mut().zip(blocks) {
        prefetch_after(block);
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
            let limits = _mm256_add_epi16(_mm256_mullo_epi16(samples, whole), _mm256_mulhi_epu16(samples, fraction));
            _mm256_sub_epi16(limits, numbers[quarter])
        };
        *halves = [!word_signs(room(0), room(1)), !word_signs(room(2), room(3))];
    }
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
fn edged_words(words: &[u64; GROUP], before: u64) -> u32 {
    let four = |first: usize| cast::<[u64; 4], __m256i>(from_fn(|lane| words[first + lane]));
    let mut flat = 0;
    for first in (0..GROUP).step_by(4) {
        let previous = if first == 0 { cast([before, words[0], words[1], words[2]]) } else { four(first - 1) };
        let unbroken = _mm256_cmpgt_epi64(_mm256_setzero_si256(), previous);
        flat |= (_mm256_movemask_pd(cast(_mm256_cmpeq_epi64(four(first), unbroken))) as u32) << first;
    }
    !flat
}

#[inline]
#[target_feature(enable = "avx2")]
fn weigh_bytes(block: &[u8; BLOCK], bits: u64, baseline: u8) -> Weighed {
    let (baseline, zero) = (_mm256_set1_epi8(baseline.cast_signed()), _mm256_setzero_si256());
    let mut values: [__m256i; 2] = cast(*block);
    if bits != u64::MAX {
        let lane_bits: __m256i = cast(from_fn::<u8, 32, _>(|lane| 1 << (lane % 8)));
        for (half, values) in values.iter_mut().enumerate() {
            let lane_bytes = cast(from_fn::<u8, 32, _>(|lane| (4 * half + lane / 8) as u8));
            let spread = _mm256_shuffle_epi8(_mm256_set1_epi64x(bits.cast_signed()), lane_bytes);
            *values =
                _mm256_blendv_epi8(*values, baseline, _mm256_cmpeq_epi8(_mm256_and_si256(spread, lane_bits), zero));
        }
    }
    let mut weights = [zero; 4];
    for (half, values) in values.into_iter().enumerate() {
        let distance = _mm256_or_si256(_mm256_subs_epu8(values, baseline), _mm256_subs_epu8(baseline, values));
        weights[2 * half] = _mm256_cvtepu8_epi16(_mm256_castsi256_si128(distance));
        weights[2 * half + 1] = _mm256_cvtepu8_epi16(_mm256_extracti128_si256::<1>(distance));
    }
    let [low, high]: [__m256i; 2] = cast(*block);
    let full = |values| u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(values, _mm256_set1_epi8(-1))) as u32);
    Weighed { sums: cast(factor_sums(weights)), saturated: (full(low) | full(high) << 32) & bits != 0 }
}

#[inline]
#[target_feature(enable = "avx2")]
fn weigh_words(block: &[u16; BLOCK], bits: u64, baseline: u16, full_scale: u16) -> Weighed {
    let (baseline, lane_bits) = (splat_words(baseline), cast(from_fn::<u16, 16, _>(|lane| 1 << lane)));
    let (mut weights, mut full): ([__m256i; 4], _) = (cast(*block), _mm256_setzero_si256());
    for (quarter, values) in weights.iter_mut().enumerate() {
        let spread = _mm256_and_si256(splat_words((bits >> (16 * quarter)) as u16), lane_bits);
        let chosen = _mm256_cmpeq_epi16(spread, lane_bits);
        full = _mm256_max_epu16(full, _mm256_and_si256(*values, chosen));
        let distance = _mm256_or_si256(_mm256_subs_epu16(*values, baseline), _mm256_subs_epu16(baseline, *values));
        *values = _mm256_xor_si256(_mm256_and_si256(distance, chosen), splat_words(MIDDLE));
    }
    Weighed {
        sums: cast(_mm256_add_epi64(factor_sums(weights), cast(LOWERED))),
        saturated: _mm256_movemask_epi8(_mm256_cmpeq_epi16(full, splat_words(full_scale))) != 0,
    }
}

/// A block's signed 16-bit weights times each of [`FACTORS`], summed into four 64-bit lanes.
#[inline]
#[target_feature(enable = "avx2")]
fn factor_sums(weights: [__m256i; 4]) -> __m256i {
    let sum = |p: usize| {
        let factors: [__m256i; 4] = cast(FACTORS[p]);
        let product = |quarter: usize| _mm256_madd_epi16(weights[quarter], factors[quarter]);
        _mm256_add_epi32(_mm256_add_epi32(product(0), product(1)), _mm256_add_epi32(product(2), product(3)))
    };
    let fold = |one, other| _mm256_add_epi32(_mm256_unpacklo_epi32(one, other), _mm256_unpackhi_epi32(one, other));
    let (first, second) = (fold(sum(0), sum(1)), fold(sum(2), sum(3)));
    // Half a block's sums fit in 32 bits.
    let halves = _mm256_add_epi32(_mm256_unpacklo_epi64(first, second), _mm256_unpackhi_epi64(first, second));
    let [low, high]: [__m128i; 2] = cast(halves);
    _mm256_add_epi64(_mm256_cvtepi32_epi64(low), _mm256_cvtepi32_epi64(high))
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
