//! Tests each row's hue, saturation and value for all the colour classes, from one read.

use super::lane::Lane;
use super::rgb::RgbReader;
use super::sieve::Sieve;
use crate::backend::cpu::simd::{BLOCK, Simd};
use crate::backend::{ColorRange, Plan, Segmenter};
use std::ops::Range;

pub struct Colors {
    reader: RgbReader,
    tests: AnyTests,
    /// The latest row's matches, by the class's index in the plan.
    matches: Vec<Vec<u64>>,
}

enum AnyTests {
    Shallow(Tests<u16>),
    Deep(Tests<u32>),
}

impl Colors {
    /// `None` if no class is of this kind.
    pub fn new(plan: &Plan) -> Option<Self> {
        ranges(plan).next()?;
        let is_deep = plan.layout.depth().bits > 8;
        Some(Self {
            reader: RgbReader::new(plan),
            tests: if is_deep { AnyTests::Deep(Tests::new(plan)) } else { AnyTests::Shallow(Tests::new(plan)) },
            matches: vec![vec![0; (plan.roi.width as usize).div_ceil(BLOCK)]; plan.classes.len()],
        })
    }

    #[inline(always)]
    pub fn read(&mut self, simd: impl Simd, pixels: &[u8], y: u32) {
        simd.run(
            #[inline(always)]
            || {
                let rgb = self.reader.row(pixels, y);
                match &mut self.tests {
                    AnyTests::Shallow(tests) => tests.run(simd, rgb, &mut self.matches),
                    AnyTests::Deep(tests) => tests.run(simd, rgb, &mut self.matches),
                }
            },
        );
    }

    #[inline(always)]
    pub fn mark(&self, class: usize, words: &mut [u64]) {
        words.copy_from_slice(&self.matches[class]);
    }
}

fn ranges(plan: &Plan) -> impl Iterator<Item = (usize, &ColorRange)> {
    plan.classes.iter().enumerate().filter_map(|(index, class)| match &class.segmenter {
        Segmenter::Color(range) => Some((index, range)),
        _ => None,
    })
}

struct Tests<L: Lane> {
    classes: Vec<(usize, Bounds<L>)>,
    /// For each block of a row, whether any class's sieve lets it through.
    candidates: Vec<bool>,
    /// For each pixel under test: its hue in sixths of a turn, times its chroma.
    hues: Vec<L>,
    /// The largest of R, G and B less the smallest.
    chromas: Vec<L>,
    maxima: Vec<L>,
    /// The outcome of one comparison, and of another.
    marks: [Vec<u64>; 2],
}

impl<L: Lane> Tests<L> {
    fn new(plan: &Plan) -> Self {
        let pitch = (plan.roi.width as usize).next_multiple_of(BLOCK);
        Self {
            classes: ranges(plan).map(|(index, range)| (index, Bounds::new(range))).collect(),
            candidates: vec![false; pitch / BLOCK],
            hues: vec![L::from(0); pitch],
            chromas: vec![L::from(0); pitch],
            maxima: vec![L::from(0); pitch],
            marks: [(); 2].map(|()| vec![0; pitch / BLOCK]),
        }
    }

    #[inline(always)]
    fn run(&mut self, simd: impl Simd, rgb: [&[[u16; BLOCK]]; 3], matches: &mut [Vec<u64>]) {
        self.candidates.fill(false);
        for (class, bounds) in &self.classes {
            bounds.sieve.flag::<L>(rgb, &mut self.candidates);
            matches[*class].fill(0);
        }
        let mut end = 0;
        while let Some(skipped) = self.candidates[end..].iter().position(|&flag| flag) {
            let start = end + skipped;
            end = start + self.candidates[start..].iter().take_while(|&&flag| flag).count();
            self.test(simd, rgb, start..end, matches);
        }
    }

    #[inline(always)]
    fn test(&mut self, simd: impl Simd, rgb: [&[[u16; BLOCK]]; 3], blocks: Range<usize>, matches: &mut [Vec<u64>]) {
        let samples = |channel: usize| rgb[channel][blocks.clone()].as_flattened();
        describe([samples(0), samples(1), samples(2)], &mut self.hues, &mut self.chromas, &mut self.maxima);
        let (hues, chromas, maxima) = (self.hues.as_chunks().0, self.chromas.as_chunks().0, self.maxima.as_chunks().0);
        for (class, Bounds { hue, saturation, value, .. }) in &self.classes {
            let words = &mut matches[*class][blocks.clone()];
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
fn describe<L: Lane>([reds, greens, blues]: [&[u16]; 3], hues: &mut [L], chromas: &mut [L], maxima: &mut [L]) {
    let pixels = reds.iter().zip(greens).zip(blues);
    for (((hue, chroma), max), ((&red, &green), &blue)) in hues.iter_mut().zip(chromas).zip(maxima).zip(pixels) {
        let (red, green, blue) = (L::from(red), L::from(green), L::from(blue));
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
    sieve: Sieve,
    hue: Ratios<L>,
    saturation: Ratios<L>,
    value: [u16; 2],
}

impl<L: Lane> Bounds<L> {
    fn new(range: &ColorRange) -> Self {
        Self {
            sieve: Sieve::new(range),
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
