//! The running totals of one object, or of a part of one. They are laid out so that a run is added in a few vectors.

use super::runs::Run;
use super::simd::{Simd, array_of};
use crate::backend::Blob;
use std::ops::{Add, Mul, Range, Sub};

/// A number that holds every moment of a class exactly: the first of `f64`, `u64` and `u128` that will do.
pub trait Sum: Copy + Default + Send + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + 'static {
    /// Whether weighted classes use it. If not, their code need not be compiled for it.
    const WEIGHS: bool = true;

    fn of(number: u128) -> Self;

    fn exact(self) -> u128;

    #[inline(always)]
    fn add_product<V: Simd>(self, one: Self, other: Self) -> Self {
        self + one * other
    }
}

/// Vectors multiply doubles in one step, and 64-bit integers in several. Below this, doubles count exactly and
/// adding it leaves the count in their low bits.
pub const DOUBLE_LIMIT: u64 = 1 << 52;

impl Sum for f64 {
    const WEIGHS: bool = false;

    #[inline(always)]
    fn of(number: u128) -> Self {
        number as i64 as Self
    }

    #[inline(always)]
    fn exact(self) -> u128 {
        ((self + DOUBLE_LIMIT as Self).to_bits() % DOUBLE_LIMIT).into()
    }

    #[inline(always)]
    fn add_product<V: Simd>(self, one: Self, other: Self) -> Self {
        if V::FUSES_PRODUCTS { one.mul_add(other, self) } else { self + one * other }
    }
}

impl Sum for u64 {
    #[inline(always)]
    fn of(number: u128) -> Self {
        number as Self
    }

    #[inline(always)]
    fn exact(self) -> u128 {
        self.into()
    }
}

impl Sum for u128 {
    #[inline(always)]
    fn of(number: u128) -> Self {
        number
    }

    #[inline(always)]
    fn exact(self) -> u128 {
        self
    }
}

/// Sums of the 0th to 3rd powers of a coordinate.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Powers<S>(pub [S; 4]);

impl<S: Sum> Powers<S> {
    /// Of the coordinates from 0 up to, but not including, `end`.
    pub fn below(end: u32) -> Self {
        let n = u128::from(end);
        let triangle = n * n.saturating_sub(1) / 2;
        Self([n, triangle, triangle * (2 * n).saturating_sub(1) / 3, triangle * triangle].map(S::of))
    }

    #[inline(always)]
    pub fn less(&self, other: &Self) -> Self {
        Self(array_of(|p| self.0[p] - other.0[p]))
    }
}

/// Neighbouring rows that have the same runs.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Line<S> {
    /// The Σ yᵠ for the middle four of [`SUMS`], for the first four, and for the last two.
    factors: [S; 6],
    /// The bits of a run that are turned over to give each extreme.
    flip: [u32; 4],
}

impl<S: Sum> Line<S> {
    /// The powers are those of `rows`.
    #[inline(always)]
    pub fn new(rows: Range<u32>, Powers([count, first, second, third]): Powers<S>) -> Self {
        Self {
            factors: [first, first, first, third, count, second],
            flip: [!(rows.start << 16), u32::MAX, 0, rows.end],
        }
    }

    /// The bits of a run that count toward each extreme.
    #[inline(always)]
    pub fn keep(stride: u16) -> [u32; 4] {
        let column_bits = u32::from(stride - 1);
        [column_bits, column_bits, column_bits << 16, 0]
    }

    #[inline(always)]
    pub fn rows(&self) -> Range<u32> {
        !self.flip[0] >> 16..self.flip[3]
    }
}

/// The powers of x and y in each of a component's sums.
const SUMS: [(usize, usize); 10] = [(0, 0), (1, 0), (2, 0), (3, 0), (0, 1), (1, 1), (2, 1), (0, 3), (0, 2), (1, 2)];

/// Where each of [`ORDERS`](crate::moments::ORDERS) is in [`SUMS`].
const PLACES: [usize; 10] = [0, 1, 4, 2, 5, 8, 3, 6, 9, 7];

/// Its sums are in full-frame coordinates, and its columns count from the ROI's left edge. The default is empty.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Component<S> {
    sums: [S; 10],
    /// Each only grows: the complement of the first pixel's place, that of the leftmost column, the rightmost run,
    /// and the row after the last.
    extremes: [u32; 4],
    /// 0 unless the class is weighted, since otherwise the first sum is the area.
    pub weighted_area: u32,
    pub saturated: bool,
}

impl<S: Sum> Component<S> {
    #[inline(always)]
    pub fn area(&self) -> u32 {
        if self.weighted_area > 0 { self.weighted_area } else { self.sums[0].exact() as u32 }
    }

    /// The first pixel in raster order, as its row and column.
    #[inline(always)]
    pub fn first(&self) -> (u16, u16) {
        ((!self.extremes[0] >> 16) as u16, !self.extremes[0] as u16)
    }

    /// The row after its last.
    #[inline(always)]
    pub fn end(&self) -> u32 {
        self.extremes[3]
    }

    /// Widens it to hold `run` in each row of `line`. `keep` is [`Line::keep`].
    #[inline(always)]
    pub fn cover(&mut self, run: &Run, line: &Line<S>, keep: [u32; 4]) {
        let run: u32 = bytemuck::cast(*run);
        self.extremes = array_of(|lane| self.extremes[lane].max(run & keep[lane] ^ line.flip[lane]));
    }

    /// Adds the moments of pixels whose Σ xᵖ are `along` in each row of `line`.
    #[inline(always)]
    pub fn add<V: Simd>(&mut self, along: Powers<S>, line: &Line<S>) {
        let factor = |index: usize| line.factors[[4, 4, 4, 4, 0, 1, 2, 3, 5, 5][index]];
        self.sums = array_of(|index| self.sums[index].add_product::<V>(along.0[SUMS[index].0], factor(index)));
    }

    /// `columns` are [`Powers::below`] each column up to a stride.
    #[inline(always)]
    pub fn add_run<V: Simd>(&mut self, run: &Run, columns: &[Powers<S>], line: &Line<S>, keep: [u32; 4]) {
        let before = |place: u16| &columns[usize::from(place) & (columns.len() - 1)];
        let (along, line) = (before(run[1]).less(before(run[0])), *line);
        self.cover(run, &line, keep);
        self.add::<V>(along, &line);
    }

    /// Adds the moments of pixels in row `y` whose Σ w·xᵖ are `along`.
    #[inline(always)]
    pub fn add_row(&mut self, along: Powers<S>, y: u32) {
        let y = u128::from(y);
        let down = [S::of(1), S::of(y), S::of(y * y), S::of(y * y * y)];
        self.sums = array_of(|index| self.sums[index] + along.0[SUMS[index].0] * down[SUMS[index].1]);
    }

    /// Faster than assigning the default, which writes the padding too.
    #[inline(always)]
    pub fn clear(&mut self) {
        (self.sums, self.extremes, self.weighted_area, self.saturated) = Default::default();
    }

    #[inline(always)]
    pub fn absorb(&mut self, other: &Self) {
        self.sums = array_of(|index| self.sums[index] + other.sums[index]);
        self.extremes = array_of(|lane| self.extremes[lane].max(other.extremes[lane]));
        self.weighted_area += other.weighted_area;
        self.saturated |= other.saturated;
    }

    pub fn widen(&self) -> Component<u128> {
        let Self { sums, extremes, weighted_area, saturated } = *self;
        Component { sums: sums.map(S::exact), extremes, weighted_area, saturated }
    }

    /// The ROI starts at column `left`.
    #[inline(always)]
    pub fn blob(&self, class: u16, left: u16) -> Blob {
        let (top, first_x) = self.first();
        Blob {
            moments: array_of::<u128, 10>(|index| self.sums[PLACES[index]].exact()).into(),
            area: self.area(),
            left: left + !self.extremes[1] as u16,
            top,
            right: left + (self.extremes[2] >> 16) as u16 - 1,
            bottom: self.end() as u16 - 1,
            first_x: left + first_x,
            class,
            saturated: self.saturated.into(),
        }
    }
}
