//! The few operations that are written once for each instruction set.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;

use portable::Portable;
use std::fmt;

/// Pixels in one mask word.
pub const BLOCK: usize = 64;

/// `POWERS[p][i]` is (i − 32)ᵖ. Measuring from a block's middle makes the cubes fit.
static POWERS: [[i16; BLOCK]; 4] = {
    let mut powers = [[0; BLOCK]; 4];
    let mut entry = 0;
    while entry < 4 * BLOCK {
        let (p, i) = (entry / BLOCK, entry % BLOCK);
        powers[p][i] = (i as i16 - BLOCK as i16 / 2).pow(p as u32);
        entry += 1;
    }
    powers
};

/// A value of such a type proves that the processor has its instructions.
pub trait Simd: Copy + Send + 'static {
    /// Calls `work`, which must be `#[inline(always)]` to be compiled for these instructions.
    /// The other methods are fast only inside it.
    #[inline(never)]
    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }

    /// Sets bit `i` if `min <= block[i] <= max`. `min` is at most `max`.
    fn bytes_within(self, block: &[u8; BLOCK], min: u8, max: u8) -> u64;

    fn words_within(self, block: &[u16; BLOCK], min: u16, max: u16) -> u64;

    /// Σ |`block[i]` − `baseline`|·(i − 32)ᵖ over the set `bits`, for p = 0 to 3.
    fn weigh_bytes(self, block: &[u8; BLOCK], bits: u64, baseline: u8) -> [i64; 4];

    fn weigh_words(self, block: &[u16; BLOCK], bits: u64, baseline: u16) -> [i64; 4];

    /// Fills `out`, which is whole blocks, with the rounded mean of each three bytes of `row`, weighted
    /// by `shares` that add up to 256. `row` goes on for at least 16 bytes after those.
    #[inline(always)]
    fn mix(self, row: &[u8], shares: [u8; 3], out: &mut [u8]) {
        for (out, pixel) in out.iter_mut().zip(row.as_chunks::<3>().0) {
            let share = |channel: usize| u16::from(pixel[channel]) * u16::from(shares[channel]);
            *out = ((share(0) + share(1) + share(2) + 128) >> 8) as u8;
        }
    }
}

/// Work that is generic over the instruction set.
pub trait WithSimd {
    type Output;

    fn with<V: Simd>(self, simd: V) -> Self::Output;
}

/// Instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(Kind);

#[derive(Clone, Copy, Debug)]
enum Kind {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
}

impl InstructionSet {
    /// From the slowest to the fastest.
    pub fn available() -> impl Iterator<Item = Self> {
        let kinds = [
            Some(Kind::Portable),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Kind::Avx2),
        ];
        kinds.into_iter().flatten().map(Self)
    }

    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self(Kind::Portable))
    }

    pub(super) fn dispatch<W: WithSimd>(self, work: W) -> W::Output {
        match self.0 {
            Kind::Portable => work.with(Portable),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(simd) => work.with(simd),
        }
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Kind::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(_) => "AVX2",
        })
    }
}
