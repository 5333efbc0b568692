//! Smooths rows of whole numbers into levels. The compiler vectorises these loops.

use super::level::Level;
use crate::backend::cpu::buffer::Buffer;
use crate::backend::cpu::simd::{BLOCK, array_of};
use crate::backend::leveling::FRACTION_BITS;
use crate::frame::Rect;

/// The room on each side of a row for its mirror image. It keeps the row on a cache line.
const MARGIN: usize = 32;

pub struct Smoother<L> {
    passes: u32,
    roi: Rect,
    /// Of whole blocks.
    pitch: usize,
    /// The rows that one level needs, each in the place of its number modulo their count.
    recent: Buffer<L>,
    /// The first row that has not been read.
    next: u32,
    columns: Buffer<L>,
    levels: Buffer<L>,
}

impl<L: Level> Smoother<L> {
    pub fn new(passes: u32, roi: Rect) -> Self {
        let pitch = (roi.width as usize).next_multiple_of(BLOCK);
        let (recent, columns) = (Buffer::zeroed(pitch * (2 * passes as usize + 1)), Buffer::zeroed(pitch + 2 * MARGIN));
        Self { passes, roi, pitch, recent, next: roi.y, columns, levels: Buffer::zeroed(pitch) }
    }

    /// Starts again from the top.
    pub fn begin(&mut self) {
        self.next = self.roi.y;
    }

    /// The next row that must be filled in before row `y` is smoothed. Rows may be left out.
    #[inline(always)]
    pub fn next_input(&mut self, y: u32) -> Option<(u32, &mut [L])> {
        let row = self.next.max(y.saturating_sub(self.passes));
        if row > y + self.passes || row >= self.roi.bottom() {
            return None;
        }
        self.next = row + 1;
        Some((row, &mut self.recent[(row % (2 * self.passes + 1)) as usize * self.pitch..][..self.pitch]))
    }

    #[inline(always)]
    pub fn row(&mut self, y: u32) -> &mut [L] {
        match self.passes {
            0 => self.levels.iter_mut().zip(&*self.recent).for_each(|(level, &whole)| *level = whole << FRACTION_BITS),
            1 => self.convolve(y, [1, 2, 1]),
            2 => self.convolve(y, [1, 4, 6, 4, 1]),
            _ if size_of::<L>() == 2 => unreachable!("the sums of more passes need 32 bits"),
            3 => self.convolve(y, [1, 6, 15, 20, 15, 6, 1]),
            _ => self.convolve(y, [1, 8, 28, 56, 70, 56, 28, 8, 1]),
        }
        &mut self.levels
    }

    #[inline(always)]
    fn convolve<const TAPS: usize>(&mut self, y: u32, weights: [i32; TAPS]) {
        let (Rect { y: top, width, height, .. }, pitch, reach) = (self.roi, self.pitch, TAPS / 2);
        let rows: [&[L]; TAPS] = array_of(
            #[inline(always)]
            |tap| {
                let row = top + mirrored((y - top) as i32 + tap as i32 - reach as i32, height);
                &self.recent[row as usize % TAPS * pitch..][..pitch]
            },
        );
        sum_columns(rows, weights, &mut self.columns[MARGIN..][..pitch]);
        let columns = &mut self.columns[..];
        for x in (1..=reach as i32).flat_map(|step| [-step, width as i32 - 1 + step]) {
            columns[(MARGIN as i32 + x) as usize] = columns[MARGIN + mirrored(x, width) as usize];
        }
        sum_across(&columns[MARGIN - reach..], weights, &mut self.levels);
    }
}

#[inline(always)]
fn sum_columns<L: Level, const TAPS: usize>(rows: [&[L]; TAPS], weights: [i32; TAPS], sums: &mut [L]) {
    for (index, sums) in sums.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
        let blocks: [&[L]; TAPS] = array_of(
            #[inline(always)]
            |tap| &rows[tap][index * BLOCK..][..BLOCK],
        );
        *sums = array_of(
            #[inline(always)]
            |x| blocks[0][x] + blocks[TAPS - 1][x] + inner_sum(weights, 0, |tap| blocks[tap][x]),
        );
    }
}

#[inline(always)]
fn sum_across<L: Level, const TAPS: usize>(columns: &[L], weights: [i32; TAPS], levels: &mut [L]) {
    let bits = 2 * (TAPS as u32 - 1);
    for (index, levels) in levels.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
        let columns = &columns[index * BLOCK..][..BLOCK + TAPS - 1];
        *levels = array_of(
            #[inline(always)]
            |x| {
                let (ends, at) = (columns[x] + columns[x + TAPS - 1], |tap: usize| columns[x + tap]);
                match TAPS {
                    3 => (ends + inner_sum(weights, 0, at)) << FRACTION_BITS.saturating_sub(bits),
                    7 => (ends + inner_sum(weights, 0, at)) >> bits.saturating_sub(FRACTION_BITS),
                    // The whole sum may be a bit too long, and only its ends have odd weights.
                    _ => ((ends >> 1) + inner_sum(weights, 1, at)) >> bits.saturating_sub(FRACTION_BITS + 1),
                }
            },
        );
    }
}

/// Of all but the two ends, with the weights halved so many times.
#[inline(always)]
fn inner_sum<L: Level, const TAPS: usize>(weights: [i32; TAPS], halvings: u32, at: impl Fn(usize) -> L) -> L {
    let (mut sum, mut tap) = (at(TAPS / 2) * L::narrow(weights[TAPS / 2] >> halvings), 1);
    // An iterator would keep this from being unrolled.
    while tap < TAPS / 2 {
        sum = sum + (at(tap) + at(TAPS - 1 - tap)) * L::narrow(weights[tap] >> halvings);
        tap += 1;
    }
    sum
}

/// Folds `place` back into `0..length`, about its first and its last.
#[inline(always)]
pub fn mirrored(place: i32, length: u32) -> u32 {
    let (mut place, last) = (place.unsigned_abs(), length - 1);
    while place > last && last > 0 {
        place = (2 * last).abs_diff(place);
    }
    place.min(last)
}
