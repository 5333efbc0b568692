//! Persistent threads that share the strips of a frame with the caller.

use super::strip::Strip;
use crate::ring::Frame;
use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, RecvError, Sender, bounded};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, PoisonError, RwLock};
use std::thread;
use std::time::{Duration, Instant};

/// How long a thread polls before it sleeps. Waking one can take as long as scanning a strip.
const PATIENCE: Duration = Duration::from_micros(100);

/// What is done to each strip, given the frame's pixels.
type Pass = fn(&mut dyn Strip, &[u8]);

/// Lends the frame to the workers without the allocation that a new `Arc` would cost.
type Lent = RwLock<Option<(Frame, Pass)>>;

/// The threads end when this is dropped.
pub struct Workers {
    threads: usize,
    frame: Arc<Lent>,
    to_scan: Sender<Box<dyn Strip>>,
    unclaimed: Receiver<Box<dyn Strip>>,
    /// A worker's panic goes on in the caller, which would otherwise wait for ever.
    scanned: Receiver<thread::Result<Box<dyn Strip>>>,
}

impl Workers {
    /// The caller counts as one of the `threads`.
    pub fn start(threads: usize) -> Result<Self> {
        let frame = Arc::new(Lent::default());
        let ((to_scan, unclaimed), (done, scanned)) = (bounded(threads), bounded(threads));
        for index in 1..threads {
            let (frame, unclaimed, done) = (Arc::clone(&frame), unclaimed.clone(), done.clone());
            let work = move || {
                while let Ok(strip) = receive(&unclaimed) {
                    let _ = done.send(catch_unwind(AssertUnwindSafe(|| scan(&frame, strip))));
                }
            };
            thread::Builder::new()
                .name(format!("strip-{index}"))
                .spawn(work)
                .context("cannot start compute.threads")?;
        }
        Ok(Self { threads, frame, to_scan, unclaimed, scanned })
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Scans the strips, of which there is at most one for each thread, and leaves them from the top down.
    pub fn scan(&mut self, frame: Frame, strips: &mut Vec<Box<dyn Strip>>, pass: Pass) -> Result<Frame> {
        let count = strips.len();
        self.lend(Some((frame, pass)));
        let own = strips.pop();
        strips.drain(..).try_for_each(|strip| self.to_scan.send(strip)).ok().context("the workers have stopped")?;
        // On a busy machine, taking a strip back is faster than waiting for a worker to get a core.
        strips.extend(own.into_iter().chain(self.unclaimed.try_iter()).map(|strip| scan(&self.frame, strip)));
        while strips.len() < count {
            strips.push(receive(&self.scanned)?.unwrap_or_else(|panic| resume_unwind(panic)));
        }
        strips.sort_unstable_by_key(|strip| strip.top());
        self.lend(None).context("the lent frame is gone")
    }

    /// Returns the frame that was lent before.
    fn lend(&self, frame: Option<(Frame, Pass)>) -> Option<Frame> {
        std::mem::replace(&mut *self.frame.write().unwrap_or_else(PoisonError::into_inner), frame)
            .map(|(frame, _)| frame)
    }
}

fn scan(frame: &Lent, mut strip: Box<dyn Strip>) -> Box<dyn Strip> {
    if let Some((frame, pass)) = &*frame.read().unwrap_or_else(PoisonError::into_inner) {
        pass(&mut *strip, &frame.slot);
    }
    strip
}

fn receive<T>(channel: &Receiver<T>) -> Result<T, RecvError> {
    let start = Instant::now();
    while channel.is_empty() && start.elapsed() < PATIENCE {
        std::hint::spin_loop();
    }
    channel.recv()
}
