//! The few operations that are written once for each instruction set.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx2_smoothing;
#[cfg(target_arch = "x86_64")]
mod avx2_totals;
#[cfg(target_arch = "x86_64")]
mod avx2_weights;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod forward;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "aarch64")]
mod neon_smoothing;
#[cfg(target_arch = "aarch64")]
mod neon_totals;
#[cfg(target_arch = "aarch64")]
mod neon_weights;
mod operations;
mod portable;

pub use operations::*;

use portable::Portable;
use std::fmt;

/// Work that is generic over the instruction set.
pub trait WithSimd {
    type Output;

    fn with<V: Simd>(self, simd: V) -> Self::Output;
}

/// Instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(Available);

#[derive(Clone, Copy, Debug)]
enum Available {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon),
}

impl InstructionSet {
    /// From the slowest to the fastest.
    pub fn available() -> impl Iterator<Item = Self> {
        let kinds = [
            Some(Available::Portable),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Available::Avx2),
            #[cfg(target_arch = "aarch64")]
            neon::Neon::detect().map(Available::Neon),
        ];
        kinds.into_iter().flatten().map(Self)
    }

    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self(Available::Portable))
    }

    /// Calls `work`, which must be `#[inline(always)]` to be compiled for these instructions.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Available::Avx2(simd) => simd.run(work),
            // Elsewhere, all code is compiled for the vectors that there are.
            _ => Portable.run(work),
        }
    }

    pub(super) fn dispatch<W: WithSimd>(self, work: W) -> W::Output {
        match self.0 {
            Available::Portable => work.with(Portable),
            #[cfg(target_arch = "x86_64")]
            Available::Avx2(simd) => work.with(simd),
            #[cfg(target_arch = "aarch64")]
            Available::Neon(simd) => work.with(simd),
        }
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Available::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Available::Avx2(_) => "AVX2",
            #[cfg(target_arch = "aarch64")]
            Available::Neon(_) => "NEON",
        })
    }
}
