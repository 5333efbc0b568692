//! The memory behind ring slots.

use anyhow::{Context, Result};
use std::ops::DerefMut;

/// Slots start and end on this boundary, as drivers that capture into user memory require.
pub const PAGE: usize = 4096;

/// One slot's bytes, which start on a [`PAGE`] boundary.
pub trait Memory: DerefMut<Target = [u8]> + Send + Sync {
    /// The address at which the GPU sees these bytes, if it does.
    fn device_address(&self) -> Option<u64> {
        None
    }
}

/// Makes the kind of memory that a back end reads fastest.
pub trait Allocator: Send + Sync {
    /// `bytes` is a multiple of [`PAGE`].
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>>;

    /// False for pinned memory on boards before Xavier. The CPU reads such memory slowly, and
    /// what a driver writes to it through a cached mapping may never arrive.
    fn is_cpu_cached(&self) -> bool {
        true
    }
}

/// Allocates ordinary memory.
pub struct Heap;

impl Allocator for Heap {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        let map =
            memmap2::MmapMut::map_anon(bytes).with_context(|| format!("cannot allocate {bytes} bytes for a frame"))?;
        // Large pages make a frame quicker to read through. A kernel without them refuses, which is no fault.
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Box::new(map))
    }
}

impl Memory for memmap2::MmapMut {}
