//! aarch64 with NEON, using nothing newer than ARMv8.0.
//!
//! NEON cannot gather one bit from each lane. Loading four pixels apart instead puts each four
//! neighbours in one lane of four vectors, where three selects make a nibble of their flags.
#![allow(unsafe_code)]

use super::forward::forward;
use super::neon_smoothing::{judge_sums, smooth_across};
use super::neon_totals::{accumulate_bytes, accumulate_words};
use super::neon_weights::{total_lanes, weigh_bytes, weigh_words};
use super::operations::{BLOCK, GROUP, PREFETCH, REACH, STRIPE, Simd, Weighed};
use crate::backend::LUMA;
use bytemuck::cast;
use std::arch::aarch64::*;
use std::arch::asm;
use std::array::from_fn;
use std::num::Wrapping;

#[derive(Clone, Copy, Debug)]
pub struct Neon(());

impl Neon {
    pub fn detect() -> Option<Self> {
        std::arch::is_aarch64_feature_detected!("neon").then_some(Self(()))
    }
}

impl Simd for Neon {
    type Lanes = [i32; 4];

    forward!();
}

/// Asks for what lies [`PREFETCH`] bytes after each cache line of `data`.
#[inline]
#[target_feature(enable = "neon")]
fn prefetch_after<T>(data: &[T]) {
    for line in (0..size_of_val(data)).step_by(64) {
        // SAFETY: a prefetch changes nothing and cannot fault.
        unsafe {
            asm!(
                "prfm pldl1keep, [{}, #{}]",
                in(reg) data.as_ptr().wrapping_byte_add(line),
                const PREFETCH,
                options(nostack, readonly, preserves_flags)
            );
        }
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn bytes_within(blocks: &[[u8; BLOCK]], min: u8, max: u8, mask: &mut [u64]) {
    let (low, range) = (vdupq_n_u8(min), vdupq_n_u8(max - min));
    // The usual threshold has no upper bound, which saves a third of the work.
    if max == u8::MAX {
        test_bytes(blocks, mask, |values| vcgeq_u8(values, low));
    } else {
        test_bytes(blocks, mask, |values| vcleq_u8(vsubq_u8(values, low), range));
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn test_bytes(blocks: &[[u8; BLOCK]], mask: &mut [u64], test: impl Fn(uint8x16_t) -> uint8x16_t) {
    for (word, block) in mask.iter_mut().zip(blocks) {
        prefetch_after(block);
        // SAFETY: the load reads the block's 64 bytes.
        let uint8x16x4_t(a, b, c, d) = unsafe { vld4q_u8(block.as_ptr()) };
        *word = join_nibbles(nibbles([test(a), test(b), test(c), test(d)]));
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn words_within(blocks: &[[u16; BLOCK]], min: u16, max: u16, mask: &mut [u64]) {
    let (low, range) = (vdupq_n_u16(min), vdupq_n_u16(max - min));
    let test = |values| vreinterpretq_u8_u16(vcleq_u16(vsubq_u16(values, low), range));
    let half = |values: &[u16; BLOCK / 2]| {
        prefetch_after(values);
        // SAFETY: the load reads these 32 words.
        let uint16x8x4_t(a, b, c, d) = unsafe { vld4q_u16(values.as_ptr()) };
        nibbles([test(a), test(b), test(c), test(d)])
    };
    for (word, block) in mask.iter_mut().zip(blocks) {
        let halves = block.as_chunks().0;
        *word = join_nibbles(vuzp1q_u8(half(&halves[0]), half(&halves[1])));
    }
}

/// Four flags for each byte, as a nibble that fills both halves of the byte.
#[inline]
#[target_feature(enable = "neon")]
fn nibbles([mut a, b, c, d]: [uint8x16_t; 4]) -> uint8x16_t {
    // SAFETY: this only combines registers. It is assembly because the compiler splits `vbslq_u8` into three.
    unsafe {
        asm!(
            "bit {a:v}.16b, {b:v}.16b, {odd:v}.16b",
            "bit {c:v}.16b, {d:v}.16b, {odd:v}.16b",
            "bit {a:v}.16b, {c:v}.16b, {upper:v}.16b",
            a = inout(vreg) a,
            b = in(vreg) b,
            c = inout(vreg) c => _,
            d = in(vreg) d,
            odd = in(vreg) vdupq_n_u8(0xaa),
            upper = in(vreg) vdupq_n_u8(0xcc),
            options(pure, nomem, nostack, preserves_flags)
        );
    }
    a
}

#[inline]
#[target_feature(enable = "neon")]
fn join_nibbles(nibbles: uint8x16_t) -> u64 {
    cast(vshrn_n_u16::<4>(vreinterpretq_u16_u8(nibbles)))
}

#[inline]
#[target_feature(enable = "neon")]
fn find_edges(words: &[u64; GROUP + 1], edges: &mut [u64; GROUP]) -> u8 {
    let two = |first: usize| cast::<_, uint64x2_t>([words[first], words[first + 1]]);
    let moved = |pair: usize| vsliq_n_u64::<1>(vshrq_n_u64::<63>(two(2 * pair)), two(2 * pair + 1));
    let pairs: [_; GROUP / 2] = from_fn(|pair| veorq_u64(two(2 * pair + 1), moved(pair)));
    *edges = cast(pairs);
    let four = |pair: usize| vpmaxq_u16(cast(pairs[pair]), cast(pairs[pair + 1]));
    let eight = vpmaxq_u16(four(0), four(2));
    vaddvq_u16(vandq_u16(vtstq_u16(eight, eight), cast(from_fn::<u16, 8, _>(|lane| 1 << lane)))) as u8
}

#[inline]
#[target_feature(enable = "neon")]
fn luma<const N: usize, const RED: usize>(row: &[u8], out: &mut [[u8; BLOCK]]) {
    const { assert!(N == 3 || N == 4) };
    let [to_red, to_green, to_blue] = LUMA.map(|share| vdupq_n_u8(share));
    let sixteens = row.as_chunks::<N>().0.as_chunks::<16>().0;
    for (out, pixels) in out.as_flattened_mut().as_chunks_mut::<16>().0.iter_mut().zip(sixteens) {
        prefetch_after(pixels);
        // SAFETY: each load reads these 16 pixels of `N` bytes.
        let channels = unsafe {
            if N == 3 {
                let uint8x16x3_t(a, b, c) = vld3q_u8(pixels.as_ptr().cast());
                [a, b, c]
            } else {
                let uint8x16x4_t(a, b, c, alpha) = vld4q_u8(pixels.as_ptr().cast());
                // With a part unused, the compiler would replace the load by many shuffles.
                std::hint::black_box(alpha);
                [a, b, c]
            }
        };
        let (red, green, blue) = (channels[RED], channels[1], channels[2 - RED]);
        let low = vmull_u8(vget_low_u8(red), vget_low_u8(to_red));
        let low = vmlal_u8(low, vget_low_u8(green), vget_low_u8(to_green));
        let low = vmlal_u8(low, vget_low_u8(blue), vget_low_u8(to_blue));
        let high = vmlal_high_u8(vmlal_high_u8(vmull_high_u8(red, to_red), green, to_green), blue, to_blue);
        *out = cast(vrshrn_high_n_u16::<8>(vrshrn_n_u16::<8>(low), high));
    }
}
