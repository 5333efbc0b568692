//! Reads rows of red, green and blue out of any colour layout. The compiler vectorises these loops.

use super::sample::Sample;
use crate::backend::Plan;
use crate::backend::cpu::simd::BLOCK;
use crate::frame::{Channel, Depth, Format, YuvToRgb};
use bytemuck::{cast_slice, cast_slice_mut};

pub struct RgbReader {
    format: Format,
    depth: Depth,
    yuv: YuvToRgb,
    channels: Vec<Channel>,
    /// Reading starts this many pixels before the ROI, at `left`, so that no chroma sample is split.
    skipped: usize,
    left: usize,
    /// Red, green and blue, two pixels to an element.
    rows: [Vec<u32>; 3],
}

impl RgbReader {
    pub fn new(plan: &Plan) -> Self {
        let (channels, x) = (plan.layout.channels(), plan.roi.x as usize);
        let skipped = x % (1 << channels[1].x_shift);
        let pairs = (skipped + (plan.roi.width as usize).next_multiple_of(BLOCK)).next_multiple_of(BLOCK / 2) / 2;
        Self {
            format: plan.layout.format(),
            depth: plan.layout.depth(),
            yuv: plan.yuv.unwrap_or_default(),
            channels,
            skipped,
            left: x - skipped,
            rows: [(); 3].map(|()| vec![0; pairs]),
        }
    }

    /// From the ROI's left edge, at the frame's depth. The last block is filled up with anything.
    #[inline(always)]
    pub fn row(&mut self, pixels: &[u8], y: u32) -> [&[[u16; BLOCK]]; 3] {
        let Depth { bits, shift } = self.depth;
        let full_scale = self.depth.full_scale();
        match bits {
            8 => self.read_bytes(pixels, y as usize),
            _ => self.read(pixels, y as usize, |word: u16| word >> shift & full_scale),
        }
        [0, 1, 2].map(|channel| cast_slice(&self.rows[channel])[self.skipped..].as_chunks().0)
    }

    /// Some formats come only in bytes.
    #[inline(always)]
    fn read_bytes(&mut self, pixels: &[u8], y: usize) {
        let from = |channel: usize| &pixels[self.channels[channel].at_pixel(self.left, y)..];
        let (yuv, out) = (self.yuv, &mut self.rows);
        let convert = |y: u8, u: u8, v: u8| yuv.convert([y.into(), u.into(), v.into()]);
        // Shifting whole words apart is cheaper than shuffling their bytes.
        let words = |channel| from(channel).as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
        let pair = |word: u32, [first, second, u, v]: [u32; 4]| {
            let byte = |index: u32| (word >> (8 * index)) as u8;
            [convert(byte(first), byte(u), byte(v)), convert(byte(second), byte(u), byte(v))]
        };
        match self.format {
            Format::Yuyv => store_pairs(out, words(0), |word| pair(word, [0, 2, 1, 3])),
            Format::Uyvy => store_pairs(out, words(1), |word| pair(word, [1, 3, 0, 2])),
            Format::Nv12 => {
                let samples = from(0).as_chunks().0.iter().zip(from(1).as_chunks().0);
                store_pairs(out, samples, |(&[first, second], &[u, v])| [convert(first, u, v), convert(second, u, v)]);
            }
            Format::Yuv => store(out, from(0).as_chunks().0.iter(), |&[y, u, v]| convert(y, u, v)),
            Format::Bgr => store(out, from(2).as_chunks::<3>().0.iter(), |&[b, g, r]| [r.into(), g.into(), b.into()]),
            _ => self.read(pixels, y, |byte: u8| byte.into()),
        }
    }

    #[inline(always)]
    fn read<T: Sample>(&mut self, pixels: &[u8], y: usize, sample: impl Fn(T) -> u16) {
        let from = |channel: usize| cast_slice::<_, T>(&pixels[self.channels[channel].at_pixel(self.left, y)..]);
        let pairs = |channel| from(channel).as_chunks::<2>().0.iter();
        let (yuv, out) = (self.yuv, &mut self.rows);
        let rgb = |r, g, b| [sample(r), sample(g), sample(b)];
        let convert = |y, u, v| yuv.convert(rgb(y, u, v));
        match self.format {
            Format::Rgb => store(out, from(0).as_chunks().0.iter(), |&[r, g, b]| rgb(r, g, b)),
            Format::Rgba => store(out, from(0).as_chunks().0.iter(), |&[r, g, b, _]| rgb(r, g, b)),
            Format::Bayer(_) => {
                let cells = pairs(0).zip(pairs(1)).zip(pairs(2).zip(pairs(3)));
                store_pairs(out, cells, |((r, g1), (g2, b))| {
                    let green = (u32::from(sample(g1[0])) + u32::from(sample(g2[0])) + 1) >> 1;
                    [[sample(r[0]), green as u16, sample(b[0])]; 2]
                });
            }
            Format::Planar { x_shift: 0, .. } => {
                store(out, from(0).iter().zip(from(1)).zip(from(2)), |((&y, &u), &v)| convert(y, u, v));
            }
            Format::Planar { x_shift: 1, .. } => {
                let samples = pairs(0).zip(from(1)).zip(from(2));
                store_pairs(out, samples, |((y, &u), &v)| [convert(y[0], u, v), convert(y[1], u, v)]);
            }
            _ => {
                let (u, v, x_shift) = (from(1), from(2), self.channels[1].x_shift);
                store(out, from(0).iter().enumerate(), |(x, &y)| convert(y, u[x >> x_shift], v[x >> x_shift]));
            }
        }
    }
}

#[inline(always)]
fn store<I: Iterator>(out: &mut [Vec<u32>; 3], pixels: I, color: impl Fn(I::Item) -> [u16; 3]) {
    let [reds, greens, blues] = out;
    fill(cast_slice_mut(reds), cast_slice_mut(greens), cast_slice_mut(blues), pixels, color);
}

#[inline(always)]
fn store_pairs<I: Iterator>(out: &mut [Vec<u32>; 3], pairs: I, colors: impl Fn(I::Item) -> [[u16; 3]; 2]) {
    let [reds, greens, blues] = out;
    fill(
        reds,
        greens,
        blues,
        pairs,
        #[inline(always)]
        |pair| {
            let [first, second] = colors(pair);
            let both = |channel: usize| u32::from(first[channel]) | u32::from(second[channel]) << 16;
            [both(0), both(1), both(2)]
        },
    );
}

/// As separate arguments, the rows are known not to overlap.
#[inline(always)]
fn fill<T, I: Iterator>(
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
