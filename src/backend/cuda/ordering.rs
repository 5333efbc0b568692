//! The argument of `kernels/order_objects.cuh`, which explains the fields.

use super::job::Job;
use super::memory::Buffer;
use crate::backend::{Detections, MAX_CLASSES};
use anyhow::Result;

/// The host sorts up to this many objects sooner than another kernel would.
pub const FEW: u32 = 384;

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct OrderJob {
    entries: u64,
    spare: u64,
    order: u64,
    count: u64,
    x_bits: u32,
    y_bits: u32,
    class_bits: u32,
    passes: u32,
    blob_capacity: u32,
    class_count: u32,
    /// Each one's keys, places and counters.
    classes: [[u64; 3]; MAX_CLASSES],
}

const _: () = assert!(size_of::<OrderJob>() == 248);

impl OrderJob {
    /// `job` must have its addresses.
    pub fn new(job: &Job, scratch: &mut Buffer, [order, count]: [u64; 2]) -> Result<Self> {
        let bytes = (job.class_count * job.blob_capacity) as usize * size_of::<u64>();
        let entries = scratch.reserve(2 * bytes)?;
        let [x_bits, y_bits, class_bits, area_bits] =
            [job.region.right, job.region.bottom, job.class_count, Detections::UNORDERED_AREA + 1]
                .map(|end| end.next_power_of_two().ilog2());
        Ok(Self {
            entries,
            spare: entries + bytes as u64,
            order,
            count,
            x_bits,
            y_bits,
            class_bits,
            passes: (x_bits + y_bits + class_bits + area_bits).div_ceil(8),
            blob_capacity: job.blob_capacity,
            class_count: job.class_count,
            classes: job.classes.map(|class| [class.keys, class.places, class.counters]),
        })
    }
}
