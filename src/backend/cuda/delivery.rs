//! The host memory in which the kernels leave a frame's objects and their order, so that no download is needed.

use super::gpu::Gpu;
use super::job::Job;
use super::memory::Pinned;
use crate::backend::{Blob, Detections, MAX_CLASSES, SmallBlob};
use anyhow::{Result, ensure};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// No frame has this many objects.
const PENDING: u64 = u64::MAX;

/// What the kernels deliver, one after the other.
#[derive(Clone, Copy)]
pub enum Parcel {
    Objects,
    Order,
}

pub struct Delivery {
    /// A word for the order, and then one for each class. The GPU writes each after what it counts.
    counts: Pinned,
    /// All classes' lists of large records, then those of small ones, then the order.
    lists: Pinned,
    classes: usize,
    /// Of each list of records.
    capacity: usize,
}

impl Delivery {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let counts = Pinned::zeroed(gpu, size_of::<[u64; 1 + MAX_CLASSES]>())?;
        Ok(Self { counts, lists: Pinned::zeroed(gpu, 1)?, classes: 0, capacity: 0 })
    }

    /// Makes room for the job's objects, and tells it where.
    pub fn lend(&mut self, gpu: &Arc<Gpu>, job: &mut Job) -> Result<()> {
        let (classes, capacity) = (job.class_count as usize, job.blob_capacity as usize);
        let bytes = classes * capacity * (size_of::<Blob>() + size_of::<SmallBlob>() + size_of::<u32>());
        if bytes > self.lists.bytes() {
            self.lists = Pinned::zeroed(gpu, bytes)?;
        }
        (self.classes, self.capacity) = (classes, capacity);
        for (index, class) in job.classes[..classes].iter_mut().enumerate() {
            class.large_records = self.lists.address() + self.large_offset(index) as u64;
            class.small_records = self.lists.address() + self.small_offset(index) as u64;
            class.counts = self.counts.address() + ((1 + index) * size_of::<u64>()) as u64;
        }
        Ok(())
    }

    /// Where the GPU sees the order, and its count.
    pub fn order_addresses(&self) -> [u64; 2] {
        [self.lists.address() + self.small_offset(self.classes) as u64, self.counts.address()]
    }

    fn large_offset(&self, class: usize) -> usize {
        class * self.capacity * size_of::<Blob>()
    }

    fn small_offset(&self, class: usize) -> usize {
        self.large_offset(self.classes) + class * self.capacity * size_of::<SmallBlob>()
    }

    fn counts(&self, parcel: Parcel) -> &[AtomicU64] {
        // SAFETY: the memory is aligned, and holds these words. Only plain loads and stores
        // reach them, which work in uncached memory too.
        let all = unsafe { std::slice::from_raw_parts(self.counts.start().cast(), 1 + self.classes) };
        match parcel {
            Parcel::Order => &all[..1],
            Parcel::Objects => &all[1..],
        }
    }

    /// Call before launching the kernels that deliver it.
    pub fn expect(&self, parcel: Parcel) {
        self.counts(parcel).iter().for_each(|count| count.store(PENDING, Ordering::Relaxed));
    }

    pub fn has_arrived(&self, parcel: Parcel) -> bool {
        self.counts(parcel).iter().all(|count| count.load(Ordering::Acquire) != PENDING)
    }

    /// How many objects of each class passed the filters. Call once the kernels have finished.
    pub fn found(&self) -> Result<[u32; MAX_CLASSES]> {
        ensure!(self.has_arrived(Parcel::Objects), "the kernels finished without a result");
        let counts = self.counts(Parcel::Objects);
        Ok(std::array::from_fn(|class| counts.get(class).map_or(0, |count| count.load(Ordering::Relaxed) as u32)))
    }

    pub fn holds(&self, found: &[u32; MAX_CLASSES]) -> bool {
        found.iter().all(|&count| count as usize <= self.capacity)
    }

    /// Appends the objects that have arrived.
    pub fn take_objects(&self, to: &mut Detections) -> Result<()> {
        for (class, counts) in self.counts(Parcel::Objects).iter().enumerate() {
            let counts = counts.load(Ordering::Acquire);
            let (found, large) = (counts as u32 as usize, (counts >> 32) as usize);
            ensure!(large <= found && found <= self.capacity, "the kernels kept more objects than fit");
            // SAFETY: the class's lists hold this many records, which the GPU has finished writing.
            unsafe {
                to.blobs.extend_from_slice(self.list(self.large_offset(class), large));
                to.small.extend_from_slice(self.list(self.small_offset(class), found - large));
            }
        }
        Ok(())
    }

    /// Adds the order to the objects that were taken.
    pub fn take_order(&self, to: &mut Detections) -> Result<()> {
        let count = self.counts(Parcel::Order)[0].load(Ordering::Acquire);
        ensure!(count == to.count() as u64, "the kernels finished without an order");
        // SAFETY: there is room for an index of each object, and the GPU has finished writing them.
        to.order.extend_from_slice(unsafe { self.list(self.small_offset(self.classes), count as usize) });
        Ok(())
    }

    /// # Safety
    /// A list of at least `count` must start at `offset`, and the GPU must not be writing it.
    unsafe fn list<T>(&self, offset: usize, count: usize) -> &[T] {
        // SAFETY: as the caller promises; and every list is aligned.
        unsafe { std::slice::from_raw_parts(self.lists.start().add(offset).cast(), count) }
    }
}
