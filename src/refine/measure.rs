//! Sums over a figure's pixels, exactly as a back end takes them.

use super::runs;
use crate::backend::Blob;
use crate::frame::Pixels;
use crate::moments::Moments;
use crate::objects::{Intensity, Run};

/// A value for each pixel of the frame, in raster order.
#[derive(Clone, Copy)]
pub struct Plane<'a, T> {
    pub values: &'a [T],
    pub width: usize,
}

impl<'a, T> Plane<'a, T> {
    pub fn of(self, run: Run) -> &'a [T] {
        &self.values[usize::from(run.y) * self.width..][run.columns()]
    }
}

/// All of a blob but its moments. `figure` is not empty.
pub fn extent(figure: &[Run], class: usize) -> Blob {
    let (left, right) =
        figure.iter().fold((u16::MAX, 0), |(left, right), run| (left.min(run.start), right.max(run.end - 1)));
    let (top, bottom, first_x) = (figure[0].y, figure[figure.len() - 1].y, figure[0].start);
    Blob { area: runs::area(figure), left, top, right, bottom, first_x, class: class as u16, ..Blob::default() }
}

/// With `weights`, a pixel weighs its value's distance from the baseline.
pub fn moments(figure: &[Run], weights: Option<(Plane<u16>, u16)>) -> Moments {
    let mut sums = [0u128; 10];
    for &run in figure {
        let [s0, s1, s2, s3] =
            weights.map_or_else(|| powers(run), |(values, baseline)| weighted(run, values, baseline));
        let y = u128::from(run.y);
        let terms = [s0, s1, y * s0, s2, y * s1, y * y * s0, s3, y * s2, y * y * s1, y * y * y * s0];
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
    }
    sums.into()
}

/// Σ xᵖ over the run, for p from 0 to 3.
fn powers(run: Run) -> [u128; 4] {
    let below = |end: u16| {
        let (n, triangle) = (u64::from(end), u64::from(end) * u64::from(end.saturating_sub(1)) / 2);
        [n, triangle, triangle * (2 * n).saturating_sub(1) / 3, triangle * triangle]
    };
    let (before, all) = (below(run.start), below(run.end));
    [0, 1, 2, 3].map(|power| (all[power] - before[power]).into())
}

fn weighted(run: Run, values: Plane<u16>, baseline: u16) -> [u128; 4] {
    let ([mut s0, mut s1, mut s2], mut s3) = ([0u64; 3], 0u128);
    for (x, value) in (u64::from(run.start)..).zip(values.of(run)) {
        let weight = u64::from(value.abs_diff(baseline));
        (s0, s1, s2) = (s0 + weight, s1 + weight * x, s2 + weight * x * x);
        s3 += u128::from(weight * x * x * x);
    }
    [s0.into(), s1.into(), s2.into(), s3]
}

pub fn is_saturated(figure: &[Run], pixels: &Pixels) -> bool {
    figure.iter().any(|run| (run.start..run.end).any(|x| pixels.is_clipped(x.into(), run.y.into())))
}

pub fn intensity(figure: &[Run], pixels: &Pixels) -> Intensity {
    let (mut total, mut min, mut max) = (0u64, u16::MAX, 0);
    for run in figure {
        let mut sum = 0u32;
        pixels.each_value(run.y.into(), run.columns(), |value| {
            (sum, min, max) = (sum + u32::from(value), min.min(value), max.max(value));
        });
        total += u64::from(sum);
    }
    Intensity { mean: total as f64 / f64::from(runs::area(figure)), min, max }
}
