//! Compares rows with a background, which may adapt to them.

use super::marks::{intersect, mark_within};
use super::sample::Sample;
use crate::backend::cpu::simd::{BLOCK, Simd};
use crate::backend::cpu::values::Values;
use crate::backend::{Difference, Polarity, Reference};
use crate::frame::Rect;
use bytemuck::{cast_slice, cast_slice_mut};
use std::ops::Range;
use std::sync::Arc;

pub struct Background {
    reference: Arc<Reference>,
    rate: u32,
    difference: Difference,
    /// The pixels that it compares.
    area: Rect,
    /// For `area`, in rows of whole blocks. Empty unless it adapts.
    states: Vec<u32>,
    /// One row's bases, if it adapts.
    bases: Vec<u16>,
    /// The pixels of one row that are not on the wrong side of their base.
    on_side: Vec<u64>,
}

impl Background {
    /// `frame_states` is empty unless it adapts.
    pub fn new(
        reference: &Arc<Reference>,
        rate: u32,
        difference: Difference,
        roi: Rect,
        rows: &Range<u32>,
        frame_states: &[u32],
    ) -> Self {
        let pitch = (roi.width as usize).next_multiple_of(BLOCK);
        let mut background = Self {
            reference: Arc::clone(reference),
            rate,
            difference,
            area: Rect { y: rows.start, height: rows.end - rows.start, ..roi },
            states: Vec::new(),
            bases: vec![0; pitch],
            on_side: vec![0; pitch / BLOCK],
        };
        if rate > 0 {
            let mut states = vec![0; pitch * rows.len()];
            for (own, y) in states.chunks_mut(pitch).zip(rows.clone()) {
                own[..roi.width as usize].copy_from_slice(&frame_states[background.place_in_frame(y)]);
            }
            background.states = states;
        }
        background
    }

    pub fn save_to(&self, frame_states: &mut [u32]) {
        for (own, y) in self.states.chunks(self.bases.len()).zip(self.area.y..) {
            frame_states[self.place_in_frame(y)].copy_from_slice(&own[..self.area.width as usize]);
        }
    }

    pub fn adapts(&self) -> bool {
        self.rate > 0
    }

    /// Those of row `y`, in whole blocks at least.
    #[inline(always)]
    pub fn bases<T: Sample>(&mut self, y: u32) -> &[T] {
        if self.rate == 0 {
            return &cast_slice(self.reference.bytes())[self.place_in_frame(y).start..];
        }
        let pitch = self.bases.len();
        let bases = &mut cast_slice_mut(&mut self.bases)[..pitch];
        for (base, state) in bases.iter_mut().zip(&self.states[(y - self.area.y) as usize * pitch..]) {
            *base = T::narrow(state >> 16);
        }
        bases
    }

    /// Moves row `y` toward `values`, which are whole blocks.
    #[inline(always)]
    pub fn learn<T: Sample>(&mut self, y: u32, values: &[T]) {
        let states = &mut self.states[(y - self.area.y) as usize * values.len()..];
        adapt(states, values, self.rate, cast_slice_mut(&mut self.bases));
    }

    /// Fills `differences` and `words` for row `y`.
    #[inline(always)]
    pub fn mark(&mut self, simd: impl Simd, y: u32, values: Values, differences: &mut [u8], words: &mut [u64]) {
        simd.run(
            #[inline(always)]
            || match values {
                Values::Bytes(_) => self.compare(simd, y, u8::row(values), differences, words),
                Values::Words(_) => self.compare(simd, y, u16::row(values), cast_slice_mut(differences), words),
            },
        );
    }

    #[inline(always)]
    fn compare<T: Sample>(&mut self, simd: impl Simd, y: u32, values: &[T], differences: &mut [T], words: &mut [u64]) {
        let bases: &[T] = if self.rate == 0 {
            &cast_slice(self.reference.bytes())[self.place_in_frame(y).start..]
        } else {
            self.learn(y, values);
            cast_slice(&self.bases)
        };
        let Difference { polarity, min, max } = self.difference;
        let (upper, lower) = if polarity == Polarity::Darker { (bases, values) } else { (values, bases) };
        // A negative difference is held as 0, so only a `min` of 0 lets one through.
        let checks_side = min == 0 && polarity != Polarity::Both;
        if checks_side {
            combine(lower, upper, differences, T::excess);
            mark_within(simd, T::values(differences), [0, 0], &mut self.on_side);
        }
        match polarity {
            Polarity::Both => combine(upper, lower, differences, |one, other| one.max(other).excess(one.min(other))),
            _ => combine(upper, lower, differences, T::excess),
        }
        mark_within(simd, T::values(differences), [min, max], words);
        intersect(words, checks_side.then_some(&self.on_side));
    }

    /// Where its part of row `y` is among the full frame's pixels.
    #[inline(always)]
    fn place_in_frame(&self, y: u32) -> Range<usize> {
        let start = (y * self.reference.size()[0] + self.area.x) as usize;
        start..start + self.area.width as usize
    }
}

/// Fills `bases` from the states, and then moves each state toward its value.
#[inline(always)]
fn adapt<T: Sample>(states: &mut [u32], values: &[T], rate: u32, bases: &mut [T]) {
    for ((state, &value), base) in states.iter_mut().zip(values).zip(bases) {
        *base = T::narrow(*state >> 16);
        *state = state.wrapping_add(u32::from(value.into()).wrapping_sub(*state >> 16).wrapping_mul(rate));
    }
}

#[inline(always)]
fn combine<T: Copy>(ones: &[T], others: &[T], out: &mut [T], operation: impl Fn(T, T) -> T) {
    for ((out, &one), &other) in out.iter_mut().zip(ones).zip(others) {
        *out = operation(one, other);
    }
}
