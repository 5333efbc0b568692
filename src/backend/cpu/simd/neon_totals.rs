//! Running totals with NEON.

use bytemuck::cast;
use std::arch::aarch64::*;
use std::num::Wrapping;

/// The totals within 8 pixels fit in 16 bits.
#[inline]
#[target_feature(enable = "neon")]
pub fn accumulate_bytes(new: &[u8], old: &[u8], totals: &mut [Wrapping<i32>]) {
    let (zero, mut carried) = (vdupq_n_s16(0), vdupq_n_s32(0));
    let pixels = new.as_chunks::<8>().0.iter().zip(old.as_chunks::<8>().0);
    for (totals, (&new, &old)) in totals.as_chunks_mut::<8>().0.iter_mut().zip(pixels) {
        let ones = vreinterpretq_s16_u16(vsubl_u8(cast(new), cast(old)));
        let twos = vaddq_s16(ones, vextq_s16::<7>(zero, ones));
        let fours = vaddq_s16(twos, vextq_s16::<6>(zero, twos));
        let eights = vaddq_s16(fours, vextq_s16::<4>(zero, fours));
        let [low, high] = cast(*totals);
        let low = vaddw_s16(vaddq_s32(low, carried), vget_low_s16(eights));
        *totals = cast([low, vaddw_high_s16(vaddq_s32(high, carried), eights)]);
        carried = vaddw_s16(carried, vdup_laneq_s16::<7>(eights));
    }
}

#[inline]
#[target_feature(enable = "neon")]
pub fn accumulate_words(new: &[u16], old: &[u16], totals: &mut [Wrapping<i32>]) {
    let (zero, mut carried) = (vdupq_n_s32(0), vdupq_n_s32(0));
    let pixels = new.as_chunks::<4>().0.iter().zip(old.as_chunks::<4>().0);
    for (totals, (&new, &old)) in totals.as_chunks_mut::<4>().0.iter_mut().zip(pixels) {
        let ones = vreinterpretq_s32_u32(vsubl_u16(cast(new), cast(old)));
        let twos = vaddq_s32(ones, vextq_s32::<3>(zero, ones));
        let fours = vaddq_s32(twos, vextq_s32::<2>(zero, twos));
        *totals = cast(vaddq_s32(vaddq_s32(cast(*totals), carried), fours));
        carried = vaddq_s32(carried, vdupq_laneq_s32::<3>(fours));
    }
}
