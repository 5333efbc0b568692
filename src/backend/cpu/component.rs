//! The running totals of one object, or of a part of one.

use crate::backend::Blob;
use crate::moments::ORDERS;
use std::ops::{AddAssign, Mul};

/// An integer that holds every moment of the plan: `u64` if that will do, else `u128`.
pub trait Sum: Copy + Default + Send + From<u64> + Into<u128> + AddAssign + Mul<Output = Self> + 'static {}

impl Sum for u64 {}
impl Sum for u128 {}

/// Σ xᵖ over 0 ≤ x < `end`, for p = 0 to 3.
#[inline(always)]
pub fn power_sums(end: u32) -> [u64; 4] {
    let n = u64::from(end);
    let triangle = n * n.saturating_sub(1) / 2;
    [n, triangle, triangle * (2 * n).saturating_sub(1) / 3, triangle * triangle]
}

/// In full-frame coordinates.
#[derive(Clone, Copy)]
pub struct Component<S> {
    sums: [S; 10],
    area: u32,
    /// The first pixel in raster order: its row in the high half, its column in the low.
    first: u32,
    left: u16,
    right: u16,
    /// Below every frame while the component is empty.
    pub bottom: u16,
    pub saturated: bool,
}

impl<S: Sum> Component<S> {
    #[inline(always)]
    pub fn empty() -> Self {
        Self {
            sums: [S::default(); 10],
            area: 0,
            first: u32::MAX,
            left: u16::MAX,
            right: 0,
            bottom: u16::MAX,
            saturated: false,
        }
    }

    #[inline(always)]
    pub fn area(&self) -> u32 {
        self.area
    }

    #[inline(always)]
    pub fn top(&self) -> u16 {
        (self.first >> 16) as u16
    }

    #[inline(always)]
    pub fn first_x(&self) -> u16 {
        self.first as u16
    }

    /// Counts in `area` pixels that reach each side of a box, its top left corner included.
    /// Boxes come from the top down.
    #[inline(always)]
    pub fn cover(&mut self, area: u32, [left, right]: [u16; 2], [top, bottom]: [u16; 2]) {
        self.area += area;
        self.first = self.first.min(u32::from(top) << 16 | u32::from(left));
        self.left = self.left.min(left);
        self.right = self.right.max(right);
        self.bottom = bottom;
    }

    /// Adds the moments of pixels whose Σ w·xᵖ are `along` in each of the rows whose Σ yᵠ are `down`.
    #[inline(always)]
    pub fn add(&mut self, along: [S; 4], down: [u64; 4]) {
        for (sum, (p, q)) in self.sums.iter_mut().zip(ORDERS) {
            *sum += along[p as usize] * S::from(down[q as usize]);
        }
    }

    #[inline(always)]
    pub fn absorb(&mut self, other: &Self) {
        for (sum, more) in self.sums.iter_mut().zip(other.sums) {
            *sum += more;
        }
        self.area += other.area;
        self.first = self.first.min(other.first);
        self.left = self.left.min(other.left);
        self.right = self.right.max(other.right);
        self.bottom = self.bottom.max(other.bottom);
        self.saturated |= other.saturated;
    }

    pub fn widen(&self) -> Component<u128> {
        let Self { sums, area, first, left, right, bottom, saturated } = *self;
        Component { sums: sums.map(Into::into), area, first, left, right, bottom, saturated }
    }

    #[inline(always)]
    pub fn to_blob(self, class: u16) -> Blob {
        Blob {
            moments: self.sums.map(Into::<u128>::into).into(),
            area: self.area,
            left: self.left,
            top: self.top(),
            right: self.right,
            bottom: self.bottom,
            first_x: self.first_x(),
            class,
            saturated: self.saturated.into(),
        }
    }
}
