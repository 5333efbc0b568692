//! Persistent threads that each scan one strip of a frame.

use super::strip::Strip;
use crate::ring::Frame;
use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender, bounded};
use std::sync::{Arc, PoisonError, RwLock};
use std::thread;

/// Lends the frame to the workers without the allocation that a new `Arc` would cost.
type Lent = RwLock<Option<Frame>>;

/// A thread that ends when this is dropped.
struct Worker {
    to_scan: Sender<Box<dyn Strip>>,
    scanned: Receiver<Box<dyn Strip>>,
}

pub struct Workers {
    workers: Vec<Worker>,
    frame: Arc<Lent>,
}

impl Workers {
    /// The caller counts as one of the `threads`.
    pub fn start(threads: usize) -> Result<Self> {
        let frame = Arc::new(Lent::default());
        let workers = (1..threads).map(|index| Worker::start(index, Arc::clone(&frame))).collect::<Result<_>>()?;
        Ok(Self { workers, frame })
    }

    pub fn threads(&self) -> usize {
        self.workers.len() + 1
    }

    /// Scans the strips, of which there is at most one for each thread.
    pub fn scan(&mut self, frame: Frame, strips: &mut Vec<Box<dyn Strip>>) -> Result<Frame> {
        const STOPPED: &str = "a thread of the CPU back end has stopped";
        let busy = &self.workers[..strips.len() - 1];
        self.lend(Some(frame));
        for (worker, strip) in busy.iter().zip(strips.drain(1..)) {
            worker.to_scan.send(strip).ok().context(STOPPED)?;
        }
        scan(&self.frame, &mut *strips[0]);
        for worker in busy {
            strips.push(worker.scanned.recv().context(STOPPED)?);
        }
        self.lend(None).context(STOPPED)
    }

    /// Returns the frame that was lent before.
    fn lend(&self, frame: Option<Frame>) -> Option<Frame> {
        std::mem::replace(&mut self.frame.write().unwrap_or_else(PoisonError::into_inner), frame)
    }
}

impl Worker {
    fn start(index: usize, frame: Arc<Lent>) -> Result<Self> {
        let (to_scan, strips) = bounded::<Box<dyn Strip>>(1);
        let (done, scanned) = bounded(1);
        let work = move || {
            for mut strip in strips {
                scan(&frame, &mut *strip);
                if done.send(strip).is_err() {
                    break;
                }
            }
        };
        thread::Builder::new().name(format!("strip-{index}")).spawn(work).context("cannot start compute.threads")?;
        Ok(Self { to_scan, scanned })
    }
}

fn scan(frame: &Lent, strip: &mut dyn Strip) {
    if let Some(frame) = &*frame.read().unwrap_or_else(PoisonError::into_inner) {
        strip.scan(&frame.slot);
    }
}
