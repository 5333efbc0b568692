//! Reads rows of red, green and blue out of the deep colour layouts. The compiler vectorises these loops.

use crate::backend::Plan;
use crate::backend::cpu::buffer::Buffer;
use crate::backend::cpu::simd::BLOCK;
use crate::frame::{Channel, Depth, Format, YuvToRgb};
use bytemuck::{cast_slice, cast_slice_mut};

/// The pixels of each row that are read. They start a little before the ROI, so that no chroma sample is split.
pub struct ReadSpan {
    pub channels: Vec<Channel>,
    pub length: usize,
    pub skipped: usize,
    left: usize,
}

impl ReadSpan {
    pub fn new(plan: &Plan) -> Self {
        let (channels, x) = (plan.layout.channels(), plan.roi.x as usize);
        let skipped = x % (1 << channels[1].x_shift);
        let length = (skipped + (plan.roi.width as usize).next_multiple_of(BLOCK)).next_multiple_of(BLOCK / 2);
        Self { channels, length, left: x - skipped, skipped }
    }

    /// Everything in the slot from a channel's first sample in row `y` on.
    #[inline(always)]
    pub fn samples<'a>(&self, pixels: &'a [u8], channel: usize, y: u32) -> &'a [u8] {
        &pixels[self.channels[channel].at_pixel(self.left, y as usize)..]
    }

    /// The ROI's part of a row that was read.
    #[inline(always)]
    pub fn blocks<'a, T>(&self, row: &'a [T]) -> &'a [[T; BLOCK]] {
        row[self.skipped..].as_chunks().0
    }
}

pub struct DeepRgbReader {
    format: Format,
    depth: Depth,
    yuv: YuvToRgb,
    stretch: ReadSpan,
    rows: [Buffer<u16>; 3],
}

impl DeepRgbReader {
    pub fn new(plan: &Plan) -> Self {
        let (stretch, layout) = (ReadSpan::new(plan), plan.layout);
        let rows = [(); 3].map(|()| Buffer::zeroed(stretch.length));
        Self { format: layout.format(), depth: layout.depth(), yuv: plan.yuv.unwrap_or_default(), stretch, rows }
    }

    /// From the ROI's left edge, at the frame's depth. The last block is filled up with anything.
    #[inline(always)]
    pub fn row(&mut self, pixels: &[u8], y: u32) -> [&[[u16; BLOCK]]; 3] {
        let from = |channel: usize| cast_slice::<_, u16>(self.stretch.samples(pixels, channel, y));
        let pairs = |channel| from(channel).as_chunks::<2>().0.iter();
        let (yuv, shift, full_scale) = (self.yuv, self.depth.shift, self.depth.full_scale());
        let [reds, greens, blues] = &mut self.rows;
        let out = [&mut **reds, &mut **greens, &mut **blues];
        let sample = |word: u16| word >> shift & full_scale;
        let rgb = |r, g, b| [sample(r), sample(g), sample(b)];
        let convert = |y, u, v| yuv.convert(rgb(y, u, v));
        match self.format {
            Format::Rgb => fill(out, from(0).as_chunks().0.iter(), |&[r, g, b]| rgb(r, g, b)),
            Format::Rgba => fill(out, from(0).as_chunks().0.iter(), |&[r, g, b, _]| rgb(r, g, b)),
            Format::Bayer(_) => {
                let cells = pairs(0).zip(pairs(1)).zip(pairs(2).zip(pairs(3)));
                fill_pairs(out, cells, |((r, g1), (g2, b))| {
                    let green = (u32::from(sample(g1[0])) + u32::from(sample(g2[0])) + 1) >> 1;
                    [[sample(r[0]), green as u16, sample(b[0])]; 2]
                });
            }
            Format::Planar { x_shift: 0, .. } => {
                fill(out, from(0).iter().zip(from(1)).zip(from(2)), |((&y, &u), &v)| convert(y, u, v));
            }
            Format::Planar { x_shift: 1, .. } => {
                let samples = pairs(0).zip(from(1)).zip(from(2));
                fill_pairs(out, samples, |((y, &u), &v)| [convert(y[0], u, v), convert(y[1], u, v)]);
            }
            _ => {
                let (u, v, x_shift) = (from(1), from(2), self.stretch.channels[1].x_shift);
                fill(out, from(0).iter().enumerate(), |(x, &y)| convert(y, u[x >> x_shift], v[x >> x_shift]));
            }
        }
        let [reds, greens, blues] = &self.rows;
        [self.stretch.blocks(reds), self.stretch.blocks(greens), self.stretch.blocks(blues)]
    }
}

#[inline(always)]
fn fill_pairs<I: Iterator>(out: [&mut [u16]; 3], pairs: I, colors: impl Fn(I::Item) -> [[u16; 3]; 2]) {
    fill(
        out.map(cast_slice_mut),
        pairs,
        #[inline(always)]
        |pair| {
            let [first, second] = colors(pair);
            let both = |channel: usize| u32::from(first[channel]) | u32::from(second[channel]) << 16;
            [both(0), both(1), both(2)]
        },
    );
}

#[inline(always)]
pub fn fill<T, I: Iterator>([reds, greens, blues]: [&mut [T]; 3], items: I, color: impl Fn(I::Item) -> [T; 3]) {
    fill_apart(reds, greens, blues, items, color);
}

/// As separate arguments, the rows are known not to overlap.
#[inline(always)]
fn fill_apart<T, I: Iterator>(
    reds: &mut [T],
    greens: &mut [T],
    blues: &mut [T],
    items: I,
    color: impl Fn(I::Item) -> [T; 3],
) {
    for (((red, green), blue), item) in reds.iter_mut().zip(greens).zip(blues).zip(items) {
        [*red, *green, *blue] = color(item);
    }
}
