//! Keeps the driver supplied with buffers.

use super::device::{Device, Filled, Memory, Queue, System};
use super::fault::{During, Fault};
use super::pixel::ImageFormat;
use super::timing::Custody;
use super::unpack;
use crate::ring::Slots;
use std::ops::Range;
use std::time::Duration;

/// How many buffers the driver has to fill. Nano and TX2 need three, and one may be out.
const QUEUED: usize = 4;
/// The most buffers that every kernel allows.
const MOST_INDEXES: usize = 32;
/// Bytes that no frame will hold by chance.
const SEAL: &[u8] = b"\xff\xffnot filled yet";

pub struct Buffers {
    pub queue: Box<dyn Queue>,
    pub memory: Memory,
    pub regions: Vec<Range<usize>>,
    /// Where each buffer is sealed before it is queued, if the driver may give one back unfilled.
    seal: Option<Range<usize>>,
    buffers: Vec<QueueEntry>,
}

#[derive(Clone, Default)]
struct QueueEntry {
    /// When the driver got it, if the driver has it.
    queued_us: Option<u64>,
    /// The address of the slot that it last carried.
    address: Option<usize>,
}

impl Buffers {
    /// Starts the stream.
    pub fn start(
        system: &dyn System,
        device: &dyn Device,
        image: &ImageFormat,
        memory: Memory,
        needs_seals: bool,
        slots: &mut Slots,
    ) -> Result<Self, Fault> {
        let regions = unpack::regions(image);
        if memory == Memory::User {
            slots.reserve(unpack::slot_bytes(&regions), QUEUED)?;
        }
        let count = if memory == Memory::User { MOST_INDEXES } else { QUEUED };
        let queue = device.request_buffers(memory, count).during("get buffers")?;
        let last_row = image.planes[0].stride * (image.height as usize).saturating_sub(1);
        let seal = needs_seals.then_some(last_row..last_row + SEAL.len());
        let mut buffers = Self { buffers: vec![QueueEntry::default(); queue.count()], queue, memory, regions, seal };
        buffers.replenish(system, slots)?;
        buffers.queue.start().during("start the stream")?;
        Ok(buffers)
    }

    /// The next filled buffer. It stays ours until the next `replenish`.
    pub fn dequeue(&mut self, system: &dyn System, timeout: Duration) -> Result<Option<(Filled, Custody)>, Fault> {
        let filled = self.queue.dequeue(timeout).during("read a frame")?;
        Ok(filled.map(|filled| {
            let queued_us = self.buffers[filled.index].queued_us.take().unwrap_or(0);
            (filled, Custody { queued_us, arrival_us: system.now_us() })
        }))
    }

    /// True if the buffer still holds an earlier frame, or part of one.
    pub fn is_unfilled(&self, filled: &Filled) -> bool {
        let bytes = || filled.slot.as_deref().unwrap_or_else(|| self.queue.mapped(filled.index, 0));
        self.seal.clone().is_some_and(|seal| bytes().get(seal) == Some(SEAL))
    }

    /// Makes up for the buffers that were dequeued.
    pub fn replenish(&mut self, system: &dyn System, slots: &mut Slots) -> Result<(), Fault> {
        let wanted = if self.memory == Memory::User { QUEUED.min(self.buffers.len()) } else { self.buffers.len() };
        for _ in self.buffers.iter().filter(|buffer| buffer.queued_us.is_some()).count()..wanted {
            let mut slot = if self.memory == Memory::User { Some(slots.take()?) } else { None };
            let address = slot.as_ref().map(|slot| slot.as_ptr() as usize);
            // The kernel pins a slot's pages anew whenever an index comes with another address.
            let idle = self.buffers.iter_mut().enumerate().filter(|(_, buffer)| buffer.queued_us.is_none());
            let best = idle.min_by_key(|(_, buffer)| (buffer.address != address, buffer.address.is_some()));
            let Some((index, buffer)) = best else { break };
            *buffer = QueueEntry { queued_us: Some(system.now_us()), address };
            if let Some(seal) = self.seal.clone()
                && let Some(place) = slot.as_deref_mut().unwrap_or(self.queue.mapped_mut(index, 0)).get_mut(seal)
            {
                place.copy_from_slice(SEAL);
            }
            self.queue.enqueue(index, slot.map(|slot| (slot, &*self.regions))).during("queue a buffer")?;
        }
        Ok(())
    }
}
