//! Holds the differences of a few rows.

use crate::backend::cpu::buffer::Buffer;
use crate::backend::cpu::simd::BLOCK;
use crate::backend::cpu::values::ValueRows;
use crate::frame::Depth;
use bytemuck::{cast_slice, cast_slice_mut};
use std::ops::Range;

/// Each row is whole blocks.
pub struct Rows {
    storage: Buffer<u16>,
    depth: Depth,
    row_bytes: usize,
    /// 0 if each row replaces the one before.
    stride: usize,
    top: u32,
}

impl Rows {
    /// Without rows to keep, it has room for one at a time.
    pub fn new(depth: Depth, width: u32, kept: Option<Range<u32>>) -> Self {
        let row_bytes = (width as usize).next_multiple_of(BLOCK) * depth.bytes();
        let (stride, rows) = kept.map_or((0, 0..1), |rows| (row_bytes, rows));
        Self { storage: Buffer::zeroed(row_bytes / 2 * rows.len()), depth, row_bytes, stride, top: rows.start }
    }

    /// Reuses its memory for the rows from `top` on.
    pub fn move_to(&mut self, top: u32) {
        self.top = top;
    }

    pub fn kept(&self) -> Option<ValueRows<'_>> {
        let Self { depth, row_bytes, stride, top, .. } = *self;
        let (bytes, is_deep) = (cast_slice(&self.storage), depth.bytes() == 2);
        (stride > 0).then_some(ValueRows { bytes, is_deep, row_bytes, stride, top, y_shift: 0 })
    }

    /// To be cast to the type of the samples.
    #[inline(always)]
    pub fn row_mut(&mut self, y: u32) -> &mut [u8] {
        &mut cast_slice_mut(&mut self.storage)[(y - self.top) as usize * self.stride..][..self.row_bytes]
    }
}
