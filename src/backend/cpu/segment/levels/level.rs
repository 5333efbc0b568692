//! The integers that hold levels: 16 bits for bytes that are smoothed at most twice, else 32.

use crate::backend::Polarity;
use crate::backend::cpu::simd::{BLOCK, Simd, mark_each};
use crate::backend::leveling::FRACTION_BITS;
use bytemuck::Pod;
use std::ops::{Add, Mul, Shl, Shr, Sub};

pub trait Level:
    Pod
    + Send
    + Default
    + Ord
    + Into<i32>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// Keeps the low bits.
    fn narrow(wide: i32) -> Self;

    fn saturating(wide: i64) -> Self;

    /// Its whole samples on the side of `polarity`, or 0.
    fn distance(self, polarity: Polarity) -> u32;
}

macro_rules! level {
    ($type:ty) => {
        impl Level for $type {
            #[inline(always)]
            fn narrow(wide: i32) -> Self {
                wide as Self
            }

            fn saturating(wide: i64) -> Self {
                wide.clamp(Self::MIN.into(), Self::MAX.into()) as Self
            }

            #[inline(always)]
            fn distance(self, polarity: Polarity) -> u32 {
                let lighter = if polarity == Polarity::Darker { 0 } else { self };
                let darker = if polarity == Polarity::Lighter { 0 } else { self.wrapping_neg() };
                (lighter.max(darker) >> FRACTION_BITS) as u32
            }
        }
    };
}

level!(i16);
level!(i32);

/// The levels that match in one frame.
#[derive(Clone, Copy, Default)]
pub struct Bounds<L> {
    above: L,
    below: L,
    within: [L; 2],
}

impl<L: Level> Bounds<L> {
    /// Those at least `margin` from `centre`, whose distance from 0 is at most `max` whole samples.
    pub fn new(polarity: Polarity, centre: i64, margin: i64, max: u16) -> Self {
        let farthest = ((i64::from(max) + 1) << FRACTION_BITS) - 1;
        Self {
            above: L::saturating(if polarity == Polarity::Darker { i64::MAX } else { centre + margin - 1 }),
            below: L::saturating(if polarity == Polarity::Lighter { i64::MIN } else { centre - margin + 1 }),
            within: [-farthest, farthest].map(L::saturating),
        }
    }

    /// The least and the most that match, in 256ths, for levels of bytes that can match only by being light.
    pub fn in_256ths(self) -> [u16; 2] {
        let [least, most] =
            [self.above, self.within[1]].map(|level| (i64::from(level.into()) + 1) << (8 - FRACTION_BITS));
        // No smoothed byte is as much as `u16::MAX`.
        if least < most { [least, most - 1].map(|bound| bound.clamp(0, u16::MAX.into()) as u16) } else { [u16::MAX; 2] }
    }

    #[inline(always)]
    pub fn mark(self, simd: impl Simd, levels: &[L], words: &mut [u64]) {
        let Self { above, below, within: [least, most] } = self;
        let stands_out = |level: L| (level > above) | (level < below);
        for (word, block) in words.iter_mut().zip(levels.as_chunks::<BLOCK>().0) {
            *word = match block.iter().fold(false, |any, &level| any | stands_out(level)) {
                true => mark_each(simd, block, |&level| stands_out(level) & (level >= least) & (level <= most)),
                false => 0,
            };
        }
    }
}
