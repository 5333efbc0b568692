//! Finds the median of some levels, and their median distance from it, by counting.

use super::level::Level;
use crate::backend::cpu::simd::{BLOCK, array_of};
use crate::backend::leveling::{BINS, FRACTION_BITS, Noise};

/// Neighbours, which are often equal, go in different tables so that no count waits for the one before.
const TABLES: usize = 2;
const MIDDLE: i32 = BINS as i32 / 2;

pub struct NoiseMeter<L> {
    samples: Vec<L>,
    tables: Box<[[u32; BINS]; TABLES]>,
    /// The frame before's, if one round could have found it.
    steady_median: Option<i32>,
}

impl<L: Level> NoiseMeter<L> {
    pub fn new(most_samples: usize) -> Self {
        Self { samples: Vec::with_capacity(most_samples), tables: Box::new([[0; BINS]; TABLES]), steady_median: None }
    }

    #[inline(always)]
    pub fn add(&mut self, levels: &[L], allowed: Option<&[u64]>) {
        let Some(allowed) = allowed else { return self.samples.extend_from_slice(levels) };
        for (block, &word) in levels.chunks(BLOCK).zip(allowed) {
            match word {
                0 => {}
                u64::MAX => self.samples.extend_from_slice(block),
                _ => self.samples.extend((0..block.len()).filter(|x| word >> x & 1 == 1).map(|x| block[x])),
            }
        }
    }

    /// Of what was added since the last time, for samples of so many `bits`.
    #[inline(always)]
    pub fn take(&mut self, bits: u8) -> Noise {
        // At first the bins span every level there can be.
        let shift = u32::from(bits) + FRACTION_BITS - MIDDLE.ilog2();
        // This far below the limit, the rounds end with a bin for each level, and so with the exact result.
        let is_exact = |noise: &Noise| noise.deviation + (5 << shift) < MIDDLE as u32;
        let nearby = self.steady_median.and_then(|median| self.count_around(median)).filter(is_exact);
        let noise = if let Some(noise) = nearby { noise } else { self.count_in_rounds(bits, shift) };
        self.steady_median = is_exact(&noise).then_some(noise.median);
        self.samples.clear();
        noise
    }

    /// The exact result from one round, unless it needs the outermost bins, which take all the levels beyond them.
    #[inline(always)]
    fn count_around(&mut self, guess: i32) -> Option<Noise> {
        let [median, deviation] = median_and_deviation(self.count(0, guess - MIDDLE));
        (deviation < median && median + deviation < BINS - 1)
            .then_some(Noise { median: guess - MIDDLE + median as i32, deviation: deviation as u32 })
    }

    #[inline(always)]
    fn count_in_rounds(&mut self, bits: u8, mut shift: u32) -> Noise {
        // Bin 0 holds the levels that shift down to `origin`.
        let mut origin = -MIDDLE;
        let mut noise = Noise::default();
        for _ in 0..Noise::rounds(bits) {
            let [median, deviation] = median_and_deviation(self.count(shift, origin));
            noise = Noise { median: (origin + median as i32) << shift, deviation: (deviation as u32) << shift };
            // Levels beyond this reach cannot change the result, so the outermost bins may take them all.
            let reach = (deviation as u32 + 3) << shift;
            let Some(finer) = (0..shift).find(|finer| reach < (MIDDLE as u32) << finer) else { break };
            (shift, origin) = (finer, (noise.median >> finer) - MIDDLE);
        }
        noise
    }

    #[inline(always)]
    fn count(&mut self, shift: u32, origin: i32) -> &[u32; BINS] {
        let tables = &mut *self.tables;
        tables.as_flattened_mut().fill(0);
        let bin = |level: L| ((level.into() >> shift) - origin).clamp(0, BINS as i32 - 1) as u16;
        let (blocks, rest) = self.samples.as_chunks::<BLOCK>();
        for block in blocks {
            let bins: [u16; BLOCK] = array_of(|x| bin(block[x]));
            // Else the compiler picks each bin out of a vector, which is slower than loading it.
            for neighbours in std::hint::black_box(&bins).as_chunks::<TABLES>().0 {
                tables.iter_mut().zip(neighbours).for_each(|(table, &bin)| table[usize::from(bin) % BINS] += 1);
            }
        }
        let [first, second] = tables;
        rest.iter().for_each(|&level| first[usize::from(bin(level))] += 1);
        first.iter_mut().zip(second).for_each(|(count, more)| *count += *more);
        first
    }
}

/// In bins. Of two middle values, each takes the lower.
pub fn median_and_deviation(counts: &[u32; BINS]) -> [usize; 2] {
    let half = counts.iter().sum::<u32>().div_ceil(2);
    let (mut median, mut through) = (0, counts[0]);
    while through < half {
        median += 1;
        through += counts[median];
    }
    let at = |bin: usize| counts.get(bin).copied().unwrap_or(0);
    let (mut deviation, mut within) = (0, counts[median]);
    while within < half {
        deviation += 1;
        within += at(median.wrapping_sub(deviation)) + at(median + deviation);
    }
    [median, deviation]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_frames_before_do_not_change_the_result() {
        let mut rng = fastrand::Rng::with_seed(1);
        for bits in [8, 10, 12, 16] {
            let (mut seasoned, mut centre) = (NoiseMeter::new(0), 0);
            for _ in 0..200 {
                let widest = if rng.bool() { 40 } else { 4500 };
                let spread = rng.i32(1..=widest);
                centre = (centre + rng.i32(-2200..=2200)).clamp(-25_000, 25_000);
                let levels: Vec<_> = (0..rng.usize(..200)).map(|_| centre + rng.i32(-spread..spread)).collect();
                let [fresh, later] = [&mut NoiseMeter::new(0), &mut seasoned].map(|meter| {
                    meter.add(&levels, None);
                    meter.take(bits)
                });
                assert_eq!(fresh, later, "{bits} bits: {levels:?}");
            }
        }
    }
}
