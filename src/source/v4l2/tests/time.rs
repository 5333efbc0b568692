//! A clock that moves only when it is told to.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

const UPTIME_US: u64 = 100_000_000;

#[derive(Clone, Default)]
pub struct Time(Arc<AtomicU64>);

impl Time {
    pub fn now_us(&self) -> u64 {
        UPTIME_US + self.0.load(Ordering::Relaxed)
    }

    pub fn pass(&self, us: u64) {
        self.0.fetch_add(us, Ordering::Relaxed);
    }
}
