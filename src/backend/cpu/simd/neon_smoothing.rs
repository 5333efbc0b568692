//! Smoothing of bytes with NEON. A stripe's sums are in the order of its pixels.

use super::operations::{REACH, STRIPE};
use bytemuck::{cast, pod_read_unaligned};
use std::arch::aarch64::*;
use std::array::from_fn;

#[inline]
#[target_feature(enable = "neon")]
pub fn smooth_across(bytes: &[u8; STRIPE + 2 * REACH], [far, near, own]: [u8; 3]) -> [u16; STRIPE] {
    let sixteen = |first: usize| {
        let at = |tap: usize| pod_read_unaligned::<uint8x16_t>(&bytes[first + tap..][..16]);
        let (mut low, mut high) = (vdupq_n_u16(0), vdupq_n_u16(0));
        for (tap, weight) in [(0, far), (4, far), (1, near), (3, near), (2, own)] {
            low = vmlal_u8(low, vget_low_u8(at(tap)), vdup_n_u8(weight));
            high = vmlal_high_u8(high, at(tap), vdupq_n_u8(weight));
        }
        [low, high]
    };
    cast([sixteen(0), sixteen(16)])
}

#[inline]
#[target_feature(enable = "neon")]
pub fn judge_sums(sums: [u16; STRIPE], [min, max]: [u16; 2]) -> (u32, [u8; STRIPE]) {
    let [a, b, c, d] = cast(sums);
    let high_bytes = |one: uint16x8_t, other: uint16x8_t| vuzp2q_u8(cast(one), cast(other));
    let inside = |sums| vcleq_u16(vsubq_u16(sums, vdupq_n_u16(min)), vdupq_n_u16(max - min));
    let lane_bits = cast(from_fn::<u8, 16, _>(|lane| 1 << (lane % 8)));
    let flags = |one, other| vandq_u8(high_bytes(inside(one), inside(other)), lane_bits);
    let twos = vpaddq_u8(flags(a, b), flags(c, d));
    let fours = vpaddq_u8(twos, twos);
    (vgetq_lane_u32::<0>(cast(vpaddq_u8(fours, fours))), cast([high_bytes(a, b), high_bytes(c, d)]))
}
