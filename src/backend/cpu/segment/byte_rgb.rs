//! Reads rows of red, green and blue out of the 8-bit colour layouts.
//!
//! The compiler vectorises these loops, and takes as many pixels at a time as their widest type allows.

use super::byte_yuv::ByteYuv;
use super::rgb::{ReadSpan, fill};
use super::sieve::{Sieve, next_stretch};
use super::yuv_sieve::YuvSieve;
use crate::backend::Plan;
use crate::backend::cpu::buffer::Buffer;
use crate::backend::cpu::simd::{BLOCK, Simd};
use crate::frame::Format;
use bytemuck::Pod;

/// Memory is asked for this many pixels at a time, between spells of work.
const SPELL: usize = 256;

pub struct ByteRgbReader {
    format: Format,
    stretch: ReadSpan,
    converter: Converter,
    /// Each pixel's U in the low byte, and V in the high.
    chromas: Buffer<u16>,
    lumas: Buffer<u8>,
    rows: [Buffer<u8>; 3],
}

impl ByteRgbReader {
    pub fn new(plan: &Plan, sieves: &[Sieve]) -> Self {
        let (stretch, yuv) = (ReadSpan::new(plan), plan.yuv.unwrap_or_default());
        let is_sieved = !sieves.iter().any(Sieve::is_open);
        let sieves = sieves.iter().filter(|_| is_sieved).map(|sieve| YuvSieve::new(sieve, &yuv)).collect();
        Self {
            format: plan.layout.format(),
            converter: Converter { yuv: ByteYuv::new(&yuv), sieves, skipped: stretch.skipped },
            chromas: Buffer::zeroed(stretch.length),
            lumas: Buffer::zeroed(stretch.length),
            rows: [(); 3].map(|()| Buffer::zeroed(stretch.length)),
            stretch,
        }
    }

    /// From the ROI's left edge. The last block is filled up with anything.
    /// From Y, U and V it sets the `candidates`, and leaves anything in the other blocks.
    #[inline(always)]
    pub fn row(&mut self, simd: impl Simd, pixels: &[u8], y: u32, candidates: &mut [bool]) -> [&[[u8; BLOCK]]; 3] {
        let from = |channel: usize| self.stretch.samples(pixels, channel, y);
        let [reds, greens, blues] = &mut self.rows;
        let (mut out, chromas) = ([&mut **reds, &mut **greens, &mut **blues], &mut *self.chromas);
        match self.format {
            Format::Rgb => split::<3>(simd, from(0), out),
            Format::Bgr => split::<3>(simd, from(2), [blues, greens, reds]),
            Format::Rgba => split::<4>(simd, from(0), out),
            Format::Bayer(_) => {
                let sites = |channel| from(channel).as_chunks().0.iter().map(|&two| u16::from_le_bytes(two) & 255);
                let cells = sites(0).zip(sites(1)).zip(sites(2).zip(sites(3)));
                let [reds, greens, blues] = out.map(bytemuck::cast_slice_mut::<u8, u16>);
                fill([reds, greens, blues], cells, |((r, g1), (g2, b))| [r * 257, ((g1 + g2 + 1) >> 1) * 257, b * 257]);
            }
            Format::Yuyv | Format::Uyvy => {
                let (row, shift) = if self.format == Format::Yuyv { (from(0), 0) } else { (from(1), 8) };
                let pairs = row.as_chunks().0.iter().map(|&four| u32::from_le_bytes(four) >> (8 - shift));
                double(chromas, pairs.map(|pair| pair & 255 | pair >> 8 & 0xff00));
                let luma = |two| (u16::from_le_bytes(two) >> shift) as u8;
                self.converter.run(simd, row.as_chunks().0, luma, chromas, out, candidates);
            }
            _ => {
                let both = |(&u, &v): (&u8, &u8)| u16::from(u) | u16::from(v) << 8;
                let (mut lumas, u, v) = (from(0), from(1), from(2));
                match (self.format, self.stretch.channels[1].x_shift) {
                    (Format::Yuv, _) => {
                        let [_, u, v] = &mut out;
                        split::<3>(simd, lumas, [&mut self.lumas, u, v]);
                        chromas.iter_mut().zip(u.iter().zip(&**v)).for_each(|(chroma, uv)| *chroma = both(uv));
                        lumas = &self.lumas;
                    }
                    (Format::Nv12, _) => {
                        double(chromas, u.as_chunks().0.iter().map(|&uv| u16::from_le_bytes(uv).into()))
                    }
                    (_, 0) => chromas.iter_mut().zip(u.iter().zip(v)).for_each(|(chroma, uv)| *chroma = both(uv)),
                    (_, 1) => double(chromas, u.iter().zip(v).map(|uv| both(uv).into())),
                    (_, shift) => {
                        chromas
                            .iter_mut()
                            .enumerate()
                            .for_each(|(x, chroma)| *chroma = both((&u[x >> shift], &v[x >> shift])));
                    }
                }
                self.converter.run(simd, lumas, |y| y, chromas, out, candidates);
            }
        }
        let [reds, greens, blues] = &self.rows;
        [self.stretch.blocks(reds), self.stretch.blocks(greens), self.stretch.blocks(blues)]
    }
}

/// Takes apart pixels of `N` bytes.
#[inline(always)]
fn split<const N: usize>(simd: impl Simd, row: &[u8], [firsts, seconds, thirds]: [&mut [u8]; 3]) {
    let spells = firsts.chunks_mut(SPELL).zip(seconds.chunks_mut(SPELL)).zip(thirds.chunks_mut(SPELL));
    for (((firsts, seconds), thirds), pixels) in spells.zip(row.chunks(N * SPELL)) {
        simd.prefetch_after(pixels);
        split_spell(pixels.as_chunks::<N>().0, firsts, seconds, thirds);
    }
}

/// Copying a byte at a time keeps the compiler from treating a pixel as one odd integer.
#[inline(always)]
fn split_spell<const N: usize>(pixels: &[[u8; N]], firsts: &mut [u8], seconds: &mut [u8], thirds: &mut [u8]) {
    for (((first, second), third), pixel) in firsts.iter_mut().zip(seconds).zip(thirds).zip(pixels) {
        *first = pixel[0];
        *second = pixel[1];
        *third = pixel[2];
    }
}

/// Gives both pixels of each pair its chroma.
#[inline(always)]
fn double(chromas: &mut [u16], pairs: impl Iterator<Item = u32>) {
    for (both, pair) in bytemuck::cast_slice_mut::<_, u32>(chromas).iter_mut().zip(pairs) {
        *both = pair | pair << 16;
    }
}

struct Converter {
    yuv: ByteYuv,
    /// Empty if every block is a candidate.
    sieves: Vec<YuvSieve>,
    skipped: usize,
}

impl Converter {
    #[inline(always)]
    fn run<T: Pod>(
        &self,
        simd: impl Simd,
        lumas: &[T],
        luma: impl Fn(T) -> u8 + Copy,
        chromas: &[u16],
        [reds, greens, blues]: [&mut [u8]; 3],
        candidates: &mut [bool],
    ) {
        let (lumas, chromas) = (&lumas[self.skipped..], &chromas[self.skipped..]);
        candidates.fill(self.sieves.is_empty());
        for &sieve in &self.sieves {
            for ((flag, lumas), chromas) in
                candidates.iter_mut().zip(lumas.as_chunks::<BLOCK>().0).zip(chromas.as_chunks().0)
            {
                simd.prefetch_after(bytemuck::cast_slice(lumas));
                *flag |= sieve.may_hold(lumas, luma, chromas);
            }
        }
        let mut end = 0;
        while let Some(blocks) = next_stretch(candidates, &mut end) {
            let (from, to) = (blocks.start * BLOCK, self.skipped + blocks.start * BLOCK);
            let (lumas, chromas) = (lumas[from..].iter().map(|&y| luma(y)), &chromas[from..blocks.end * BLOCK]);
            convert(self.yuv, lumas, chromas, &mut reds[to..], &mut greens[to..], &mut blues[to..]);
        }
    }
}

/// As separate arguments, the rows are known not to overlap.
#[inline(always)]
fn convert(
    yuv: ByteYuv,
    lumas: impl Iterator<Item = u8>,
    chromas: &[u16],
    reds: &mut [u8],
    greens: &mut [u8],
    blues: &mut [u8],
) {
    for (((red, green), blue), (y, &chroma)) in reds.iter_mut().zip(greens).zip(blues).zip(lumas.zip(chromas)) {
        (*red, *green, *blue) = yuv.convert(y, chroma as u8, (chroma >> 8) as u8);
    }
}
