//! Opens and closes a strip's mask, 64 pixels at a time.
//!
//! A square is a row spread down a column, and each spread doubles its reach with every pass.
//! Erosion is the dilation of what does not match, which also makes the outside neutral to both.

use super::plane::BitPlane;
use crate::backend::cpu::simd::{BLOCK, Simd};
use crate::backend::{ClassPlan, ClassSettings};
use std::ops::Range;

// One spare word keeps the longest spread from reaching the next row.
const _: () = assert!(2 * ClassSettings::MAX_RADIUS < BLOCK as u32);

pub struct Morphology {
    /// Of an erosion, a dilation and another erosion. Opening's dilation and closing's are one.
    radii: [u32; 3],
    plane: BitPlane,
    spare: Vec<u64>,
    /// The bits of a row that are pixels.
    inside: Vec<u64>,
}

impl Morphology {
    pub fn new(class: &ClassPlan, width: u32, rows: &Range<u32>) -> Self {
        let plane = BitPlane::new(width, rows);
        let inside = (0..).step_by(BLOCK).take(plane.pitch).map(|x| !u64::MAX.unbounded_shl(width.saturating_sub(x)));
        let radii = [class.open, class.open + class.close, class.close];
        Self { radii, spare: plane.words.clone(), inside: inside.collect(), plane }
    }

    #[inline(always)]
    pub fn set_row(&mut self, y: u32, words: &[u64]) {
        let row = self.plane.row_mut(y);
        row.copy_from_slice(&words[..row.len()]);
    }

    #[inline(always)]
    pub fn row(&self, y: u32) -> &[u64] {
        self.plane.row(y)
    }

    #[inline(always)]
    pub fn apply(&mut self, simd: impl Simd) {
        simd.run(
            #[inline(always)]
            || {
                for radius in self.radii {
                    self.invert();
                    self.dilate(radius);
                }
                self.invert();
            },
        );
    }

    #[inline(always)]
    fn invert(&mut self) {
        for row in self.plane.words.chunks_exact_mut(self.plane.pitch) {
            for (word, inside) in row.iter_mut().zip(&self.inside) {
                *word = !*word & inside;
            }
        }
    }

    #[inline(always)]
    fn dilate(&mut self, radius: u32) {
        let mut reach = 0;
        while reach < radius {
            let step = (reach + 1).min(radius - reach);
            spread(&self.plane.words, &mut self.spare, 1, |before, word, after| {
                word | word << step | word >> step | before >> (BLOCK as u32 - step) | after << (BLOCK as u32 - step)
            });
            let rows_apart = step as usize * self.plane.pitch;
            spread(&self.spare, &mut self.plane.words, rows_apart, |above, word, below| above | word | below);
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
