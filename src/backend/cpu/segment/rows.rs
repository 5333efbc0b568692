//! Keeps the latest few rows of samples.

use super::sample::Sample;
use crate::backend::cpu::simd::BLOCK;
use crate::backend::cpu::values::Values;
use crate::frame::Depth;
use bytemuck::{cast_slice, cast_slice_mut};

/// Each row is whole blocks.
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
