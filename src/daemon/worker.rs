//! Starts threads, and knows whether they are still working.

use super::Signals;
use crate::publish::Publisher;
use anyhow::{Error, Result, anyhow};
use crossbeam_channel::{Receiver, Sender, unbounded};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

/// How long threads get to release the camera and the GPU. One that is stuck in a driver or on a disk is left behind.
const GRACE: Duration = Duration::from_secs(1);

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

pub struct Workers {
    pulses: Vec<Arc<Pulse>>,
    outcomes: (Sender<Result<()>>, Receiver<Result<()>>),
    publisher: Publisher,
    signals: Signals,
}

impl Workers {
    pub fn new(publisher: Publisher, signals: Signals) -> Self {
        Self { pulses: Vec::new(), outcomes: unbounded(), publisher, signals }
    }

    pub fn spawn(
        &mut self,
        name: &'static str,
        work: impl FnOnce(&Pulse) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let pulse = Arc::new(Pulse { moved: true.into(), excused: false.into(), signals: self.signals.clone() });
        self.pulses.push(Arc::clone(&pulse));
        let (outcomes, publisher) = (self.outcomes.0.clone(), self.publisher.clone());
        thread::Builder::new().name(name.to_owned()).spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&pulse)));
            let _ = outcomes.send(outcome.unwrap_or_else(|_| Err(anyhow!("the {name} thread crashed"))));
            publisher.wake();
        })?;
        Ok(())
    }

    pub fn failure(&self) -> Option<Error> {
        self.outcomes.1.try_iter().find_map(Result::err)
    }

    /// Whether every thread has made progress since this was last true.
    pub fn have_all_moved(&self) -> bool {
        let all = self.pulses.iter().all(|pulse| pulse.moved.load(Relaxed) || pulse.excused.load(Relaxed));
        if all {
            self.pulses.iter().for_each(|pulse| pulse.moved.store(false, Relaxed));
        }
        all
    }

    /// Waits a little for the threads to end.
    pub fn wait(self) {
        let (deadline, (sender, outcomes)) = (Instant::now() + GRACE, self.outcomes);
        drop(sender);
        while outcomes.recv_deadline(deadline).is_ok() {}
    }
}
