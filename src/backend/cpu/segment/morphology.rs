//! Opens and closes a strip's mask, 64 pixels at a time.
//!
//! A square is a row spread down a column, and each spread doubles its reach with every pass.
//! Erosion is the dilation of what does not match, which also makes the outside neutral to both.

use crate::backend::cpu::mask::BitPlane;
use crate::backend::cpu::simd::{BLOCK, Simd};
use crate::backend::{ClassPlan, ClassSettings};
use std::ops::Range;

// One spare word keeps the longest spread from reaching the next row.
const _: () = assert!(2 * ClassSettings::MAX_RADIUS < BLOCK as u32);

/// How many rows away a pixel can change the result.
pub fn margin(class: &ClassPlan) -> u32 {
    2 * (class.open + class.close)
}

pub struct Morphology {
    /// Of an erosion, a dilation and another erosion. Opening's dilation and closing's are one.
    radii: [u32; 3],
    spare: Vec<u64>,
    /// The bits of a row that are pixels.
    inside: Vec<u64>,
}

impl Morphology {
    pub fn new(class: &ClassPlan, width: u32, rows: &Range<u32>) -> Self {
        Self::with_radii([class.open, class.open + class.close, class.close], width, rows)
    }

    pub fn dilation(radius: u32, width: u32, rows: &Range<u32>) -> Self {
        Self::with_radii([0, radius, 0], width, rows)
    }

    fn with_radii(radii: [u32; 3], width: u32, rows: &Range<u32>) -> Self {
        let pitch = BitPlane::pitch_for(width as usize);
        let inside = (0..).step_by(BLOCK).take(pitch).map(|x| !u64::MAX.unbounded_shl(width.saturating_sub(x)));
        Self { radii, spare: vec![0; pitch * rows.len()], inside: inside.collect() }
    }

    /// `words` are those of a [`BitPlane`].
    pub fn apply(&mut self, simd: impl Simd, words: &mut [u64]) {
        simd.run(
            #[inline(always)]
            || {
                for radius in self.radii {
                    self.invert(words);
                    self.dilate(words, radius);
                }
                self.invert(words);
            },
        );
    }

    #[inline(always)]
    fn invert(&self, words: &mut [u64]) {
        for row in words.chunks_exact_mut(self.inside.len()) {
            for (word, inside) in row.iter_mut().zip(&self.inside) {
                *word = !*word & inside;
            }
        }
    }

    #[inline(always)]
    fn dilate(&mut self, words: &mut [u64], radius: u32) {
        let mut reach = 0;
        while reach < radius {
            let step = (reach + 1).min(radius - reach);
            spread(words, &mut self.spare, 1, |before, word, after| {
                word | word << step | word >> step | before >> (BLOCK as u32 - step) | after << (BLOCK as u32 - step)
            });
            let rows_apart = step as usize * self.inside.len();
            spread(&self.spare, words, rows_apart, |above, word, below| above | word | below);
            reach += step;
        }
    }
}

/// Joins each word with those that lie `distance` before and after it. Beyond the ends are zeros.
#[inline(always)]
fn spread(from: &[u64], to: &mut [u64], distance: usize, join: impl Fn(u64, u64, u64) -> u64) {
    let head = distance.min(from.len());
    let tail = (from.len() - head).max(head);
    let word = |index: usize| from.get(index).copied().unwrap_or(0);
    for index in (0..head).chain(tail..from.len()) {
        to[index] = join(word(index.wrapping_sub(distance)), from[index], word(index + distance));
    }
    let afters = from.get(2 * head..).unwrap_or_default();
    for (((to, &before), &word), &after) in to[head..].iter_mut().zip(from).zip(&from[head..]).zip(afters) {
        *to = join(before, word, after);
    }
}
