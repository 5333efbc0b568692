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
    source: Pinned,
    gpu: Arc<Gpu>,
}

impl BareUpload {
    pub fn new(wait: Wait) -> Result<Self> {
        let gpu = Arc::new(Gpu::open(Properties::query()?, wait)?);
        Ok(Self { lane: Lane::new()?, source: Pinned::zeroed(&gpu, 1)?, gpu })
    }

    pub fn prepare(&mut self, bytes: &[u8]) -> Result<()> {
        self.source = Pinned::zeroed(&self.gpu, bytes.len())?;
        self.source.copy_from_slice(bytes);
        Ok(())
    }

    /// Uploads `count` times back to back, and waits for the last.
    pub fn run(&mut self, count: usize) -> Result<()> {
        self.gpu.enter()?;
        // SAFETY: the source is pinned, and borrowed until the stream has finished.
        let mut upload = |_| unsafe { self.lane.upload(&self.source, 0..self.source.len()) }.map(drop);
        let queued = (0..count).try_for_each(&mut upload);
        self.lane.stream.synchronize().checked().and(queued)
    }
}

impl Drop for BareUpload {
    fn drop(&mut self) {
        // The lane can be freed only inside its context.
        let _ = self.gpu.enter();
    }
}
