//! The integers that hold the sums of windows: 32 bits where that is enough, else 64.

use super::sample::Sample;
use crate::backend::cpu::simd::{BLOCK, Simd, accumulate, mark_each};
use bytemuck::cast_slice;
use std::num::Wrapping;
use std::ops::{Add, Mul, Neg, Sub};

/// Holds a window's sum. Running totals may wrap, and their differences are still right.
pub trait Total:
    Copy + Default + Ord + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    fn of(number: u32) -> Self;

    fn real(self) -> f64;

    fn roughly(self) -> f32;

    fn low_half(self) -> Wrapping<i32>;

    #[inline(always)]
    fn accumulate<T: Sample>(_: impl Simd, new: &[T], old: &[T], totals: &mut [Self]) {
        accumulate(new, old, totals, widen);
    }

    #[inline(always)]
    fn not_negative(simd: impl Simd, numbers: &[Self; BLOCK]) -> u64 {
        mark_each(simd, numbers, |&number| number >= Self::default())
    }
}

impl Total for Wrapping<i32> {
    #[inline(always)]
    fn of(number: u32) -> Self {
        Self(number.cast_signed())
    }

    #[inline(always)]
    fn real(self) -> f64 {
        self.0.into()
    }

    #[inline(always)]
    fn roughly(self) -> f32 {
        self.0 as f32
    }

    #[inline(always)]
    fn low_half(self) -> Self {
        self
    }

    #[inline(always)]
    fn accumulate<T: Sample>(simd: impl Simd, new: &[T], old: &[T], totals: &mut [Self]) {
        match size_of::<T>() {
            1 => simd.accumulate_bytes(cast_slice(new), cast_slice(old), totals),
            _ => simd.accumulate_words(cast_slice(new), cast_slice(old), totals),
        }
    }

    #[inline(always)]
    fn not_negative(simd: impl Simd, numbers: &[Self; BLOCK]) -> u64 {
        simd.not_negative(numbers)
    }
}

impl Total for Wrapping<i64> {
    #[inline(always)]
    fn of(number: u32) -> Self {
        Self(number.into())
    }

    #[inline(always)]
    fn real(self) -> f64 {
        self.0 as f64
    }

    #[inline(always)]
    fn roughly(self) -> f32 {
        self.0 as f32
    }

    #[inline(always)]
    fn low_half(self) -> Wrapping<i32> {
        Wrapping(self.0 as i32)
    }
}

#[inline(always)]
pub fn widen<T: Sample, A: Total>(value: T) -> A {
    A::of(u32::from(value.into()))
}
