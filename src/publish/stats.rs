//! Counts frames, and times the recent ones.

use super::report::Report;
use centroidd_client::{Drops, Latency, Percentiles};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How many frames the percentiles cover.
const WINDOW: usize = 2048;
/// The frame rate is the average over this long, or over the last two frames if they are further apart.
const RATE_SPAN_US: u64 = 2_000_000;

/// What capture knows, which changes without a frame being published.
#[derive(Clone, Debug, Default)]
pub struct Intake {
    pub name: String,
    pub fps: Option<f64>,
    pub clock: &'static str,
    /// The silence after which it counts as stalled. `None` if it reports its own stalls, as a camera does.
    pub stall_us: Option<u64>,
    /// Processing sets this, as it is the one to notice a file or a pipe stall.
    pub is_stalled: bool,
    pub captured: u64,
    pub dropped: Drops,
}

#[derive(Clone, Default)]
pub struct SharedIntake(Arc<Mutex<Intake>>);

impl SharedIntake {
    pub fn lock(&self) -> MutexGuard<'_, Intake> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// When each of the recent frames was captured, started, finished and published.
pub(super) struct Timeline(VecDeque<[u64; 4]>);

impl Timeline {
    pub fn new() -> Self {
        Self(VecDeque::with_capacity(WINDOW))
    }

    pub fn record(&mut self, report: &Report, published_us: u64) {
        if self.0.len() == WINDOW {
            self.0.pop_front();
        }
        self.0.push_back([report.stamp.t_us, report.started_us, report.finished_us, published_us]);
    }

    pub fn fps(&self) -> f64 {
        let mut times = self.0.iter().rev().map(|&[captured, ..]| captured);
        let Some(newest) = times.next() else { return 0.0 };
        let spans = times.map(|time| newest.saturating_sub(time)).zip(1..);
        let longest = spans.take_while(|&(span, frames)| frames == 1 || span <= RATE_SPAN_US).last();
        longest.map_or(0.0, |(span, frames)| f64::from(frames) * 1e6 / span.max(1) as f64)
    }

    pub fn latency(&self) -> Option<Latency> {
        let between = |from: usize, to: usize| {
            let mut spans: Vec<_> = self.0.iter().map(|times| times[to].saturating_sub(times[from])).collect();
            let mut rank = |percent: usize| *spans.select_nth_unstable((self.0.len() * percent).div_ceil(100) - 1).1;
            let mut times = Percentiles::default();
            (times.p50, times.p99) = (rank(50), rank(99));
            times
        };
        (!self.0.is_empty()).then(|| {
            let mut latency = Latency::default();
            latency.capture = between(0, 1);
            latency.process = between(1, 2);
            latency.publish = between(2, 3);
            latency.total = between(0, 3);
            latency
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let timeline = Timeline((1..=200).map(|n| [0, n, n + 7, 2 * n + 7]).collect());
        let latency = timeline.latency().unwrap();
        assert_eq!((latency.capture.p50, latency.capture.p99), (100, 198));
        assert_eq!((latency.process.p99, latency.publish.p50, latency.total.p50), (7, 100, 207));
        assert_eq!(Timeline::new().latency(), None);
    }

    #[test]
    fn the_rate_forgets_an_old_pause_and_follows_a_slow_source() {
        let fps = |times: &[u64]| Timeline(times.iter().map(|&ms| [ms * 1000; 4]).collect()).fps();
        assert_eq!((fps(&[0, 9000, 9010, 9020]), fps(&[0, 4000, 8000]), fps(&[5])), (100.0, 0.25, 0.0));
    }
}
