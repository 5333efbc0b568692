//! The ioctls for buffers and streaming.
#![allow(unsafe_code)]

use super::handle::VideoHandle;
use super::ioctl::{DQBUF, QBUF, QUERYBUF, REQBUFS, Request, STREAMOFF, STREAMON};
use crate::ring::Slot;
use crate::source::v4l2::device::{Filled, MAX_PLANES, Memory, Queue};
use memmap2::{MmapMut, MmapOptions};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use std::io;
use std::ops::Range;
use std::time::Duration;
use v4l::v4l_sys::*;

type Planes = [v4l2_plane; MAX_PLANES];

pub struct KernelQueue {
    video: VideoHandle,
    memory: u32,
    buffers: Vec<RawBuffer>,
}

#[derive(Default)]
struct RawBuffer {
    maps: Vec<MmapMut>,
    /// Kept here while the driver may write to it.
    slot: Option<Slot>,
    is_queued: bool,
}

impl KernelQueue {
    pub fn new(video: VideoHandle, memory: Memory, count: usize) -> io::Result<Self> {
        let kind = match memory {
            Memory::Mapped => v4l2_memory_V4L2_MEMORY_MMAP,
            Memory::User => v4l2_memory_V4L2_MEMORY_USERPTR,
        };
        let mut queue = Self { video, memory: kind, buffers: Vec::new() };
        for index in 0..queue.request(count)? {
            let maps = if memory == Memory::Mapped { queue.map(index)? } else { Vec::new() };
            queue.buffers.push(RawBuffer { maps, ..RawBuffer::default() });
        }
        Ok(queue)
    }

    fn request(&self, count: usize) -> io::Result<usize> {
        let granted = REQBUFS.call(&self.video.file, |request| {
            (request.count, request.type_, request.memory) = (count as u32, self.video.buffer_type(), self.memory);
        })?;
        Ok(granted.count as usize)
    }

    fn map(&self, index: usize) -> io::Result<Vec<MmapMut>> {
        let (_, planes) = self.exchange(&QUERYBUF, index, no_planes())?;
        // SAFETY: an MMAP buffer's planes hold offsets. `mapped` lends the bytes only while the driver has let go.
        let map = |plane: &v4l2_plane| unsafe {
            MmapOptions::new().offset(plane.m.mem_offset.into()).len(plane.length as usize).map_mut(&*self.video.file)
        };
        planes.iter().take_while(|plane| plane.length > 0).map(map).collect()
    }

    /// Sends one buffer, and speaks of planes even to a single-planar driver.
    fn exchange(
        &self,
        request: &Request<v4l2_buffer>,
        index: usize,
        mut planes: Planes,
    ) -> io::Result<(v4l2_buffer, Planes)> {
        let buffer = request.call(&self.video.file, |buffer| {
            (buffer.index, buffer.type_, buffer.memory) = (index as u32, self.video.buffer_type(), self.memory);
            if self.video.is_multi_planar {
                (buffer.m.planes, buffer.length) = (planes.as_mut_ptr(), MAX_PLANES as u32);
            } else {
                // SAFETY: the member is a plain integer, and the whole union was zeroed.
                (buffer.m.userptr, buffer.length) = (unsafe { planes[0].m.userptr }, planes[0].length);
            }
        })?;
        if !self.video.is_multi_planar {
            (planes[0].length, planes[0].bytesused) = (buffer.length, buffer.bytesused);
            // SAFETY: as above.
            planes[0].m.mem_offset = unsafe { buffer.m.offset };
        }
        Ok((buffer, planes))
    }

    fn wait(&self, timeout: Duration) -> io::Result<PollFlags> {
        let mut watched = [PollFd::new(&self.video.file, PollFlags::IN)];
        match poll(&mut watched, Timespec::try_from(timeout).ok().as_ref()) {
            Ok(_) | Err(Errno::INTR) => Ok(watched[0].revents()),
            Err(error) => Err(error.into()),
        }
    }
}

fn no_planes() -> Planes {
    // SAFETY: a plane is plain integers.
    unsafe { std::mem::zeroed() }
}

impl Queue for KernelQueue {
    fn count(&self) -> usize {
        self.buffers.len()
    }

    fn enqueue(&mut self, index: usize, mut slot: Option<(Slot, &[Range<usize>])>) -> io::Result<()> {
        let mut planes = no_planes();
        if let Some((slot, ranges)) = &mut slot {
            for (plane, range) in planes.iter_mut().zip(*ranges) {
                (plane.m.userptr, plane.length) = (slot[range.clone()].as_mut_ptr() as _, range.len() as u32);
            }
        }
        self.exchange(&QBUF, index, planes)?;
        let buffer = &mut self.buffers[index];
        (buffer.slot, buffer.is_queued) = (slot.map(|(slot, _)| slot), true);
        Ok(())
    }

    fn start(&mut self) -> io::Result<()> {
        STREAMON.call(&self.video.file, |kind| *kind = self.video.buffer_type()).map(drop)
    }

    fn dequeue(&mut self, timeout: Duration) -> io::Result<Option<Filled>> {
        let events = self.wait(timeout)?;
        if events.is_empty() {
            return Ok(None);
        }
        let (answer, planes) = match self.exchange(&DQBUF, 0, no_planes()) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                // Polling again after POLLERR would spin.
                return if events.contains(PollFlags::IN) { Ok(None) } else { Err(Errno::IO.into()) };
            }
            outcome => outcome?,
        };
        let buffer = self.buffers.get_mut(answer.index as usize).ok_or(Errno::IO)?;
        buffer.is_queued = false;
        Ok(Some(Filled {
            index: answer.index as usize,
            slot: buffer.slot.take(),
            sequence: answer.sequence,
            timestamp_us: answer.timestamp.tv_sec.saturating_mul(1_000_000).saturating_add(answer.timestamp.tv_usec),
            is_flagged: answer.flags & V4L2_BUF_FLAG_ERROR != 0,
            payloads: planes.map(|plane| plane.data_offset as usize..plane.bytesused as usize),
        }))
    }

    fn mapped(&self, index: usize, plane: usize) -> &[u8] {
        let buffer = &self.buffers[index];
        buffer.maps.get(plane).filter(|_| !buffer.is_queued).map_or(&[], |map| map)
    }

    fn mapped_mut(&mut self, index: usize, plane: usize) -> &mut [u8] {
        let buffer = &mut self.buffers[index];
        buffer.maps.get_mut(plane).filter(|_| !buffer.is_queued).map_or(&mut [], |map| map)
    }
}

impl Drop for KernelQueue {
    fn drop(&mut self) {
        // These fail only on a camera that has gone, and its driver has stopped the stream itself.
        let _ = STREAMOFF.call(&self.video.file, |kind| *kind = self.video.buffer_type());
        // Old kernels refuse to release buffers that are still mapped.
        self.buffers.iter_mut().for_each(|buffer| buffer.maps.clear());
        let _ = self.request(0);
    }
}
