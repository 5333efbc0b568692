//! Rows of bits: the seam between deciding which pixels match and finding the objects that they form.

use super::buffer::Buffer;
use super::simd::{BLOCK, GROUP, array_of};
use crate::backend::Mask;
use crate::frame::Rect;
use std::ops::Range;

/// Some rows of the ROI. Bit `i` of a row's word `k` stands for the ROI's column `64k + i`.
///
/// At least one spare word follows each row, so that every run ends inside. Bits past the ROI are 0.
pub struct BitPlane {
    /// A group of zeros comes before the first row.
    words: Buffer<u64>,
    width: usize,
    pitch: usize,
    top: u32,
}

impl BitPlane {
    pub fn new(width: u32, rows: &Range<u32>) -> Self {
        let pitch = Self::pitch_for(width as usize);
        Self { words: Buffer::zeroed(GROUP + pitch * rows.len()), width: width as usize, pitch, top: rows.start }
    }

    pub fn cut_from(mask: &Mask, roi: Rect, rows: &Range<u32>) -> Self {
        let mut plane = Self::new(roi.width, rows);
        for y in rows.clone() {
            plane.write(y, |words| {
                for (word, x) in words.iter_mut().zip((roi.x as usize..).step_by(BLOCK)) {
                    *word = bits_from(mask.row(y), x);
                }
            });
        }
        plane
    }

    /// The words from one row to the next, which are whole groups.
    pub fn pitch_for(width: usize) -> usize {
        (width.div_ceil(BLOCK) + 1).next_multiple_of(GROUP)
    }

    pub fn ends_within_a_word(&self) -> bool {
        !self.width.is_multiple_of(BLOCK)
    }

    /// Reuses its memory for the rows from `top` on.
    #[inline(always)]
    pub fn move_to(&mut self, top: u32) {
        self.top = top;
    }

    /// Lets `fill` replace the words that hold a pixel. It may leave anything in the bits past the ROI.
    #[inline(always)]
    pub fn write(&mut self, y: u32, fill: impl FnOnce(&mut [u64])) {
        let (width, words) = (self.width, self.row_mut(y));
        fill(&mut words[..width.div_ceil(BLOCK)]);
        words[width / BLOCK] &= !(u64::MAX << (width % BLOCK));
    }

    #[inline(always)]
    pub fn row_mut(&mut self, y: u32) -> &mut [u64] {
        let start = self.start(y);
        &mut self.words[start..][..self.pitch]
    }

    /// Rows that are `step` apart.
    #[inline(always)]
    pub fn rows_mut<const N: usize>(&mut self, y: u32, step: u32) -> [&mut [u64]; N] {
        let (start, mut rows) = (self.start(y), [(); N].map(|()| Default::default()));
        for (row, words) in rows.iter_mut().zip(self.words[start..].chunks_mut(step as usize * self.pitch)) {
            *row = words;
        }
        rows
    }

    /// With its spare words.
    #[inline(always)]
    pub fn row(&self, y: u32) -> &[u64] {
        &self.words[self.start(y)..][..self.pitch]
    }

    /// The first of `rows` and those that repeat it, and their words after a word of 0.
    #[inline(always)]
    pub fn line(&self, rows: Range<u32>) -> (Range<u32>, &[u64]) {
        let (line, mut later) = self.words[self.start(rows.start) - 1..].split_at(1 + self.pitch);
        let mut end = rows.start + 1;
        while end < rows.end && are_equal(&line[1..], &later[..self.pitch]) {
            (end, later) = (end + 1, &later[self.pitch..]);
        }
        (rows.start..end, line)
    }

    #[inline(always)]
    pub fn words_of(&mut self, rows: Range<u32>) -> &mut [u64] {
        let start = self.start(rows.start);
        &mut self.words[start..][..rows.len() * self.pitch]
    }

    /// All the rows, one after another.
    #[inline(always)]
    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words[GROUP..]
    }

    #[inline(always)]
    fn start(&self, y: u32) -> usize {
        GROUP + (y - self.top) as usize * self.pitch
    }
}

/// The 64 bits of `row` that start at `column`.
#[inline(always)]
pub fn bits_from(row: &[u64], column: usize) -> u64 {
    let word = |index: usize| row.get(index).copied().map_or(0, u128::from);
    ((word(column / BLOCK) | word(column / BLOCK + 1) << BLOCK) >> (column % BLOCK)) as u64
}

/// The first column of `row` that is set, and the one after the last.
#[inline(always)]
pub fn outermost(row: &[u64]) -> Option<[u16; 2]> {
    let (first, last) = (row.iter().position(|&word| word != 0)?, row.iter().rposition(|&word| word != 0)?);
    let start = first * BLOCK + row[first].trailing_zeros() as usize;
    Some([start as u16, ((last + 1) * BLOCK - row[last].leading_zeros() as usize) as u16])
}

/// For whole groups. Faster than `==`, which calls the C library.
#[inline(always)]
fn are_equal(ones: &[u64], others: &[u64]) -> bool {
    let mut differences = [0; GROUP];
    for (ones, others) in ones.as_chunks::<GROUP>().0.iter().zip(others.as_chunks::<GROUP>().0) {
        differences = array_of(|lane| differences[lane] | ones[lane] ^ others[lane]);
        // Else the compiler vectorises across the turns of this loop, of which there are too few.
        std::hint::black_box(());
    }
    differences.iter().fold(0, |any, bits| any | bits) == 0
}
