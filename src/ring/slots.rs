//! A fixed set of frame buffers, each with one owner at a time.

use super::memory::{Allocator, Heap, Memory, PAGE};
use anyhow::{Result, ensure};
use crossbeam_channel::{Receiver, Sender, bounded};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// Every slot is at least this much longer than asked, so vector loads may run past a frame's end.
pub const SLACK: usize = 256;

/// One buffer. Dropping it makes it free again.
pub struct Slot {
    memory: Option<Box<dyn Memory>>,
    home: Sender<Box<dyn Memory>>,
}

impl Slot {
    /// A slot of ordinary memory, outside any ring, that starts with `bytes`.
    pub fn holding(bytes: &[u8]) -> Result<Self> {
        let mut slot = Slots::new(Arc::new(Heap), 0).take_for(bytes.len())?;
        slot[..bytes.len()].copy_from_slice(bytes);
        Ok(slot)
    }

    pub fn device_address(&self) -> Option<u64> {
        self.memory.as_ref()?.device_address()
    }
}

impl Deref for Slot {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.memory.as_ref().map_or(&[], |memory| memory)
    }
}

impl DerefMut for Slot {
    fn deref_mut(&mut self) -> &mut [u8] {
        self.memory.as_mut().map_or(&mut [], |memory| memory)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        // If the set has been replaced, the send fails and frees the memory.
        if let Some(memory) = self.memory.take() {
            let _ = self.home.try_send(memory);
        }
    }
}

/// The slots that a source fills.
pub struct Slots {
    allocator: Arc<dyn Allocator>,
    downstream: usize,
    count: usize,
    slot_bytes: usize,
    home: Sender<Box<dyn Memory>>,
    free: Receiver<Box<dyn Memory>>,
}

impl Slots {
    /// `downstream` is the most frames that later stages hold at once.
    pub fn new(allocator: Arc<dyn Allocator>, downstream: usize) -> Self {
        let (home, free) = bounded(0);
        Self { allocator, downstream, count: 0, slot_bytes: 0, home, free }
    }

    /// Makes sure the source can hold `held` slots of `bytes` each. It allocates only when the
    /// present set falls short; the old slots are freed as their owners drop them.
    pub fn reserve(&mut self, bytes: usize, held: usize) -> Result<()> {
        let (count, slot_bytes) = (held + self.downstream, (bytes + SLACK).next_multiple_of(PAGE));
        if count <= self.count && slot_bytes <= self.slot_bytes {
            return Ok(());
        }
        (self.home, self.free) = bounded(count);
        self.count = 0;
        for _ in 0..count {
            let _ = self.home.try_send(self.allocator.allocate(slot_bytes)?);
        }
        (self.count, self.slot_bytes) = (count, slot_bytes);
        Ok(())
    }

    /// A free slot. One is at hand whenever the source holds fewer than it reserved.
    pub fn take(&mut self) -> Result<Slot> {
        ensure!(self.count > 0, "no ring slots are reserved");
        Ok(Slot { memory: Some(self.free.recv()?), home: self.home.clone() })
    }

    /// A free slot of at least `bytes`, for a source that fills one at a time.
    pub fn take_for(&mut self, bytes: usize) -> Result<Slot> {
        self.reserve(bytes, 1)?;
        self.take()
    }

    /// See [`Allocator::is_cpu_cached`].
    pub fn is_cpu_cached(&self) -> bool {
        self.allocator.is_cpu_cached()
    }
}
