//! The daemon's threads, and whether they are still working.

use super::Signals;
use crate::publish::Publisher;
use crate::ring::threads::Threads;
use anyhow::{Error, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// A thread's sign of life, and its order to stop.
pub struct Pulse {
    moved: AtomicBool,
    excused: AtomicBool,
    signals: Signals,
}

impl Pulse {
    /// Records progress, and returns whether the thread should go on.
    pub fn beat(&self) -> bool {
        self.moved.store(true, Relaxed);
        !self.signals.is_stopping()
    }

    /// Does something that may rightly take any time, such as decoding a file.
    pub fn excuse<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.excused.store(true, Relaxed);
        let outcome = wait();
        self.beat();
        self.excused.store(false, Relaxed);
        outcome
    }
}

/// Dropping it stops the threads.
pub struct Workers {
    pulses: Vec<Arc<Pulse>>,
    threads: Threads,
    publisher: Publisher,
    signals: Signals,
}

impl Workers {
    pub fn new(publisher: Publisher, signals: Signals) -> Self {
        Self { pulses: Vec::new(), threads: Threads::new(), publisher, signals }
    }

    pub fn spawn(
        &mut self,
        name: &'static str,
        work: impl FnOnce(&Pulse) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let pulse = Arc::new(Pulse { moved: true.into(), excused: false.into(), signals: self.signals.clone() });
        self.pulses.push(Arc::clone(&pulse));
        let publisher = self.publisher.clone();
        self.threads.spawn(name, move || work(&pulse), move || publisher.wake())
    }

    pub fn failure(&mut self) -> Option<Error> {
        self.threads.wait(Duration::ZERO).err()
    }

    /// Whether every thread has made progress since this was last true.
    pub fn have_all_moved(&self) -> bool {
        let all = self.pulses.iter().all(|pulse| pulse.moved.load(Relaxed) || pulse.excused.load(Relaxed));
        if all {
            self.pulses.iter().for_each(|pulse| pulse.moved.store(false, Relaxed));
        }
        all
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.signals.stop();
    }
}
