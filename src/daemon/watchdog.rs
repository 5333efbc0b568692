//! The daemon's threads, and whether they are still working.

use super::signals::Signals;
use crate::frame::monotonic_us;
use crate::publish::Publisher;
use crate::ring::threads::Threads;
use anyhow::{Error, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// The longest that an idle thread sleeps before it shows that it is alive and looks for a stop.
pub const TICK: Duration = Duration::from_millis(200);
/// Reading or writing the largest file on the slowest disk takes less. After this, the thread counts as stuck.
const FILE_DEADLINE_US: u64 = 120_000_000;

/// A thread's sign of life, and its order to stop.
#[derive(Default)]
pub struct Pulse {
    moved: AtomicBool,
    /// Until when it counts as working, though it does not move.
    deadline_us: AtomicU64,
    signals: Signals,
}

impl Pulse {
    /// Records progress, and returns whether the thread should go on.
    pub fn beat(&self) -> bool {
        self.moved.store(true, Relaxed);
        !self.signals.is_stopping()
    }

    /// Does work on files, which may take longer than the watchdog's interval, but not for ever.
    pub fn with_file_deadline<T>(&self, work: impl FnOnce() -> T) -> T {
        self.deadline_us.store(monotonic_us() + FILE_DEADLINE_US, Relaxed);
        let outcome = work();
        self.beat();
        self.deadline_us.store(0, Relaxed);
        outcome
    }

    fn is_working(&self, now_us: u64) -> bool {
        self.moved.load(Relaxed) || now_us < self.deadline_us.load(Relaxed)
    }
}

/// Dropping it stops the threads.
pub struct WatchedThreads {
    pulses: Vec<Arc<Pulse>>,
    threads: Threads,
    publisher: Publisher,
    signals: Signals,
}

impl WatchedThreads {
    pub fn new(publisher: Publisher, signals: Signals) -> Self {
        Self { pulses: Vec::new(), threads: Threads::new(), publisher, signals }
    }

    pub fn spawn(
        &mut self,
        name: &'static str,
        work: impl FnOnce(&Pulse) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let pulse = Arc::new(Pulse { moved: true.into(), deadline_us: 0.into(), signals: self.signals.clone() });
        self.pulses.push(Arc::clone(&pulse));
        let publisher = self.publisher.clone();
        self.threads.spawn(name, move || work(&pulse), move || publisher.wake())
    }

    pub fn failure(&mut self) -> Option<Error> {
        self.threads.wait(Duration::ZERO).err()
    }

    /// Whether every thread has made progress since this was last true.
    pub fn have_all_moved(&self) -> bool {
        let all = self.pulses.iter().all(|pulse| pulse.is_working(monotonic_us()));
        if all {
            self.pulses.iter().for_each(|pulse| pulse.moved.store(false, Relaxed));
        }
        all
    }
}

impl Drop for WatchedThreads {
    fn drop(&mut self) {
        self.signals.stop();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_on_files_counts_as_progress_until_its_deadline() {
        let pulse = Pulse::default();
        let is_working = |after_us| pulse.is_working(monotonic_us() + after_us);
        assert!(!is_working(0));
        assert_eq!(pulse.with_file_deadline(|| [0, FILE_DEADLINE_US].map(is_working)), [true, false]);
    }
}
