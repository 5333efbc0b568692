//! Rows of bytes or words, and rows of bits.

use crate::backend::cpu::simd::{BLOCK, Simd};
use crate::backend::cpu::values::Values;
use crate::frame::Depth;
use bytemuck::{Pod, cast_slice, cast_slice_mut};

/// What a value is held in: a byte at 8 bits, else a word.
pub trait Sample: Pod + Default + Ord + Into<u16> {
    /// Keeps the low bits.
    fn narrow(wide: u32) -> Self;

    /// By how much it is above `other`, or 0.
    fn excess(self, other: Self) -> Self;

    fn values(row: &[Self]) -> Values<'_>;

    /// `values` must be held in this type.
    #[inline(always)]
    fn row(values: Values<'_>) -> &[Self] {
        match values {
            Values::Bytes(blocks) => cast_slice(blocks.as_flattened()),
            Values::Words(blocks) => cast_slice(blocks.as_flattened()),
        }
    }
}

macro_rules! sample {
    ($type:ty, $variant:ident) => {
        impl Sample for $type {
            #[inline(always)]
            fn narrow(wide: u32) -> Self {
                wide as Self
            }

            #[inline(always)]
            fn excess(self, other: Self) -> Self {
                self.saturating_sub(other)
            }

            #[inline(always)]
            fn values(row: &[Self]) -> Values<'_> {
                Values::$variant(row.as_chunks().0)
            }
        }
    };
}

sample!(u8, Bytes);
sample!(u16, Words);

/// The latest few rows of samples, each in whole blocks.
pub struct Rows {
    storage: Vec<u16>,
    words_per_row: usize,
    count: usize,
    is_deep: bool,
}

impl Rows {
    pub fn new(depth: Depth, width: u32, count: usize) -> Self {
        let words_per_row = (width as usize).next_multiple_of(BLOCK) * depth.bytes() / 2;
        Self { storage: vec![0; words_per_row * count], words_per_row, count, is_deep: depth.bytes() == 2 }
    }

    /// `None` if it holds no rows.
    #[inline(always)]
    pub fn row(&self, y: u32) -> Option<Values<'_>> {
        let row = &self.storage[(y as usize).checked_rem(self.count)? * self.words_per_row..][..self.words_per_row];
        Some(if self.is_deep { u16::values(row) } else { u8::values(cast_slice(row)) })
    }

    /// To be cast to the type of the samples.
    #[inline(always)]
    pub fn row_mut(&mut self, y: u32) -> &mut [u8] {
        cast_slice_mut(&mut self.storage[y as usize % self.count * self.words_per_row..][..self.words_per_row])
    }
}

/// Sets the bits of the values from `min` to `max`, and clears the rest.
#[inline(always)]
pub fn mark_within(simd: impl Simd, values: Values, [min, max]: [u16; 2], words: &mut [u64]) {
    match (values, min, max) {
        _ if min > max => words.fill(0),
        (Values::Bytes(_), 0, 0xff) | (Values::Words(_), 0, 0xffff) => words.fill(u64::MAX),
        (Values::Bytes(blocks), ..) => simd.bytes_within(blocks, min as u8, max as u8, words),
        (Values::Words(blocks), ..) => simd.words_within(blocks, min, max, words),
    }
}

#[inline(always)]
pub fn intersect(words: &mut [u64], others: Option<&[u64]>) {
    for (word, other) in words.iter_mut().zip(others.unwrap_or_default()) {
        *word &= other;
    }
}
