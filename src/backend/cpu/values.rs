//! Reads rows of pixel values out of any frame layout.

use super::simd::{BLOCK, Simd};
use crate::backend::LUMA;
use crate::frame::{Depth, Format, Layout, Rect};

/// One row's values, from the ROI's left edge. The last block is filled up with anything.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    Bytes(&'a [[u8; BLOCK]]),
    Words(&'a [[u16; BLOCK]]),
}

pub struct ValueReader {
    layout: Layout,
    left: usize,
    width: usize,
    /// The converted row, for layouts that do not store values as they are. Read as bytes at 8 bits.
    converted: Vec<u16>,
    /// The top row of the Bayer cells that `converted` holds.
    cell_row: Option<u32>,
}

impl ValueReader {
    pub fn new(layout: Layout, roi: Rect) -> Self {
        let (left, width) = (roi.x as usize, roi.width as usize);
        Self { layout, left, width, converted: vec![0; width + 2 * BLOCK], cell_row: None }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn depth(&self) -> Depth {
        self.layout.depth()
    }

    /// Starts a new frame.
    pub fn begin(&mut self) {
        self.cell_row = None;
    }

    #[inline(always)]
    pub fn row<'a>(&'a mut self, simd: impl Simd, pixels: &'a [u8], y: u32) -> Values<'a> {
        let (format, depth) = (self.layout.format(), self.layout.depth());
        let is_plain = matches!(format, Format::Gray | Format::Nv12 | Format::Planar { .. });
        let bytes = if is_plain && depth.bits.is_multiple_of(8) {
            self.stored(pixels, self.left, y)
        } else {
            let skipped = simd.run(
                #[inline(always)]
                || self.convert(simd, pixels, y),
            );
            &bytemuck::cast_slice(&self.converted)[skipped * depth.bytes()..]
        };
        let bytes = &bytes[..self.width.next_multiple_of(BLOCK) * depth.bytes()];
        match depth {
            Depth::EIGHT => Values::Bytes(bytes.as_chunks().0),
            _ => Values::Words(bytemuck::cast_slice(bytes).as_chunks().0),
        }
    }

    /// Everything in the slot from pixel (x, y) on.
    #[inline(always)]
    fn stored<'a>(&self, pixels: &'a [u8], x: usize, y: u32) -> &'a [u8] {
        let plane = self.layout.planes()[0];
        let pixel_bytes = self.layout.format().samples_per_pixel() * self.layout.depth().bytes();
        &pixels[plane.offset + y as usize * plane.stride + x * pixel_bytes..]
    }

    /// Fills `converted`, and returns how many values in it come before the ROI.
    #[inline(always)]
    fn convert(&mut self, simd: impl Simd, pixels: &[u8], y: u32) -> usize {
        let (format, depth) = (self.layout.format(), self.layout.depth());
        if let Format::Bayer(order) = format {
            let skipped = self.left % 2;
            if self.cell_row.replace(y & !1) != Some(y & !1) {
                let (red_x, red_y) = order.red();
                let rows = [red_y, 1 - red_y].map(|row| self.stored(pixels, self.left - skipped, y & !1 | row as u32));
                let cells = (skipped + self.width).div_ceil(2);
                match depth {
                    Depth::EIGHT => bayer_bytes(rows, red_x, &mut self.converted[..cells.next_multiple_of(BLOCK / 2)]),
                    _ => bayer_words(rows, red_x, depth, &mut self.converted[..2 * cells]),
                }
            }
            return skipped;
        }
        let row = self.stored(pixels, self.left, y);
        if depth == Depth::EIGHT {
            let out = &mut bytemuck::cast_slice_mut(&mut self.converted)[..self.width.next_multiple_of(BLOCK)];
            match format {
                Format::Yuyv => each_pixel(row, out, |[y, _]| y),
                Format::Uyvy => each_pixel(row, out, |[_, y]| y),
                Format::Yuv => each_pixel(row, out, |[y, _, _]| y),
                Format::Rgb => simd.luma::<3, 0>(row, out.as_chunks_mut().0),
                Format::Bgr => simd.luma::<3, 2>(row, out.as_chunks_mut().0),
                _ => simd.luma::<4, 0>(row, out.as_chunks_mut().0),
            }
        } else {
            let (row, out) = (words(row), &mut self.converted[..self.width]);
            let (shift, full_scale) = (depth.shift, depth.full_scale());
            match format {
                Format::Rgb => luma_words::<3>(row, depth, out),
                Format::Rgba => luma_words::<4>(row, depth, out),
                _ => each_pixel(row, out, |[word]| word >> shift & full_scale),
            }
        }
        0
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
