//! Looks for a clipped colour channel, which a pixel's value does not show. The compiler vectorises these loops.

use super::mask::bits_from;
use crate::backend::Plan;
use crate::frame::{Channel, Depth, Format, YuvToRgb};
use bytemuck::{Pod, cast_slice};
use std::ops::Range;

/// The pixels that are tested together. They start on a multiple of this, so no chroma sample is split.
const STRETCH: usize = 32;

pub struct Clipping {
    format: Format,
    depth: Depth,
    yuv: YuvToRgb,
    channels: Vec<Channel>,
    left: usize,
}

impl Clipping {
    /// `None` for grey frames.
    pub fn new(plan: &Plan) -> Option<Self> {
        (plan.layout.format() != Format::Gray).then(|| Self {
            format: plan.layout.format(),
            depth: plan.layout.depth(),
            yuv: plan.yuv.unwrap_or_default(),
            channels: plan.layout.channels(),
            left: plan.roi.x as usize,
        })
    }

    /// Whether a pixel of row `y` is clipped, among the set bits of `mask` in the ROI's `columns`.
    #[inline(always)]
    pub fn is_in(&self, pixels: &[u8], y: u32, mask: &[u64], columns: Range<usize>) -> bool {
        let (mut from, end) = (self.left + columns.start, self.left + columns.end);
        while from < end {
            let x = from / STRETCH * STRETCH;
            let to = end.min(x + STRETCH);
            let chosen = ((bits_from(mask, from - self.left) & !(u64::MAX << (to - from))) << (from - x)) as u32;
            if chosen != 0 && self.clipped(pixels, x, y as usize) & chosen != 0 {
                return true;
            }
            from = to;
        }
        false
    }

    /// A bit for each clipped pixel of the stretch that starts at (x, y).
    #[inline(always)]
    fn clipped(&self, pixels: &[u8], x: usize, y: usize) -> u32 {
        let from = |channel: usize| &pixels[self.channels[channel].at_pixel(x, y)..];
        let (shift, full_scale, yuv) = (self.depth.shift, self.depth.full_scale(), self.yuv);
        let clips = |y: u8, u: u8, v: u8| yuv.is_clipped([y, u, v].map(u16::from));
        match self.format {
            Format::Yuyv => {
                in_pairs(stretch(from(0)), |[first, u, second, v]: [u8; 4]| [first, second].map(|y| clips(y, u, v)))
            }
            Format::Uyvy => {
                in_pairs(stretch(from(1)), |[u, first, v, second]: [u8; 4]| [first, second].map(|y| clips(y, u, v)))
            }
            Format::Nv12 => {
                let (lumas, chromas) = (stretch::<[u8; 2], 16>(from(0)), stretch::<[u8; 2], 16>(from(1)));
                in_pairs(&INDICES, |i| lumas[i].map(|y| clips(y, chromas[i][0], chromas[i][1])))
            }
            Format::Yuv => singly(stretch(from(0)), |[y, u, v]: [u8; 3]| clips(y, u, v)),
            Format::Bgr => singly(stretch(from(2)), |pixel: [u8; 3]| pixel.contains(&u8::MAX)),
            _ if self.depth == Depth::EIGHT => self.clipped_samples(from, |byte: u8| byte.into()),
            _ => self.clipped_samples(from, |word: u16| word >> shift & full_scale),
        }
    }

    /// The same for the formats that come in any depth.
    #[inline(always)]
    fn clipped_samples<'a, T: Pod>(&self, from: impl Fn(usize) -> &'a [u8], sample: impl Fn(T) -> u16) -> u32 {
        let (full_scale, yuv) = (self.depth.full_scale(), self.yuv);
        let is_full = |stored: T| sample(stored) == full_scale;
        let clips = |y: T, u: T, v: T| yuv.is_clipped([sample(y), sample(u), sample(v)]);
        match self.format {
            Format::Rgb => singly(stretch(from(0)), |[r, g, b]: [T; 3]| is_full(r) | is_full(g) | is_full(b)),
            Format::Rgba => singly(stretch(from(0)), |[r, g, b, _]: [T; 4]| is_full(r) | is_full(g) | is_full(b)),
            Format::Bayer(_) => {
                let sites = [0, 1, 2, 3].map(|site| stretch::<[T; 2], 16>(from(site)));
                in_pairs(&INDICES, |i| [sites.iter().fold(false, |any, site| any | is_full(site[i][0])); 2])
            }
            Format::Planar { x_shift: 1, .. } => {
                let (lumas, [u, v]) = (stretch::<[T; 2], 16>(from(0)), [1, 2].map(|c| stretch::<T, 16>(from(c))));
                in_pairs(&INDICES, |i| lumas[i].map(|y| clips(y, u[i], v[i])))
            }
            _ => {
                let ([y, u, v], x_shift) =
                    ([0, 1, 2].map(|c| stretch::<T, STRETCH>(from(c))), self.channels[1].x_shift);
                (0..STRETCH).fold(0, |bits, x| bits | u32::from(clips(y[x], u[x >> x_shift], v[x >> x_shift])) << x)
            }
        }
    }
}

const INDICES: [usize; STRETCH / 2] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// The slack after a frame is long enough for this.
#[inline(always)]
fn stretch<T: Pod, const N: usize>(bytes: &[u8]) -> &[T; N] {
    &cast_slice(&bytes[..N * size_of::<T>()]).as_chunks().0[0]
}

#[inline(always)]
fn singly<T: Copy>(pixels: &[T; STRETCH], clips: impl Fn(T) -> bool) -> u32 {
    (0..STRETCH).fold(0, |bits, x| bits | u32::from(clips(pixels[x])) << x)
}

#[inline(always)]
fn in_pairs<T: Copy>(pairs: &[T; STRETCH / 2], clips: impl Fn(T) -> [bool; 2]) -> u32 {
    (0..STRETCH / 2).fold(0, |bits, i| {
        let [first, second] = clips(pairs[i]).map(u32::from);
        bits | (first | second << 1) << (2 * i)
    })
}
