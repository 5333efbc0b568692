//! Tests each row's hue, saturation and value for all the colour classes, from one read.

use super::byte_rgb::ByteRgbReader;
use super::lane::Lane;
use super::rgb::DeepRgbReader;
use super::sieve::{Sieve, next_stretch};
use crate::backend::cpu::band::BAND_ROWS;
use crate::backend::cpu::buffer::Buffer;
use crate::backend::cpu::mask::BitPlane;
use crate::backend::cpu::simd::{BLOCK, Simd};
use crate::backend::{ColorRange, Plan, Segmenter};
use std::ops::Range;

pub struct Colors {
    tests: AnyTests,
    sieves: Vec<Sieve>,
    is_yuv: bool,
    /// For each block of a row, whether any class's sieve lets it through.
    candidates: Vec<bool>,
    /// The latest band's matches, by the class's index in the plan.
    matches: Vec<BitPlane>,
}

enum AnyTests {
    Shallow(ByteRgbReader, Tests<u16>),
    Deep(DeepRgbReader, Tests<u32>),
}

impl Colors {
    /// `None` if no class is of this kind.
    pub fn new(plan: &Plan) -> Option<Self> {
        ranges(plan).next()?;
        let sieves: Vec<_> = ranges(plan).map(|(_, range)| Sieve::new(range)).collect();
        Some(Self {
            tests: match plan.layout.depth().bits {
                8 => AnyTests::Shallow(ByteRgbReader::new(plan, &sieves), Tests::new(plan)),
                _ => AnyTests::Deep(DeepRgbReader::new(plan), Tests::new(plan)),
            },
            sieves,
            is_yuv: plan.yuv.is_some(),
            candidates: vec![false; (plan.roi.width as usize).div_ceil(BLOCK)],
            matches: plan.classes.iter().map(|_| BitPlane::new(plan.roi.width, &(0..BAND_ROWS))).collect(),
        })
    }

    pub fn read(&mut self, simd: impl Simd, pixels: &[u8], rows: Range<u32>) {
        let Self { tests, sieves, is_yuv, candidates, matches } = self;
        matches.iter_mut().for_each(|plane| plane.move_to(rows.start));
        for y in rows {
            match tests {
                AnyTests::Shallow(reader, tests) => simd.run(
                    #[inline(always)]
                    || {
                        let rgb = reader.row(simd, pixels, y, candidates);
                        if !*is_yuv {
                            sift::<u16>(sieves, rgb, candidates);
                        }
                        tests.run(simd, rgb, candidates, y, matches);
                    },
                ),
                AnyTests::Deep(reader, tests) => simd.run(
                    #[inline(always)]
                    || {
                        let rgb = reader.row(pixels, y);
                        sift::<u32>(sieves, rgb, candidates);
                        tests.run(simd, rgb, candidates, y, matches);
                    },
                ),
            }
        }
    }

    #[inline(always)]
    pub fn mark(&self, class: usize, y: u32, words: &mut [u64]) {
        words.copy_from_slice(&self.matches[class].row(y)[..words.len()]);
    }
}

#[inline(always)]
fn sift<L: Lane>(sieves: &[Sieve], rgb: [&[[L::Sample; BLOCK]]; 3], candidates: &mut [bool]) {
    candidates.fill(false);
    for sieve in sieves {
        sieve.flag::<L>(rgb, candidates);
    }
}

fn ranges(plan: &Plan) -> impl Iterator<Item = (usize, &ColorRange)> {
    plan.classes.iter().enumerate().filter_map(|(index, class)| {
        let Segmenter::Color(range) = &class.segmenter else { return None };
        Some((index, range))
    })
}

struct Tests<L: Lane> {
    classes: Vec<(usize, Bounds<L>)>,
    /// For each pixel under test: its hue in sixths of a turn, times its chroma.
    hues: Buffer<L>,
    /// The largest of R, G and B less the smallest.
    chromas: Buffer<L>,
    maxima: Buffer<L>,
    /// The outcome of one comparison, and of another.
    marks: [Vec<u64>; 2],
}

impl<L: Lane> Tests<L> {
    fn new(plan: &Plan) -> Self {
        let pitch = (plan.roi.width as usize).next_multiple_of(BLOCK);
        Self {
            classes: ranges(plan).map(|(index, range)| (index, Bounds::new(range))).collect(),
            hues: Buffer::zeroed(pitch),
            chromas: Buffer::zeroed(pitch),
            maxima: Buffer::zeroed(pitch),
            marks: [(); 2].map(|()| vec![0; pitch / BLOCK]),
        }
    }

    #[inline(always)]
    fn run(
        &mut self,
        simd: impl Simd,
        rgb: [&[[L::Sample; BLOCK]]; 3],
        candidates: &[bool],
        y: u32,
        matches: &mut [BitPlane],
    ) {
        self.classes.iter().for_each(|&(class, _)| matches[class].row_mut(y).fill(0));
        let mut end = 0;
        while let Some(blocks) = next_stretch(candidates, &mut end) {
            self.test(simd, rgb, blocks, y, matches);
        }
    }

    #[inline(always)]
    fn test(
        &mut self,
        simd: impl Simd,
        rgb: [&[[L::Sample; BLOCK]]; 3],
        blocks: Range<usize>,
        y: u32,
        matches: &mut [BitPlane],
    ) {
        let samples = |channel: usize| rgb[channel][blocks.clone()].as_flattened();
        describe([samples(0), samples(1), samples(2)], &mut self.hues, &mut self.chromas, &mut self.maxima);
        let (hues, chromas, maxima) = (self.hues.as_chunks().0, self.chromas.as_chunks().0, self.maxima.as_chunks().0);
        for (class, Bounds { hue, saturation, value }) in &self.classes {
            let words = &mut matches[*class].row_mut(y)[blocks.clone()];
            L::mark_within(simd, maxima, *value, words);
            saturation.keep(
                words,
                &mut self.marks,
                #[inline(always)]
                |limit, marks| L::mark_under(simd, chromas, maxima, limit, marks),
            );
            hue.keep(
                words,
                &mut self.marks,
                #[inline(always)]
                |limit, marks| L::mark_under(simd, hues, chromas, limit, marks),
            );
        }
    }
}

#[inline(always)]
fn describe<L: Lane>([reds, greens, blues]: [&[L::Sample]; 3], hues: &mut [L], chromas: &mut [L], maxima: &mut [L]) {
    let pixels = reds.iter().zip(greens).zip(blues);
    for (((hue, chroma), max), ((&red, &green), &blue)) in hues.iter_mut().zip(chromas).zip(maxima).zip(pixels) {
        let (red, green, blue) = (L::from(red.into()), L::from(green.into()), L::from(blue.into()));
        let largest = red.max(green).max(blue);
        let spread = largest - red.min(green).min(blue);
        let (sector, toward, away) = if largest == red {
            (if green < blue { 6 } else { 0 }, green, blue)
        } else if largest == green {
            (2, blue, red)
        } else {
            (4, red, green)
        };
        (*hue, *chroma, *max) = (L::from(sector) * spread + toward - away, spread, largest);
    }
}

struct Bounds<L: Lane> {
    hue: Ratios<L>,
    saturation: Ratios<L>,
    value: [u16; 2],
}

impl<L: Lane> Bounds<L> {
    fn new(range: &ColorRange) -> Self {
        Self {
            hue: Ratios::new(range.hue, ColorRange::HUE_SECTOR, 6),
            saturation: Ratios::new(range.saturation, ColorRange::FULL_SATURATION, 1),
            value: [*range.value.start(), *range.value.end()],
        }
    }
}

/// A range of one number's ratio to another. An end that every ratio meets is `None`.
struct Ratios<L: Lane> {
    /// What falls short of the range.
    short: Option<L::Limit>,
    most: Option<L::Limit>,
    wraps: bool,
}

impl<L: Lane> Ratios<L> {
    /// The bounds count in parts of `one`, and no ratio is above `top`.
    fn new([low, high]: [u32; 2], one: u32, top: u32) -> Self {
        Self {
            short: (low > 0).then(|| L::limit(low, one, false)),
            most: (high < top * one).then(|| L::limit(high, one, true)),
            wraps: low > high,
        }
    }

    /// Clears the bits of the pixels outside the range. `mark` finds those under a limit.
    #[inline(always)]
    fn keep(&self, words: &mut [u64], [short, most]: &mut [Vec<u64>; 2], mark: impl Fn(L::Limit, &mut [u64])) {
        let (short, most) = (&mut short[..words.len()], &mut most[..words.len()]);
        for (limit, marks, unset) in [(self.short, &mut *short, 0), (self.most, &mut *most, u64::MAX)] {
            match limit {
                Some(limit) => mark(limit, marks),
                None => marks.fill(unset),
            }
        }
        for ((word, &short), &most) in words.iter_mut().zip(&*short).zip(&*most) {
            *word &= if self.wraps { !short | most } else { !short & most };
        }
    }
}
