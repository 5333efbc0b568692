//! Tests each row's hue, saturation and value for all the colour classes, from one read.

use super::rgb::RgbReader;
use super::rows::mark_flags;
use crate::backend::cpu::simd::{BLOCK, Simd};
use crate::backend::{ColorRange, Plan, Segmenter};
use std::ops::{Add, Mul, Sub};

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
    /// For each pixel of a row: its hue in sixths of a turn, times its chroma.
    hues: Vec<L>,
    /// The largest of R, G and B less the smallest.
    chromas: Vec<L>,
    maxima: Vec<L>,
    flags: Vec<u8>,
}

impl<L: Lane> Tests<L> {
    fn new(plan: &Plan) -> Self {
        let pitch = (plan.roi.width as usize).next_multiple_of(BLOCK);
        let [hues, chromas, maxima] = [(); 3].map(|()| vec![L::from(0); pitch]);
        let classes = ranges(plan).map(|(index, range)| (index, Bounds::new(range))).collect();
        Self { classes, hues, chromas, maxima, flags: vec![0; pitch] }
    }

    #[inline(always)]
    fn run(&mut self, simd: impl Simd, rgb: [&[u16]; 3], matches: &mut [Vec<u64>]) {
        describe(rgb, &mut self.hues, &mut self.chromas, &mut self.maxima);
        for &(class, bounds) in &self.classes {
            let pixels = self.hues.iter().zip(&self.chromas).zip(&self.maxima);
            for (flag, ((&hue, &chroma), &max)) in self.flags.iter_mut().zip(pixels) {
                *flag = u8::from(bounds.hold(hue, chroma, max));
            }
            mark_flags(simd, &self.flags, &mut matches[class]);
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

/// A lower bound is held as an upper bound on the distance from the top of the scale.
#[derive(Clone, Copy)]
struct Bounds<L: Lane> {
    hue: [L::Ratio; 2],
    wraps: bool,
    saturation: [L::Ratio; 2],
    value: [L; 2],
}

impl<L: Lane> Bounds<L> {
    fn new(range: &ColorRange) -> Self {
        let ratios = |[low, high]: [u32; 2], one: u32, top: u32| [L::ratio(top * one - low, one), L::ratio(high, one)];
        Self {
            hue: ratios(range.hue, ColorRange::HUE_SECTOR, 6),
            wraps: range.hue[0] > range.hue[1],
            saturation: ratios(range.saturation, ColorRange::FULL_SATURATION, 1),
            value: [*range.value.start(), *range.value.end()].map(L::from),
        }
    }

    #[inline(always)]
    fn hold(&self, hue: L, chroma: L, max: L) -> bool {
        let (sector, full) = (chroma.max(L::from(1)), max.max(L::from(1)));
        let (is_past, is_before) =
            ((L::from(6) * sector - hue).is_at_most(self.hue[0], sector), hue.is_at_most(self.hue[1], sector));
        // One of the two always holds unless the range wraps, and both never do if it does.
        ((is_past ^ is_before) == self.wraps)
            & (full - chroma).is_at_most(self.saturation[0], full)
            & chroma.is_at_most(self.saturation[1], full)
            & (self.value[0] <= max)
            & (max <= self.value[1])
    }
}

/// Holds six times a sample.
trait Lane: Copy + Ord + From<u16> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    type Ratio: Copy;

    fn ratio(numerator: u32, denominator: u32) -> Self::Ratio;

    /// Whether it is at most `ratio` times `sample`, exactly.
    fn is_at_most(self, ratio: Self::Ratio, sample: Self) -> bool;
}

impl Lane for u32 {
    type Ratio = [u32; 2];

    fn ratio(numerator: u32, denominator: u32) -> [u32; 2] {
        [numerator, denominator]
    }

    #[inline(always)]
    fn is_at_most(self, [numerator, denominator]: [u32; 2], sample: u32) -> bool {
        self * denominator <= sample * numerator
    }
}

/// For 8-bit samples, twice as many to a vector.
impl Lane for u16 {
    /// The whole part, and 65536ths.
    type Ratio = [u16; 2];

    /// Fractions with denominators below 256 lie more than 1/65536 apart. So the least number of 65536ths
    /// that reaches the ratio's rounded-down product with every sample exceeds none of them.
    fn ratio(numerator: u32, denominator: u32) -> [u16; 2] {
        let needed = |sample: u32| ((numerator % denominator * sample / denominator) << 16).div_ceil(sample);
        [(numerator / denominator) as u16, (1..256).map(needed).fold(0, u32::max) as u16]
    }

    #[inline(always)]
    fn is_at_most(self, [whole, fraction]: [u16; 2], sample: u16) -> bool {
        self <= sample * whole + ((u32::from(sample) * u32::from(fraction)) >> 16) as u16
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bound_is_exact_for_every_8_bit_sample() {
        for (top, one) in [(6 * ColorRange::HUE_SECTOR, ColorRange::HUE_SECTOR), (10_000, ColorRange::FULL_SATURATION)]
        {
            for bound in 0..=top {
                let ratio = u16::ratio(bound, one);
                for sample in 1..256 {
                    let most = (bound * u32::from(sample) / one) as u16;
                    assert!(most.is_at_most(ratio, sample) && !(most + 1).is_at_most(ratio, sample), "{bound}/{one}");
                }
            }
        }
    }
}
