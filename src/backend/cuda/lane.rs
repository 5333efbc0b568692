//! One frame's way through the GPU. With two lanes, an upload overlaps the previous frame's kernels.

use super::driver::Checked;
use super::memory::Buffer;
use anyhow::Result;
use cust::event::{Event, EventFlags};
use cust::stream::{Stream, StreamFlags};
use cust::sys::{self, CUresult};
use std::ops::Range;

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

    /// Sleeps until the driver says that all queued work has finished.
    pub fn sleep(&self) -> Result<()> {
        self.finished.record(&self.stream).checked()?;
        self.finished.synchronize().checked()
    }

    pub fn has_finished(&self) -> Result<bool> {
        // SAFETY: the stream is live.
        match unsafe { sys::cuStreamQuery(self.stream.as_inner()) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            outcome => outcome.checked().map(|()| true),
        }
    }
}
