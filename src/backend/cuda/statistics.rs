//! What is counted over the whole ROI: the channels' sums, and the histogram for Otsu's threshold.

use super::arguments::{CountJob, SumJob};
use super::driver::Checked;
use super::gpu::Gpu;
use super::job::{Channel, Job, Range};
use super::kernels::Launches;
use super::memory::{Buffer, Pinned};
use super::needs::Needs;
use crate::backend::{Plan, Segmenter, otsu_values};
use crate::frame::{self, Rect};
use anyhow::Result;
use centroidd_client::Field;
use cust::sys;
use std::sync::Arc;

type Sums = [u64; 4];

/// The sums, then the histogram.
const BYTES: usize = size_of::<Sums>() + size_of::<[u32; 1 << 16]>();

pub struct Statistics {
    on_device: Buffer,
    on_host: Pinned,
    summed: Vec<(frame::Channel, Rect)>,
}

impl Statistics {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        Ok(Self { on_device: Buffer::default(), on_host: Pinned::zeroed(gpu, BYTES)?, summed: Vec::new() })
    }

    pub fn prepare(&mut self, plan: &Plan) {
        self.summed = if plan.demand.has(Field::Channels) { plan.summed_samples() } else { Vec::new() };
    }

    /// Queues what the plan needs. For Otsu classes it also waits, and puts their bounds in `job`.
    pub fn gather(&mut self, frame: &Launches, job: &mut Job) -> Result<()> {
        let needs_histogram = Needs::of_each(frame.plan).any(|needs| needs.histogram);
        if !needs_histogram && self.summed.is_empty() {
            return Ok(());
        }
        let (results, stream) = (self.on_device.reserve(BYTES)?, frame.stream.as_inner());
        let bytes =
            size_of::<Sums>() + usize::from(needs_histogram) * (size_of::<u32>() << frame.plan.layout.depth().bits);
        // SAFETY: the buffer has these bytes.
        unsafe { sys::cuMemsetD8Async(results, 0, bytes, stream) }.checked()?;
        for ((channel, samples), sum) in self.summed.iter().zip((results..).step_by(size_of::<u64>())) {
            let first = samples.y as usize * channel.stride + samples.x as usize * channel.step;
            let channel = Channel::new(channel, frame.address + first as u64);
            if samples.height > 0 {
                frame.sum_channel(&SumJob {
                    pixels: job.pixels,
                    channel,
                    sum,
                    width: samples.width,
                    height: samples.height,
                })?;
            }
        }
        if needs_histogram {
            let histogram = results + size_of::<Sums>() as u64;
            frame.count_values(&CountJob { pixels: job.pixels, region: job.region, histogram })?;
        }
        // SAFETY: both have these bytes, and the host reads its copy only after waiting for later work.
        unsafe { sys::cuMemcpyDtoHAsync_v2(self.on_host.start().cast(), results, bytes, stream) }.checked()?;
        if needs_histogram {
            frame.stream.synchronize().checked()?;
            self.set_otsu_bounds(frame.plan, job);
        }
        Ok(())
    }

    fn set_otsu_bounds(&self, plan: &Plan, job: &mut Job) {
        let depth = plan.layout.depth();
        let histogram = &bytemuck::cast_slice(&self.on_host[size_of::<Sums>()..])[..1 << depth.bits];
        for (class, bounds) in plan.classes.iter().zip(&mut job.classes) {
            if let Segmenter::Otsu { max } = class.segmenter {
                bounds.values = Range::new(&otsu_values(histogram, max), depth);
            }
        }
    }

    /// Call once the frame's objects have arrived.
    pub fn sums(&self) -> Sums {
        bytemuck::pod_read_unaligned(&self.on_host[..size_of::<Sums>()])
    }
}
