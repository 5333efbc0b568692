//! What is counted over the whole ROI: the channels' sums, and the histogram for Otsu's threshold.

use super::driver::Checked;
use super::gpu::Gpu;
use super::job::{CountJob, Job, PICKED_BYTES, SumJob};
use super::kernels::Launches;
use super::memory::{Buffer, Pinned};
use super::needs::Needs;
use crate::backend::Plan;
use crate::frame::{Channel, Rect};
use anyhow::Result;
use centroidd_client::Field;
use cust::sys;
use std::sync::Arc;

type Sums = [u64; 4];

pub struct Statistics {
    sums: Buffer,
    sums_on_host: Pinned,
    summed: Vec<(Channel, Rect)>,
    histogram: Buffer,
    picked: Buffer,
    needs_histogram: bool,
}

impl Statistics {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        Ok(Self {
            sums: Buffer::default(),
            sums_on_host: Pinned::zeroed(gpu, size_of::<Sums>())?,
            summed: Vec::new(),
            histogram: Buffer::default(),
            picked: Buffer::default(),
            needs_histogram: false,
        })
    }

    /// Returns where the kernels will leave Otsu's threshold, if the plan needs it.
    pub fn prepare(&mut self, plan: &Plan) -> Result<u64> {
        self.summed = if plan.demand.has(Field::Channels) { plan.summed_samples() } else { Vec::new() };
        self.needs_histogram = Needs::of_each(plan).any(|needs| needs.histogram);
        if self.needs_histogram {
            self.histogram.reserve(size_of::<u32>() << plan.layout.depth().bits)?;
            self.picked.reserve(PICKED_BYTES)?;
        }
        Ok(self.picked.address())
    }

    pub fn queue(&mut self, frame: &Launches, job: &Job) -> Result<()> {
        let Job { pixels, region, .. } = *job;
        if self.needs_histogram {
            let (histogram, picked) = (self.histogram.address(), self.picked.address());
            frame.pick_threshold(&CountJob { pixels, region, histogram, picked })?;
        }
        if self.summed.is_empty() {
            return Ok(());
        }
        let (bytes, stream) = (size_of::<Sums>(), frame.stream.as_inner());
        let sums = self.sums.reserve(bytes)?;
        // SAFETY: the buffer has these bytes.
        unsafe { sys::cuMemsetD8Async(sums, 0, bytes, stream) }.checked()?;
        for (&(channel, Rect { x, y, width, height }), sum) in
            self.summed.iter().zip((sums..).step_by(size_of::<u64>()))
        {
            let first =
                frame.address + (channel.offset + y as usize * channel.stride + x as usize * channel.step) as u64;
            let (stride, step) = (channel.stride as u32, channel.step as u32);
            if height > 0 {
                frame.sum_channel(&SumJob { pixels, first, stride, step, sum, width, height })?;
            }
        }
        // SAFETY: both have these bytes, and the host reads its copy only after waiting for later work.
        unsafe { sys::cuMemcpyDtoHAsync_v2(self.sums_on_host.start().cast(), sums, bytes, stream) }.checked()
    }

    /// Call once the frame's objects have arrived.
    pub fn sums(&self) -> Sums {
        bytemuck::pod_read_unaligned(&self.sums_on_host)
    }
}
