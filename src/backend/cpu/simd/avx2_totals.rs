//! Running totals with AVX2. Each half of a vector takes its own run of pixels, so that little crosses between halves.

use bytemuck::cast;
use std::arch::x86_64::*;
use std::num::Wrapping;

/// The totals within 32 pixels fit in 16 bits.
#[inline]
#[target_feature(enable = "avx2")]
pub fn accumulate_bytes(new: &[u8], old: &[u8], totals: &mut [Wrapping<i32>]) {
    let last = |eights| _mm256_shuffle_epi8(eights, _mm256_set1_epi16(0x0f0e));
    let running = |pairs| {
        let ones = _mm256_maddubs_epi16(pairs, cast([[1i8, -1]; 16]));
        let twos = _mm256_add_epi16(ones, _mm256_slli_epi64::<16>(ones));
        let fours = _mm256_add_epi16(twos, _mm256_slli_epi64::<32>(twos));
        _mm256_add_epi16(fours, _mm256_shuffle_epi8(fours, cast([[-1, 0x0706_0706_0706_0706i64]; 2])))
    };
    let mut carried = _mm256_setzero_si256();
    let pixels = new.as_chunks::<32>().0.iter().zip(old.as_chunks::<32>().0);
    for (totals, (&new, &old)) in totals.as_chunks_mut::<32>().0.iter_mut().zip(pixels) {
        let early = running(_mm256_unpacklo_epi8(cast(new), cast(old)));
        let late = _mm256_add_epi16(running(_mm256_unpackhi_epi8(cast(new), cast(old))), last(early));
        let [a, c, b, d]: [__m128i; 4] = cast([early, late]);
        let [first, second]: [__m128i; 2] = cast(last(late));
        let halfway = _mm256_add_epi32(carried, _mm256_cvtepi16_epi32(first));
        for (totals, (sums, before)) in
            totals.as_chunks_mut::<8>().0.iter_mut().zip([(a, carried), (b, carried), (c, halfway), (d, halfway)])
        {
            *totals = cast(_mm256_add_epi32(cast(*totals), _mm256_add_epi32(_mm256_cvtepi16_epi32(sums), before)));
        }
        carried = _mm256_add_epi32(halfway, _mm256_cvtepi16_epi32(second));
    }
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn accumulate_words(new: &[u16], old: &[u16], totals: &mut [Wrapping<i32>]) {
    let zero = _mm256_setzero_si256();
    let running = |new, old| {
        let ones = _mm256_sub_epi32(new, old);
        let twos = _mm256_add_epi32(ones, _mm256_slli_si256::<4>(ones));
        _mm256_add_epi32(twos, _mm256_slli_si256::<8>(twos))
    };
    let mut carried = zero;
    let pixels = new.as_chunks::<16>().0.iter().zip(old.as_chunks::<16>().0);
    for (totals, (&new, &old)) in totals.as_chunks_mut::<16>().0.iter_mut().zip(pixels) {
        let early = running(_mm256_unpacklo_epi16(cast(new), zero), _mm256_unpacklo_epi16(cast(old), zero));
        let late = running(_mm256_unpackhi_epi16(cast(new), zero), _mm256_unpackhi_epi16(cast(old), zero));
        let late = _mm256_add_epi32(late, _mm256_shuffle_epi32::<0xff>(early));
        let eights = _mm256_shuffle_epi32::<0xff>(late);
        let swapped = _mm256_permute2x128_si256::<0x01>(eights, eights);
        let before = _mm256_add_epi32(carried, _mm256_blend_epi32::<0x0f>(swapped, zero));
        let [a, c, b, d]: [__m128i; 4] = cast([_mm256_add_epi32(early, before), _mm256_add_epi32(late, before)]);
        for (totals, sums) in totals.as_chunks_mut::<4>().0.iter_mut().zip([a, b, c, d]) {
            *totals = cast(_mm_add_epi32(cast(*totals), sums));
        }
        carried = _mm256_add_epi32(carried, _mm256_add_epi32(eights, swapped));
    }
}
