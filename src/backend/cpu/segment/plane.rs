//! Some rows of the ROI's width, a bit for each pixel.

use crate::backend::Mask;
use crate::backend::cpu::simd::BLOCK;
use crate::frame::Rect;
use std::ops::Range;

/// A spare word follows each row.
pub struct BitPlane {
    pub words: Vec<u64>,
    pub pitch: usize,
    top: u32,
}

impl BitPlane {
    pub fn new(width: u32, rows: &Range<u32>) -> Self {
        let pitch = (width as usize).div_ceil(BLOCK) + 1;
        Self { words: vec![0; pitch * rows.len()], pitch, top: rows.start }
    }

    /// Bits past the ROI may be anything.
    pub fn cut_from(mask: &Mask, roi: Rect, rows: &Range<u32>) -> Self {
        let mut plane = Self::new(roi.width, rows);
        for (row, y) in plane.words.chunks_mut(plane.pitch).zip(rows.clone()) {
            let word = |index: usize| mask.row(y).get(index).copied().map_or(0, u128::from);
            for (bits, index) in row.iter_mut().zip(roi.x as usize / BLOCK..) {
                *bits = ((word(index) | word(index + 1) << BLOCK) >> (roi.x as usize % BLOCK)) as u64;
            }
        }
        plane
    }

    #[inline(always)]
    pub fn row(&self, y: u32) -> &[u64] {
        &self.words[self.place(y)]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, y: u32) -> &mut [u64] {
        let place = self.place(y);
        &mut self.words[place]
    }

    #[inline(always)]
    fn place(&self, y: u32) -> Range<usize> {
        let start = (y - self.top) as usize * self.pitch;
        start..start + self.pitch - 1
    }
}
