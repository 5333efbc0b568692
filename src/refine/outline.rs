//! Follows a figure's outer boundary from run to run, and counts its holes.

use super::runs::{self, Sets};
use crate::backend::Connectivity;
use crate::objects::Run;
use std::f64::consts::{PI, SQRT_2};
use std::ops::Range;

const NONE: u32 = u32::MAX;

/// The outlines of the latest figure.
#[derive(Default)]
pub struct Outlines {
    /// Those of all its parts, each from its first pixel and anticlockwise on screen.
    pub pixels: Vec<[u16; 2]>,
    /// Where each of those starts.
    starts: Vec<usize>,
    /// Where that of the part that encloses most is, and twice the area within it.
    largest: (Range<usize>, u64),
    pub holes: u32,
    /// For each run, the first that it touches below and the last above.
    neighbors: Vec<[u32; 2]>,
    parts: Sets,
}

impl Outlines {
    pub fn trace(&mut self, figure: &[Run], connectivity: Connectivity) {
        self.neighbors.clear();
        self.neighbors.resize(figure.len(), [NONE; 2]);
        let mut contacts = 0;
        runs::touching(figure, Connectivity::Eight, |upper, lower| {
            self.neighbors[upper][0] = self.neighbors[upper][0].min(lower as u32);
            self.neighbors[lower][1] = upper as u32;
            let shares_a_side = figure[upper].start < figure[lower].end && figure[lower].start < figure[upper].end;
            contacts += usize::from(connectivity == Connectivity::Eight || shares_a_side);
        });
        self.pixels.clear();
        self.starts.clear();
        self.largest = (0..0, 0);
        // If every later run hangs from an earlier one, as in nearly all objects, there is one part.
        let hangs_together = self.neighbors[1..].iter().all(|&[_, above]| above != NONE);
        let parts = if hangs_together && connectivity == Connectivity::Eight {
            self.follow(figure, 0);
            1
        } else {
            self.parts.connect(figure, Connectivity::Eight);
            let mut followed = 0;
            for first in 0..figure.len() {
                if self.parts.numbers()[first] == followed {
                    self.follow(figure, first);
                    followed += 1;
                }
            }
            if connectivity == Connectivity::Eight {
                followed as usize
            } else {
                self.parts.connect(figure, connectivity)
            }
        };
        // Euler's formula for the graph of runs.
        self.holes = (parts + contacts - figure.len()) as u32;
    }

    pub fn outline(&self) -> &[[u16; 2]] {
        &self.pixels[self.largest.0.clone()]
    }

    pub fn of_parts(&self) -> impl Iterator<Item = &[[u16; 2]]> {
        let ends = self.starts[1..].iter().copied().chain([self.pixels.len()]);
        self.starts.iter().zip(ends).map(|(&start, end)| &self.pixels[start..end])
    }

    pub fn perimeter(&self) -> f64 {
        let outline = self.outline();
        let diagonal = steps(outline).filter(|(from, to)| from[0] != to[0] && from[1] != to[1]).count();
        if outline.len() == 1 { 0.0 } else { (outline.len() - diagonal) as f64 + SQRT_2 * diagonal as f64 }
    }

    /// A single pixel has none.
    pub fn circularity(&self, perimeter: f64) -> Option<f64> {
        (perimeter > 0.0).then(|| 2.0 * PI * self.largest.1 as f64 / (perimeter * perimeter))
    }

    /// Goes down the left ends of runs and up the right ends, around the part that starts with the run at `first`.
    fn follow(&mut self, figure: &[Run], first: usize) {
        let Self { pixels, neighbors, .. } = self;
        let (begun, mut at, mut descends) = (pixels.len(), first, true);
        self.starts.push(begun);
        pixels.push([figure[first].start, figure[first].y]);
        loop {
            let (run, next) = (figure[at], neighbors[at][usize::from(!descends)] as usize);
            let beside =
                figure.get(if descends { at.wrapping_sub(1) } else { at + 1 }).filter(|other| other.y == run.y);
            (at, descends) = match (figure.get(next), beside) {
                (None, _) => (at, !descends),
                // The next run also touches the one beside, so the boundary turns back in the notch between them.
                (Some(below), Some(beside)) if descends && below.start <= beside.end => {
                    walk(pixels, [run.start - 1, below.y]);
                    (at - 1, false)
                }
                (Some(above), Some(beside)) if !descends && above.end >= beside.start => {
                    walk(pixels, [run.end, above.y]);
                    (at + 1, true)
                }
                _ => (next, descends),
            };
            walk(pixels, [if descends { figure[at].start } else { figure[at].end - 1 }, figure[at].y]);
            if at == first && descends {
                break;
            }
        }
        // It has come back to its first pixel.
        pixels.truncate((pixels.len() - 1).max(begun + 1));
        let cross = |(from, to): ([u16; 2], [u16; 2])| {
            (i64::from(from[0]) + i64::from(to[0])) * (i64::from(to[1]) - i64::from(from[1]))
        };
        let enclosed = steps(&pixels[begun..]).map(cross).sum::<i64>().unsigned_abs();
        if (enclosed, pixels.len() - begun) > (self.largest.1, self.largest.0.len()) {
            self.largest = (begun..pixels.len(), enclosed);
        }
    }
}

/// Adds the pixels on the way to one in the same row or the next. It keeps to the row that reaches farther.
#[inline(always)]
fn walk(pixels: &mut Vec<[u16; 2]>, [to_x, to_y]: [u16; 2]) {
    let [mut x, y] = pixels[pixels.len() - 1];
    if x == to_x {
        return pixels.extend((y != to_y).then_some([x, to_y]));
    }
    let (step, row) = (if to_x > x { 1 } else { -1 }, if (to_x > x) == (to_y > y) { y } else { to_y });
    loop {
        x = x.wrapping_add_signed(step);
        if x == to_x {
            return pixels.push([x, to_y]);
        }
        pixels.push([x, row]);
    }
}

/// Each point of a closed figure with the next.
pub fn steps<T: Copy>(points: &[T]) -> impl Iterator<Item = (T, T)> {
    let closing = points.last().zip(points.first()).map(|(&last, &first)| (last, first));
    points.windows(2).map(|pair| (pair[0], pair[1])).chain(closing)
}
