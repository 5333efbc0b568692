//! One frame's way through the GPU. With two lanes, an upload overlaps the previous frame's kernels.

use super::delivery::Delivery;
use super::driver::Checked;
use super::memory::Buffer;
use crate::backend::Wait;
use anyhow::Result;
use cust::event::{Event, EventFlags};
use cust::stream::{Stream, StreamFlags};
use cust::sys::{self, CUresult};
use std::ops::Range;

/// How often a spinning wait looks at the delivery before it asks the driver whether all is well.
const SPINS_PER_QUERY: u32 = 4096;

pub struct Lane {
    pub stream: Stream,
    finished: Event,
    frame: Buffer,
}

impl Lane {
    pub fn new() -> Result<Self> {
        Ok(Self {
            stream: Stream::new(StreamFlags::DEFAULT, None).checked()?,
            finished: Event::new(EventFlags::BLOCKING_SYNC | EventFlags::DISABLE_TIMING).checked()?,
            frame: Buffer::default(),
        })
    }

    /// Queues a copy of `part` of a slot to the same place in the lane's buffer, and returns the buffer's address.
    ///
    /// # Safety
    /// The slot must be pinned, and stay as it is until the stream has finished.
    pub unsafe fn upload(&mut self, slot: &[u8], part: Range<usize>) -> Result<u64> {
        let address = self.frame.reserve(slot.len())?;
        let (to, from) = (address + part.start as u64, &slot[part]);
        // SAFETY: the buffer is as long as the slot, and the caller keeps the source alive.
        unsafe { sys::cuMemcpyHtoDAsync_v2(to, from.as_ptr().cast(), from.len(), self.stream.as_inner()) }.checked()?;
        Ok(address)
    }

    /// Waits for the kernels on this lane to fill the delivery.
    pub fn wait(&self, wait: Wait, delivery: &Delivery) -> Result<()> {
        if wait == Wait::Block {
            self.finished.record(&self.stream).checked()?;
            return self.finished.synchronize().checked();
        }
        // The objects reach memory microseconds before the driver reports their kernel's end.
        loop {
            for _ in 0..SPINS_PER_QUERY {
                if delivery.has_arrived() {
                    return Ok(());
                }
                std::hint::spin_loop();
            }
            // SAFETY: the stream is live.
            match unsafe { sys::cuStreamQuery(self.stream.as_inner()) } {
                CUresult::CUDA_ERROR_NOT_READY => {}
                outcome => return outcome.checked(),
            }
        }
    }
}
