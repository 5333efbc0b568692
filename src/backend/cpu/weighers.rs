//! What sums one block's weights, for each type of value.

use super::simd::{BLOCK, Simd, Weighed};

pub trait Weigher: Copy {
    type Value;
    /// A sum that has yet to be totalled.
    type Part: Copy + Default;

    /// For the pixels of the set `bits`.
    fn weigh(self, block: &[Self::Value; BLOCK], bits: u64) -> Weighed<Self::Part>;

    fn add(one: Self::Part, other: Self::Part) -> Self::Part;

    /// Σ w·iᵖ, where i counts from the middle of a block.
    fn powers(self, parts: [Self::Part; 4]) -> [i64; 4];
}

#[derive(Clone, Copy)]
pub struct Bytes<V> {
    pub simd: V,
    pub baseline: u8,
}

impl<V: Simd> Weigher for Bytes<V> {
    type Value = u8;
    type Part = V::Lanes;

    #[inline(always)]
    fn weigh(self, block: &[u8; BLOCK], bits: u64) -> Weighed<V::Lanes> {
        self.simd.weigh_bytes(block, bits, self.baseline)
    }

    #[inline(always)]
    fn add(mut one: V::Lanes, other: V::Lanes) -> V::Lanes {
        for (lane, more) in one.as_mut().iter_mut().zip(other.as_ref()) {
            *lane = lane.wrapping_add(*more);
        }
        one
    }

    #[inline(always)]
    fn powers(self, parts: [V::Lanes; 4]) -> [i64; 4] {
        let [weight, first, second, third] = self.simd.total_lanes(parts);
        // This one is never negative, and may need all 32 bits.
        let (weight, second) = (i64::from(weight), i64::from(second.cast_unsigned()));
        let linear = (i64::from(first) - weight) >> 1;
        [weight, linear, second - linear, 3 * ((2 * i64::from(third) - second) >> 1) + linear]
    }
}

#[derive(Clone, Copy)]
pub struct Words<V> {
    pub simd: V,
    pub baseline: u16,
    pub full_scale: u16,
}

impl<V: Simd> Weigher for Words<V> {
    type Value = u16;
    type Part = i64;

    #[inline(always)]
    fn weigh(self, block: &[u16; BLOCK], bits: u64) -> Weighed<i64> {
        self.simd.weigh_words(block, bits, self.baseline, self.full_scale)
    }

    #[inline(always)]
    fn add(one: i64, other: i64) -> i64 {
        one + other
    }

    #[inline(always)]
    fn powers(self, [weight, linear, square, cubic]: [i64; 4]) -> [i64; 4] {
        [weight, linear, square, 6 * cubic + linear]
    }
}

/// Every pixel weighs 1.
#[derive(Clone, Copy)]
pub struct Ones<V>(pub V);

impl<V: Simd> Weigher for Ones<V> {
    type Value = ();
    type Part = V::Lanes;

    #[inline(always)]
    fn weigh(self, _: &[(); BLOCK], bits: u64) -> Weighed<V::Lanes> {
        self.0.weigh_bytes(&[1; BLOCK], bits, 0)
    }

    #[inline(always)]
    fn add(one: V::Lanes, other: V::Lanes) -> V::Lanes {
        Bytes::<V>::add(one, other)
    }

    #[inline(always)]
    fn powers(self, parts: [V::Lanes; 4]) -> [i64; 4] {
        Bytes { simd: self.0, baseline: 0 }.powers(parts)
    }
}
