//! Weighted sums of a block with NEON.

use super::operations::{BLOCK, FACTORS, LOWERED, MIDDLE, MIRRORED, Weighed};
use bytemuck::cast;
use std::arch::aarch64::*;
use std::array::from_fn;
use std::hint::black_box;

#[inline]
#[target_feature(enable = "neon")]
pub fn weigh_bytes(block: &[u8; BLOCK], bits: u64, baseline: u8) -> Weighed<[i32; 4]> {
    let mut weights = chosen_bytes(cast(*block), bits);
    let highest = vmaxvq_u8(vmaxq_u8(vmaxq_u8(weights[0], weights[1]), vmaxq_u8(weights[2], weights[3])));
    if baseline != 0 {
        weights = chosen_bytes(weights.map(|values| vabdq_u8(values, vdupq_n_u8(baseline))), bits);
    }
    Weighed { sums: mirrored_sums(weights), saturated: highest == u8::MAX }
}

/// Clears the bytes whose bits are not set.
#[inline]
#[target_feature(enable = "neon")]
fn chosen_bytes(mut bytes: [uint8x16_t; 4], bits: u64) -> [uint8x16_t; 4] {
    if bits != u64::MAX {
        let (bits, lane_bits) = (cast([bits; 2]), cast(from_fn::<u8, 16, _>(|lane| 1 << (lane % 8))));
        for (quarter, bytes) in bytes.iter_mut().enumerate() {
            let lane_bytes = cast(from_fn::<u8, 16, _>(|lane| (2 * quarter + lane / 8) as u8));
            *bytes = vandq_u8(*bytes, vtstq_u8(vqtbl1q_u8(bits, lane_bytes), lane_bits));
        }
    }
    bytes
}

/// Each pixel is first paired with its mirror image, which halves the multiplications.
#[inline]
#[target_feature(enable = "neon")]
fn mirrored_sums([a, b, c, d]: [uint8x16_t; 4]) -> [[i32; 4]; 4] {
    let factors: [[int16x8_t; 4]; 3] = cast(*black_box(&MIRRORED));
    let (mut plain, mut sums) = (vdupq_n_u16(0), [vdupq_n_s32(0); 3]);
    for (half, (right, left)) in [(c, b), (d, a)].into_iter().enumerate() {
        let left = vqtbl1q_u8(left, cast(from_fn::<u8, 16, _>(|lane| 15 - lane as u8)));
        let (near_right, near_left) = (vget_low_u8(right), vget_low_u8(left));
        let near = (vaddl_u8(near_right, near_left), vsubl_u8(near_right, near_left));
        let far = (vaddl_high_u8(right, left), vsubl_high_u8(right, left));
        for (quarter, (even, odd)) in (2 * half..).zip([near, far]) {
            plain = vaddq_u16(plain, even);
            for (p, weights) in [odd, even, odd].into_iter().enumerate() {
                sums[p] = add_products(sums[p], cast(weights), factors[p][quarter]);
            }
        }
    }
    cast([vreinterpretq_s32_u32(vpaddlq_u16(plain)), sums[0], sums[1], sums[2]])
}

#[inline]
#[target_feature(enable = "neon")]
pub fn total_lanes(sums: [[i32; 4]; 4]) -> [i32; 4] {
    let [a, b, c, d] = cast(sums);
    cast(vpaddq_s32(vpaddq_s32(a, b), vpaddq_s32(c, d)))
}

#[inline]
#[target_feature(enable = "neon")]
pub fn weigh_words(block: &[u16; BLOCK], bits: u64, baseline: u16, full_scale: u16) -> Weighed<i64> {
    let (mut weights, mut highest) = ([vdupq_n_s16(0); 8], vdupq_n_u16(0));
    for (eighth, values) in cast::<_, [uint16x8_t; 8]>(*block).into_iter().enumerate() {
        let lane_bits = cast(from_fn::<u16, 8, _>(|lane| 1 << (8 * (eighth % 2) + lane)));
        let chosen = vtstq_u16(vdupq_n_u16((bits >> (eighth / 2 * 16)) as u16), lane_bits);
        highest = vmaxq_u16(highest, vandq_u16(values, chosen));
        let distance = vandq_u16(vabdq_u16(values, vdupq_n_u16(baseline)), chosen);
        weights[eighth] = vreinterpretq_s16_u16(veorq_u16(distance, vdupq_n_u16(MIDDLE)));
    }
    let sums = factor_sums(weights);
    Weighed { sums: from_fn(|p| sums[p] + LOWERED[p]), saturated: vmaxvq_u16(highest) == full_scale }
}

/// A block's weights times each of [`FACTORS`], summed.
#[inline]
#[target_feature(enable = "neon")]
fn factor_sums(weights: [int16x8_t; 8]) -> [i64; 4] {
    // Behind one pointer the factors load in pairs. As constants, each would need an address of its own.
    let (factors, mut sums) = (black_box(&FACTORS), [vdupq_n_s32(0); 4]);
    for (eighth, weights) in weights.into_iter().enumerate() {
        sums[0] = vpadalq_s16(sums[0], weights);
        for p in 1..4 {
            sums[p] = add_products(sums[p], weights, cast::<_, [int16x8_t; 8]>(factors[p])[eighth]);
        }
    }
    sums.map(|lanes| vaddlvq_s32(lanes))
}

#[inline]
#[target_feature(enable = "neon")]
fn add_products(sums: int32x4_t, weights: int16x8_t, factors: int16x8_t) -> int32x4_t {
    vmlal_high_s16(vmlal_s16(sums, vget_low_s16(weights), vget_low_s16(factors)), weights, factors)
}
