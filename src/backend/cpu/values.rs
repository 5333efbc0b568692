//! Reads rows of pixel values out of any frame layout.

use super::buffer::Buffer;
use super::simd::{BLOCK, Simd};
use crate::backend::LUMA;
use crate::frame::{Depth, Format, Layout, Rect};
use std::ops::Range;

/// One row's values, from the ROI's left edge. The last block is filled up with anything.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    Bytes(&'a [[u8; BLOCK]]),
    Words(&'a [[u16; BLOCK]]),
}

/// The values of some rows.
#[derive(Clone, Copy, Default)]
pub struct ValueRows<'a> {
    /// From the first value of row `top`.
    pub bytes: &'a [u8],
    pub is_deep: bool,
    /// Of whole blocks.
    pub row_bytes: usize,
    pub stride: usize,
    pub top: u32,
    /// 1 if each two rows share their values.
    pub y_shift: u32,
}

impl<'a> ValueRows<'a> {
    #[inline(always)]
    pub fn row(self, y: u32) -> Values<'a> {
        let bytes = &self.bytes[((y - self.top) >> self.y_shift) as usize * self.stride..][..self.row_bytes];
        if self.is_deep { Values::Words(words(bytes).as_chunks().0) } else { Values::Bytes(bytes.as_chunks().0) }
    }
}

pub struct ValueReader {
    layout: Layout,
    left: usize,
    width: usize,
    /// For layouts that do not store values as they are. Read as bytes at 8 bits.
    converted: Buffer<u16>,
    /// In words.
    pitch: usize,
    /// The rows that `converted` holds.
    held: Range<u32>,
}

impl ValueReader {
    /// It gives at most `most_rows` at a time.
    pub fn new(layout: Layout, roi: Rect, most_rows: u32) -> Self {
        let (left, width) = (roi.x as usize, roi.width as usize);
        let pitch = (width.next_multiple_of(BLOCK) + BLOCK) * layout.depth().bytes() / 2;
        Self { layout, left, width, converted: Buffer::zeroed(pitch * most_rows as usize), pitch, held: 0..0 }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn depth(&self) -> Depth {
        self.layout.depth()
    }

    /// Starts a new frame.
    pub fn begin(&mut self) {
        self.held = 0..0;
    }

    #[inline(always)]
    pub fn row<'a>(&'a mut self, simd: impl Simd, pixels: &'a [u8], y: u32) -> Values<'a> {
        self.rows(simd, pixels, y..y + 1).row(y)
    }

    #[inline(always)]
    pub fn rows<'a>(&'a mut self, simd: impl Simd, pixels: &'a [u8], rows: Range<u32>) -> ValueRows<'a> {
        let (format, depth) = (self.layout.format(), self.layout.depth());
        let (is_deep, row_bytes) = (depth.bytes() == 2, self.width.next_multiple_of(BLOCK) * depth.bytes());
        if matches!(format, Format::Gray | Format::Nv12 | Format::Planar { .. }) && depth.bits.is_multiple_of(8) {
            let (bytes, stride) = (self.stored(pixels, self.left, rows.start), self.layout.planes()[0].stride);
            return ValueRows { bytes, is_deep, row_bytes, stride, top: rows.start, y_shift: 0 };
        }
        // Bayer cells are converted whole.
        let y_shift = u32::from(matches!(format, Format::Bayer(_)));
        let rows = rows.start & !y_shift..(rows.end + y_shift) & !y_shift;
        if self.held != rows {
            self.held = rows.clone();
            self.convert_held(simd, pixels, 1 << y_shift);
        }
        let bytes = &bytemuck::cast_slice(&self.converted)[(self.left & y_shift as usize) * depth.bytes()..];
        ValueRows { bytes, is_deep, row_bytes, stride: 2 * self.pitch, top: rows.start, y_shift }
    }

    fn convert_held(&mut self, simd: impl Simd, pixels: &[u8], step: usize) {
        let mut converted = std::mem::take(&mut self.converted);
        simd.run(
            #[inline(always)]
            || {
                for (y, out) in self.held.clone().step_by(step).zip(converted.chunks_exact_mut(self.pitch)) {
                    self.convert(simd, pixels, y, out);
                }
            },
        );
        self.converted = converted;
    }

    /// Everything in the slot from pixel (x, y) on.
    #[inline(always)]
    fn stored<'a>(&self, pixels: &'a [u8], x: usize, y: u32) -> &'a [u8] {
        let plane = self.layout.planes()[0];
        let pixel_bytes = self.layout.format().samples_per_pixel() * self.layout.depth().bytes();
        &pixels[plane.offset + y as usize * plane.stride + x * pixel_bytes..]
    }

    #[inline(always)]
    fn convert(&self, simd: impl Simd, pixels: &[u8], y: u32, out: &mut [u16]) {
        let (format, depth) = (self.layout.format(), self.layout.depth());
        if let Format::Bayer(order) = format {
            let (skipped, (red_x, red_y)) = (self.left % 2, order.red());
            let rows = [red_y, 1 - red_y].map(|row| self.stored(pixels, self.left - skipped, y | row as u32));
            let cells = (skipped + self.width).div_ceil(2);
            return match depth {
                Depth::EIGHT => bayer_bytes(rows, red_x, &mut out[..cells.next_multiple_of(BLOCK / 2)]),
                _ => bayer_words(rows, red_x, depth, &mut out[..2 * cells]),
            };
        }
        let row = self.stored(pixels, self.left, y);
        if depth == Depth::EIGHT {
            let out = &mut bytemuck::cast_slice_mut(out)[..self.width.next_multiple_of(BLOCK)];
            match format {
                Format::Yuyv => each_pixel(row, out, |[y, _]| y),
                Format::Uyvy => each_pixel(row, out, |[_, y]| y),
                Format::Yuv => each_pixel(row, out, |[y, _, _]| y),
                Format::Rgb => simd.luma::<3, 0>(row, out.as_chunks_mut().0),
                Format::Bgr => simd.luma::<3, 2>(row, out.as_chunks_mut().0),
                _ => simd.luma::<4, 0>(row, out.as_chunks_mut().0),
            }
        } else {
            let (row, out) = (words(row), &mut out[..self.width]);
            let (shift, full_scale) = (depth.shift, depth.full_scale());
            match format {
                Format::Rgb => luma_words::<3>(row, depth, out),
                Format::Rgba => luma_words::<4>(row, depth, out),
                _ => each_pixel(row, out, |[word]| word >> shift & full_scale),
            }
        }
    }
}

/// Deep layouts keep their samples on even addresses, and slots are an even number of bytes.
#[inline(always)]
fn words(bytes: &[u8]) -> &[u16] {
    bytemuck::cast_slice(bytes)
}

#[inline(always)]
fn luma_words<const N: usize>(row: &[u16], depth: Depth, out: &mut [u16]) {
    // The samples stay where they are in their words, and the sum is shifted instead.
    let (sample_bits, half) = (u32::from(depth.full_scale()) << depth.shift, 128 << depth.shift);
    for (out, pixel) in out.iter_mut().zip(row.as_chunks::<N>().0) {
        let share = |channel: usize| (u32::from(pixel[channel]) & sample_bits) * u32::from(LUMA[channel]);
        *out = ((share(0) + share(1) + share(2) + half) >> (8 + depth.shift)) as u16;
    }
}

/// A loop that the compiler vectorises.
#[inline(always)]
fn each_pixel<T: Copy, const N: usize>(row: &[T], out: &mut [T], value: impl Fn([T; N]) -> T) {
    for (out, &pixel) in out.iter_mut().zip(row.as_chunks().0) {
        *out = value(pixel);
    }
}

/// `rows` are the cells' red row and blue row. Each word of `out` takes a cell's value twice.
#[inline(always)]
fn bayer_bytes([red_row, blue_row]: [&[u8]; 2], red_x: usize, out: &mut [u16]) {
    // Whole pairs are loaded and shifted, so that nothing has to be shuffled.
    let (red_side, blue_side) = (8 * red_x, 8 - 8 * red_x);
    let [to_red, to_green, to_blue] = LUMA.map(u16::from);
    for ((out, &reds), &blues) in out.iter_mut().zip(red_row.as_chunks().0).zip(blue_row.as_chunks().0) {
        let (reds, blues) = (u16::from_le_bytes(reds), u16::from_le_bytes(blues));
        let green = ((reds >> blue_side & 255) + (blues >> red_side & 255) + 1) >> 1;
        let value = to_red * (reds >> red_side & 255) + to_green * green + to_blue * (blues >> blue_side & 255) + 128;
        *out = value & 0xff00 | value >> 8;
    }
}

#[inline(always)]
fn bayer_words([red_row, blue_row]: [&[u8]; 2], red_x: usize, depth: Depth, out: &mut [u16]) {
    let full_scale = u32::from(depth.full_scale());
    let [red_side, blue_side] = [red_x, 1 - red_x].map(|x| 16 * x + usize::from(depth.shift));
    let [to_red, to_green, to_blue] = LUMA.map(u32::from);
    let sample = |pair: [u8; 4], side: usize| u32::from_le_bytes(pair) >> side & full_scale;
    let out = bytemuck::cast_slice_mut::<_, u8>(out).as_chunks_mut().0;
    for ((out, &reds), &blues) in out.iter_mut().zip(red_row.as_chunks().0).zip(blue_row.as_chunks().0) {
        let green = (sample(reds, blue_side) + sample(blues, red_side) + 1) >> 1;
        let value =
            (to_red * sample(reds, red_side) + to_green * green + to_blue * sample(blues, blue_side) + 128) >> 8;
        *out = (value << 16 | value).to_le_bytes();
    }
}
