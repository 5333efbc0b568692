//! Lets one loop serve both bytes and words.

use crate::backend::cpu::values::Values;
use bytemuck::{Pod, cast_slice};

/// What a value is held in: a byte at 8 bits, else a word.
pub trait Sample: Pod + Send + Default + Ord + Into<u16> {
    /// Keeps the low bits.
    fn narrow(wide: u32) -> Self;

    /// By how much it is above `other`, or 0.
    fn excess(self, other: Self) -> Self;

    /// Halves it so many times, however many.
    fn halved(self, times: u32) -> Self;

    fn values(row: &[Self]) -> Values<'_>;

    /// `values` must be held in this type.
    #[inline(always)]
    fn row(values: Values<'_>) -> &[Self] {
        match values {
            Values::Bytes(blocks) => cast_slice(blocks.as_flattened()),
            Values::Words(blocks) => cast_slice(blocks.as_flattened()),
        }
    }
}

macro_rules! sample {
    ($type:ty, $variant:ident) => {
        impl Sample for $type {
            #[inline(always)]
            fn narrow(wide: u32) -> Self {
                wide as Self
            }

            #[inline(always)]
            fn excess(self, other: Self) -> Self {
                self.saturating_sub(other)
            }

            #[inline(always)]
            fn halved(self, times: u32) -> Self {
                self.unbounded_shr(times)
            }

            #[inline(always)]
            fn values(row: &[Self]) -> Values<'_> {
                Values::$variant(row.as_chunks().0)
            }
        }
    };
}

sample!(u8, Bytes);
sample!(u16, Words);
