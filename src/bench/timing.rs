//! Repeats a step, and sums up how long it took.

use anyhow::Result;
use std::time::{Duration, Instant};

/// Slow steps overrun their budget to get this many samples.
const FEWEST_SAMPLES: usize = 5;

/// How long to spend on one figure.
#[derive(Clone, Copy)]
pub struct Budget(pub Duration);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Times {
    pub median_us: f64,
    pub p99_us: f64,
}

impl Budget {
    pub fn time(self, mut step: impl FnMut() -> Result<()>) -> Result<Times> {
        // The first steps allocate, and find the caches cold and the clocks low.
        sample(self.0 / 5, 2, &mut step)?;
        Ok(Times::of(sample(self.0, FEWEST_SAMPLES, &mut step)?))
    }
}

fn sample(duration: Duration, fewest: usize, step: &mut impl FnMut() -> Result<()>) -> Result<Vec<Duration>> {
    let (began, mut samples) = (Instant::now(), Vec::new());
    while samples.len() < fewest || began.elapsed() < duration {
        let start = Instant::now();
        step()?;
        samples.push(start.elapsed());
    }
    Ok(samples)
}

impl Times {
    fn of(mut samples: Vec<Duration>) -> Self {
        samples.sort_unstable();
        let percentile = |percent: usize| samples[(samples.len() * percent).div_ceil(100) - 1].as_nanos() as f64 / 1e3;
        Self { median_us: percentile(50), p99_us: percentile(99) }
    }

    /// Frames a second, if each step took `frames`.
    pub fn rate(&self, frames: usize) -> f64 {
        (frames as f64 * 1e7 / self.median_us).round() / 10.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let times = Times::of((1..=200).rev().map(Duration::from_micros).collect());
        assert_eq!(times, Times { median_us: 100.0, p99_us: 198.0 });
        assert_eq!(times.rate(16), 160_000.0);
    }
}
