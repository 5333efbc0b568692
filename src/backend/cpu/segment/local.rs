//! Compares each pixel with the mean of its window.
//!
//! Column sums slide down the frame, and their running totals give any window's sum in one
//! subtraction. Bounds are multiplied by the window's area, so only weights need a division.

use super::rows::{Sample, mark_flags};
use crate::backend::cpu::simd::{BLOCK, Simd, accumulate};
use crate::backend::cpu::values::{ValueReader, Values};
use crate::backend::{ClassPlan, Difference, Plan, Polarity};
use crate::frame::Rect;
use bytemuck::cast_slice_mut;
use std::num::Wrapping;
use std::ops::{Add, Mul, Neg, Range, Sub};

pub enum Local {
    Narrow(Windows<Wrapping<i32>>),
    Wide(Windows<Wrapping<i64>>),
}

impl Local {
    /// In each frame it takes the rows from `top` down.
    pub fn new(plan: &Plan, class: &ClassPlan, radius: u32, difference: Difference, top: u32) -> Self {
        let side = |frame: u32| u64::from(frame.min(2 * radius + 1));
        match (side(plan.layout.width()) * side(plan.layout.height())) << plan.layout.depth().bits {
            ..0x8000_0000 => Self::Narrow(Windows::new(plan, class, radius, difference, top)),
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

/// Holds a window's sum. Running totals may wrap, and their differences are still right.
pub trait Total:
    Copy + Default + Ord + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    fn of(number: u32) -> Self;

    fn real(self) -> f64;

    #[inline(always)]
    fn accumulate(_: impl Simd, numbers: &[Self], totals: &mut [Self]) {
        accumulate(numbers, totals);
    }
}

impl Total for Wrapping<i32> {
    #[inline(always)]
    fn of(number: u32) -> Self {
        Self(number.cast_signed())
    }

    #[inline(always)]
    fn real(self) -> f64 {
        self.0.into()
    }

    #[inline(always)]
    fn accumulate(simd: impl Simd, numbers: &[Self], totals: &mut [Self]) {
        simd.accumulate(numbers, totals);
    }
}

impl Total for Wrapping<i64> {
    #[inline(always)]
    fn of(number: u32) -> Self {
        Self(number.into())
    }

    #[inline(always)]
    fn real(self) -> f64 {
        self.0 as f64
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
    /// Those columns, summed over `summed_rows`.
    columns: Vec<A>,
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
    flags: Vec<u8>,
}

impl<A: Total> Windows<A> {
    fn new(plan: &Plan, class: &ClassPlan, radius: u32, difference: Difference, top: u32) -> Self {
        let (layout, roi) = (plan.layout, plan.roi);
        let across = radius.min(layout.width());
        let reach = |from: u32, to: u32| from.saturating_sub(across)..layout.width().min(to + across);
        let reached = reach(roi.x, roi.right());
        let reader = || ValueReader::new(layout, Rect { x: reached.start, width: reached.end - reached.start, ..roi });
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
            columns: vec![A::default(); reached.len().next_multiple_of(BLOCK)],
            column_count: reached.len(),
            summed_rows: 0..0,
            totals: vec![A::default(); pitch + side + BLOCK],
            side,
            first_total: (across - (roi.x - reached.start)) as usize + 1,
            widths: (roi.x..).take(pitch).map(|x| reach(x, x + 1).len() as u32).collect(),
            areas: vec![A::default(); pitch],
            flags: vec![0; pitch],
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
                let totals = &mut self.totals[self.first_total..];
                A::accumulate(simd, &self.columns, totals);
                let last = totals[self.column_count - 1];
                totals[self.column_count..].fill(last);
                let differences = cast_slice_mut(differences);
                match self.difference.polarity {
                    Polarity::Lighter => self.compare(simd, values, differences, words, |above| above),
                    Polarity::Darker => self.compare(simd, values, differences, words, |above| -above),
                    Polarity::Both => self.compare(simd, values, differences, words, |above| above.max(-above)),
                }
            },
        );
    }

    /// Brings `columns` and `areas` to the windows of row `y`.
    #[inline(always)]
    fn slide<T: Sample>(&mut self, simd: impl Simd, pixels: &[u8], y: u32) {
        let wanted = y.saturating_sub(self.radius)..self.frame_height.min(y + self.radius + 1);
        if y == self.top {
            self.entering.begin();
            self.leaving.begin();
            self.columns.fill(A::default());
            self.summed_rows = wanted.start..wanted.start;
        }
        let summed = std::mem::replace(&mut self.summed_rows, wanted.clone());
        if summed.len() != wanted.len() {
            for (area, width) in self.areas.iter_mut().zip(&self.widths) {
                *area = A::of(width * (wanted.end - wanted.start));
            }
        }
        for row in summed.end..wanted.end {
            for (column, &value) in self.columns.iter_mut().zip(T::row(self.entering.row(simd, pixels, row))) {
                *column = *column + widen(value);
            }
        }
        for row in summed.start..wanted.start {
            for (column, &value) in self.columns.iter_mut().zip(T::row(self.leaving.row(simd, pixels, row))) {
                *column = *column - widen(value);
            }
        }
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
        // From a column on: each pixel's difference times its window's area, and that area.
        let scaled_from = |x: usize| {
            let sums = self.totals[x + self.side..].iter().zip(&self.totals[x..]);
            let pixels = values[x..].iter().zip(&self.areas[x..]).zip(sums);
            pixels.map(|((&value, &area), (&after, &before))| {
                (signed(widen::<T, A>(value) * area - (after - before)), area)
            })
        };
        for (flag, (scaled, area)) in self.flags.iter_mut().zip(scaled_from(0)) {
            *flag = u8::from((scaled >= min * area) & (scaled < beyond * area));
        }
        mark_flags(simd, &self.flags, words);
        if !self.is_weighted {
            return;
        }
        for (index, (block, &word)) in differences.chunks_exact_mut(BLOCK).zip(&*words).enumerate() {
            if word != 0 || self.is_closed {
                for (difference, (scaled, area)) in block.iter_mut().zip(scaled_from(index * BLOCK)) {
                    // Both are exact, and a quotient that is not whole is too far from the next whole one to round up to it.
                    *difference = T::narrow((scaled.real() / area.real()) as u32);
                }
            }
        }
    }
}

#[inline(always)]
fn widen<T: Sample, A: Total>(value: T) -> A {
    A::of(u32::from(value.into()))
}
