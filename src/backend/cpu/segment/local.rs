//! Compares each pixel with the mean of its window.
//!
//! One row of running totals, over the rows that the windows span, slides down the frame and gives any
//! window's sum in one subtraction.
//! Bounds are multiplied by the window's area, so only weights need a division.

use super::sample::Sample;
use super::total::{Total, widen};
use crate::backend::cpu::simd::{BLOCK, Simd, array_of};
use crate::backend::cpu::values::{ValueReader, Values};
use crate::backend::{ClassPlan, Difference, Plan, Polarity};
use crate::frame::Rect;
use bytemuck::{cast_slice, cast_slice_mut};
use std::num::Wrapping;
use std::ops::Range;

pub enum Local {
    Narrow(Windows<Wrapping<i32>>),
    Wide(Windows<Wrapping<i64>>),
}

impl Local {
    /// In each frame it takes the rows from `top` down.
    pub fn new(plan: &Plan, class: &ClassPlan, radius: u32, difference: Difference, top: u32) -> Self {
        let side = |frame: u32| u64::from(frame.min(2 * radius + 1));
        match (side(plan.layout.width()) * side(plan.layout.height())) << plan.layout.depth().bits {
            ..0x4000_0000 => Self::Narrow(Windows::new(plan, class, radius, difference, top)),
            _ => Self::Wide(Windows::new(plan, class, radius, difference, top)),
        }
    }

    /// Fills `words` for row `y`, and `differences` wherever a weight may be needed.
    #[inline(always)]
    pub fn mark(
        &mut self,
        simd: impl Simd,
        pixels: &[u8],
        y: u32,
        values: Values,
        differences: &mut [u8],
        words: &mut [u64],
    ) {
        match (self, values) {
            (Self::Narrow(windows), Values::Bytes(_)) => {
                windows.mark(simd, pixels, y, u8::row(values), differences, words)
            }
            (Self::Narrow(windows), Values::Words(_)) => {
                windows.mark(simd, pixels, y, u16::row(values), differences, words)
            }
            (Self::Wide(windows), Values::Bytes(_)) => {
                windows.mark(simd, pixels, y, u8::row(values), differences, words)
            }
            (Self::Wide(windows), Values::Words(_)) => {
                windows.mark(simd, pixels, y, u16::row(values), differences, words)
            }
        }
    }
}

pub struct Windows<A> {
    radius: u32,
    difference: Difference,
    top: u32,
    frame_height: u32,
    is_weighted: bool,
    is_closed: bool,
    /// They read the columns that any window reaches.
    entering: ValueReader,
    leaving: ValueReader,
    /// Stands in for a row beyond the frame.
    zeros: Vec<u16>,
    column_count: usize,
    summed_rows: Range<u32>,
    /// The window of the ROI's column `x` sums to `totals[x + side] − totals[x]`.
    totals: Vec<A>,
    side: usize,
    /// Where the total of the first column goes. Zeros come before it.
    first_total: usize,
    /// Of each window in the row, as clipped to the frame.
    widths: Vec<u32>,
    areas: Vec<A>,
}

impl<A: Total> Windows<A> {
    fn new(plan: &Plan, class: &ClassPlan, radius: u32, difference: Difference, top: u32) -> Self {
        let (layout, roi) = (plan.layout, plan.roi);
        let across = radius.min(layout.width());
        let reach = |from: u32, to: u32| from.saturating_sub(across)..layout.width().min(to + across);
        let reached = reach(roi.x, roi.right());
        let reader =
            || ValueReader::new(layout, Rect { x: reached.start, width: reached.end - reached.start, ..roi }, 1);
        let (pitch, side) = ((roi.width as usize).next_multiple_of(BLOCK), 2 * across as usize + 1);
        Self {
            radius,
            difference,
            top,
            frame_height: layout.height(),
            is_weighted: class.baseline.is_some(),
            is_closed: class.close > 0,
            entering: reader(),
            leaving: reader(),
            zeros: vec![0; reached.len().next_multiple_of(BLOCK)],
            column_count: reached.len(),
            summed_rows: 0..0,
            totals: vec![A::default(); pitch + side + BLOCK],
            side,
            first_total: (across - (roi.x - reached.start)) as usize + 1,
            widths: (roi.x..).take(pitch).map(|x| reach(x, x + 1).len() as u32).collect(),
            areas: vec![A::default(); pitch],
        }
    }

    #[inline(always)]
    fn mark<T: Sample>(
        &mut self,
        simd: impl Simd,
        pixels: &[u8],
        y: u32,
        values: &[T],
        differences: &mut [u8],
        words: &mut [u64],
    ) {
        simd.run(
            #[inline(always)]
            || {
                self.slide::<T>(simd, pixels, y);
                let differences = cast_slice_mut(differences);
                match self.difference.polarity {
                    Polarity::Lighter => self.compare(simd, values, differences, words, |above| above),
                    Polarity::Darker => self.compare(simd, values, differences, words, |above| -above),
                    Polarity::Both => self.compare(simd, values, differences, words, |above| above.max(-above)),
                }
            },
        );
    }

    /// The next row is `y`, which may lie above the last.
    pub fn restart_at(&mut self, y: u32) {
        self.top = y;
    }

    /// For each window of row `y`: the totals after it and before it, and its area. Rows may be left out.
    #[inline(always)]
    pub fn of_row<T: Sample>(&mut self, simd: impl Simd, pixels: &[u8], y: u32) -> [&[A]; 3] {
        self.slide::<T>(simd, pixels, y);
        [&self.totals[self.side..], &self.totals, &self.areas]
    }

    /// Brings `totals` and `areas` to the windows of row `y`.
    #[inline(always)]
    fn slide<T: Sample>(&mut self, simd: impl Simd, pixels: &[u8], y: u32) {
        let wanted = y.saturating_sub(self.radius)..self.frame_height.min(y + self.radius + 1);
        if y == self.top {
            self.entering.begin();
            self.leaving.begin();
            self.totals.fill(A::default());
            self.summed_rows = wanted.start..wanted.start;
        }
        let summed = std::mem::replace(&mut self.summed_rows, wanted.clone());
        if summed.len() != wanted.len() {
            for (area, width) in self.areas.iter_mut().zip(&self.widths) {
                *area = A::of(width * (wanted.end - wanted.start));
            }
        }
        let (mut entering, mut leaving) = (summed.end..wanted.end, summed.start..wanted.start);
        let (totals, zeros) = (&mut self.totals[self.first_total..], cast_slice(&self.zeros));
        while !entering.is_empty() || !leaving.is_empty() {
            let new = if let Some(y) = entering.next() { T::row(self.entering.row(simd, pixels, y)) } else { zeros };
            let old = if let Some(y) = leaving.next() { T::row(self.leaving.row(simd, pixels, y)) } else { zeros };
            A::accumulate(simd, new, old, totals);
        }
        let last = totals[self.column_count - 1];
        totals[self.column_count..].fill(last);
    }

    #[inline(always)]
    fn compare<T: Sample>(
        &mut self,
        simd: impl Simd,
        values: &[T],
        differences: &mut [T],
        words: &mut [u64],
        signed: impl Fn(A) -> A,
    ) {
        let (min, beyond) = (A::of(self.difference.min.into()), A::of(u32::from(self.difference.max) + 1));
        let totals = self.totals[self.side..].as_chunks::<BLOCK>().0.iter().zip(self.totals.as_chunks::<BLOCK>().0);
        let blocks = values.as_chunks::<BLOCK>().0.iter().zip(self.areas.as_chunks::<BLOCK>().0).zip(totals);
        let results = words.iter_mut().zip(differences.as_chunks_mut::<BLOCK>().0);
        for ((word, differences), ((values, areas), (after, before))) in results.zip(blocks) {
            // A pixel's difference times its window's area.
            let scaled = |x: usize| signed(widen::<T, A>(values[x]) * areas[x] - (after[x] - before[x]));
            *word = A::not_negative(simd, &array_of(|x| scaled(x) - min * areas[x]));
            if *word != 0 {
                *word &= !A::not_negative(simd, &array_of(|x| scaled(x) - beyond * areas[x]));
            }
            if self.is_weighted && (*word != 0 || self.is_closed) {
                // Both are exact, and no quotient is near enough to the next whole number to round up to it.
                *differences = array_of(|x| T::narrow((scaled(x).real() / areas[x].real()) as u32));
            }
        }
    }
}
