//! Finds how much brighter a frame is than its background, and divides that out.

use super::noise::median_and_deviation;
use crate::backend::cpu::segment::sample::Sample;
use crate::backend::cpu::simd::BLOCK;
use crate::backend::leveling::BINS;

/// The bin of a value that equals its base.
const EQUAL_BIN: u32 = 512;
const SCALE_BITS: u32 = 12;

/// The light of a value is its height above black.
#[derive(Clone, Copy)]
pub struct Light {
    black: u16,
    white: u16,
    bits: u8,
    /// What the light is multiplied by, in 4096ths.
    scale: u16,
}

impl Light {
    pub fn new([black, white]: [u16; 2], bits: u8) -> Self {
        Self { black, white, bits, scale: 1 << SCALE_BITS }
    }

    /// Counts the ratios of a row's lights to their bases'. Bright bases count for more, as their ratios are surer.
    #[inline(always)]
    pub fn count_ratios<T: Sample>(self, values: &[T], bases: &[T], allowed: Option<&[u64]>, counts: &mut [u32; BINS]) {
        for (x, (&value, &base)) in values.iter().zip(bases).enumerate() {
            let (light, base_light) = (self.above_black(value), self.above_black(base));
            if base_light > 0 && value.max(base).into() < self.white && allowed.is_none_or(|bits| is_set(bits, x)) {
                let ratio = (light * EQUAL_BIN + base_light / 2) / base_light;
                counts[(ratio as usize).min(BINS - 1)] += 1 + (base_light >> (self.bits - 8));
            }
        }
    }

    /// Undoes the mean of the ratios near their median, which objects do not move.
    pub fn undoing_ratios(self, counts: &[u32; BINS]) -> Self {
        let [median, deviation] = median_and_deviation(counts);
        let near = (0..).zip(counts).filter(|&(bin, _)| median.abs_diff(bin as usize) <= 3 * deviation);
        self.undoing(near.fold([0; 2], |[light, base_light], (bin, &count): (u64, _)| {
            [light + bin * u64::from(count), base_light + u64::from(EQUAL_BIN) * u64::from(count)]
        }))
    }

    /// Adds to the lights of a row's values and of their bases, where they are `allowed` and not `protected`.
    #[inline(always)]
    pub fn add_up<T: Sample>(self, values: &[T], bases: &[T], masks: [Option<&[u64]>; 2], sums: &mut [u64; 2]) {
        let [allowed, protected] = masks;
        for (x, (&value, &base)) in values.iter().zip(bases).enumerate() {
            let is_chosen = allowed.is_none_or(|bits| is_set(bits, x)) && protected.is_none_or(|bits| !is_set(bits, x));
            if is_chosen && value.into() < self.white {
                sums[0] += u64::from(self.above_black(value));
                sums[1] += u64::from(self.above_black(base));
            }
        }
    }

    /// Brings `light` to `base_light`, as far as a factor of 16 does.
    pub fn undoing(self, [light, base_light]: [u64; 2]) -> Self {
        let scale = match (light, base_light) {
            (0, 0) => 1 << SCALE_BITS,
            (0, _) => u64::MAX,
            _ => ((base_light << SCALE_BITS) + light / 2) / light,
        };
        Self { scale: scale.min(u16::MAX.into()) as u16, ..self }
    }

    /// Fills `out` with what the `values` would be in the background's light.
    #[inline(always)]
    pub fn normalize<T: Sample>(self, values: &[T], bases: &[T], out: &mut [T]) {
        for ((out, &value), &base) in out.iter_mut().zip(values).zip(bases) {
            let light = (self.above_black(value) * u32::from(self.scale) + (1 << (SCALE_BITS - 1))) >> SCALE_BITS;
            let brightest = self.white.max(base.into()).into();
            let scaled = T::narrow((u32::from(value.into().min(self.black)) + light).min(brightest));
            // A clipped pixel may be brighter than it shows, so it is never darker than its base.
            *out = if value.into() >= self.white { scaled.max(base) } else { scaled };
        }
    }

    #[inline(always)]
    fn above_black<T: Sample>(self, value: T) -> u32 {
        value.into().saturating_sub(self.black).into()
    }
}

#[inline(always)]
pub fn is_set(bits: &[u64], x: usize) -> bool {
    bits[x / BLOCK] >> (x % BLOCK) & 1 == 1
}
