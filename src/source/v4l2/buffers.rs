//! Keeps the driver supplied with buffers.

use super::device::{Device, Filled, ImageFormat, Memory, Queue, System};
use super::fault::{During, Fault};
use super::unpack;
use crate::ring::Slots;
use std::ops::Range;
use std::time::Duration;

/// How many buffers the driver has to fill. Nano and TX2 need three, and one may be out.
const QUEUED: usize = 4;
/// The most buffers that every kernel allows.
const MOST_INDEXES: usize = 32;

pub struct Buffers {
    pub queue: Box<dyn Queue>,
    pub memory: Memory,
    pub regions: Vec<Range<usize>>,
    buffers: Vec<Buffer>,
}

#[derive(Clone, Default)]
struct Buffer {
    /// When the driver got it, if the driver has it.
    queued_us: Option<u64>,
    /// The address of the slot that it last carried.
    address: Option<usize>,
}

impl Buffers {
    /// Starts the stream. Under `has_spare_indexes`, the driver does not mind buffers that are never queued.
    pub fn start(
        system: &dyn System,
        device: &dyn Device,
        image: &ImageFormat,
        memory: Memory,
        has_spare_indexes: bool,
        slots: &mut Slots,
    ) -> Result<Self, Fault> {
        let regions = unpack::regions(image);
        if memory == Memory::User {
            slots.reserve(unpack::slot_bytes(&regions), QUEUED)?;
        }
        let count = if memory == Memory::User && has_spare_indexes { MOST_INDEXES } else { QUEUED };
        let queue = device.request_buffers(memory, count).during("get buffers")?;
        let mut buffers = Self { buffers: vec![Buffer::default(); queue.count()], queue, memory, regions };
        buffers.replenish(system, slots)?;
        buffers.queue.start().during("start the stream")?;
        Ok(buffers)
    }

    /// The next filled buffer, and when it was queued. It stays ours until the next `replenish`.
    pub fn dequeue(&mut self, timeout: Duration) -> Result<Option<(Filled, u64)>, Fault> {
        let filled = self.queue.dequeue(timeout).during("read a frame")?;
        Ok(filled.map(|filled| {
            let queued_us = self.buffers[filled.index].queued_us.take();
            (filled, queued_us.unwrap_or(0))
        }))
    }

    /// Makes up for the buffers that were dequeued.
    pub fn replenish(&mut self, system: &dyn System, slots: &mut Slots) -> Result<(), Fault> {
        let wanted = if self.memory == Memory::User { QUEUED.min(self.buffers.len()) } else { self.buffers.len() };
        for _ in self.buffers.iter().filter(|buffer| buffer.queued_us.is_some()).count()..wanted {
            let slot = if self.memory == Memory::User { Some(slots.take()?) } else { None };
            let address = slot.as_ref().map(|slot| slot.as_ptr() as usize);
            // The kernel pins a slot's pages anew whenever an index comes with another address.
            let idle = self.buffers.iter_mut().enumerate().filter(|(_, buffer)| buffer.queued_us.is_none());
            let best = idle.min_by_key(|(_, buffer)| (buffer.address != address, buffer.address.is_some()));
            let Some((index, buffer)) = best else { break };
            *buffer = Buffer { queued_us: Some(system.now_us()), address };
            self.queue.enqueue(index, slot.map(|slot| (slot, &*self.regions))).during("queue a buffer")?;
        }
        Ok(())
    }
}
