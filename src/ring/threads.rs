//! Threads that own ring slots or a back end, and so must be gone before the program exits.
//!
//! Exit handlers take the CUDA driver apart, and a thread that calls it then corrupts the heap.

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, Sender, unbounded};
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// How long threads get to release the camera and the GPU. One that is stuck in a driver or on a disk is left behind.
const GRACE: Duration = Duration::from_secs(1);

static IS_ANY_LEFT_BEHIND: AtomicBool = AtomicBool::new(false);

/// Dropping it waits a little for the threads to end, so tell them to stop first.
pub struct Threads {
    handles: Vec<JoinHandle<()>>,
    /// How many outcomes are still to be taken.
    working: usize,
    done: Sender<Result<()>>,
    outcomes: Receiver<Result<()>>,
}

impl Threads {
    pub fn new() -> Self {
        let (done, outcomes) = unbounded();
        Self { handles: Vec::new(), working: 0, done, outcomes }
    }

    /// `wake` is called once the outcome of `work` can be had.
    pub fn spawn(
        &mut self,
        name: &'static str,
        work: impl FnOnce() -> Result<()> + Send + 'static,
        wake: impl FnOnce() + Send + 'static,
    ) -> Result<()> {
        let done = self.done.clone();
        self.handles.push(thread::Builder::new().name(name.to_owned()).spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(work));
            let _ = done.send(outcome.unwrap_or_else(|_| Err(anyhow!("the {name} thread crashed"))));
            wake();
        })?);
        self.working += 1;
        Ok(())
    }

    /// Waits until all the work is done, some of it fails, or `patience` runs out.
    pub fn wait(&mut self, patience: Duration) -> Result<()> {
        let start = Instant::now();
        while self.working > 0
            && let Ok(outcome) = self.outcomes.recv_timeout(patience.saturating_sub(start.elapsed()))
        {
            self.working -= 1;
            outcome?;
        }
        Ok(())
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        let start = Instant::now();
        // Failures from here on are effects of the stop.
        while self.wait(GRACE.saturating_sub(start.elapsed())).is_err() {}
        if self.working == 0 {
            // The driver's clean-up for a thread runs after that thread's work.
            self.handles.drain(..).for_each(|thread| drop(thread.join()));
        } else {
            log::debug!("leaving {} of {} threads behind", self.working, self.handles.len());
            IS_ANY_LEFT_BEHIND.store(true, Relaxed);
        }
    }
}

/// For `main` to return. If a thread was left behind, this ends the process without its exit handlers.
pub fn exit_code(status: u8) -> ExitCode {
    if IS_ANY_LEFT_BEHIND.load(Relaxed) {
        let _ = io::stdout().flush();
        signal_hook::low_level::exit(status.into());
    }
    status.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use anyhow::bail;

    #[test]
    fn each_failure_is_given_once_and_a_crash_is_one() {
        let mut threads = Threads::new();
        threads.spawn("sound", || Ok(()), || {}).unwrap();
        threads.spawn("failing", || bail!("no camera"), || {}).unwrap();
        threads.spawn("crashing", || std::panic::resume_unwind(Box::new(())), || {}).unwrap();
        let failure = || threads.wait(Duration::MAX).err().map(|error| error.to_string());
        let mut failures: Vec<_> = std::iter::from_fn(failure).collect();
        failures.sort();
        assert_eq!(failures, ["no camera", "the crashing thread crashed"]);
    }

    #[test]
    fn a_failure_is_seen_at_the_wake_without_waiting_for_others() {
        let ((release, released), (wake, woken)) = (unbounded::<()>(), unbounded());
        let mut threads = Threads::new();
        threads.spawn("busy", move || Ok(released.recv()?), || {}).unwrap();
        assert!(threads.wait(Duration::ZERO).is_ok());
        threads.spawn("failing", || bail!("no camera"), move || wake.send(()).unwrap()).unwrap();
        woken.recv().unwrap();
        assert_eq!(threads.wait(Duration::ZERO).unwrap_err().to_string(), "no camera");
        release.send(()).unwrap();
        assert!(threads.wait(Duration::MAX).is_ok());
    }
}
