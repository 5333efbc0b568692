//! Counts the memory that all clients' queues hold, and what several of them share only once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Bytes that several clients' queues can hold at once.
pub type Bytes = Arc<Vec<u8>>;

/// Roughly what a queued chunk takes besides its bytes.
pub const CHUNK_OVERHEAD: usize = 96;

#[derive(Clone, Default)]
pub struct Ledger(Arc<Mutex<Tally>>);

#[derive(Default)]
struct Tally {
    /// How often the bytes at each address are queued.
    counts: HashMap<usize, usize>,
    total: usize,
}

impl Ledger {
    pub fn hold(&self, bytes: &Bytes) {
        let held = &mut *self.held();
        let count = held.counts.entry(Arc::as_ptr(bytes).addr()).or_default();
        held.total += CHUNK_OVERHEAD + if *count == 0 { bytes.capacity() } else { 0 };
        *count += 1;
    }

    pub fn release(&self, bytes: &Bytes) {
        let (held, address) = (&mut *self.held(), Arc::as_ptr(bytes).addr());
        let Some(count) = held.counts.get_mut(&address) else { return };
        *count -= 1;
        held.total -= CHUNK_OVERHEAD;
        if *count == 0 {
            held.counts.remove(&address);
            held.total -= bytes.capacity();
        }
    }

    pub fn total(&self) -> usize {
        self.held().total
    }

    fn held(&self) -> MutexGuard<'_, Tally> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
