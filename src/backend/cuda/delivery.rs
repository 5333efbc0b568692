//! The host memory in which the last kernel leaves a frame's objects, so that no download is needed.

use super::gpu::Gpu;
use super::job::Job;
use super::memory::Pinned;
use crate::backend::{Blob, MAX_CLASSES};
use anyhow::{Result, ensure};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

/// No frame has this many objects.
const PENDING: u32 = u32::MAX;

pub struct Delivery {
    /// How many objects each class has. The GPU writes a class's count after its blobs.
    counts: Pinned,
    blobs: Option<Pinned>,
    classes: usize,
    /// Blobs for each class.
    capacity: usize,
}

impl Delivery {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        Ok(Self { counts: Pinned::zeroed(gpu, size_of::<[u32; MAX_CLASSES]>())?, blobs: None, classes: 0, capacity: 0 })
    }

    /// Makes room for the job's objects, and tells it where.
    pub fn lend(&mut self, gpu: &Arc<Gpu>, job: &mut Job) -> Result<()> {
        let (classes, capacity) = (job.class_count as usize, job.blob_capacity as usize);
        let class_bytes = capacity * size_of::<Blob>();
        self.classes = 0;
        let blobs = match self.blobs.take().filter(|blobs| blobs.bytes() >= classes * class_bytes) {
            Some(blobs) => blobs,
            None => Pinned::zeroed(gpu, classes * class_bytes)?,
        };
        for (index, class) in job.classes[..classes].iter_mut().enumerate() {
            class.blobs = blobs.address() + (index * class_bytes) as u64;
            class.found = self.counts.address() + (index * size_of::<u32>()) as u64;
        }
        (self.blobs, self.classes, self.capacity) = (Some(blobs), classes, capacity);
        Ok(())
    }

    fn counts(&self) -> &[AtomicU32] {
        // SAFETY: the memory is aligned, and holds MAX_CLASSES words. Only plain loads and stores
        // reach them, which work in uncached memory too.
        unsafe { std::slice::from_raw_parts(self.counts.start().cast(), self.classes) }
    }

    /// Call before launching the kernels.
    pub fn expect(&self) {
        self.counts().iter().for_each(|count| count.store(PENDING, Ordering::Relaxed));
    }

    pub fn has_arrived(&self) -> bool {
        self.counts().iter().all(|count| count.load(Ordering::Acquire) != PENDING)
    }

    /// How many objects of each class passed the filters. Call once the kernels have finished.
    pub fn found(&self) -> Result<[u32; MAX_CLASSES]> {
        ensure!(self.has_arrived(), "the kernels finished without a result");
        Ok(std::array::from_fn(|class| self.counts().get(class).map_or(0, |count| count.load(Ordering::Relaxed))))
    }

    /// Appends the delivered objects to `to`, unless some class had more than fit.
    pub fn take(&self, found: &[u32; MAX_CLASSES], to: &mut Vec<Blob>) -> bool {
        let Some(blobs) = self.blobs.as_ref().filter(|_| found.iter().all(|&count| count as usize <= self.capacity))
        else {
            return false;
        };
        for (class, &count) in found[..self.classes].iter().enumerate() {
            // SAFETY: the class's share holds `count` blobs, which the GPU has finished writing.
            to.extend_from_slice(unsafe {
                std::slice::from_raw_parts(blobs.start().cast::<Blob>().add(class * self.capacity), count as usize)
            });
        }
        true
    }
}
