//! The operations that each instruction set must have, and what is built from them alone.

use std::num::Wrapping;
use std::ops::{Add, Sub};

/// Pixels in one mask word.
pub const BLOCK: usize = 64;
/// Mask words that are searched together.
pub const GROUP: usize = 8;
/// Bytes that are smoothed together, and how many more are read on each side of them.
pub const STRIPE: usize = 32;
pub const REACH: usize = 2;

/// How far ahead of a scan to ask for memory, in bytes. The fetch then overlaps with labelling.
pub(super) const PREFETCH: usize = 3072;

/// 1, i, i² and (i³ − i)/6 for each pixel of a block, where i runs from −32 to 31.
/// The cubes themselves would overflow 32-bit lanes.
pub(super) const FACTORS: [[i16; BLOCK]; 4] = {
    let mut factors = [[1; BLOCK]; 4];
    let mut pixel = 0;
    while pixel < BLOCK {
        let i = pixel as i32 - BLOCK as i32 / 2;
        factors[1][pixel] = i as i16;
        factors[2][pixel] = (i * i) as i16;
        factors[3][pixel] = ((i * i * i - i) / 6) as i16;
        pixel += 1;
    }
    factors
};

/// Bytes take other factors, which at −1 − i differ at most in sign from those at i: after 1, these are 2i + 1,
/// i(i + 1) and a sixth of their product, for i from 0 to 31.
pub(super) const MIRRORED: [[i16; BLOCK / 2]; 3] = {
    let mut factors = [[0; BLOCK / 2]; 3];
    let mut i = 0;
    while i < BLOCK / 2 {
        factors[0][i] = (2 * i + 1) as i16;
        factors[1][i] = (i * (i + 1)) as i16;
        factors[2][i] = ((2 * i + 1) * i * (i + 1) / 6) as i16;
        i += 1;
    }
    factors
};

/// Vector products are signed, so a 16-bit weight is first lowered by this.
pub(super) const MIDDLE: u16 = 0x8000;

/// What that takes from a block's sums.
pub(super) const LOWERED: [i64; 4] = {
    let mut sums = [0; 4];
    let mut entry = 0;
    while entry < 4 * BLOCK {
        sums[entry / BLOCK] += MIDDLE as i64 * FACTORS[entry / BLOCK][entry % BLOCK] as i64;
        entry += 1;
    }
    sums
};

/// The chosen pixels of one block.
pub struct Weighed<T> {
    /// Their weights times each of [`FACTORS`], or for bytes [`MIRRORED`], summed.
    pub sums: [T; 4],
    /// Whether one is at full scale.
    pub saturated: bool,
}

/// A value of such a type proves that the processor has its instructions.
pub trait Simd: Copy + Send + 'static {
    /// A sum that is spread over a vector.
    type Lanes: Copy + Default + AsRef<[i32]> + AsMut<[i32]>;

    /// Whether [`f64::mul_add`] is one instruction.
    const FUSES_PRODUCTS: bool = true;

    /// A larger frame must be prefetched as it is compared, which would slow one that is in the cache. NEON's comparisons
    /// always prefetch.
    const CACHED_BYTES: usize = usize::MAX;

    /// Calls `work`, which must be `#[inline(always)]` to be compiled for these instructions.
    /// The other methods are fast only inside it.
    #[inline(never)]
    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }

    /// Asks for what lies [`PREFETCH`] bytes after each cache line of `data`.
    #[inline(always)]
    fn prefetch_after(self, _data: &[u8]) {}

    /// Sets bit `i` of `mask[k]` if `min <= blocks[k][i] <= max`. The range holds some values of the type, not all.
    fn bytes_within(self, blocks: &[[u8; BLOCK]], min: u8, max: u8, mask: &mut [u64]);

    fn words_within(self, blocks: &[[u16; BLOCK]], min: u16, max: u16, mask: &mut [u64]);

    /// Sets the `edges` of the bits that differ from the one before them, and returns a bit for each word that has one.
    /// The first of `words` only leads in.
    fn find_edges(self, words: &[u64; GROUP + 1], edges: &mut [u64; GROUP]) -> u8;

    /// Gives the pixel of each set bit the weight |value − `baseline`|.
    fn weigh_bytes(self, block: &[u8; BLOCK], bits: u64, baseline: u8) -> Weighed<Self::Lanes>;

    /// Adds up the lanes of each, and wraps.
    fn total_lanes(self, sums: [Self::Lanes; 4]) -> [i32; 4];

    fn weigh_words(self, block: &[u16; BLOCK], bits: u64, baseline: u16, full_scale: u16) -> Weighed<i64>;

    /// Sets the bits of the `numbers` that are at most [`scale`] of their `samples`. All are below 2¹⁵.
    #[inline(always)]
    fn words_under(self, numbers: &[[u16; BLOCK]], samples: &[[u16; BLOCK]], factor: [u16; 2], mask: &mut [u64]) {
        for ((word, numbers), samples) in mask.chunks_mut(1).zip(numbers).zip(samples) {
            let mut excesses = [0; BLOCK];
            for ((excess, number), &sample) in excesses.iter_mut().zip(numbers).zip(samples) {
                *excess = number.saturating_sub(scale(sample, factor));
            }
            self.words_within(&[excesses], 0, 0, word);
        }
    }

    /// A bit for each number that is 0 or more.
    #[inline(always)]
    fn not_negative(self, numbers: &[Wrapping<i32>; BLOCK]) -> u64 {
        mark_each(self, numbers, |number| number.0 >= 0)
    }

    /// Adds to each of `totals` the sum of `new` less `old`, up to and including its own place. They come in whole blocks.
    #[inline(always)]
    fn accumulate_bytes(self, new: &[u8], old: &[u8], totals: &mut [Wrapping<i32>]) {
        accumulate(new, old, totals, |sample| Wrapping(sample.into()));
    }

    #[inline(always)]
    fn accumulate_words(self, new: &[u16], old: &[u16], totals: &mut [Wrapping<i32>]) {
        accumulate(new, old, totals, |sample| Wrapping(sample.into()));
    }

    /// Sums each byte with its neighbours. `weights` go from the farthest to its own, and add up to at most 64.
    /// The sums are in an order of the instruction set's choosing.
    fn smooth_across(self, bytes: &[u8; STRIPE + 2 * REACH], weights: [u8; 3]) -> [u16; STRIPE];

    /// Takes sums in that order. Gives for each pixel a bit if its sum is within `bounds`, and the sum's high byte.
    fn judge_sums(self, sums: [u16; STRIPE], bounds: [u16; 2]) -> (u32, [u8; STRIPE]);

    /// Fills `out` with the values of `N`-byte pixels that have red at byte `RED`, which is 0 or 2, and green at 1.
    /// `row` goes on for at least 16 bytes after them.
    fn luma<const N: usize, const RED: usize>(self, row: &[u8], out: &mut [[u8; BLOCK]]);
}

/// `sample`, or 1 if it is 0, times a whole number and some 65536ths, rounded down.
#[inline(always)]
pub fn scale(sample: u16, [whole, fraction]: [u16; 2]) -> u16 {
    sample.max(1) * whole + ((u32::from(sample.max(1)) * u32::from(fraction)) >> 16) as u16
}

/// Unlike `array::from_fn`, this is always inlined, and so compiled for the caller's instructions.
#[inline(always)]
pub fn array_of<T: Copy + Default, const N: usize>(item: impl Fn(usize) -> T) -> [T; N] {
    let mut array = [T::default(); N];
    for (index, slot) in array.iter_mut().enumerate() {
        *slot = item(index);
    }
    array
}

/// A bit for each of a block's `items` that passes `test`, which the compiler vectorises.
#[inline(always)]
pub fn mark_each<I: IntoIterator>(simd: impl Simd, items: I, test: impl Fn(I::Item) -> bool) -> u64 {
    let (mut flags, mut word) = ([0; BLOCK], [0]);
    for (flag, item) in flags.iter_mut().zip(items) {
        *flag = u8::from(test(item));
    }
    simd.bytes_within(&[flags], 1, u8::MAX, &mut word);
    word[0]
}

/// [`Simd::accumulate_bytes`] for any types, one number at a time.
#[inline(always)]
pub fn accumulate<T: Copy, A>(new: &[T], old: &[T], totals: &mut [A], widen: impl Fn(T) -> A)
where
    A: Copy + Default + Add<Output = A> + Sub<Output = A>,
{
    let mut sum = A::default();
    for ((total, &new), &old) in totals.iter_mut().zip(new).zip(old) {
        sum = sum + (widen(new) - widen(old));
        *total = *total + sum;
    }
}
