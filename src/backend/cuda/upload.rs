//! A copy from pinned memory to the GPU and nothing else: the floor that benchmarks compare with.

use super::driver::Checked;
use super::gpu::{Gpu, Properties};
use super::lane::Lane;
use super::memory::Pinned;
use crate::backend::Wait;
use anyhow::Result;
use std::sync::Arc;

pub struct BareUpload {
    lane: Lane,
    /// Last, because it keeps the context alive.
    source: Pinned,
}

impl BareUpload {
    pub fn new(bytes: &[u8], wait: Wait) -> Result<Self> {
        let gpu = Arc::new(Gpu::open(Properties::query()?, wait)?);
        let mut source = Pinned::zeroed(&gpu, bytes.len())?;
        source.copy_from_slice(bytes);
        Ok(Self { lane: Lane::new()?, source })
    }

    /// Uploads `count` times back to back, and waits for the last. Use it on the thread that made it.
    pub fn run(&mut self, count: usize) -> Result<()> {
        // SAFETY: the source is pinned, and borrowed until the stream has finished.
        let queued =
            (0..count).try_for_each(|_| unsafe { self.lane.upload(&self.source, 0..self.source.len()) }.map(drop));
        self.lane.stream.synchronize().checked().and(queued)
    }
}
